/* The params of a planned Slice or Split. Once it is loaded, a Split is a node for each part. */
#pragma once

#include "nn/step.h"
#include "nn/walk.h"

/* Along each axis of the input, output o is input start + o x step. */
typedef struct {
    KlWalk walk; /* the same, as a copy that begins at the element @first */
    int first;
    int starts[KL_MAX_RANK], steps[KL_MAX_RANK];
} KlSlice;
