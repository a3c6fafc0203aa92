/* Filters that make or take KL_FORMAT_MASK. docs/masks.md says what users get, and
 * render/graph-masks.c how these work together. */
#pragma once

#include "filter/filter.h"

#include <glib/gi18n-lib.h>

/* Every mask has it. A rectangle and an ellipse work it out by themselves. */
#define KL_PARAM_FEATHER                                                                           \
    {                                                                                              \
        .id = "feather", .label = N_("Feather"), .type = KL_PARAM_NUMBER, .unit = KL_UNIT_PIXELS,  \
        .valid = { 0, 10000 }, .slider = {                                                         \
            0,                                                                                     \
            400                                                                                    \
        }                                                                                          \
    }

/* These read nothing of their input but its size. */
extern const KlFilter kl_mask_rectangle, kl_mask_ellipse, kl_mask_gradient, kl_mask_brush,
    kl_mask_image;

/* The parameters of KL_TOOL_SHAPE. A gradient has only the first two. */
enum {
    KL_SHAPE_FROM,
    KL_SHAPE_TO,
    KL_SHAPE_ANGLE,
    KL_SHAPE_FEATHER,
    KL_SHAPE_FILE = KL_SHAPE_FEATHER, /* of an image */
};

/* A turned rectangle, in pixels. Half of a side is negative where it runs backward. */
typedef struct {
    KlPoint centre, half;
    double angle;
} KlFigure;

/* From the values of a KL_TOOL_SHAPE on an input of that size; and back. */
KlFigure kl_figure_from_values(const KlValue *values, KlSize input);
void kl_figure_to_values(KlFigure self, KlSize input, KlValue *values);

/* From a place along its sides, counted from its centre, to one in the input; and back. */
KlPoint kl_figure_place(KlFigure self, KlPoint along);
KlPoint kl_figure_measure(KlFigure self, KlPoint place);

/* The rest are for graphs, and not for users. */

/* From a filter's result to a mask. Its value is a KlMaskReading. */
extern const KlFilter kl_filter_mask_read;

typedef enum {
    KL_READ_ALPHA,
    KL_READ_GRAY,      /* times alpha */
    KL_READ_GRAY_OVER, /* times the share of its further input's alpha that is left */
} KlMaskReading;

/* Its input in KL_FORMAT_ALPHA16, with alpha times its further input, a mask. If its value is true,
 * alpha is the mask alone. */
extern const KlFilter kl_filter_mask_weigh;

/* Joins its input to its further input, the masks before it. */
extern const KlFilter kl_filter_mask_combine;

typedef enum {
    KL_COMBINE_ADD,
    KL_COMBINE_SUBTRACT,
    KL_COMBINE_INTERSECT,
} KlCombining;

/* Its values. */
enum {
    KL_COMBINING_HOW,
    KL_COMBINING_INVERT,
    KL_COMBINING_OPACITY,
    KL_COMBINING_IS_FIRST, /* so it has no further input */
};
