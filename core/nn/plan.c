/* Gives a schedule its memory, and runs it. */
#include "nn/plan.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "nn/schedule.h"

#include <glib/gi18n-lib.h>

enum {
    CACHE_LINE_BYTES = 64,
    FOR_EVER = G_MAXINT,
};

struct KlPlan {
    KlDevice *device;
    KlSchedule *schedule;
    GPtrArray *feature_maps; /* the KlNnValue of each */
    void *scratch;
    gsize size_bytes;
};

/* A buffer that holds several values in turn. */
typedef struct {
    gsize size_bytes;
    int busy_until; /* the last step that reads the value now in it */
    KlTensor *storage;
} Slot;

static void clear_slot(void *slot)
{
    kl_tensor_unref(((Slot *)slot)->storage);
}

/* Counts an allocation, which may have @max_bytes, against the device's budget. */
static gboolean reserve(KlPlan *self, gsize size_bytes, gsize max_bytes, GError **error)
{
    const KlDeviceInfo *info = kl_device_info(self->device);

    if (size_bytes > max_bytes || size_bytes / sizeof(float) > KL_MAX_ELEMENTS ||
        self->size_bytes + size_bytes > info->limits.budget_bytes)
        return kl_fail(error, KL_ERROR_TOO_LARGE,
                       _("At this size, the model needs more memory than %s can give"), info->name);
    self->size_bytes += size_bytes;
    return TRUE;
}

static KlTensor *allocate(KlPlan *self, gsize size_bytes, GError **error)
{
    if (!reserve(self, size_bytes, kl_device_info(self->device)->limits.max_buffer_bytes, error))
        return NULL;
    return kl_tensor_new(self->device, KL_TENSOR_FLOAT, KL_SHAPE(size_bytes / sizeof(float)),
                         error);
}

/* ---- Values ---- */

static void keep_for_ever(int *last_use, const GPtrArray *values)
{
    for (guint i = 0; i < values->len; i++)
        last_use[((KlNnValue *)values->pdata[i])->index] = FOR_EVER;
}

/* For each value, the last step that needs its memory, or -1. Free with g_free(). */
static int *find_last_uses(const KlPlan *self)
{
    const KlModel *model = self->schedule->model;
    int *last_use = g_new0(int, model->values->len);

    for (guint i = 0; i < model->values->len; i++)
        last_use[i] = -1;
    keep_for_ever(last_use, model->inputs);
    keep_for_ever(last_use, model->outputs);
    keep_for_ever(last_use, self->feature_maps);
    for (int i = (int)self->schedule->steps->len - 1; i >= 0; i--) {
        const KlNnNode *node = ((KlNnStep *)self->schedule->steps->pdata[i])->node;
        gboolean view = node->op->kind == KL_OPERATOR_VIEW;
        int until = view ? MAX(i, last_use[node->outputs[0]->index]) : i;

        for (guint j = 0; j < (view ? 1 : node->inputs->len); j++) {
            const KlNnValue *input = kl_nn_node_input(node, j);

            if (input)
                last_use[input->index] = MAX(last_use[input->index], until);
        }
    }
    return last_use;
}

/* Of the slots that are free at step @now, the one nearest in size; or else a new one. */
static int take_slot(GArray *slots, gsize size_bytes, int now, int until)
{
    guint best = slots->len;
    gint64 best_distance = G_MAXINT64;

    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = &g_array_index(slots, Slot, i);
        gint64 distance = ABS((gint64)slot->size_bytes - (gint64)size_bytes);

        if (slot->busy_until < now && distance < best_distance) {
            best = i;
            best_distance = distance;
        }
    }
    if (best == slots->len)
        g_array_set_size(slots, best + 1);

    Slot *slot = &g_array_index(slots, Slot, best);

    slot->size_bytes = MAX(slot->size_bytes, size_bytes);
    slot->busy_until = MAX(now, until);
    return (int)best;
}

/* Fills @slots, and returns each value's slot, or -1 if it needs none. Free with g_free(). */
static int *assign_slots(const KlSchedule *schedule, const int *last_use, GArray *slots)
{
    const KlModel *model = schedule->model;
    int *slot_of = g_new0(int, model->values->len);

    for (guint i = 0; i < model->values->len; i++)
        slot_of[i] = -1;
    for (guint i = 0; i < model->inputs->len; i++) {
        const KlNnValue *value = model->inputs->pdata[i];
        const KlTensor *input = kl_schedule_tensor(schedule, value);

        if (!input->data)
            slot_of[value->index] = take_slot(slots, kl_tensor_size_bytes(input), 0, FOR_EVER);
    }
    for (guint i = 0; i < schedule->steps->len; i++) {
        const KlNnStep *step = schedule->steps->pdata[i];

        for (int j = 0; j < KL_MAX_NODE_OUTPUTS && step->outputs[j]; j++) {
            int index = step->node->outputs[j]->index;

            if (step->node->op->kind == KL_OPERATOR_VIEW)
                slot_of[index] = slot_of[kl_nn_node_input(step->node, 0)->index];
            else
                slot_of[index] = take_slot(slots, kl_tensor_size_bytes(step->outputs[j]), (int)i,
                                           last_use[index]);
        }
    }
    return slot_of;
}

/* The host backends read the model's own copy. */
static gboolean upload_constant(KlPlan *self, KlTensor *constant, GError **error)
{
    if (!kl_device_cl(self->device))
        return TRUE;

    g_autoptr(KlTensor) storage = allocate(self, kl_tensor_size_bytes(constant), error);
    g_autoptr(KlTensor) on_host = kl_tensor_reshape(constant, constant->shape, NULL);

    if (!storage)
        return FALSE;
    kl_tensor_share(constant, storage);
    return kl_tensor_write(constant, on_host->data, kl_shape_elements(constant->shape), error);
}

static gboolean allocate_values(KlPlan *self, GError **error)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, TRUE, sizeof(Slot));
    g_autofree int *last_use = find_last_uses(self);
    g_autofree int *slot_of = assign_slots(self->schedule, last_use, slots);

    g_array_set_clear_func(slots, clear_slot);
    for (guint i = 0; i < slots->len; i++) {
        Slot *slot = &g_array_index(slots, Slot, i);

        slot->storage = allocate(self, slot->size_bytes, error);
        if (!slot->storage)
            return FALSE;
    }
    for (guint i = 0; i < self->schedule->model->values->len; i++) {
        KlTensor *tensor = self->schedule->tensors->pdata[i];

        if (slot_of[i] >= 0)
            kl_tensor_share(tensor, g_array_index(slots, Slot, slot_of[i]).storage);
        else if (last_use[i] >= 0 && !upload_constant(self, tensor, error))
            return FALSE;
    }
    return TRUE;
}

/* A value is blocked if its writer and all its readers can do with that, and no caller sees it. */
static void choose_layouts(const KlPlan *self)
{
    const GPtrArray *steps = self->schedule->steps;
    g_autofree int *last_use = find_last_uses(self);
    g_autofree gboolean *blocked = g_new0(gboolean, self->schedule->model->values->len);

    for (guint i = 0; i < steps->len; i++) {
        const KlNnStep *step = steps->pdata[i];
        int output = step->node->outputs[0]->index;

        blocked[output] = step->blocks.can_write && last_use[output] != FOR_EVER;
        for (int j = step->blocks.can_read ? 1 : 0; j < step->n_inputs; j++) {
            if (kl_nn_node_input(step->node, j))
                blocked[kl_nn_node_input(step->node, j)->index] = FALSE;
        }
    }
    for (guint i = 0; i < steps->len; i++) {
        KlNnStep *step = steps->pdata[i];

        step->blocks.reads =
            step->blocks.can_read && blocked[kl_nn_node_input(step->node, 0)->index];
        step->blocks.writes = blocked[step->node->outputs[0]->index];
    }
}

/* ---- The steps' own memory ---- */

static gboolean allocate_steps(KlPlan *self, GError **error)
{
    const GPtrArray *steps = self->schedule->steps;
    gsize scratch_bytes = CACHE_LINE_BYTES;

    for (guint i = 0; i < steps->len; i++) {
        KlNnStep *step = steps->pdata[i];

        step->scratch_bytes += -step->scratch_bytes % CACHE_LINE_BYTES;
        scratch_bytes = MAX(scratch_bytes, step->scratch_bytes);
        if (step->table_floats == 0)
            continue;
        step->table = allocate(self, step->table_floats * sizeof(float), error);
        if (!step->table)
            return FALSE;
    }
    if (kl_device_info(self->device)->backend.kind != KL_BACKEND_CPU)
        return TRUE;
    scratch_bytes *= kl_parallel_threads();
    if (reserve(self, scratch_bytes, G_MAXSIZE, error))
        self->scratch = kl_memory_new(scratch_bytes, error);
    for (guint i = 0; i < steps->len; i++)
        ((KlNnStep *)steps->pdata[i])->scratch = self->scratch;
    return self->scratch != NULL;
}

KlPlan *kl_plan_new(KlModel *model, KlDevice *device, const KlPlanInput *inputs,
                    const KlPlanOptions *options, GError **error)
{
    KlPlanOptions given = options ? *options : (KlPlanOptions){ 0 };
    KlSchedule *schedule = kl_schedule_new(model, device, inputs, given.batch, error);

    if (!schedule)
        return NULL;

    g_autoptr(KlPlan) self = g_rc_box_new0(KlPlan);

    self->device = device;
    self->schedule = schedule;
    self->feature_maps = g_ptr_array_new();
    for (guint i = 0; i < schedule->steps->len; i++) {
        const KlNnNode *node = ((KlNnStep *)schedule->steps->pdata[i])->node;

        if (node->op == &kl_op_conv && kl_plan_n_feature_maps(self) < given.feature_maps)
            g_ptr_array_add(self->feature_maps, node->outputs[0]);
    }
    choose_layouts(self);
    if (!allocate_values(self, error) || !allocate_steps(self, error))
        return NULL;
    return g_steal_pointer(&self);
}

KlPlan *kl_plan_ref(KlPlan *self)
{
    return g_rc_box_acquire(self);
}

static void clear(void *data)
{
    KlPlan *self = data;

    kl_schedule_free(self->schedule);
    g_ptr_array_unref(self->feature_maps);
    g_aligned_free(self->scratch);
}

void kl_plan_unref(KlPlan *self)
{
    g_rc_box_release_full(self, clear);
}

KlTensor *kl_plan_input(const KlPlan *self, int index)
{
    return kl_schedule_tensor(self->schedule, self->schedule->model->inputs->pdata[index]);
}

const KlTensor *kl_plan_output(const KlPlan *self, int index)
{
    return kl_schedule_tensor(self->schedule, self->schedule->model->outputs->pdata[index]);
}

int kl_plan_n_feature_maps(const KlPlan *self)
{
    return (int)self->feature_maps->len;
}

const KlTensor *kl_plan_feature_map(const KlPlan *self, int index)
{
    return kl_schedule_tensor(self->schedule, self->feature_maps->pdata[index]);
}

gsize kl_plan_size_bytes(const KlPlan *self)
{
    return self->size_bytes;
}

int kl_plan_n_steps(const KlPlan *self)
{
    return (int)self->schedule->steps->len;
}

double kl_plan_step_work(const KlPlan *self, int index)
{
    return kl_schedule_step_work(self->schedule, index);
}

gboolean kl_plan_run_step(KlPlan *self, int index, GError **error)
{
    KlNnStep *step = self->schedule->steps->pdata[index];

    if (!step->has_run)
        step->work = kl_plan_step_work(self, index);
    return kl_nn_step_run(step, error);
}

gboolean kl_plan_run(KlPlan *self, GError **error)
{
    for (int i = 0; i < kl_plan_n_steps(self); i++) {
        if (!kl_plan_run_step(self, i, error))
            return FALSE;
    }
    return TRUE;
}
