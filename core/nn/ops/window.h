/* The sliding window of convolution and pooling. */
#pragma once

#include "nn/step.h"

enum {
    KL_Z,
    KL_Y,
    KL_X,
    KL_WINDOW_AXES,
};

#define KL_WINDOW_ATTRIBUTES "auto_pad:s dilations:I kernel_shape:I pads:I strides:I"

/* Tap k of output o lies at o x stride - pad + k x dilation. */
typedef struct {
    int input, output, kernel, stride, dilation, pad, pad_end;
} KlNnWindowAxis;

/* Always has three axes: a picture is one slice deep. kernels/nn/common.cl repeats it. */
typedef struct {
    KlNnWindowAxis axes[KL_WINDOW_AXES];
} KlNnWindow;

/* From @first up to, but not including, @end. */
typedef struct {
    int first, end;
} KlSpan;

/* An operator's check(), for the attributes above. */
gboolean kl_nn_window_check(const KlNnNode *node, GError **error);

/* Reads the attributes, and sets the step's shape, with the channels of the input. @weights gives
 * the kernel's size if it is not NULL. */
gboolean kl_nn_window_plan(KlNnWindow *self, KlNnStep *step, const KlShape *weights,
                           GError **error);

static inline int kl_nn_window_inputs(const KlNnWindow *self)
{
    return self->axes[KL_Z].input * self->axes[KL_Y].input * self->axes[KL_X].input;
}

static inline int kl_nn_window_outputs(const KlNnWindow *self)
{
    return self->axes[KL_Z].output * self->axes[KL_Y].output * self->axes[KL_X].output;
}

static inline int kl_nn_window_position(const KlNnWindowAxis *axis, int output, int tap)
{
    return output * axis->stride - axis->pad + tap * axis->dilation;
}

/* The taps of @output that lie from @from up to @to. */
static inline KlSpan kl_nn_window_taps_within(const KlNnWindowAxis *axis, int output, int from,
                                              int to)
{
    int start = kl_nn_window_position(axis, output, 0);
    KlSpan taps = { 0, axis->kernel };

    if (start < from)
        taps.first = kl_ceil_div(from - start, axis->dilation);
    if (kl_nn_window_position(axis, output, axis->kernel - 1) >= to)
        taps.end = kl_ceil_div(to - start, axis->dilation);
    taps.end = MAX(taps.end, taps.first);
    return taps;
}

/* The taps of @output that are not in the padding. */
static inline KlSpan kl_nn_window_taps(const KlNnWindowAxis *axis, int output)
{
    return kl_nn_window_taps_within(axis, output, 0, axis->input);
}

/* The place along each axis of output @index of a channel. */
static inline void kl_nn_window_locate(const KlNnWindow *self, int index, int at[KL_WINDOW_AXES])
{
    for (int i = KL_X; i >= KL_Z; i--) {
        at[i] = index % self->axes[i].output;
        index /= self->axes[i].output;
    }
}

/* The index within a channel of the input under a tap of the output @at. */
static inline int kl_nn_window_index(const KlNnWindow *self, const int at[KL_WINDOW_AXES], int kz,
                                     int ky, int kx)
{
    int z = kl_nn_window_position(&self->axes[KL_Z], at[KL_Z], kz);
    int y = kl_nn_window_position(&self->axes[KL_Y], at[KL_Y], ky);
    int x = kl_nn_window_position(&self->axes[KL_X], at[KL_X], kx);

    return (z * self->axes[KL_Y].input + y) * self->axes[KL_X].input + x;
}
