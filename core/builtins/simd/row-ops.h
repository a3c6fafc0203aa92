/* The inner loops of the cpu backend. Each works on one row of @count pixels. They are written
 * once, in this folder, and compiled for each instruction set at its own vector width. */
#pragma once

#include "base/cpu.h"
#include "builtins/colour-table.h"

/* One pixel of KL_FORMAT_FLOAT. */
typedef float KlFloat4 __attribute__((vector_size(16)));

/* For each output pixel, a weighted sum of @taps neighbouring input pixels. */
typedef struct {
    int taps;
    int *first;     /* the first input of each output */
    float *weights; /* @taps for each output */
} KlTaps;

/* Pixels that will be needed next. A loop asks the memory for them while it computes, one for each
 * of its own, which hides most of the wait. They are never read, so any address will do. */
typedef struct {
    const guint8 *pixels;
    gsize pixel_bytes;
} KlAhead;

static inline KlAhead kl_ahead(const KlPixels *pixels, int x, int y)
{
    return (KlAhead){ kl_pixels_nearest(pixels, x, y), kl_format_pixel_bytes(pixels->format) };
}

/* For each column, the sum of @side pixels: in each plane four guint32, or else four doubles.
 * Pixels of KL_FORMAT_FLOAT must be from 0 to 65535. */
typedef struct {
    KlFormat format;
    int side;
    void *planes[2]; /* the second only for integers of KL_FORMAT_ALPHA16 */
} KlBoxSums;

/* Whether a whole box could overflow 32 bits. */
static inline gboolean kl_box_needs_doubles(const KlBoxSums *sums)
{
    return sums->format == KL_FORMAT_FLOAT ||
           (sums->format != KL_FORMAT_OPAQUE8 && sums->side > 256);
}

/* How many zeroed columns a plane needs before and after its sums. */
#define KL_BOX_MARGIN 16

typedef struct {
    /* From column @first on, adds the pixels of @entering and takes those of @leaving away. */
    void (*slide)(const KlBoxSums *sums, int first, const void *entering, const void *leaving,
                  int count, const KlAhead ahead[2]);

    /* @dst[i] = the mean of the box whose first column is i. */
    void (*mean)(void *dst, const KlBoxSums *sums, int count, KlAhead ahead);
} KlBoxOps;

typedef void (*KlLoadFunc)(KlFloat4 *dst, const void *src, KlFormat format, int count);

/* How many pixels past its end the Gaussian's loops may read or write a row of floats or shorts. */
#define KL_GAUSSIAN_MARGIN 16

/* @factor rows of an image, and the four coarse rows that they are part of. */
typedef struct {
    int factor;
    const void *const *rows; /* followed by as many to fetch ahead */
    const KlFloat4 *weights; /* of each row in each of the sums */
    KlFloat4 *sums[4];       /* the last starts from zero */
} KlShrink;

typedef struct {
    /* @dst = the sum of (@middle[-k] + @middle[k]) * @weights[k] / 32768 for k from 0 to @radius:
     * from rows of KL_FORMAT_OPAQUE8 to pixels of four shorts. */
    void (*fold_bytes)(guint64 *dst, const void *const *middle, const gint16 *weights, int radius,
                       int count, KlAhead ahead);

    /* The same along the row @src, and back to KL_FORMAT_OPAQUE8. */
    void (*fold_shorts)(guint32 *dst, const guint64 *src, const gint16 *weights, int radius,
                        int count, KlAhead ahead);

    /* Converts to KL_FORMAT_FLOAT. */
    KlLoadFunc load;

    /* @dst[i] = the sum of @src[i + k] * @weights[|k|] for k from -@radius to @radius. */
    void (*fold_across)(KlFloat4 *dst, const KlFloat4 *src, const float *weights, int radius,
                        int count, KlAhead ahead);

    /* The same with the rows @middle[k]. */
    void (*fold_down)(void *dst, KlFormat format, const KlFloat4 *const *middle,
                      const float *weights, int radius, int count, KlAhead ahead);

    void (*shrink_down)(const KlShrink *job, KlFormat format, int count);

    /* @dst[i] = the sum of @src[i * @factor + k] * @weights[k] for k below 4 * @factor.
     * @src must have enough for @count rounded up to a multiple of 8. */
    void (*shrink_across)(KlFloat4 *dst, const KlFloat4 *src, const KlFloat4 *weights, int factor,
                          int count);

    /* @dst[i * @factor + j] = the sum of @src[i + k] * @spline[j][k] for k below 4, for each i
     * below
     * @count and j below @factor. */
    void (*enlarge_across)(KlFloat4 *dst, const KlFloat4 *src, const KlFloat4 *spline, int factor,
                           int count);

    /* @dst = the sum of four @rows times their @weights. */
    void (*enlarge_down)(void *dst, KlFormat format, const KlFloat4 *const *rows, KlFloat4 weights,
                         int count, KlAhead ahead);
} KlGaussianOps;

typedef struct {
    /* To KL_FORMAT_FLOAT in linear light, by sRGB's curve; and back. */
    KlLoadFunc load;
    void (*store)(void *dst, KlFormat format, const KlFloat4 *src, int count);

    /* From KL_FORMAT_FLOAT through @table to KL_FORMAT_DISPLAY. @depth_scale makes 255 of white. */
    void (*show)(guint32 *dst, const KlFloat4 *src, float depth_scale, const KlColourTable *table,
                 int count);
} KlLightOps;

/* With more rows, mix_bytes() could be half a level off. */
#define KL_MAX_BYTE_ROWS 48

typedef struct {
    /* @dst = the sum of each of @rows times its weight, converting on the way in and out. At least
     * one of the formats is KL_FORMAT_FLOAT. */
    void (*mix)(void *dst, KlFormat dst_format, const void *const *rows, KlFormat row_format,
                const float *weights, int n_rows, int count);

    /* The same from KL_FORMAT_OPAQUE8, with weights that add up to one. It works in 16 bits, which
     * is twice as fast, and about a fiftieth of a level off. @n_ahead more rows are fetched. */
    void (*mix_bytes)(KlFloat4 *dst, const void *const *rows, const float *weights, int n_rows,
                      int n_ahead, int count);

    /* @dst[i] = the sum of @taps for output i, where input @origin is @src[0]. */
    void (*resample)(KlFloat4 *dst, const KlFloat4 *src, int origin, const KlTaps *taps, int count);

    /* @row += @amount * (@row - @blur), for rows of KL_FORMAT_FLOAT. */
    void (*unsharp)(float *row, const float *blur, float amount, int count);

    void (*grayscale)(void *dst, const void *src, KlFormat format, int count);

    /* From @format to the other depth. */
    void (*change_depth)(void *dst, const void *src, KlFormat format, int count);

    const KlBoxOps *box;
    const KlGaussianOps *gaussian;
    const KlLightOps *light;
} KlRowOps;

extern const KlRowOps kl_row_ops_baseline, kl_row_ops_avx2;

static inline const KlRowOps *kl_row_ops_get(KlCpuLevel level)
{
    return KL_TABLE_FOR_LEVEL(kl_row_ops, level);
}
