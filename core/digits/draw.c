/* kernels/digits/strokes.cl and data/models/digit_data.py draw in the same way. The model has
 * learned these very images, so a change here calls for new weights. */
#include "digits/draw.h"

#include <math.h>

/* Ink fades over one pixel, and ends this far from the middle of a line. */
#define REACH (KL_DIGIT_PEN_WIDTH / 2 + 0.5f)

/* Anything smaller is a dot, in the unit of the drawing or in pixels. */
#define SHORTEST_SIDE 1e-30
#define SHORTEST_LENGTH_SQUARED 1e-12f

typedef struct {
    float x, y;
} Point;

void kl_strokes_fit(const KlStrokes *strokes, KlSegment *segments)
{
    double left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;

    for (int i = 0; i < strokes->count; i++) {
        left = MIN(left, strokes->points[i].x);
        right = MAX(right, strokes->points[i].x);
        top = MIN(top, strokes->points[i].y);
        bottom = MAX(bottom, strokes->points[i].y);
    }

    double side = fmax(fmax(right - left, bottom - top), SHORTEST_SIDE);
    double scale = (KL_DIGIT_BOX - KL_DIGIT_PEN_WIDTH) / side;
    Point from = { 0 };

    for (int i = 0; i < strokes->count; i++) {
        Point to = { (strokes->points[i].x - left - (right - left) / 2) * scale,
                     (strokes->points[i].y - top - (bottom - top) / 2) * scale };

        if (strokes->points[i].starts_stroke)
            from = to;
        segments[i] = (KlSegment){ from.x, from.y, to.x - from.x, to.y - from.y };
        from = to;
    }
}

/* Lowers the squared distance to the nearest line, in the pixels that @line can reach. */
static void approach(float *nearest, KlSegment line)
{
    int left = MAX((int)(line.x + MIN(line.dx, 0) - REACH), 0);
    int right = MIN((int)(line.x + MAX(line.dx, 0) + REACH), KL_DIGIT_SIDE - 1);
    int top = MAX((int)(line.y + MIN(line.dy, 0) - REACH), 0);
    int bottom = MIN((int)(line.y + MAX(line.dy, 0) + REACH), KL_DIGIT_SIDE - 1);
    float inverse = 1 / MAX(line.dx * line.dx + line.dy * line.dy, SHORTEST_LENGTH_SQUARED);

    for (int row = top; row <= bottom; row++) {
        for (int column = left; column <= right; column++) {
            float *pixel = &nearest[row * KL_DIGIT_SIDE + column];
            float x = column + 0.5f - line.x;
            float y = row + 0.5f - line.y;
            float along = CLAMP((x * line.dx + y * line.dy) * inverse, 0, 1);

            x -= along * line.dx;
            y -= along * line.dy;
            *pixel = MIN(*pixel, x * x + y * y);
        }
    }
}

static void draw_at(const KlSegment *segments, int count, Point origin, KlDigitImage *image)
{
    float nearest[KL_DIGIT_PIXELS];

    for (int i = 0; i < KL_DIGIT_PIXELS; i++)
        nearest[i] = REACH * REACH;
    for (int i = 0; i < count; i++) {
        KlSegment line = segments[i];

        approach(nearest, (KlSegment){ line.x + origin.x, line.y + origin.y, line.dx, line.dy });
    }
    for (int i = 0; i < KL_DIGIT_PIXELS; i++)
        image->values[i] = MIN(REACH - sqrtf(nearest[i]), 1);
}

/* How far the ink of @image must move for its centre of mass to be in place. */
static Point centring_shift(const KlDigitImage *image)
{
    float mass = 0;
    Point moment = { 0 };

    for (int row = 0; row < KL_DIGIT_SIDE; row++) {
        for (int column = 0; column < KL_DIGIT_SIDE; column++) {
            float ink = image->values[row * KL_DIGIT_SIDE + column];

            mass += ink;
            moment.x += ink * (KL_DIGIT_CENTRE - (column + 0.5f));
            moment.y += ink * (KL_DIGIT_CENTRE - (row + 0.5f));
        }
    }
    return (Point){ CLAMP(moment.x / mass, -KL_DIGIT_MARGIN, KL_DIGIT_MARGIN),
                    CLAMP(moment.y / mass, -KL_DIGIT_MARGIN, KL_DIGIT_MARGIN) };
}

/* The mass is that of the ink, where a line drawn twice counts once. So it takes one drawing to
 * find the centre, and another to put it in place. */
void kl_strokes_draw(const KlStrokes *strokes, KlDigitImage *image)
{
    if (strokes->count == 0) {
        *image = (KlDigitImage){ 0 };
        return;
    }

    g_autofree KlSegment *segments = g_new(KlSegment, strokes->count);
    float middle = KL_DIGIT_SIDE / 2.0f;

    kl_strokes_fit(strokes, segments);
    draw_at(segments, strokes->count, (Point){ middle, middle }, image);

    Point shift = centring_shift(image);

    draw_at(segments, strokes->count, (Point){ middle + shift.x, middle + shift.y }, image);
}
