#include "base/curve.h"

#include <math.h>
#include <string.h>

static const KlCurve diagonal = { 2, { { 0, 0 }, { 1, 1 } } };

KlCurve kl_curve_from_data(const KlData *data)
{
    KlCurve self = diagonal;

    if (data) {
        self.count = (int)(g_bytes_get_size(data->bytes) / sizeof(KlPoint));
        memcpy(self.points, g_bytes_get_data(data->bytes, NULL), self.count * sizeof(KlPoint));
    }
    return self;
}

KlData *kl_curve_to_data(const KlCurve *self)
{
    g_autoptr(GBytes) bytes = g_bytes_new(self->points, self->count * sizeof(KlPoint));
    g_autoptr(GBytes) plain = g_bytes_new(diagonal.points, diagonal.count * sizeof(KlPoint));

    return g_bytes_equal(bytes, plain) ? NULL : kl_data_new(bytes, "");
}

/* The stretch from one point to the next. */
typedef struct {
    double width, slope;
} Chord;

static Chord chord_of(const KlCurve *curve, int index)
{
    KlPoint from = curve->points[index];
    KlPoint to = curve->points[index + 1];

    return (Chord){ to.x - from.x, (to.y - from.y) / (to.x - from.x) };
}

/* A weighted harmonic mean, after Fritsch and Butland. It is never steep enough to overshoot. */
static double inner_slope(Chord left, Chord right)
{
    double left_weight = 2 * right.width + left.width;
    double right_weight = right.width + 2 * left.width;

    if (left.slope * right.slope <= 0)
        return 0;
    return (left_weight + right_weight) / (left_weight / left.slope + right_weight / right.slope);
}

/* That of the parabola through the last three points, as far as that keeps the curve monotone. */
static double end_slope(Chord last, Chord before)
{
    double slope =
        last.slope + (last.slope - before.slope) * last.width / (last.width + before.width);

    return CLAMP(slope, fmin(3 * last.slope, 0), fmax(3 * last.slope, 0));
}

KlSpline kl_spline_through(KlCurve curve)
{
    KlSpline self = { curve };
    int last = curve.count - 1;

    for (int i = 1; i < last; i++)
        self.slopes[i] = inner_slope(chord_of(&curve, i - 1), chord_of(&curve, i));
    self.slopes[0] = end_slope(chord_of(&curve, 0), chord_of(&curve, MIN(1, last - 1)));
    self.slopes[last] = end_slope(chord_of(&curve, last - 1), chord_of(&curve, MAX(last - 2, 0)));
    return self;
}

double kl_spline_at(const KlSpline *self, double x)
{
    const KlPoint *points = self->curve.points;
    int i = 0;

    while (i + 2 < self->curve.count && x > points[i + 1].x)
        i++;

    double width = points[i + 1].x - points[i].x;
    double t = CLAMP((x - points[i].x) / width, 0, 1);
    double bend = (1 - t) * self->slopes[i] - t * self->slopes[i + 1];

    return points[i].y + (points[i + 1].y - points[i].y) * t * t * (3 - 2 * t) +
           width * t * (1 - t) * bend;
}
