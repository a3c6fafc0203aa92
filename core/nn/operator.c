#include "nn/operator.h"

static const KlOperator *const operators[] = {
    &kl_op_abs,
    &kl_op_add,
    &kl_op_affine_grid,
    &kl_op_and,
    &kl_op_arg_max,
    &kl_op_arg_min,
    &kl_op_attention,
    &kl_op_average_pool,
    &kl_op_batch_normalization,
    &kl_op_cast,
    &kl_op_cast_like,
    &kl_op_ceil,
    &kl_op_clip,
    &kl_op_concat,
    &kl_op_constant,
    &kl_op_constant_of_shape,
    &kl_op_conv,
    &kl_op_conv_transpose,
    &kl_op_cos,
    &kl_op_cum_sum,
    &kl_op_depth_to_space,
    &kl_op_div,
    &kl_op_dropout,
    &kl_op_einsum,
    &kl_op_elu,
    &kl_op_equal,
    &kl_op_erf,
    &kl_op_exp,
    &kl_op_expand,
    &kl_op_flatten,
    &kl_op_floor,
    &kl_op_gather,
    &kl_op_gather_elements,
    &kl_op_gather_nd,
    &kl_op_gelu,
    &kl_op_gemm,
    &kl_op_global_average_pool,
    &kl_op_global_max_pool,
    &kl_op_greater,
    &kl_op_greater_or_equal,
    &kl_op_grid_sample,
    &kl_op_group_normalization,
    &kl_op_hard_sigmoid,
    &kl_op_hard_swish,
    &kl_op_identity,
    &kl_op_instance_normalization,
    &kl_op_is_inf,
    &kl_op_is_nan,
    &kl_op_layer_normalization,
    &kl_op_leaky_relu,
    &kl_op_less,
    &kl_op_less_or_equal,
    &kl_op_log,
    &kl_op_log_softmax,
    &kl_op_mat_mul,
    &kl_op_max,
    &kl_op_max_pool,
    &kl_op_mean,
    &kl_op_min,
    &kl_op_mish,
    &kl_op_mod,
    &kl_op_mul,
    &kl_op_neg,
    &kl_op_not,
    &kl_op_or,
    &kl_op_pad,
    &kl_op_pow,
    &kl_op_prelu,
    &kl_op_range,
    &kl_op_reciprocal,
    &kl_op_reduce_l1,
    &kl_op_reduce_l2,
    &kl_op_reduce_log_sum,
    &kl_op_reduce_log_sum_exp,
    &kl_op_reduce_max,
    &kl_op_reduce_mean,
    &kl_op_reduce_min,
    &kl_op_reduce_prod,
    &kl_op_reduce_sum,
    &kl_op_reduce_sum_square,
    &kl_op_relu,
    &kl_op_reshape,
    &kl_op_resize,
    &kl_op_rms_normalization,
    &kl_op_round,
    &kl_op_scatter_elements,
    &kl_op_scatter_nd,
    &kl_op_shape,
    &kl_op_sigmoid,
    &kl_op_sign,
    &kl_op_sin,
    &kl_op_size,
    &kl_op_slice,
    &kl_op_softmax,
    &kl_op_softplus,
    &kl_op_space_to_depth,
    &kl_op_split,
    &kl_op_sqrt,
    &kl_op_squeeze,
    &kl_op_sub,
    &kl_op_sum,
    &kl_op_swish,
    &kl_op_tanh,
    &kl_op_tile,
    &kl_op_transpose,
    &kl_op_unsqueeze,
    &kl_op_upsample,
    &kl_op_where,
    &kl_op_xor,
};

const KlOperator *kl_operator_find(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (g_str_equal(operators[i]->name, name))
            return operators[i];
    }
    return NULL;
}

static char letter_at(const char *letters, guint index)
{
    for (const char *letter = letters; *letter; letter++) {
        if (*letter != '|' && (letter[1] == '+' || index-- == 0))
            return *letter;
    }
    return 0;
}

char kl_operator_input_letter(const KlOperator *self, guint index)
{
    return letter_at(self->inputs, index);
}

char kl_operator_output_letter(const KlOperator *self, guint index)
{
    return letter_at(self->outputs, index);
}

guint kl_operator_required_inputs(const KlOperator *self)
{
    return strcspn(self->inputs, "|+");
}

gboolean kl_operator_plans_with(const KlOperator *self, guint index)
{
    char letter = kl_operator_input_letter(self, index);

    return letter == 's' || letter == 'c' || letter == 'p';
}

char kl_operator_attribute_letter(const KlOperator *self, const char *name)
{
    for (const char *entry = self->attributes; entry && *entry;) {
        gsize length = strcspn(entry, ":");

        if (strlen(name) == length && strncmp(entry, name, length) == 0)
            return entry[length + 1];
        entry += length + 2;
        entry += strspn(entry, " ");
    }
    return 0;
}
