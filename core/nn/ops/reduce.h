/* The params of a planned ReduceMean, ReduceSum, GlobalAveragePool or InstanceStatistics. */
#pragma once

#include "nn/step.h"
#include "nn/walk.h"

typedef struct {
    guint axes;   /* a bit for each axis of the input that is summed over */
    KlWalk sums;  /* where each sum's first term lies */
    KlWalk terms; /* and the others, from there */
    int n_sums, n_terms;
} KlReduce;
