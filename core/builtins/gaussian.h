/* The Gaussian behind both gaussian-blur and sharpen.
 *
 * A narrow one is convolved directly. A wide one has no fine detail to keep, so we shrink the image
 * by a whole factor, blur it there with a narrow Gaussian, and enlarge it again. Shrinking and
 * enlarging both use a cubic B-spline, which is itself close to a Gaussian, and their variance is
 * taken off the blur in the middle. The factor grows with the width, so the cost does not.
 *
 * Coarse pixel (i, j) lies on pixel (i * factor, j * factor) of the image, whatever the area, and
 * beyond the edges it is made from repeated edge pixels. */
#pragma once

#include "builtins/backends.h"

enum {
    KL_GAUSSIAN_MAX_FACTOR = 32, /* so that the spline's reach fits one work-group */
    KL_GAUSSIAN_MAX_RADIUS = 40, /* enough for what is left at a width of 1000 */
};

typedef struct {
    double sigma;
    float amount;    /* if above 0, the result is source + amount * (source - blur) */
    gboolean linear; /* the blur is in linear light; only without an amount */
    int factor;      /* 1 to convolve directly */
    int radius;
    float weights[2 * KL_GAUSSIAN_MAX_RADIUS + 1];
    float spline[4 * KL_GAUSSIAN_MAX_FACTOR]; /* B-spline at (k / factor - 2); adds up to factor */
} KlGaussian;

KlGaussian kl_gaussian_plan(double width, double amount);

/* How far from a pixel any backend reads. */
int kl_gaussian_halo(const KlGaussian *self);

/* The coarse pixels that are enlarged to make @area. */
KlRect kl_gaussian_coarse_rect(const KlGaussian *self, KlRect area);

void kl_gaussian_reference(const KlJob *job, const KlGaussian *self);
void kl_gaussian_cpu(const KlJob *job, const KlGaussian *self);
gboolean kl_gaussian_opencl(const KlJob *job, const KlGaussian *self, GError **error);
