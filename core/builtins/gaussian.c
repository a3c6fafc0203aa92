#include "builtins/gaussian.h"

#include "builtins/reference.h"

#include <math.h>

/* With these two, the fast kernel differs from the true one so little that no image at all can
 * come out more than 0.35 of an 8-bit level off. Less sigma lets fine bars alias into coarse ones.
 */
#define LEAST_COARSE_SIGMA (5.0 / 3)
#define FAST_CUT_SIGMAS 3.5

#define TRUE_CUT_SIGMAS 5
#define SPLINE_VARIANCE (1.0 / 3)

/* Free with g_free(). */
static double *sample_gaussian(double sigma, int radius)
{
    double *weights = g_new(double, 2 * radius + 1);
    double sum = 0;

    for (int k = 0; k <= 2 * radius; k++) {
        double distance = (k - radius) / sigma;

        weights[k] = exp(-distance * distance / 2);
        sum += weights[k];
    }
    for (int k = 0; k <= 2 * radius; k++)
        weights[k] /= sum;
    return weights;
}

static double cubic_b_spline(double x)
{
    x = fabs(x);
    return x < 1 ? (4 - 6 * x * x + 3 * x * x * x) / 6 : (2 - x) * (2 - x) * (2 - x) / 6;
}

KlGaussian kl_gaussian_plan(double width, double amount)
{
    KlGaussian self = { .sigma = width / 3, .amount = (float)amount };
    double sigma = self.sigma;

    self.factor = CLAMP((int)(sigma / LEAST_COARSE_SIGMA + 1e-9), 1, KL_GAUSSIAN_MAX_FACTOR);
    if (self.factor > 1)
        sigma = sqrt(pow(sigma / self.factor, 2) - 2 * SPLINE_VARIANCE);
    self.radius = (int)ceil(FAST_CUT_SIGMAS * sigma - 0.5);
    g_assert(self.radius <= KL_GAUSSIAN_MAX_RADIUS);

    g_autofree double *weights = sample_gaussian(sigma, self.radius);

    for (int k = 0; k <= 2 * self.radius; k++)
        self.weights[k] = (float)weights[k];
    for (int k = 0; k < 4 * self.factor; k++)
        self.spline[k] = (float)cubic_b_spline((double)k / self.factor - 2);
    return self;
}

static int true_radius(const KlGaussian *self)
{
    return (int)(TRUE_CUT_SIGMAS * self->sigma + 1e-9);
}

int kl_gaussian_halo(const KlGaussian *self)
{
    int fast = self->factor == 1 ? self->radius : (self->radius + 4) * self->factor;

    return MAX(fast, true_radius(self));
}

KlRect kl_gaussian_coarse_rect(const KlGaussian *self, KlRect area)
{
    int x = area.x / self->factor - 1;
    int y = area.y / self->factor - 1;

    return (KlRect){ x, y, (kl_rect_right(area) - 1) / self->factor + 3 - x,
                     (kl_rect_bottom(area) - 1) / self->factor + 3 - y };
}

void kl_gaussian_reference(const KlJob *job, const KlGaussian *self)
{
    g_autofree double *weights = sample_gaussian(self->sigma, true_radius(self));

    kl_reference_convolve(job, weights, true_radius(self), self->amount, self->linear);
}
