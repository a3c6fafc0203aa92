#include "digits/strokes.h"

#include <math.h>

KlStrokes *kl_strokes_new(void)
{
    return g_new0(KlStrokes, 1);
}

KlStrokes *kl_strokes_copy(const KlStrokes *self)
{
    KlStrokes *copy = kl_strokes_new();

    copy->points = g_memdup2(self->points, self->count * sizeof *self->points);
    copy->count = copy->capacity = self->count;
    return copy;
}

void kl_strokes_free(KlStrokes *self)
{
    g_free(self->points);
    g_free(self);
}

gboolean kl_strokes_add(KlStrokes *self, double x, double y, gboolean starts_stroke)
{
    gboolean in_range =
        fabs(x) <= KL_STROKES_MAX_COORDINATE && fabs(y) <= KL_STROKES_MAX_COORDINATE;

    if (!in_range || self->count == KL_STROKES_MAX_POINTS)
        return FALSE;
    if (self->count == self->capacity) {
        self->capacity = MAX(2 * self->capacity, 16);
        self->points = g_renew(KlStrokePoint, self->points, self->capacity);
    }
    self->points[self->count] = (KlStrokePoint){ x, y, starts_stroke || self->count == 0 };
    self->count++;
    return TRUE;
}

gboolean kl_strokes_equal(const KlStrokes *a, const KlStrokes *b)
{
    for (int i = 0; i < a->count && a->count == b->count; i++) {
        KlStrokePoint p = a->points[i], q = b->points[i];

        if (p.x != q.x || p.y != q.y || p.starts_stroke != q.starts_stroke)
            return FALSE;
    }
    return a->count == b->count;
}

GVariant *kl_strokes_to_variant(const KlStrokes *self)
{
    g_autofree double *pairs = g_new(double, 2 * self->count);
    GVariantBuilder strokes;
    int length = 0;

    g_variant_builder_init(&strokes, G_VARIANT_TYPE(KL_STROKES_VARIANT_TYPE));
    for (int i = 0; i < self->count; i++) {
        pairs[2 * length] = self->points[i].x;
        pairs[2 * length + 1] = self->points[i].y;
        length++;
        if (i + 1 == self->count || self->points[i + 1].starts_stroke) {
            GVariant *stroke =
                g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, pairs, 2 * length, sizeof *pairs);

            g_variant_builder_add_value(&strokes, stroke);
            length = 0;
        }
    }
    return g_variant_builder_end(&strokes);
}

KlStrokes *kl_strokes_from_variant(GVariant *variant)
{
    KlStrokes *self = kl_strokes_new();

    for (gsize s = 0; s < g_variant_n_children(variant); s++) {
        g_autoptr(GVariant) stroke = g_variant_get_child_value(variant, s);
        gsize length = 0;
        const double *pairs = g_variant_get_fixed_array(stroke, &length, sizeof *pairs);
        int first = self->count;

        for (gsize i = 0; i < length / 2; i++)
            kl_strokes_add(self, pairs[2 * i], pairs[2 * i + 1], self->count == first);
    }
    return self;
}
