/* Denoising, a block at a time, with a row of the block in each vector. */
#include "base/memory.h"
#include "builtins/denoise.h"
#include "builtins/simd/pixel.h"

enum {
    PIECE = 180,
    SIDE = PIECE + 4 * KL_BLOCK_REACH,
};

typedef float Row __attribute__((vector_size(32)));
typedef float Plane[SIDE][SIDE];

/* For one piece, with its halo. */
typedef struct {
    KlRect rect;
    Plane cover, noisy[3];
    Plane guide, removed, say; /* of one axis at a time */
} Planes;

/* Half the cosines of so many sixteenths of π. */
#define C1 0.49039264f
#define C2 0.46193977f
#define C3 0.41573481f
#define C4 0.35355339f
#define C5 0.27778512f
#define C6 0.19134172f
#define C7 0.09754516f

/* The odd waves only see what differs between the two halves. Their matrix is its own transpose. */
INLINE void mix_odd(Row *to, const Row *from)
{
    to[0] = from[0] * C1 + from[1] * C3 + from[2] * C5 + from[3] * C7;
    to[1] = from[0] * C3 - from[1] * C7 - from[2] * C1 - from[3] * C5;
    to[2] = from[0] * C5 - from[1] * C1 + from[2] * C7 + from[3] * C3;
    to[3] = from[0] * C7 - from[1] * C5 + from[2] * C3 - from[3] * C1;
}

/* Down the columns. */
INLINE void transform(Row v[KL_BLOCK])
{
    Row sums[] = { v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4] };
    Row odd[4];

    mix_odd(odd, (Row[]){ v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4] });
    v[0] = ((sums[0] + sums[3]) + (sums[1] + sums[2])) * C4;
    v[4] = ((sums[0] + sums[3]) - (sums[1] + sums[2])) * C4;
    v[2] = (sums[0] - sums[3]) * C2 + (sums[1] - sums[2]) * C6;
    v[6] = (sums[0] - sums[3]) * C6 - (sums[1] - sums[2]) * C2;
    UNROLLED
    for (int i = 0; i < 4; i++)
        v[2 * i + 1] = odd[i];
}

INLINE void transform_back(Row v[KL_BLOCK])
{
    Row outer = (v[0] + v[4]) * C4, outer_slope = v[2] * C2 + v[6] * C6;
    Row inner = (v[0] - v[4]) * C4, inner_slope = v[2] * C6 - v[6] * C2;
    Row even[] = { outer + outer_slope, inner + inner_slope, inner - inner_slope,
                   outer - outer_slope };
    Row odd[4];

    mix_odd(odd, (Row[]){ v[1], v[3], v[5], v[7] });
    UNROLLED
    for (int i = 0; i < 4; i++) {
        v[i] = even[i] + odd[i];
        v[7 - i] = even[i] - odd[i];
    }
}

/* Single lanes change places, then pairs, and then halves. */
INLINE void transpose_block(Row v[KL_BLOCK])
{
    Row a[KL_BLOCK], b[KL_BLOCK];

    UNROLLED
    for (int i = 0; i < KL_BLOCK; i += 2) {
        a[i] = __builtin_shufflevector(v[i], v[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        a[i + 1] = __builtin_shufflevector(v[i], v[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    UNROLLED
    for (int i = 0; i < KL_BLOCK; i += 2) {
        int from = i / 4 * 4 + i / 2 % 2;

        b[i] = __builtin_shufflevector(a[from], a[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        b[i + 1] = __builtin_shufflevector(a[from], a[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        v[i] = __builtin_shufflevector(b[i], b[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        v[i + 4] = __builtin_shufflevector(b[i], b[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

INLINE Row load_row(const float *from)
{
    Row v;

    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void add_to_row(float *to, Row more)
{
    more += load_row(to);
    memcpy(to, &more, sizeof more);
}

/* In every lane. */
INLINE Row total_of(Row v)
{
    v += __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
    v += __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5);
    return v + __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6);
}

/* Of a block without its mean, and with hidden pixels at that mean. */
INLINE void find_waves(Row v[KL_BLOCK], const float *plane, const float *cover)
{
    Row sum = { 0 }, total = { LEAST_ALPHA };

    UNROLLED
    for (int j = 0; j < KL_BLOCK; j++) {
        sum += load_row(plane + j * SIDE) * load_row(cover + j * SIDE);
        total += load_row(cover + j * SIDE);
    }
    sum = total_of(sum) / total_of(total);
    UNROLLED
    for (int j = 0; j < KL_BLOCK; j++)
        v[j] = (load_row(plane + j * SIDE) - sum) * load_row(cover + j * SIDE);
    transform(v);
    transpose_block(v);
    transform(v);
}

INLINE void clean_block(Planes *self, int axis, int x, int y, float precision, gboolean is_guided)
{
    Row waves[KL_BLOCK], guide[KL_BLOCK];
    Row kept = { 1 };

    if (is_guided)
        find_waves(guide, &self->guide[y][x], &self->cover[y][x]);
    find_waves(waves, &self->noisy[axis][y][x], &self->cover[y][x]);
    UNROLLED
    for (int j = 0; j < KL_BLOCK; j++) {
        /* The trifle keeps a fourth power from being denormal, which is slow. */
        Row power = (is_guided ? guide[j] * guide[j] : waves[j] * waves[j]) * precision + 1e-8f;
        Row noise = 1 / (1 + (is_guided ? power : (power * power) * (power * power)));

        waves[j] *= noise;
        kept += (1 - noise) * (1 - noise);
    }
    transform_back(waves);
    transpose_block(waves);
    transform_back(waves);

    Row say = 1 / total_of(kept);

    UNROLLED
    for (int j = 0; j < KL_BLOCK; j++) {
        add_to_row(&self->removed[y + j][x], waves[j] * say);
        add_to_row(&self->say[y + j][x], say);
    }
}

/* The second round's result is needed less far out, and takes the place of the noisy plane. */
INLINE void run_round(Planes *self, int axis, float precision, gboolean is_guided)
{
    KlRect rect = self->rect;
    int margin = is_guided ? KL_BLOCK_REACH : 0;
    float(*result)[SIDE] = is_guided ? self->noisy[axis] : self->guide;

    memset(self->removed, 0, rect.height * sizeof *self->removed);
    memset(self->say, 0, rect.height * sizeof *self->say);
    for (int y = margin; y + KL_BLOCK + margin <= rect.height; y++) {
        for (int x = kl_block_start(rect.x + margin, rect.y + y) - rect.x;
             x + KL_BLOCK + margin <= rect.width; x += KL_BLOCK)
            clean_block(self, axis, x, y, precision, is_guided);
    }
    for (int y = 0; y < rect.height; y++) {
        for (int x = 0; x < rect.width; x++)
            result[y][x] =
                self->noisy[axis][y][x] - self->removed[y][x] / (self->say[y][x] + LEAST_ALPHA);
    }
}

INLINE void to_planes(KlFormat format, Planes *self, const KlPixels *src)
{
    const float(*axes)[3] = kl_denoise_axes;
    guint8 pixels[SIDE * sizeof(guint64)] __attribute__((aligned(8)));

    for (int y = 0; y < self->rect.height; y++) {
        kl_row_read(pixels, src, self->rect.x, self->rect.y + y, self->rect.width);
        for (int x = 0; x < self->rect.width; x++) {
            Channels levels = load_channels(pixels + x * kl_format_pixel_bytes(format), format);
            KlFloat4 v =
                __builtin_convertvector(levels, KlFloat4) * (1.0f / (float)kl_format_max(format));

            UNROLLED
            for (int a = 0; a < 3; a++)
                self->noisy[a][y][x] = v[0] * axes[a][0] + v[1] * axes[a][1] + v[2] * axes[a][2];
            self->cover[y][x] = MIN(v[3] * KL_DENOISE_COVER, 1);
        }
    }
}

INLINE void from_planes(KlFormat format, const Planes *self, const KlJob *job, KlRect piece)
{
    for (int y = piece.y; y < kl_rect_bottom(piece); y++) {
        const guint8 *in = kl_pixels_at(&job->src->pixels, piece.x, y);
        guint8 *out = kl_pixels_at(&job->dst->pixels, piece.x, y);

        for (int i = 0; i < piece.width; i++) {
            gsize at = i * kl_format_pixel_bytes(format);
            KlFloat4 v = { 0 };

            UNROLLED
            for (int a = 0; a < 3; a++) {
                const float *axis = kl_denoise_axes[a];

                v += (KlFloat4){ axis[0], axis[1], axis[2] } * (float)kl_format_max(format) *
                     self->noisy[a][y - self->rect.y][i + 2 * KL_BLOCK_REACH];
            }
            v[3] = (float)kl_pixel_channel(in + at, format, 3);
            store_channels(out + at, v, format);
        }
    }
}

static void clean_piece(const KlJob *job, Planes *self, KlRect piece)
{
    self->rect = kl_rect_grow(piece, 2 * KL_BLOCK_REACH);
    WITH_IMAGE_FORMAT(to_planes, job->src->pixels.format, self, &job->src->pixels);
    for (int axis = 0; axis < 3; axis++) {
        float precision = kl_denoise_precision(job, axis);

        run_round(self, axis, precision / (KL_DENOISE_THRESHOLD * KL_DENOISE_THRESHOLD), FALSE);
        run_round(self, axis, precision, TRUE);
    }
    WITH_IMAGE_FORMAT(from_planes, job->src->pixels.format, self, job, piece);
}

void FOR_THIS_SET(kl_denoise_tile)(const KlJob *job, KlRect tile, const void *data)
{
    Planes *planes = kl_scratch_new(sizeof *planes);

    for (int y = tile.y; y < kl_rect_bottom(tile); y += PIECE) {
        for (int x = tile.x; x < kl_rect_right(tile) && !kl_job_cancelled(job); x += PIECE)
            clean_piece(job, planes, kl_rect_intersect((KlRect){ x, y, PIECE, PIECE }, tile));
    }
    g_aligned_free(planes);
}
