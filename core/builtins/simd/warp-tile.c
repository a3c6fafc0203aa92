#include "builtins/simd/pixel.h"
#include "builtins/warp.h"

enum {
    /* A turned piece of this width reads rows that are still in the cache. */
    PIECE_WIDTH = 128,
};

INLINE KlFloat4 catmull_rom(KlFloat4 x)
{
    x = (KlFloat4)((Channels)x & G_MAXINT32);

    KlFloat4 far = choose_channels(x < 2, ((-0.5f * x + 2.5f) * x - 4) * x + 2, (KlFloat4){ 0 });

    return choose_channels(x < 1, (1.5f * x - 2.5f) * x * x + 1, far);
}

/* Along one axis. */
typedef struct {
    gssize offsets_bytes[KL_WARP_MAX_TAPS];
    KlFloat4 weights[KL_WARP_MAX_TAPS / 4];
    float total;
} Taps;

INLINE Taps find_taps(gint64 place, float zoom, int count, int start, int length, gsize step_bytes)
{
    float fraction = (float)(guint32)place * (1.0f / KL_FIXED_ONE);
    int before = count / 2 - 1;
    int first = (int)(place >> 32) - before - start;
    Taps self = { .total = 0 };

    UNROLLED
    for (int k = 0; k < count; k++) {
        KlFloat4 apart = (KlFloat4){ 0, 1, 2, 3 } + ((float)(k - before) - fraction);

        if (k % 4 == 0)
            self.weights[k / 4] = catmull_rom(count == 4 ? apart : apart * MIN(zoom, 1));
        self.offsets_bytes[k] = (gssize)(CLAMP(first + k, 0, length - 1) * step_bytes);
        self.total += self.weights[k / 4][k % 4];
    }
    return self;
}

INLINE KlFloat4 sample(KlFormat format, const KlWarp *warp, const KlPixels *picture, int x, int y,
                       int taps)
{
    KlRect rect = picture->rect;
    Taps across = find_taps(kl_warp_place(warp->across, x, y), warp->zoom[0], taps, rect.x,
                            rect.width, kl_format_pixel_bytes(format));
    Taps down = find_taps(kl_warp_place(warp->down, x, y), warp->zoom[1], taps, rect.y, rect.height,
                          rect.width * kl_format_pixel_bytes(format));
    KlFloat4 sum = { 0 };

#pragma GCC unroll 4
    for (int j = 0; j < taps; j++) {
        const guint8 *pixels = picture->data + down.offsets_bytes[j];
        KlFloat4 row = { 0 };

        UNROLLED
        for (int i = 0; i < taps; i++)
            row +=
                load_pixel(pixels + across.offsets_bytes[i], format) * across.weights[i / 4][i % 4];
        sum += row * down.weights[j / 4][j % 4];
    }
    return taps == 4 ? sum : sum / (across.total * down.total);
}

INLINE void warp_piece(KlFormat format, const KlJob *job, KlWarp warp, KlRect piece)
{
    KlPixels src = job->src->pixels;

    for (int y = piece.y; y < kl_rect_bottom(piece); y++) {
        guint8 *out = kl_pixels_at(&job->dst->pixels, piece.x, y);

        for (int i = 0; i < piece.width; i++)
            store_pixel(out + i * kl_format_pixel_bytes(format),
                        sample(format, &warp, &src, piece.x + i, y, 4), format);
    }
}

/* From 0 to 1. */
static KlFloat4 sample_overlay(const KlWarp *warp, const KlPixels *picture, int x, int y)
{
    KlFloat4 top = warp->taps == 4
                       ? sample(KL_FORMAT_ALPHA16, warp, picture, x, y, 4)
                       : sample(KL_FORMAT_ALPHA16, warp, picture, x, y, KL_WARP_MAX_TAPS);

    return clamp_channels(top, CLAMP(top[3], 0, G_MAXUINT16)) * (1.0f / G_MAXUINT16);
}

INLINE void overlay_piece(KlFormat format, const KlJob *job, const KlWarp *warp, KlRect piece)
{
    const KlPixels *picture = &job->others[0]->pixels;

    for (int y = piece.y; y < kl_rect_bottom(piece); y++) {
        guint8 *out = kl_pixels_at(&job->dst->pixels, piece.x, y);

        kl_row_read(out, &job->src->pixels, piece.x, y, piece.width);
        for (int x = piece.x; x < kl_rect_right(piece); x++, out += kl_format_pixel_bytes(format)) {
            float cover =
                kl_warp_cover(kl_warp_place(warp->across, x, y), picture->rect.width,
                              warp->zoom[0]) *
                kl_warp_cover(kl_warp_place(warp->down, x, y), picture->rect.height, warp->zoom[1]);

            if (cover == 0)
                continue;

            KlFloat4 top = sample_overlay(warp, picture, x, y) * cover;

            store_pixel(out,
                        top * (float)kl_format_max(format) + load_pixel(out, format) * (1 - top[3]),
                        format);
        }
    }
}

void FOR_THIS_SET(kl_warp_tile)(const KlJob *job, KlRect tile, const void *data)
{
    const KlWarp *warp = data;

    for (int x = tile.x; x < kl_rect_right(tile) && !kl_job_cancelled(job); x += PIECE_WIDTH) {
        KlRect piece = kl_rect_intersect((KlRect){ x, tile.y, PIECE_WIDTH, tile.height }, tile);

        if (warp->is_overlay)
            WITH_IMAGE_FORMAT(overlay_piece, job->src->pixels.format, job, warp, piece);
        else
            WITH_IMAGE_FORMAT(warp_piece, job->src->pixels.format, job, *warp, piece);
    }
}
