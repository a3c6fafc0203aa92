/* What the masks share with each other, and with their loops in simd/. */
#pragma once

#include "base/painting.h"
#include "builtins/backends.h"
#include "builtins/masks/masks.h"

#include <glib/gi18n-lib.h>

#define KL_PARAM_MASK_POINT(name, text, x, y)                                                      \
    {                                                                                              \
        .id = (name), .label = (text), .type = KL_PARAM_POINT,                                     \
        .valid = { -KL_FARTHEST, KL_FARTHEST }, .initial = {                                       \
            (x),                                                                                   \
            (y)                                                                                    \
        }                                                                                          \
    }

/* The first three of KL_TOOL_SHAPE. */
#define KL_PARAMS_OF_SHAPE                                                                         \
    KL_PARAM_MASK_POINT("from", N_("Corner"), 0, 0),                                               \
        KL_PARAM_MASK_POINT("to", N_("Opposite Corner"), 1, 1),                                    \
    {                                                                                              \
        .id = "angle", .label = N_("Angle"), .type = KL_PARAM_ANGLE, .valid = { -G_PI, G_PI },     \
        .slider = {                                                                                \
            -G_PI,                                                                                 \
            G_PI                                                                                   \
        }                                                                                          \
    }

/* The pixels that lie between two corners, or near them, as far as an image can reach. */
KlRect kl_rect_around(KlPoint least, KlPoint most);

/* Those that are at most @margin from the @shape's sides. */
KlRect kl_figure_bounds(KlFigure shape, double margin);

/* For a kernel of kernels/library/masks.cl that has no pixels but a mask's. */
static inline KlLaunch kl_mask_launch(const KlJob *job, const char *kernel)
{
    return (KlLaunch){ kernel, KL_FORMAT_ALPHA16, kl_rect_size(job->area), .program = "masks.cl" };
}

/* kernels/library/masks.cl repeats the order. */
typedef enum {
    KL_FADE_RECTANGLE,
    KL_FADE_ELLIPSE,
    KL_FADE_GRADIENT,
} KlFadeKind;

/* A pixel's centre that is (x, y) from the @origin lies at x @across + y @down in the shape's own
 * terms. */
typedef struct {
    KlFadeKind kind;
    KlPoint origin, across, down;
    KlPoint half;
    double steepness;
} KlFade;

/* Its data is a KlFade. The others take none. */
KL_DECLARE_TILE_FUNC(kl_fade_tile);
KL_DECLARE_TILE_FUNC(kl_brush_tile);
KL_DECLARE_TILE_FUNC(kl_mask_read_tile);
KL_DECLARE_TILE_FUNC(kl_mask_weigh_tile);
KL_DECLARE_TILE_FUNC(kl_mask_combine_tile);

/* A point of a stroke, in pixels. */
typedef struct {
    KlPoint at;
    double radius; /* a brush leaves nothing farther than half a pixel beyond this */
} KlDab;

static inline KlDab kl_dab_of(const KlBrushPoint *point, KlSize input)
{
    return (KlDab){ { point->at.x * input.width, point->at.y * input.height },
                    point->size * point->pressure * MAX(input.width, input.height) / 2 };
}

/* Of the @count @points. */
KlRect kl_painting_bounds(const KlBrushPoint *points, gsize count, KlSize input);

/* The opacity of kl_filter_mask_combine, on the scale of a mask. */
static inline guint32 kl_combining_opacity(const KlJob *job)
{
    return (guint32)(kl_job_number(job, KL_COMBINING_OPACITY) * G_MAXUINT16 + 0.5);
}
