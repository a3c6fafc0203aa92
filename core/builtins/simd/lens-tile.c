/* The lens blur, on a plane of floats for each channel. For a row of the result, a row of column
 * sums grows from the aperture's sides inward, and is added in wherever it has the right height. */
#include "base/memory.h"
#include "builtins/lens-blur.h"
#include "builtins/simd/pixel.h"

enum {
    STRIP_PIXELS = 512,
    BLOCK_ROWS = 8,
    LANES = sizeof(Floats) / sizeof(float),
    RUN = 4 * LANES,
    LINE_FLOATS = 16,
};

typedef struct {
    const KlAperture *aperture;
    KlRect strip;
    int pitch; /* of all rows, in floats */
    int ring_rows;
    float *ring; /* four planes, each with the last rows of light */
    float *sums; /* for each row of a block, four channels */
    float *columns, *zeros;
} Work;

/* @dst = the sum of @rows, from @start to @end or a little further. It may be one of them. */
static void add_rows(float *dst, const float *const *rows, int n_rows, int start, int end)
{
    for (int x = start; x < end; x += RUN) {
        Floats sums[4];

        UNROLLED
        for (int i = 0; i < 4; i++)
            sums[i] = (Floats)load_ints(rows[0] + x + i * LANES);
        for (int k = 1; k < n_rows; k += 2) {
            UNROLLED
            for (int i = 0; i < 4; i++)
                sums[i] += (Floats)load_ints(rows[k] + x + i * LANES) +
                           (Floats)load_ints(rows[k + 1] + x + i * LANES);
        }
        UNROLLED
        for (int i = 0; i < 4; i++)
            store_ints(dst + x + i * LANES, (Ints)sums[i]);
    }
}

/* @light has the plane's rows, by their distance from the middle one. */
static void gather(const Work *self, const float *const *light, float *sums)
{
    const int *half_heights = self->aperture->half_heights;
    const float *rows[2 * KL_LENS_MAX_RADIUS + 3];
    const float *columns = light[0];
    int width = self->strip.width;

    memset(sums, 0, kl_round_up(width, RUN) * sizeof *sums);
    for (int x = self->aperture->radius, height = 0; x >= 0;) {
        int count = 1;

        for (rows[0] = columns; height < half_heights[x]; count += 2) {
            rows[count] = light[++height];
            rows[count + 1] = light[-height];
        }
        if (count > 1) {
            add_rows(self->columns, rows, count, -kl_round_up(x, LANES), width + x);
            columns = self->columns;
        }
        for (rows[0] = sums, count = 1; x >= 0 && half_heights[x] == height; x--, count += 2) {
            rows[count] = columns - x;
            rows[count + 1] = x > 0 ? columns + x : self->zeros;
        }
        add_rows(sums, rows, count, 0, width);
    }
}

/* ---- Plain loops, which the compiler turns into vectors ---- */

INLINE float channel_at(const void *row, KlFormat format, int x, int channel)
{
    const guint32 *words = row;

    if (kl_format_depth(format) == 8)
        return (float)(int)(GUINT32_FROM_LE(words[x]) >> 8 * channel & 255) * (1.0f / 255);
    return (float)((const guint16 *)row)[4 * x + channel] * (1.0f / 65535);
}

INLINE void to_light(KlFormat format, float *restrict planes, const void *restrict row, int count,
                     int pitch, gboolean glows)
{
    UNROLLED
    for (int c = 0; c < 3; c++) {
        for (int x = 0; x < count; x++) {
            float square = channel_at(row, format, x, c) * channel_at(row, format, x, c);
            float light = square * (glows ? square : 1);

            planes[c * pitch + x] =
                kl_format_is_opaque(format) ? light : light * channel_at(row, format, x, 3);
        }
    }
    for (int x = 0; x < count && !kl_format_is_opaque(format); x++)
        planes[3 * pitch + x] = channel_at(row, format, x, 3);
}

INLINE void from_light(KlFormat format, void *restrict row, const float *restrict sums, int count,
                       int pitch, float share, gboolean glows)
{
    float max = (float)kl_format_max(format);

    for (int x = 0; x < count; x++) {
        float alpha = sums[3 * pitch + x];
        float factor = kl_format_is_opaque(format) ? share : 1 / (alpha + LEAST_ALPHA);
        guint32 levels[4] = {
            [3] = (int)(kl_format_is_opaque(format) ? max : alpha * share * max + 0.5f)
        };

        UNROLLED
        for (int c = 0; c < 3; c++) {
            float root = sqrtf(sums[c * pitch + x] * factor);

            /* NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and this vectorises */
            levels[c] = (int)((glows ? sqrtf(root) : root) * max + 0.5f);
        }
        if (kl_format_depth(format) == 8)
            ((guint32 *)row)[x] =
                GUINT32_TO_LE(levels[0] | levels[1] << 8 | levels[2] << 16 | levels[3] << 24);
        for (int c = 0; c < 4 && kl_format_depth(format) == 16; c++)
            ((guint16 *)row)[4 * x + c] = levels[c];
    }
}

/* Row @j of the strip with its halo. */
INLINE void load_row(KlFormat format, const Work *self, const KlPixels *src, int j)
{
    int radius = self->aperture->radius;
    KlRect wide = kl_rect_grow(self->strip, radius);
    guint64 pixels[STRIP_PIXELS + 2 * KL_LENS_MAX_RADIUS];
    const guint8 *ahead = kl_pixels_nearest(src, wide.x, wide.y + j + 1);

    kl_row_read(pixels, src, wide.x, wide.y + j, wide.width);
    for (gsize at = 0; at < wide.width * kl_format_pixel_bytes(format); at += 64)
        __builtin_prefetch(ahead + at);
    to_light(format, self->ring + j % self->ring_rows * self->pitch - radius, pixels, wide.width,
             self->ring_rows * self->pitch, self->aperture->glows);
}

/* A plane at a time, since only one of a large aperture fits the cache. */
static void gather_block(const Work *self, int channels, int top, int rows)
{
    const float *light[2 * KL_LENS_MAX_RADIUS + BLOCK_ROWS];

    for (int c = 0; c < channels; c++) {
        for (int k = 0; k < self->ring_rows; k++)
            light[k] =
                self->ring + (c * self->ring_rows + (top + k) % self->ring_rows) * self->pitch;
        for (int j = 0; j < rows; j++)
            gather(self, light + self->aperture->radius + j,
                   self->sums + (4 * j + c) * self->pitch);
    }
}

INLINE void filter_strip(KlFormat format, const KlJob *job, const Work *self)
{
    KlRect strip = self->strip;
    float share = 1 / (float)self->aperture->pixels;

    for (int top = 0, loaded = 0; top < strip.height && !kl_job_cancelled(job); top += BLOCK_ROWS) {
        int rows = MIN(BLOCK_ROWS, strip.height - top);

        while (loaded < top + rows + 2 * self->aperture->radius)
            load_row(format, self, &job->src->pixels, loaded++);
        gather_block(self, kl_format_is_opaque(format) ? 3 : 4, top, rows);
        for (int j = 0; j < rows; j++) {
            void *out = kl_pixels_at(&job->dst->pixels, strip.x, strip.y + top + j);
            const float *sums = self->sums + 4 * j * self->pitch;

            if (self->aperture->glows)
                from_light(format, out, sums, strip.width, self->pitch, share, TRUE);
            else
                from_light(format, out, sums, strip.width, self->pitch, share, FALSE);
        }
    }
}

void FOR_THIS_SET(kl_lens_blur_tile)(const KlJob *job, KlRect tile, const void *data)
{
    const KlAperture *aperture = data;
    int margin = kl_round_up(aperture->radius, LINE_FLOATS);
    /* An odd number of cache lines, so that rows do not compete for places in the cache. */
    int pitch =
        kl_round_up(MIN(tile.width, STRIP_PIXELS) + 2 * margin + RUN, LINE_FLOATS) | LINE_FLOATS;
    Work self = { aperture, tile, pitch, 2 * aperture->radius + BLOCK_ROWS };
    gsize size_bytes = sizeof(float) * pitch * (2 + 4 * (BLOCK_ROWS + self.ring_rows));

    self.zeros = memset(kl_scratch_new(size_bytes), 0, size_bytes);
    self.columns = self.zeros + pitch + margin;
    self.sums = self.zeros + 2 * pitch;
    self.ring = self.sums + 4 * BLOCK_ROWS * pitch + margin;
    for (int x = tile.x; x < kl_rect_right(tile); x += STRIP_PIXELS) {
        self.strip = kl_rect_intersect((KlRect){ x, tile.y, STRIP_PIXELS, tile.height }, tile);
        WITH_IMAGE_FORMAT(filter_strip, job->src->pixels.format, job, &self);
    }
    g_aligned_free(self.zeros);
}
