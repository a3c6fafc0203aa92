/* Cast and CastLike. Only those run that change how a number is held, or narrow an integer.
 */
#include "nn/lower.h"
#include "nn/onnx-proto.h"
#include "nn/step.h"

static gboolean check(const KlNnNode *node, GError **error)
{
    KlDataType type;

    if (!kl_nn_node_attribute(node, "to"))
        return kl_fail_attribute("to", error);
    return kl_onnx_read_type(kl_nn_node_int(node, "to", 0), &type, error);
}

static KlDataType named_type(const KlNnNode *node)
{
    KlDataType type = KL_DATA_FLOAT32;

    kl_data_type_from_onnx(kl_nn_node_int(node, "to", 0), &type);
    return type;
}

static KlDataType type_of_second(const KlNnNode *node)
{
    return kl_nn_node_input(node, 1)->data_type;
}

/* Reals stay float32, whatever they are cast to. */
static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlDataType to = outputs[0]->data_type;

    if (kl_data_type_serves_as(x->data_type, to) ||
        (x->type == KL_TENSOR_FLOAT && kl_data_type_info(to)->kind == 'f'))
        kl_nn_node_become(node, &kl_op_identity, x, NULL);
    else if (to == KL_DATA_BOOL)
        kl_nn_node_become(node, &kl_op_xor, x, kl_lower_whole(model, x->type, 0));
    else
        kl_nn_node_become(node, &kl_op_cast, x, NULL);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    step->shape = step->inputs[0]->shape;
    step->batch_inputs = 1;
    return TRUE;
}

/* A real number that does not fit becomes the nearest that does, but an integer wraps around. */
static void run_reference(const KlNnStep *step)
{
    KlDataType type = step->node->outputs[0]->data_type;
    const KlDataTypeInfo *range = kl_data_type_info(type);
    const KlTensor *input = step->inputs[0];
    KlTensor *output = step->outputs[0];

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        if (output->type == KL_TENSOR_FLOAT) {
            ((float *)output->data)[i] = (float)((const gint64 *)input->data)[i];
        } else if (input->type == KL_TENSOR_INT64) {
            ((gint64 *)output->data)[i] = kl_data_type_wrap(type, ((const gint64 *)input->data)[i]);
        } else {
            gint64 whole = kl_truncate_to_int64(((const float *)input->data)[i]);

            ((gint64 *)output->data)[i] = CLAMP(whole, range->low, range->high);
        }
    }
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const KlDataTypeInfo *range = kl_data_type_info(step->node->outputs[0]->data_type);
    const KlTensor *input = step->inputs[0];
    const KlTensor *output = step->outputs[0];
    int count = kl_shape_elements(step->shape);

    if (output->type == KL_TENSOR_FLOAT)
        return kl_nn_step_launch(step, "to_float", count, error, KL_ARG(input->memory),
                                 KL_ARG(output->memory), KL_ARG(count));
    return kl_nn_step_launch(step,
                             input->type == KL_TENSOR_INT64 ? "wrap_integer" : "float_to_integer",
                             count, error, KL_ARG(input->memory), KL_ARG(output->memory),
                             KL_ARG(count), KL_ARG(range->low), KL_ARG(range->high));
}

/* The attributes but "to" concern only types of eight bits and less. */
const KlOperator kl_op_cast = {
    .name = "Cast",
    .since = 6,
    .inputs = "t",
    .outputs = "t",
    .attributes = "round_mode:s saturate:i to:i",
    .check = check,
    .result_type = named_type,
    .plan = plan,
    .lower = lower,
    .reference = run_reference,
    .opencl = run_opencl,
};

const KlOperator kl_op_cast_like = {
    .name = "CastLike",
    .inputs = "aa",
    .outputs = "t",
    .attributes = "round_mode:s saturate:i",
    .result_type = type_of_second,
    .lower = lower,
};
