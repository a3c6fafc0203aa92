/* Sharing out an operator that treats each line of neighbouring elements by itself. */
#pragma once

#include "nn/step.h"

/* The params of a planned Softmax: each line has @length elements, @stride apart. */
typedef struct {
    int lines, length, stride;
} KlLines;

/* On cpu. */
static inline int kl_lines_of_task(int length)
{
    return MAX(8192 / length, 1);
}

/* How many work-items of a kernel of kernels/nn/lines.cl share a line; or 0 after an error. */
static inline int kl_lanes_of_line(const KlNnStep *step, int length, GError **error)
{
    int lanes = kl_nn_step_group(step, error);

    while (lanes > 1 && lanes > length / 4)
        lanes /= 2;
    return lanes;
}
