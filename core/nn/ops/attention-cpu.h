/* On cpu, the steps from queries and keys to weighted values run as one, a few queries at a time,
 * so that the scores never leave the cache. join.c finds them. */
#pragma once

#include "nn/ops/matmul.h"

#define KL_MAX_SCORE_TERMS 4

/* The inputs of the joined step. */
enum {
    KL_ATTENTION_QUERIES,
    KL_ATTENTION_KEYS,
    KL_ATTENTION_VALUES,
    KL_ATTENTION_TERMS, /* and one for each term */
};

/* What is done to the scores before the softmax: a scale, a bias or a mask. */
typedef struct {
    KlBinary binary;
    KlWalk walk;
    int source;                    /* of the walk */
    int row_stride, column_stride; /* within one matrix */
} KlScoreTerm;

typedef struct {
    KlMatMul scores, sums;
    int n_terms;
    KlScoreTerm terms[KL_MAX_SCORE_TERMS];
    gboolean drops_nan; /* weights that are not numbers count as zeros */
} KlAttention;

extern const KlOperator kl_op_joined_attention;

/* Fills in the results of planning of @step, but for its shape. */
void kl_attention_plan(KlNnStep *step, const KlAttention *attention);
