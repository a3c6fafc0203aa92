/* The params of a planned Reduce operator, global pool, ArgMax, ArgMin or InstanceStatistics.
 * Whatever it makes of its terms is called a sum. */
#pragma once

#include "nn/step.h"
#include "nn/walk.h"

#define KL_REDUCE_ATTRIBUTES "axes:I keepdims:i noop_with_empty_axes:i"

typedef struct {
    guint axes;   /* a bit for each axis of the input that is summed over */
    KlWalk sums;  /* where each sum's first term lies */
    KlWalk terms; /* and the others, from there */
    int n_sums, n_terms;
} KlReduce;

/* Plans a step over @axes of its first input, which stay as axes of size 1 if @keep_axes. */
gboolean kl_reduce_plan(KlNnStep *step, guint axes, gboolean keep_axes);
