/* The parameters that the blurs share. Sharpen has the first too, and resize the second. */
#pragma once

#include "base/param.h"

#include <glib/gi18n-lib.h>

#define KL_PARAM_BLUR_WIDTH                                                                        \
    {                                                                                              \
        .id = "width", .label = N_("Width"), .type = KL_PARAM_INTEGER, .unit = KL_UNIT_PIXELS,     \
        .valid = { 1, 1000 }, .slider = { 2, 100 }, .initial = {                                   \
            5                                                                                      \
        }                                                                                          \
    }

#define KL_PARAM_BLUR_LINEAR                                                                       \
    {                                                                                              \
        .id = "linear", .label = N_("Linear Light"), .type = KL_PARAM_SWITCH                       \
    }

#define KL_PARAM_BLUR_VARY                                                                         \
    {                                                                                              \
        .id = "vary", .label = N_("Mask Sets the Strength"), .type = KL_PARAM_SWITCH,              \
        .needs_mask = TRUE                                                                         \
    }
