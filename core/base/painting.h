/* What a brush has painted, as the path that it took. */
#pragma once

#include "base/data.h"
#include "base/rect.h"

#define KL_MAX_BRUSH_POINTS 20000

/* How many widths a mask's points may lie outside the picture. No crop can put them farther. */
#define KL_FARTHEST 100000

/* It has no gaps, so equal strokes have equal bytes. */
typedef struct {
    KlPoint at;      /* from 0 to 1 across the picture */
    double pressure; /* from 0 to 1; it scales the size */
    double size;     /* the diameter, as a share of the longer side */
    double softness; /* the share of the radius that fades */
    gboolean erases;
    gboolean starts; /* a stroke. Its other points have the same size, softness and erasing */
} KlBrushPoint;

/* As the data of a parameter's value, where NULL has no points. Owned by @data. */
const KlBrushPoint *kl_painting_from_data(const KlData *data, gsize *count);
KlData *kl_painting_to_data(const KlBrushPoint *points, gsize count);

/* Reads the text that docs/masks.md describes. The caller gets a reference to @data. */
gboolean kl_painting_parse(const char *text, KlData **data);

/* The reverse. Free with g_free(). */
char *kl_painting_format(const KlData *data);
