/* The inner loops of the cpu backend. Each works on one row of @count pixels. They are written
 * once, in row-ops.c, and compiled for each instruction set at its own vector width. */
#pragma once

#include "base/cpu.h"
#include "image/pixels.h"

/* One pixel of KL_FORMAT_FLOAT. */
typedef float KlFloat4 __attribute__((vector_size(16)));

/* For each output pixel, a weighted sum of @taps neighbouring input pixels. */
typedef struct {
    int taps;
    int *first;     /* the first input of each output */
    float *weights; /* @taps for each output */
} KlTaps;

/* The box blur's sums for one column: four guint32 for KL_FORMAT_OPAQUE8, else four doubles.
 * Both hold every sum exactly, so sliding never drifts. */
static inline gsize kl_box_sum_bytes(KlFormat format)
{
    return 4 * (format == KL_FORMAT_OPAQUE8 ? sizeof(guint32) : sizeof(double));
}

/* How many zeroed columns box_row() reads before and after its sums. */
#define KL_BOX_MARGIN 16

typedef struct {
    /* @dst = the sum of each of @rows times its weight, converting on the way in and out. Either
     * one format is KL_FORMAT_FLOAT, or both are the same. */
    void (*mix)(void *dst, KlFormat dst_format, const void *const *rows, KlFormat row_format,
                const float *weights, int n_rows, int count);

    /* @dst[i] = the sum of @taps for output i, where input @origin is @src[0]. */
    void (*resample)(KlFloat4 *dst, const KlFloat4 *src, int origin, const KlTaps *taps, int count);

    /* Adds the pixels of @entering to their columns' @sums, and takes those of @leaving away. */
    void (*box_columns)(void *sums, const void *entering, const void *leaving, KlFormat format,
                        int count);

    /* @dst[i] = the mean of @sums[i] to @sums[i + side - 1], each a sum of @side pixels. */
    void (*box_row)(void *dst, const void *sums, KlFormat format, int side, int count);

    /* @row += @amount * (@row - @blur), for rows of KL_FORMAT_FLOAT. */
    void (*unsharp)(float *row, const float *blur, float amount, int count);

    void (*grayscale)(void *dst, const void *src, KlFormat format, int count);
} KlRowOps;

extern const KlRowOps kl_row_ops_baseline, kl_row_ops_avx2;

static inline const KlRowOps *kl_row_ops_get(KlCpuLevel level)
{
#ifdef KL_HAVE_AVX2
    if (level >= KL_CPU_AVX2)
        return &kl_row_ops_avx2;
#endif
    return &kl_row_ops_baseline;
}
