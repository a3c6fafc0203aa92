/* Tables of weights for scaling along one axis. */
#pragma once

#include "filters/simd/row-ops.h"

/* For @count outputs, with every weight zero. */
static inline KlTaps kl_taps_new(int taps, int count)
{
    return (KlTaps){ taps, g_new0(int, count), g_new0(float, (gsize)taps *count) };
}

static inline float *kl_taps_weights(const KlTaps *self, int output)
{
    return self->weights + (gsize)output * self->taps;
}

static inline void kl_taps_clear(KlTaps *self)
{
    g_free(self->first);
    g_free(self->weights);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlTaps, kl_taps_clear)
