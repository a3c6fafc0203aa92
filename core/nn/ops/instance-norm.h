/* InstanceNormalization is two nodes once it is loaded, so that a plan for a part of a picture can
 * take the statistics of the whole.
 *
 * InstanceStatistics reads [N, C, ...] and gives [N, C, 2]: each plane's mean and variance.
 * InstanceNormalization applies them, element by element. */
#pragma once

/* The inputs of InstanceNormalization after the image. */
enum {
    KL_INSTANCE_SCALE = 1,
    KL_INSTANCE_SHIFT,
    KL_INSTANCE_STATISTICS,
};
