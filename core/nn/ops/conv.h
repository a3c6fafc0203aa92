/* What the backends of Conv share. */
#pragma once

#include "nn/ops/window.h"

/* The inputs after the image and the weights. The slopes, one for each output channel, are those
 * of a fused PRelu. */
enum {
    KL_CONV_BIAS = 2,
    KL_CONV_SLOPES,
};

/* kernels/nn/conv.cl repeats it. */
typedef struct {
    KlNnWindow window;
    int images, groups;
    int inputs, outputs; /* channels, in each group */
    int depth;           /* the weights of one output channel */
    KlActivation activation;
} KlConv;

static inline double kl_conv_cost(const KlConv *self)
{
    return (double)self->images * self->groups * self->outputs *
           kl_nn_window_outputs(&self->window) * self->depth;
}

/* The ways of the cpu backend. Planning sets the step's params, which start with a copy of @conv,
 * and its needs for memory. */
gboolean kl_conv_plan_cpu(KlNnStep *step, const KlConv *conv);
void kl_conv_run_cpu(const KlNnStep *step);

gboolean kl_conv_suits_winograd(const KlConv *conv);
gboolean kl_conv_plan_winograd(KlNnStep *step, const KlConv *conv);
void kl_conv_run_winograd(const KlNnStep *step);

gboolean kl_conv_is_pointwise(const KlConv *conv);
gboolean kl_conv_plan_pointwise(KlNnStep *step, const KlConv *conv);
void kl_conv_run_pointwise(const KlNnStep *step);

/* Runs @product for the output channels from @channel on, with their weights, bias and activation.
 * It must have its @lines and strides. */
void kl_conv_multiply(const KlNnStep *step, KlProduct *product, int channel);
