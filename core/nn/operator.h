/* Operators. Each is one KlOperator in a file of ops/, listed in operator.c. */
#pragma once

#include "nn/graph.h"

typedef struct KlNnStep KlNnStep;

typedef enum {
    KL_OPERATOR_COMPUTE,
    KL_OPERATOR_REORDER, /* the values of its first input, in another order */
    KL_OPERATOR_VIEW,    /* the very memory of its first input, in another shape; it never runs */
    KL_OPERATOR_STATIC,  /* needs only the shapes of its inputs, so it runs while planning */
} KlOperatorKind;

struct KlOperator {
    const char *name;
    int since; /* the oldest opset in which it means what we compute */
    KlOperatorKind kind;
    int variant;        /* tells apart the operators that share their functions */
    gboolean activates; /* it is an activation, and its variant is the KlActivation */
    gboolean fuses;     /* it can apply an activation to its result */

    /* A letter for each: f is float32, i is int64, t is either but the same throughout, s is int64
     * whose values a plan needs, and x is ignored. Inputs after a | may be left out, and a +
     * repeats the one before it. Outputs after the first may be left out. */
    const char *inputs, *outputs;
    /* Such as "axis:i pads:I": i is an integer, f a float, I and F are lists of them, s is a string
     * and t a tensor. A node with any other attribute is refused. */
    const char *attributes;

    /* Optional. Refuses at load what no input shape could put right. */
    gboolean (*check)(const KlNode *node, GError **error);
    /* Checks the inputs' shapes, and fills in the "results of planning" of @step. */
    gboolean (*plan)(KlNnStep *step, GError **error);

    /* These trust the plan and allocate nothing. They are not called for an empty result. */
    void (*reference)(const KlNnStep *step);
    void (*cpu)(const KlNnStep *step); /* optional: the reference serves otherwise */
    gboolean (*opencl)(const KlNnStep *step, GError **error);
};

/* NULL if there is none. */
const KlOperator *kl_operator_find(const char *name);

/* The letter of input @index, or 0 if the operator takes no such input. */
char kl_operator_input_letter(const KlOperator *self, guint index);
guint kl_operator_required_inputs(const KlOperator *self);

/* The letter of the attribute @name, or 0 if the operator has none of that name. */
char kl_operator_attribute_letter(const KlOperator *self, const char *name);

extern const KlOperator kl_op_add, kl_op_average_pool, kl_op_batch_normalization, kl_op_concat,
    kl_op_constant, kl_op_conv, kl_op_div, kl_op_dropout, kl_op_flatten, kl_op_gather, kl_op_gemm,
    kl_op_global_average_pool, kl_op_identity, kl_op_log_softmax, kl_op_mat_mul, kl_op_max_pool,
    kl_op_mul, kl_op_relu, kl_op_reshape, kl_op_shape, kl_op_sigmoid, kl_op_softmax, kl_op_squeeze,
    kl_op_sub, kl_op_tanh, kl_op_transpose, kl_op_unsqueeze;
