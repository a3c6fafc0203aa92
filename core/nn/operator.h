/* Operators. Each is one KlOperator in a file of ops/, listed in operator.c. */
#pragma once

#include "nn/graph.h"

typedef struct KlNnStep KlNnStep;

typedef enum {
    KL_OPERATOR_COMPUTE,
    KL_OPERATOR_REORDER, /* the values of its first input, in another order */
    KL_OPERATOR_VIEW,    /* the very memory of its first input, in another shape; it never runs */
    KL_OPERATOR_STATIC,  /* needs only what a plan knows, so it runs while planning */
} KlOperatorKind;

struct KlOperator {
    const char *name;
    int since; /* the oldest opset in which it means what we compute */
    KlOperatorKind kind;
    int variant;        /* tells apart the operators that share their functions */
    gboolean activates; /* it is an activation that can be fused, and its variant is the kind */
    gboolean fuses;     /* it can apply an activation to its result */

    /* A letter for each: f is real, i is an integer, b is a boolean, t is any of them but the same
     * throughout, a is any, and x is ignored. s, c and p are an i, an f and a t whose values a plan
     * needs. Inputs after a | may be left out, and a + repeats the one before it. Outputs after the
     * first may be left out. */
    const char *inputs, *outputs;
    /* Such as "axis:i pads:I": i is an integer, f a float, I and F are lists of them, s is a string
     * and t a tensor. A node with any other attribute is refused. */
    const char *attributes;

    /* Optional. Refuses at load what no input shape could put right. */
    gboolean (*check)(const KlNnNode *node, GError **error);
    /* Optional. The type of an output t, where it is not that of the inputs t. */
    KlDataType (*result_type)(const KlNnNode *node);
    /* Checks the inputs' shapes, and fills in the "results of planning" of @step. An operator that
     * is always lowered into others has neither this nor the functions below. */
    gboolean (*plan)(KlNnStep *step, GError **error);

    /* Optional. Rewrites the node as it is loaded, with the help of lower.h. */
    void (*lower)(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs);

    /* These trust the plan and allocate nothing after their first run. They are not called for
     * an empty result. */
    void (*reference)(const KlNnStep *step);
    void (*cpu)(const KlNnStep *step); /* optional: the reference serves otherwise */
    gboolean (*opencl)(const KlNnStep *step, GError **error);
};

/* NULL if there is none. */
const KlOperator *kl_operator_find(const char *name);

/* The letter of input @index, or 0 if the operator takes no such input. */
char kl_operator_input_letter(const KlOperator *self, guint index);
char kl_operator_output_letter(const KlOperator *self, guint index);
guint kl_operator_required_inputs(const KlOperator *self);

/* Whether a plan needs the values of input @index, and not only its shape. */
gboolean kl_operator_plans_with(const KlOperator *self, guint index);

/* The letter of the attribute @name, or 0 if the operator has none of that name. */
char kl_operator_attribute_letter(const KlOperator *self, const char *name);

extern const KlOperator kl_op_abs, kl_op_add, kl_op_affine_grid, kl_op_and, kl_op_arg_max,
    kl_op_arg_min, kl_op_attention, kl_op_average_pool, kl_op_batch_normalization, kl_op_cast,
    kl_op_cast_like, kl_op_ceil, kl_op_clip, kl_op_concat, kl_op_constant, kl_op_constant_of_shape,
    kl_op_conv, kl_op_conv_transpose, kl_op_cos, kl_op_cum_sum, kl_op_depth_to_space, kl_op_div,
    kl_op_dropout, kl_op_einsum, kl_op_elu, kl_op_equal, kl_op_erf, kl_op_exp, kl_op_expand,
    kl_op_flatten, kl_op_floor, kl_op_gather, kl_op_gather_elements, kl_op_gather_nd, kl_op_gelu,
    kl_op_gemm, kl_op_global_average_pool, kl_op_global_max_pool, kl_op_greater,
    kl_op_greater_or_equal, kl_op_grid_sample, kl_op_group_normalization, kl_op_hard_sigmoid,
    kl_op_hard_swish, kl_op_identity, kl_op_instance_normalization, kl_op_is_inf, kl_op_is_nan,
    kl_op_layer_normalization, kl_op_leaky_relu, kl_op_less, kl_op_less_or_equal, kl_op_log,
    kl_op_log_softmax, kl_op_mat_mul, kl_op_max, kl_op_max_pool, kl_op_mean, kl_op_min, kl_op_mish,
    kl_op_mod, kl_op_mul, kl_op_neg, kl_op_not, kl_op_or, kl_op_pad, kl_op_pow, kl_op_prelu,
    kl_op_range, kl_op_reciprocal, kl_op_reduce_l1, kl_op_reduce_l2, kl_op_reduce_log_sum,
    kl_op_reduce_log_sum_exp, kl_op_reduce_max, kl_op_reduce_mean, kl_op_reduce_min,
    kl_op_reduce_prod, kl_op_reduce_sum, kl_op_reduce_sum_square, kl_op_relu, kl_op_reshape,
    kl_op_resize, kl_op_rms_normalization, kl_op_round, kl_op_scatter_elements, kl_op_scatter_nd,
    kl_op_shape, kl_op_sigmoid, kl_op_sign, kl_op_sin, kl_op_size, kl_op_slice, kl_op_softmax,
    kl_op_softplus, kl_op_space_to_depth, kl_op_split, kl_op_sqrt, kl_op_squeeze, kl_op_sub,
    kl_op_sum, kl_op_swish, kl_op_tanh, kl_op_tile, kl_op_transpose, kl_op_unsqueeze,
    kl_op_upsample, kl_op_where, kl_op_xor;

/* No file names this one. Loading puts it before each InstanceNormalization, which takes its result
 * as a further input: see ops/instance-norm.h. */
extern const KlOperator kl_op_instance_statistics;
