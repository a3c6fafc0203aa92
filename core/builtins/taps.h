/* Tables of weights for scaling along one axis. */
#pragma once

#include "builtins/simd/row-ops.h"

/* For @count outputs, with every weight zero. */
static inline KlTaps kl_taps_new(int taps, int count)
{
    return (KlTaps){ taps, g_new0(int, count), g_new0(float, (gsize)taps *count) };
}

static inline float *kl_taps_weights(const KlTaps *self, int output)
{
    return self->weights + (gsize)output * self->taps;
}

/* Whether @output is made just as the one before it, as most are in a view that is zoomed in. */
static inline gboolean kl_taps_repeat(const KlTaps *self, int output)
{
    for (int k = 0; k < self->taps; k++) {
        if (kl_taps_weights(self, output)[k] != kl_taps_weights(self, output - 1)[k])
            return FALSE;
    }
    return self->first[output] == self->first[output - 1];
}

static inline void kl_taps_clear(KlTaps *self)
{
    g_free(self->first);
    g_free(self->weights);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlTaps, kl_taps_clear)
