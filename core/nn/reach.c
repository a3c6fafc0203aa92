/* Follows the two directions of a picture through a schedule, step by step. */
#include "nn/reach.h"

#include "nn/reach-rules.h"
#include "nn/schedule.h"

KlRatio kl_ratio(int numerator, int denominator)
{
    int divisor = numerator;

    for (int rest = denominator; rest != 0;) {
        int next = divisor % rest;

        divisor = rest;
        rest = next;
    }
    return (KlRatio){ numerator / divisor, denominator / divisor };
}

/* Whether the constant @tensor holds one number throughout. */
static gboolean is_uniform(const KlTensor *tensor)
{
    gsize element_bytes = kl_tensor_type_bytes(tensor->type);
    gsize size_bytes = kl_tensor_size_bytes(tensor);

    return size_bytes == 0 || memcmp(tensor->data, (guint8 *)tensor->data + element_bytes,
                                     size_bytes - element_bytes) == 0;
}

/* @traces has an entry for each value of the model. */
static gboolean follow_step(KlReach *self, const KlNnStep *step, KlTrace *traces)
{
    g_autofree KlTrace *inputs = g_new0(KlTrace, step->n_inputs);
    KlTrace result = { 0 };
    gboolean reads_map = FALSE;

    for (int i = 0; i < step->n_inputs; i++) {
        if (step->inputs[i] && step->inputs[i]->data)
            inputs[i].even_axes = is_uniform(step->inputs[i]) ? G_MAXUINT : 0;
        else if (step->inputs[i])
            inputs[i] = traces[kl_nn_node_input(step->node, i)->index];
        reads_map |= inputs[i].is_map;
    }
    if (!reads_map)
        result.even_axes = kl_trace_even_axes(step, inputs);
    else if (!kl_trace_map(step, inputs, &result))
        return FALSE;
    else if (!result.is_map)
        g_array_append_val(self->statistics, step->node->outputs[0]->index);
    for (int i = 0; i < KL_MAX_NODE_OUTPUTS && step->outputs[i]; i++)
        traces[step->node->outputs[i]->index] = result;
    return TRUE;
}

static gboolean follow(KlReach *self, int picture, const int axes[KL_DIRECTIONS])
{
    const KlModel *model = self->schedule->model;
    g_autofree KlTrace *traces = g_new0(KlTrace, model->values->len);
    KlTrace *input = &traces[((KlNnValue *)model->inputs->pdata[picture])->index];
    const KlTrace *output = &traces[((KlNnValue *)model->outputs->pdata[0])->index];

    input->is_map = TRUE;
    for (int d = 0; d < KL_DIRECTIONS; d++)
        input->tracks[d] = (KlTrack){ axes[d], { 1, 1 }, 1 };
    for (guint i = 0; i < self->schedule->steps->len; i++) {
        if (!follow_step(self, self->schedule->steps->pdata[i], traces))
            return FALSE;
    }
    memcpy(self->tracks, output->tracks, sizeof self->tracks);
    return output->is_map && self->tracks[KL_ACROSS].axis >= 0 && self->tracks[KL_DOWN].axis >= 0;
}

static gsize step_bytes(const KlNnStep *step)
{
    gsize size_bytes = kl_tensor_size_bytes(step->outputs[0]);

    for (int i = 0; i < step->n_inputs; i++) {
        if (step->inputs[i] && !step->inputs[i]->data)
            size_bytes += kl_tensor_size_bytes(step->inputs[i]);
    }
    return size_bytes;
}

KlReach *kl_reach_new(KlModel *model, const KlPlanInput *inputs, int picture,
                      const int axes[KL_DIRECTIONS], GError **error)
{
    KlSchedule *schedule = kl_schedule_new(model, NULL, inputs, 1, error);

    if (!schedule)
        return NULL;

    KlReach *self = g_new0(KlReach, 1);

    self->schedule = schedule;
    self->shape = kl_schedule_tensor(schedule, model->outputs->pdata[0])->shape;
    self->statistics = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < schedule->steps->len; i++) {
        self->work += kl_schedule_step_work(schedule, i);
        self->step_bytes = MAX(self->step_bytes, step_bytes(schedule->steps->pdata[i]));
    }
    self->bounded = follow(self, picture, axes);
    return self;
}

void kl_reach_free(KlReach *self)
{
    kl_schedule_free(self->schedule);
    g_array_unref(self->statistics);
    g_free(self);
}

static gboolean constants_agree(const KlTensor *a, const KlTensor *b)
{
    if (a->data == b->data)
        return TRUE;
    if (kl_shape_equal(a->shape, b->shape))
        return memcmp(a->data, b->data, kl_tensor_size_bytes(a)) == 0;
    return kl_tensor_size_bytes(a) > 0 && kl_tensor_size_bytes(b) > 0 && is_uniform(a) &&
           is_uniform(b) && memcmp(a->data, b->data, kl_tensor_type_bytes(a->type)) == 0;
}

/* Inputs that only decide shapes may differ. */
static gboolean steps_agree(const KlNnStep *a, const KlNnStep *b)
{
    if (a->node != b->node)
        return FALSE;
    for (int i = 0; i < a->n_inputs; i++) {
        if (a->inputs[i] && a->inputs[i]->data && !kl_operator_plans_with(a->node->op, i) &&
            !constants_agree(a->inputs[i], b->inputs[i]))
            return FALSE;
    }
    return TRUE;
}

gboolean kl_reach_agree(const KlReach *a, const KlReach *b)
{
    if (!a->bounded || !b->bounded || memcmp(a->tracks, b->tracks, sizeof a->tracks) != 0 ||
        a->statistics->len != b->statistics->len ||
        a->schedule->steps->len != b->schedule->steps->len)
        return FALSE;
    for (guint i = 0; i < a->schedule->steps->len; i++) {
        if (!steps_agree(a->schedule->steps->pdata[i], b->schedule->steps->pdata[i]))
            return FALSE;
    }
    return TRUE;
}
