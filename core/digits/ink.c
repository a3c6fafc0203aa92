#include "digits/ink.h"

#include <math.h>

/* A line's area is its width times its length, and its outline is twice its length. */
float kl_ink_line_width(const KlPlane *coverage)
{
    double outline = 0;

    for (int y = -1; y <= coverage->height; y++)
        for (int x = -1; x <= coverage->width; x++)
            outline += kl_plane_slope(coverage, x, y);
    return 2 * kl_plane_sum(coverage) / outline;
}

/* Raises @plane to @brush + @lift, at most 1, with the brush's corner at (@left, @top). */
static void stamp(KlPlane *plane, const KlPlane *brush, int left, int top, float lift)
{
    for (int y = 0; y < brush->height; y++) {
        const float *from = &brush->values[y * brush->width];
        float *to = &plane->values[(top + y) * plane->width + left];

        for (int x = 0; x < brush->width; x++)
            to[x] = MAX(to[x], MIN(from[x] + lift, 1));
    }
}

/* Moves every edge outward by @radius. The coverage of a pixel says how far the ink reaches into
 * it, so a cone stamped on top of that moves edges by fractions of a pixel too. */
static KlPlane *widen(const KlPlane *coverage, float radius)
{
    int margin = (int)ceilf(radius);
    g_autoptr(KlPlane) cone = kl_plane_new(2 * margin + 1, 2 * margin + 1);
    KlPlane *wide = kl_plane_new(coverage->width + 2 * margin, coverage->height + 2 * margin);

    for (int y = 0; y < cone->height; y++)
        for (int x = 0; x < cone->width; x++)
            cone->values[y * cone->width + x] = radius - hypotf(x - margin, y - margin);
    for (int y = 0; y < coverage->height; y++)
        for (int x = 0; x < coverage->width; x++)
            if (kl_plane_at(coverage, x, y) > 0)
                stamp(wide, cone, x, y, kl_plane_at(coverage, x, y));
    return wide;
}

/* Where the digit image starts on an axis along which the ink has this @length and @middle. */
static float place(int length, float middle, float step)
{
    float boxed = (length - KL_DIGIT_SIDE * step) / 2;
    float leeway = KL_DIGIT_MARGIN * step;

    return CLAMP(middle - KL_DIGIT_CENTRE * step, boxed - leeway, boxed + leeway);
}

/* Takes @coverage, whose ink has a longer side of @side pixels. */
static KlInk *centre_by_mass(KlPlane *coverage, float side)
{
    KlInk *self = g_new(KlInk, 1);
    double mass = kl_plane_sum(coverage);
    double centre_x = 0, centre_y = 0;

    for (int y = 0; y < coverage->height; y++) {
        for (int x = 0; x < coverage->width; x++) {
            centre_x += (x + 0.5) * kl_plane_at(coverage, x, y) / mass;
            centre_y += (y + 0.5) * kl_plane_at(coverage, x, y) / mass;
        }
    }
    self->coverage = coverage;
    self->step = side / KL_DIGIT_BOX;
    self->left = place(coverage->width, centre_x, self->step);
    self->top = place(coverage->height, centre_y, self->step);
    return self;
}

KlInk *kl_ink_new(const KlPlane *coverage)
{
    float side = kl_plane_side(coverage);
    float width = kl_ink_line_width(coverage);
    /* Solves (width + growth) / (side + growth) = share. Thick lines stay as they are. */
    float share = KL_DIGIT_PEN_WIDTH / KL_DIGIT_BOX;
    float growth = MAX((share * side - width) / (1 - share), 0);

    return centre_by_mass(widen(coverage, growth / 2), side + growth);
}

void kl_ink_free(KlInk *self)
{
    g_free(self->coverage);
    g_free(self);
}

/* How much of pixel @index lies within @reach of @centre. */
static float overlap(int index, float centre, float reach)
{
    return MIN(index + 1, centre + reach) - MAX(index, centre - reach);
}

/* kernels/digits/ink.cl does the same. */
static float mean_around(const KlPlane *plane, float centre_x, float centre_y, float reach)
{
    float sum = 0;

    for (int y = (int)floorf(centre_y - reach); y < centre_y + reach; y++)
        for (int x = (int)floorf(centre_x - reach); x < centre_x + reach; x++)
            sum += kl_plane_at(plane, x, y) * overlap(x, centre_x, reach) *
                   overlap(y, centre_y, reach);
    return MIN(sum / (4 * reach * reach), 1);
}

void kl_ink_draw(const KlInk *self, KlDigitImage *image)
{
    if (!self) {
        *image = (KlDigitImage){ 0 };
        return;
    }

    /* The mean of a square no smaller than a pixel enlarges smoothly too. */
    float reach = MAX(self->step, 1) / 2;

    for (int row = 0; row < KL_DIGIT_SIDE; row++)
        for (int column = 0; column < KL_DIGIT_SIDE; column++)
            image->values[row * KL_DIGIT_SIDE + column] =
                mean_around(self->coverage, self->left + (column + 0.5f) * self->step,
                            self->top + (row + 0.5f) * self->step, reach);
}
