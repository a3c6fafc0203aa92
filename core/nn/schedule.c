#include "nn/schedule.h"

#include "nn/join.h"
#include "nn/repeats.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

/* In the time that one element is read and written, about this many multiply-adds are done. */
#define WORK_PER_ELEMENT 16

static KlSchedule *schedule_new_empty(KlModel *model)
{
    KlSchedule *self = g_new0(KlSchedule, 1);

    self->model = kl_model_ref(model);
    self->tensors = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);
    self->steps = g_ptr_array_new_with_free_func((GDestroyNotify)kl_nn_step_free);
    self->own_nodes = g_ptr_array_new_with_free_func((GDestroyNotify)kl_nn_node_free);
    g_ptr_array_set_size(self->tensors, (int)model->values->len);
    return self;
}

void kl_schedule_free(KlSchedule *self)
{
    g_ptr_array_unref(self->steps);
    g_ptr_array_unref(self->own_nodes);
    g_ptr_array_unref(self->tensors);
    kl_model_unref(self->model);
    g_free(self);
}

/* Takes @tensor. */
static void set_tensor(KlSchedule *self, const KlNnValue *value, KlTensor *tensor)
{
    self->tensors->pdata[value->index] = tensor;
}

static void set_outputs(KlSchedule *self, const KlNnStep *step)
{
    for (int i = 0; i < KL_MAX_NODE_OUTPUTS && step->outputs[i]; i++)
        set_tensor(self, step->node->outputs[i], kl_tensor_ref(step->outputs[i]));
}

/* Free with g_free(). */
static KlTensor **inputs_of(const KlSchedule *self, const KlNnNode *node)
{
    KlTensor **inputs = g_new(KlTensor *, node->inputs->len);

    for (guint i = 0; i < node->inputs->len; i++)
        inputs[i] = kl_schedule_tensor(self, kl_nn_node_input(node, i));
    return inputs;
}

/* ---- One run ---- */

static gboolean fits_port(const KlPort *port, KlShape shape)
{
    if (!port->has_shape)
        return TRUE;
    for (int i = 0; i < MIN(shape.rank, port->shape.rank); i++) {
        if (port->shape.dims[i] != KL_DIM_UNKNOWN && port->shape.dims[i] != shape.dims[i])
            return FALSE;
    }
    return shape.rank == port->shape.rank;
}

static gboolean add_input(KlSchedule *self, int index, KlPlanInput input, GError **error)
{
    const KlPort *port = kl_model_input(self->model, index);
    KlTensor *tensor = kl_tensor_new_placeholder(port->type, input.shape);

    set_tensor(self, self->model->inputs->pdata[index], tensor);
    if (!kl_shape_check(input.shape, error))
        return FALSE;
    if (!fits_port(port, input.shape)) {
        g_autofree char *wanted = kl_shape_to_string(port->shape);
        g_autofree char *given = kl_shape_to_string(input.shape);

        return kl_fail(error, KL_ERROR_FILE, _("The input “%s” must have the shape %s, not %s"),
                       port->name, wanted, given);
    }
    if (!port->carries_shape)
        return TRUE;
    if (!input.values || input.values->type != port->type ||
        !kl_shape_equal(input.values->shape, input.shape))
        return kl_fail(error, KL_ERROR_FILE,
                       _("The input “%s” decides sizes, so a plan needs its values"), port->name);

    g_autoptr(KlTensor) copy = kl_tensor_download(input.values, error);

    if (copy)
        kl_tensor_share(tensor, copy);
    return copy != NULL;
}

/* What depends only on constants and shapes is computed now. A batch needs all of that to be. */
static gboolean add_node(KlSchedule *self, const KlNnNode *node, KlDevice *device, gboolean batched,
                         GError **error)
{
    KlTensor **inputs = inputs_of(self, node);
    gboolean constant = kl_nn_step_is_constant(node, inputs);
    g_autoptr(KlNnStep) step = kl_nn_step_new(node, constant ? NULL : device, inputs, error);

    if (step && constant && !batched && kl_nn_step_grows_large(step)) {
        constant = FALSE;
        kl_nn_step_free(step);
        step = kl_nn_step_new(node, device, inputs_of(self, node), error);
    }
    if (!step)
        return FALSE;
    set_outputs(self, step);
    if (constant)
        return kl_nn_step_fold(step, &self->folded_bytes, error);
    g_ptr_array_add(self->steps, g_steal_pointer(&step));
    return TRUE;
}

static KlSchedule *schedule_one(KlModel *model, KlDevice *device, const KlPlanInput *inputs,
                                gboolean batched, GError **error)
{
    g_autoptr(KlSchedule) self = schedule_new_empty(model);

    /* Views of the constants, so that a plan can move them to its device. */
    for (guint i = 0; i < model->values->len; i++) {
        const KlNnValue *value = model->values->pdata[i];

        if (value->constant)
            set_tensor(self, value,
                       kl_tensor_reshape(value->constant, value->constant->shape, NULL));
    }
    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        if (!add_input(self, i, inputs[i], error))
            return NULL;
    }
    for (guint i = 0; i < model->nodes->len; i++) {
        if (!add_node(self, model->nodes->pdata[i], device, batched, error))
            return NULL;
    }
    return g_steal_pointer(&self);
}

/* ---- A batch of runs ----
 *
 * The constants are those of one run, computed shapes included. Every other tensor holds its runs
 * one after another, so its first axis grows. A view keeps that order whatever shape the model asks
 * for; any other step must treat the slices of that axis separately. */

static gboolean fail_batch(const char *culprit, GError **error)
{
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                _("The model cannot run as a batch, because of “%s”"), culprit);
    return FALSE;
}

static gboolean stack(KlShape *shape, int batch, const char *name, GError **error)
{
    if (shape->rank == 0)
        return fail_batch(name, error);
    shape->dims[0] = (int)MIN((gint64)shape->dims[0] * batch, G_MAXINT);
    return kl_shape_check(*shape, error);
}

static gboolean keeps_runs_apart(const KlNnStep *step)
{
    for (int i = 0; i < step->n_inputs; i++) {
        gboolean varies = step->inputs[i] && !step->inputs[i]->data;

        if (varies && !(step->batch_inputs & 1U << MIN(i, 31)))
            return FALSE;
    }
    return TRUE;
}

static KlNnStep *batch_step(KlSchedule *self, const KlNnStep *one, int batch, GError **error)
{
    const KlNnNode *node = one->node;
    KlShape shape = one->shape;
    g_autoptr(KlNnStep) step = NULL;

    if (!stack(&shape, batch, node->name, error))
        return NULL;
    if (node->op->kind == KL_OPERATOR_VIEW) {
        step = g_new(KlNnStep, 1);
        *step = (KlNnStep){
            .node = node,
            .n_inputs = one->n_inputs,
            .inputs = inputs_of(self, node),
            .outputs = { kl_tensor_new_placeholder(node->outputs[0]->type, shape) },
            .shape = shape,
        };
        return g_steal_pointer(&step);
    }
    step = kl_nn_step_new(node, one->device, inputs_of(self, node), NULL);
    if (step && keeps_runs_apart(step) && kl_shape_equal(step->shape, shape))
        return g_steal_pointer(&step);
    fail_batch(node->name, error);
    return NULL;
}

static KlSchedule *schedule_batch(const KlSchedule *one, int batch, GError **error)
{
    KlModel *model = one->model;
    g_autoptr(KlSchedule) self = schedule_new_empty(model);

    for (guint i = 0; i < one->tensors->len; i++) {
        KlTensor *tensor = one->tensors->pdata[i];

        if (tensor && tensor->data)
            self->tensors->pdata[i] = kl_tensor_ref(tensor);
    }
    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        const KlTensor *input = kl_schedule_tensor(one, model->inputs->pdata[i]);
        KlShape shape = input->shape;

        if (input->data)
            continue;
        if (!stack(&shape, batch, kl_model_input(model, i)->name, error))
            return NULL;
        set_tensor(self, model->inputs->pdata[i], kl_tensor_new_placeholder(input->type, shape));
    }
    for (guint i = 0; i < one->steps->len; i++) {
        KlNnStep *step = batch_step(self, one->steps->pdata[i], batch, error);

        if (!step)
            return NULL;
        set_outputs(self, step);
        g_ptr_array_add(self->steps, step);
    }
    for (int i = 0; i < kl_model_n_outputs(model); i++) {
        if (kl_schedule_tensor(self, model->outputs->pdata[i])->data) {
            fail_batch(kl_model_output(model, i)->name, error);
            return NULL;
        }
    }
    return g_steal_pointer(&self);
}

KlSchedule *kl_schedule_new(KlModel *model, KlDevice *device, const KlPlanInput *inputs, int batch,
                            GError **error)
{
    g_autoptr(KlSchedule) one = schedule_one(model, device, inputs, batch > 1, error);
    KlSchedule *self = one && batch > 1 ? schedule_batch(one, batch, error) : g_steal_pointer(&one);

    if (self && device)
        kl_schedule_drop_repeats(self);
    if (self && device && kl_device_info(device)->backend.kind == KL_BACKEND_CPU)
        kl_schedule_join_attention(self);
    return self;
}

void kl_schedule_replace_step(KlSchedule *self, KlNnStep *step, const KlOperator *op,
                              KlNnValue *const *inputs, int n_inputs)
{
    KlNnNode *node = kl_nn_node_new(op, step->node->name, step->node->opset);

    g_ptr_array_add(self->own_nodes, node);
    for (int i = 0; i < n_inputs; i++)
        g_ptr_array_add(node->inputs, inputs[i]);
    node->outputs[0] = step->node->outputs[0];
    g_free(step->inputs);
    g_free(step->params);
    *step = (KlNnStep){ node,       step->backend,         step->device,
                        n_inputs,   inputs_of(self, node), { step->outputs[0] },
                        step->shape };
}

double kl_schedule_step_work(const KlSchedule *self, guint index)
{
    const KlNnStep *step = self->steps->pdata[index];
    const KlOperator *op = step->node->op;
    KlShape first = step->inputs[0]->shape;
    double outputs = kl_shape_elements(step->shape);
    double products = step->products;

    if (op->kind == KL_OPERATOR_VIEW)
        return 0;
    if (op == &kl_op_conv || op == &kl_op_conv_transpose) {
        KlShape weights = step->inputs[1]->shape;

        products = (op == &kl_op_conv ? outputs : kl_shape_elements(first)) *
                   kl_shape_product(weights, 1, weights.rank);
    } else if (op == &kl_op_mat_mul || op == &kl_op_gemm) {
        products = outputs * first.dims[first.rank - 1];
    }
    return products + MAX(outputs, kl_shape_elements(first)) * WORK_PER_ELEMENT;
}
