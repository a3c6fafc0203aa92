/* Sizes and rectangles in whole pixels. (0, 0) is the top left, and y grows downward. */
#pragma once

#include <glib.h>

typedef struct {
    int width, height;
} KlSize;

/* Unlike the rest, not in whole pixels; and often from 0 to 1 across an image. */
typedef struct {
    double x, y;
} KlPoint;

/* Has the layout of OpenCL's int4, and is passed to kernels as one. */
typedef struct {
    int x, y, width, height;
} KlRect;

static inline int kl_ceil_div(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int kl_round_up(int value, int multiple)
{
    return kl_ceil_div(value, multiple) * multiple;
}

static inline gboolean kl_size_equal(KlSize a, KlSize b)
{
    return a.width == b.width && a.height == b.height;
}

static inline KlRect kl_rect_of(KlSize size)
{
    return (KlRect){ 0, 0, size.width, size.height };
}

static inline KlSize kl_rect_size(KlRect rect)
{
    return (KlSize){ rect.width, rect.height };
}

static inline gint64 kl_rect_pixels(KlRect rect)
{
    return (gint64)rect.width * rect.height;
}

/* The first column to the right of @rect. */
static inline int kl_rect_right(KlRect rect)
{
    return rect.x + rect.width;
}

/* The first row below @rect. */
static inline int kl_rect_bottom(KlRect rect)
{
    return rect.y + rect.height;
}

static inline gboolean kl_rect_is_empty(KlRect rect)
{
    return rect.width <= 0 || rect.height <= 0;
}

static inline gboolean kl_rect_contains(KlRect outer, KlRect inner)
{
    return inner.x >= outer.x && kl_rect_right(inner) <= kl_rect_right(outer) &&
           inner.y >= outer.y && kl_rect_bottom(inner) <= kl_rect_bottom(outer);
}

static inline KlRect kl_rect_intersect(KlRect a, KlRect b)
{
    int x = MAX(a.x, b.x);
    int y = MAX(a.y, b.y);
    int right = MIN(kl_rect_right(a), kl_rect_right(b));
    int bottom = MIN(kl_rect_bottom(a), kl_rect_bottom(b));

    return (KlRect){ x, y, MAX(0, right - x), MAX(0, bottom - y) };
}

/* The smallest rectangle that contains both. */
static inline KlRect kl_rect_union(KlRect a, KlRect b)
{
    int x = MIN(a.x, b.x);
    int y = MIN(a.y, b.y);

    return (KlRect){ x, y, MAX(kl_rect_right(a), kl_rect_right(b)) - x,
                     MAX(kl_rect_bottom(a), kl_rect_bottom(b)) - y };
}

static inline KlRect kl_rect_grow(KlRect rect, int margin)
{
    return (KlRect){ rect.x - margin, rect.y - margin, rect.width + 2 * margin,
                     rect.height + 2 * margin };
}

static inline KlRect kl_rect_transposed(KlRect rect)
{
    return (KlRect){ rect.y, rect.x, rect.height, rect.width };
}

/* Band @index of @count horizontal bands of nearly equal height. */
static inline KlRect kl_rect_band(KlRect rect, int index, int count)
{
    int top = (int)((gint64)rect.height * index / count);
    int bottom = (int)((gint64)rect.height * (index + 1) / count);

    return (KlRect){ rect.x, rect.y + top, rect.width, bottom - top };
}
