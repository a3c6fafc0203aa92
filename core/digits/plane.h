/* A small picture of one channel, and the operations that finding ink needs. */
#pragma once

#include "base/rect.h"

/* One block of memory: free it with g_free(). */
typedef struct {
    int width, height;
    float values[]; /* by rows */
} KlPlane;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPlane, g_free)

/* Filled with zeros. */
KlPlane *kl_plane_new(int width, int height);

static inline int kl_plane_count(const KlPlane *self)
{
    return self->width * self->height;
}

/* The longer side. */
static inline int kl_rect_side(KlRect rect)
{
    return MAX(rect.width, rect.height);
}

static inline int kl_plane_side(const KlPlane *self)
{
    return MAX(self->width, self->height);
}

/* Zero outside the plane. */
static inline float kl_plane_at(const KlPlane *self, int x, int y)
{
    gboolean inside = x >= 0 && x < self->width && y >= 0 && y < self->height;

    return inside ? self->values[y * self->width + x] : 0;
}

/* A copy of @area. Where that lies outside the plane, the nearest pixel repeats. */
KlPlane *kl_plane_crop(const KlPlane *self, KlRect area);

/* The mean of the square within @radius of each pixel, as far as it is inside the plane. */
KlPlane *kl_plane_blur(const KlPlane *self, int radius);

/* The maximum over that square, then the minimum: a morphological closing. It fills in whatever is
 * dark and narrower than the square, and keeps slopes and the edges of wider things. */
KlPlane *kl_plane_close(const KlPlane *self, int radius);

/* The smallest rectangle around the values above @threshold. Has no width if there are none. */
KlRect kl_plane_bounds(const KlPlane *self, float threshold);

/* The value that @share of the pixels, from 0 to 1, lie below. For values from 0 to 1. */
float kl_plane_quantile(const KlPlane *self, double share);

double kl_plane_sum(const KlPlane *self);

/* How fast the value changes at a pixel, in the steepest direction. */
float kl_plane_slope(const KlPlane *self, int x, int y);

/* Each value becomes 1 - value. */
void kl_plane_invert(KlPlane *self);
