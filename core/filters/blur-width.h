/* The parameter that the blurs and sharpen share. */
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
