/* The params of a planned Pad. */
#pragma once

#include "nn/step.h"

typedef enum {
    KL_PAD_CONSTANT,
    KL_PAD_REFLECT,
    KL_PAD_EDGE,
    KL_PAD_WRAP,
} KlPadMode;

/* Along each axis of the input, output o is input o - before. Negative padding crops. */
typedef struct {
    KlPadMode mode;
    int before[KL_MAX_RANK], after[KL_MAX_RANK];
} KlPad;
