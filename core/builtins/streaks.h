/* The motion and zoom blurs, which both average along straight lines.
 *
 * A fan of rays covers the picture, no more than a pixel apart. A ray takes one step for each row,
 * or each column if it is nearer level, and there has a sample between two pixels. Along a ray, the
 * mean of a window is a sliding sum, so any length costs the same. A pixel then lies between two
 * rays, and mixes their means.
 *
 * Places and samples are whole numbers, so sums are exact wherever they start. */
#pragma once

#include "builtins/backends.h"
#include "builtins/fixed.h"

/* Of a place's fraction, which a sample minds. This and the structs are as in
 * kernels/library/streaks.cl. */
#define KL_SAMPLE_BITS 6

/* A place that depends on the step. */
typedef struct {
    gint64 at_zero, per_step;
} KlLine;

static inline gint64 kl_line_at(KlLine self, int step)
{
    return self.at_zero + self.per_step * step;
}

/* It is described as if steps were columns. Pixel n is at n across the rays, and from n to n + 1
 * along them. */
typedef struct {
    KlLine middle;     /* where ray 0 is */
    KlLine gap;        /* from one ray to the next */
    KlLine start, end; /* of the window, which is at least a step long */
    int first_ray, last_ray;
    int first_step, last_step;
    gboolean is_steep; /* steps are rows after all */
    int padding;
} KlFan;

static inline gint64 kl_fan_place(const KlFan *self, int ray, int step)
{
    return kl_line_at(self->middle, step) + kl_line_at(self->gap, step) * ray;
}

/* The pixels of @area that @self has steps for, with steps as columns; perhaps none. */
KlRect kl_fan_cut(const KlFan *self, KlRect area);

/* Those of its rays that pass through such a @part, or next to it. */
void kl_fan_find_rays(const KlFan *self, KlRect part, int *first, int *last);

/* Fills the pixels of the job's area that lie between the fan's rays. */
gboolean kl_fan_run(const KlFan *self, const KlJob *job, GError **error);

/* Its data is the fan. */
KL_DECLARE_TILE_FUNC(kl_streak_tile);
