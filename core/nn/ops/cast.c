/* Cast, between float32 and int64. Like its constants, an int32 is held as an int64. */
#include "nn/onnx-proto.h"
#include "nn/step.h"

static gboolean read_type(const KlNnNode *node, KlTensorType *type, GError **error)
{
    gint64 to = kl_nn_node_int(node, "to", -1);

    *type = KL_TENSOR_INT64;
    if (to < 0 || to > G_MAXINT)
        return kl_fail_attribute("to", error);
    return to == ONNX__TENSOR_PROTO__DATA_TYPE__INT32 || kl_onnx_read_type((int)to, type, error);
}

static gboolean check(const KlNnNode *node, GError **error)
{
    KlTensorType type;

    return read_type(node, &type, error);
}

static KlTensorType result_type(const KlNnNode *node)
{
    KlTensorType type;

    read_type(node, &type, NULL);
    return type;
}

static gboolean plan(KlNnStep *step, GError **error)
{
    step->shape = step->inputs[0]->shape;
    step->batch_inputs = 1;
    return TRUE;
}

/* The types differ, or lower.c would have made it an Identity. */
static void run_reference(const KlNnStep *step)
{
    const void *input = step->inputs[0]->data;
    KlTensor *output = step->outputs[0];

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        if (output->type == KL_TENSOR_FLOAT)
            ((float *)output->data)[i] = (float)((const gint64 *)input)[i];
        else
            ((gint64 *)output->data)[i] = kl_truncate_to_int64(((const float *)input)[i]);
    }
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const char *kernel = step->outputs[0]->type == KL_TENSOR_FLOAT ? "to_float" : "to_int64";
    int count = kl_shape_elements(step->shape);

    return kl_nn_step_launch(step, kernel, count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(count));
}

const KlOperator kl_op_cast = {
    .name = "Cast",
    .since = 6,
    .inputs = "t",
    .outputs = "t",
    .attributes = "saturate:i to:i",
    .check = check,
    .result_type = result_type,
    .plan = plan,
    .reference = run_reference,
    .opencl = run_opencl,
};
