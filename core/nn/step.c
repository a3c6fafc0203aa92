#include "nn/step.h"

#include "base/parallel.h"
#include "compute/slicer.h"

#include <glib/gi18n-lib.h>

/* In multiply-adds. */
#define FIRST_SLICE_WORK 1e9

/* About 50 µs of work, which is more than it costs to wake a thread. */
#define COST_PER_THREAD 2e6
#define COST_OF_TWO_THREADS 3e5 /* a second one is awake already, after the step before */
#define MAX_FOLDED_GROWTH_MIB 64

KlNnStep *kl_nn_step_new(const KlNnNode *node, KlDevice *device, KlTensor **inputs, GError **error)
{
    g_autoptr(KlNnStep) self = g_new0(KlNnStep, 1);

    self->node = node;
    self->device = device;
    self->backend = device ? kl_device_info(device)->backend.kind : KL_BACKEND_REFERENCE;
    self->n_inputs = (int)node->inputs->len;
    self->inputs = inputs;
    for (int i = 0; i < self->n_inputs; i++) {
        if (kl_operator_plans_with(node->op, i) && inputs[i] && !inputs[i]->data) {
            g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                        _("Input %d must be known before the model runs"), i + 1);
            kl_nn_node_prefix_error(node, error);
            return NULL;
        }
    }
    if (!node->op->plan(self, error) || !kl_shape_check(self->shape, error)) {
        kl_nn_node_prefix_error(node, error);
        return NULL;
    }
    for (int i = 0; i < KL_MAX_NODE_OUTPUTS && node->outputs[i]; i++)
        self->outputs[i] = kl_tensor_new_placeholder(node->outputs[i]->type, self->shape);
    return g_steal_pointer(&self);
}

void kl_nn_step_free(KlNnStep *self)
{
    if (!self)
        return;
    for (int i = 0; i < KL_MAX_NODE_OUTPUTS; i++)
        kl_tensor_unref(self->outputs[i]);
    kl_tensor_unref(self->table);
    g_free(self->inputs);
    g_free(self->params);
    g_free(self);
}

/* Such as zeros in the shape of a photo, which would make merely finding shapes expensive. */
static gboolean expands_far(const KlNnNode *node, KlTensor *const *inputs)
{
    double elements = 1;

    if (node->op != &kl_op_expand)
        return FALSE;

    const gint64 *sizes = inputs[1]->data;

    for (int i = 0; sizes && i < kl_shape_elements(inputs[1]->shape); i++)
        elements *= (double)sizes[i];
    return elements > KL_MAX_FOLDED_EXPANSION;
}

gboolean kl_nn_step_is_constant(const KlNnNode *node, KlTensor *const *inputs)
{
    for (guint i = 0; i < node->inputs->len; i++) {
        if (!kl_nn_node_input(node, i))
            continue;

        gboolean shape_serves =
            node->op->kind == KL_OPERATOR_STATIC && !kl_operator_plans_with(node->op, i);

        if (!inputs[i] || (!inputs[i]->data && !shape_serves))
            return FALSE;
    }
    return !expands_far(node, inputs);
}

gboolean kl_nn_step_grows_large(const KlNnStep *self)
{
    gint64 given = 0;

    for (int i = 0; i < self->n_inputs; i++)
        given += self->inputs[i] ? kl_shape_elements(self->inputs[i]->shape) : 0;
    /* Weights that are only joined or padded stay constants. */
    return kl_shape_elements(self->shape) > MAX(2 * given, KL_MAX_FOLDED_EXPANSION) &&
           self->node->op->kind != KL_OPERATOR_STATIC;
}

gboolean kl_nn_step_check_growth(const KlNnStep *self, GError **error)
{
    gsize room_bytes = (gsize)MAX_FOLDED_GROWTH_MIB << 20;

    for (int i = 0; i < self->n_inputs; i++)
        room_bytes += self->inputs[i] ? kl_tensor_size_bytes(self->inputs[i]) : 0;
    if (kl_tensor_size_bytes(self->outputs[0]) <= room_bytes)
        return TRUE;
    g_set_error(error, KL_ERROR, KL_ERROR_TOO_LARGE,
                _("Its result is more than %d MiB larger than the constants that it is made from"),
                MAX_FOLDED_GROWTH_MIB);
    return kl_nn_node_prefix_error(self->node, error);
}

gboolean kl_nn_step_fold(KlNnStep *self, gsize *used_bytes, GError **error)
{
    if (self->node->op->kind == KL_OPERATOR_VIEW) {
        kl_tensor_share(self->outputs[0], self->inputs[0]);
        return TRUE;
    }
    if (!kl_nn_step_check_growth(self, error))
        return FALSE;
    for (int i = 0; i < KL_MAX_NODE_OUTPUTS && self->outputs[i]; i++) {
        *used_bytes += kl_tensor_size_bytes(self->outputs[i]);
        if (*used_bytes > KL_MAX_FOLDED_BYTES)
            return kl_fail(error, KL_ERROR_TOO_LARGE,
                           _("The constants that the model computes take more than 1 GiB"));

        g_autoptr(KlTensor) storage =
            kl_tensor_new(NULL, self->outputs[i]->type, self->shape, error);

        if (!storage)
            return FALSE;
        kl_tensor_share(self->outputs[i], storage);
    }
    return kl_nn_step_run(self, error);
}

gboolean kl_nn_step_run(KlNnStep *self, GError **error)
{
    const KlOperator *op = self->node->op;

    if (op->kind == KL_OPERATOR_VIEW || kl_shape_elements(self->shape) == 0)
        return TRUE;
    if (self->backend == KL_BACKEND_OPENCL) {
        if (!op->opencl(self, error))
            return FALSE;
    } else if (self->backend == KL_BACKEND_CPU && op->cpu) {
        op->cpu(self);
    } else {
        op->reference(self);
    }
    self->has_run = TRUE;
    return TRUE;
}

gboolean kl_resolve_axis(gint64 given, int rank, int *axis, GError **error)
{
    if (given < -rank || given >= rank)
        return kl_fail(error, KL_ERROR_FILE, _("There is no axis %lld"), (long long)given);
    *axis = (int)(given < 0 ? given + rank : given);
    return TRUE;
}

gboolean kl_resolve_axes(const KlTensor *list, int rank, KlAxes *axes, GError **error)
{
    *axes = (KlAxes){ 0 };
    for (int i = 0; i < (list ? kl_shape_elements(list->shape) : rank); i++) {
        int axis = i;

        if (list && !kl_resolve_axis(((const gint64 *)list->data)[i], rank, &axis, error))
            return FALSE;
        if (axes->bits & 1U << axis)
            return kl_fail(error, KL_ERROR_FILE, _("Axis %d is named twice"), axis);
        axes->bits |= 1U << axis;
        axes->axes[axes->count++] = axis;
    }
    return TRUE;
}

gboolean kl_nn_step_fail_shapes(const KlNnStep *self, GError **error)
{
    g_autoptr(GString) shapes = g_string_new(NULL);

    for (int i = 0; i < self->n_inputs; i++) {
        g_autofree char *shape =
            self->inputs[i] ? kl_shape_to_string(self->inputs[i]->shape) : NULL;

        if (shape)
            g_string_append_printf(shapes, "%s%s", shapes->len ? ", " : "", shape);
    }
    return kl_fail(error, KL_ERROR_FILE, _("The shapes of its inputs do not fit: %s"), shapes->str);
}

gboolean kl_fail_attribute(const char *name, GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, _("The attribute “%s” is missing or has a wrong value"),
                   name);
}

gboolean kl_fail_list(const char *name, GError **error)
{
    return kl_fail(error, KL_ERROR_FILE,
                   _("The list “%s” is missing, or has a wrong length or value"), name);
}

typedef struct {
    const KlNnStep *step;
    KlTaskFunc func;
    int n_tasks, run; /* a thread takes a run of neighbouring tasks at a time */
    int next;
} Shared;

static void take_tasks(int thread, void *data)
{
    Shared *shared = data;
    const KlNnStep *step = shared->step;
    void *scratch = step->scratch + thread * step->scratch_bytes;

    for (int first; (first = g_atomic_int_add(&shared->next, shared->run)) < shared->n_tasks;) {
        for (int task = first; task < MIN(first + shared->run, shared->n_tasks); task++)
            shared->func(step, task, scratch);
    }
}

int kl_threads_for_cost(double cost)
{
    double wanted = MAX(cost / COST_PER_THREAD, cost >= COST_OF_TWO_THREADS ? 2 : 1);

    return (int)MIN(wanted, kl_parallel_threads());
}

void kl_nn_step_share(const KlNnStep *self, int n_tasks, double cost, KlTaskFunc func)
{
    int threads = CLAMP(n_tasks, 1, kl_threads_for_cost(cost));
    Shared shared = { self, func, n_tasks, MAX(n_tasks / threads / 16, 1) };

    kl_parallel_for_in_series(threads, take_tasks, &shared);
}

int kl_nn_step_group(const KlNnStep *self, GError **error)
{
    int limit = kl_cl_group_limit(kl_device_cl(self->device),
                                  &(KlLaunch){ .program = KL_NN_PROGRAM }, error);

    return MIN(limit, KL_NN_GROUP);
}

static gboolean launch_in_slices(const KlNnStep *self, KlSlicer *slicer, KlLaunch launch,
                                 const KlArg *args, GError **error)
{
    int items = launch.items.width;
    int group = launch.group.width;

    if (!kl_device_finish(self->device, error))
        return FALSE;
    for (int first = 0; first < items; first += launch.items.width) {
        int count = kl_round_up((int)CLAMP(items * slicer->work / self->work, 1, items), group);
        double start_ms = kl_device_now_ms(self->device);

        launch.first_item[0] = first;
        launch.items.width = MIN(count, items - first);
        if (!kl_cl_run_args(kl_device_cl(self->device), &launch, args, error) ||
            !kl_device_finish(self->device, error))
            return FALSE;
        kl_slicer_note(slicer, self->work * launch.items.width / items,
                       kl_device_now_ms(self->device) - start_ms);
    }
    return TRUE;
}

gboolean kl_nn_step_launch_args(const KlNnStep *self, const char *kernel, int items,
                                const KlArg *args, GError **error)
{
    if (items == 0)
        return TRUE;

    KlSlicer slicer = kl_slicer_start(self->device, g_str_hash(kernel), FIRST_SLICE_WORK);
    int group = kl_nn_step_group(self, error);
    KlLaunch launch = { kernel, .items = { items, 1 }, .group = { group, 1 },
                        .program = KL_NN_PROGRAM };

    if (!group)
        return FALSE;
    return self->work <= slicer.work
               ? kl_cl_run_args(kl_device_cl(self->device), &launch, args, error)
               : launch_in_slices(self, &slicer, launch, args, error);
}
