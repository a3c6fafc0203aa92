/* A tone curve: the monotone cubic through a few points. Between two of them it never turns back,
 * so it cannot overshoot as a natural spline does. */
#pragma once

#include "base/data.h"
#include "base/rect.h"

#define KL_MAX_CURVE_POINTS 64

/* Two or more points from 0 to 1, from left to right, each with an x of its own. */
typedef struct {
    int count;
    KlPoint points[KL_MAX_CURVE_POINTS];
} KlCurve;

/* As the data of a parameter's value, where NULL is the diagonal. */
KlCurve kl_curve_from_data(const KlData *data);
KlData *kl_curve_to_data(const KlCurve *self);

/* A curve that is ready to be evaluated. */
typedef struct {
    KlCurve curve;
    double slopes[KL_MAX_CURVE_POINTS];
} KlSpline;

KlSpline kl_spline_through(KlCurve curve);

/* It is level before the first point and after the last. */
double kl_spline_at(const KlSpline *self, double x);
