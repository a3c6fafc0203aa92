/* A drawing, kept as the paths of the pen. Its unit and origin do not matter; y grows downward. */
#pragma once

#include <glib.h>

#define KL_STROKES_MAX_POINTS 20000
#define KL_STROKES_MAX_COORDINATE 1e15

/* An array of strokes, each x, y, x, y and so on: D-Bus copies such arrays whole. */
#define KL_STROKES_VARIANT_TYPE "aad"

typedef struct {
    double x, y;
    gboolean starts_stroke; /* always, for the first point. A stroke may be a single point. */
} KlStrokePoint;

/* Read the fields freely, and change them only through the functions below. */
typedef struct {
    KlStrokePoint *points;
    int count; /* 0 means blank */
    int capacity;
} KlStrokes;

KlStrokes *kl_strokes_new(void);
KlStrokes *kl_strokes_copy(const KlStrokes *self);
void kl_strokes_free(KlStrokes *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlStrokes, kl_strokes_free)

/* Begins a stroke, or continues the last one. Beyond the limits above, or for a coordinate that is
 * not a number, it adds nothing and returns FALSE. */
gboolean kl_strokes_add(KlStrokes *self, double x, double y, gboolean starts_stroke);

gboolean kl_strokes_equal(const KlStrokes *a, const KlStrokes *b);

/* Returns a floating reference. */
GVariant *kl_strokes_to_variant(const KlStrokes *self);

/* @variant has KL_STROKES_VARIANT_TYPE. Points that kl_strokes_add() refuses are left out. */
KlStrokes *kl_strokes_from_variant(GVariant *variant);
