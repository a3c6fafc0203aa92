/* The params of a planned Slice or Split. Once it is loaded, a Split is a node for each part. */
#pragma once

#include "nn/ops/copy.h"

/* The attributes that say which part, of how many, such a node gives. */
#define KL_SPLIT_PART "part"
#define KL_SPLIT_PARTS "parts"

/* Along each axis of the input, output o is input start + o x step. */
typedef struct {
    KlCopy copy;
    int starts[KL_MAX_RANK], steps[KL_MAX_RANK];
} KlSlice;
