/* The loops of masks/arithmetic.c. All values are brought to 16 bits. */
#include "builtins/masks/drawing.h"
#include "builtins/simd/pixel.h"

#define FULL 65535u

INLINE guint32 times(guint32 a, guint32 b)
{
    return (a * b + FULL / 2) / FULL;
}

INLINE guint32 channel_of(const void *row, KlFormat format, int x, int c)
{
    return kl_pixel_channel(row, format, 4 * x + c) * (FULL / kl_format_max(format));
}

/* Row @y of the @tile, with the zeros around the mask's buffer. */
static void fetch_row(guint16 *row, const KlBuffer *mask, KlRect tile, int y)
{
    KlRect present = kl_rect_intersect((KlRect){ tile.x, y, tile.width, 1 }, mask->pixels.rect);

    memset(row, 0, tile.width * sizeof *row);
    if (!kl_rect_is_empty(present))
        memcpy(row + (present.x - tile.x), kl_pixels_at(&mask->pixels, present.x, y),
               present.width * sizeof *row);
}

INLINE void read_row(KlFormat format, guint16 *restrict mask, const void *row, const void *input,
                     KlMaskReading reading, int count)
{
    for (int x = 0; reading == KL_READ_ALPHA && x < count; x++)
        mask[x] = channel_of(row, format, x, 3);
    if (reading == KL_READ_ALPHA)
        return;
    for (int x = 0; x < count; x++)
        mask[x] = luma(channel_of(row, format, x, 0), channel_of(row, format, x, 1),
                       channel_of(row, format, x, 2));
    for (int x = 0; !kl_format_is_opaque(format) && x < count; x++) {
        guint32 had = input ? channel_of(input, format, x, 3) : FULL;
        guint32 alpha = channel_of(row, format, x, 3);

        if (alpha < had)
            mask[x] = mask[x] * alpha / had;
    }
}

void FOR_THIS_SET(kl_mask_read_tile)(const KlJob *job, KlRect tile, const void *data)
{
    KlMaskReading reading = (KlMaskReading)kl_job_number(job, 0);

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        guint16 *mask = kl_pixels_at(&job->dst->pixels, tile.x, y);
        const void *row = kl_pixels_at(&job->src->pixels, tile.x, y);
        const void *input =
            reading == KL_READ_GRAY_OVER ? kl_pixels_at(&job->others[0]->pixels, tile.x, y) : NULL;

        WITH_IMAGE_FORMAT(read_row, job->format, mask, row, input, reading, tile.width);
    }
}

void FOR_THIS_SET(kl_mask_weigh_tile)(const KlJob *job, KlRect tile, const void *data)
{
    gboolean is_alone = kl_job_number(job, 0) != 0 || kl_format_is_opaque(job->format);
    g_autofree guint16 *mask = g_new(guint16, tile.width);

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        guint16 *row = kl_pixels_at(&job->dst->pixels, tile.x, y);

        if (kl_format_depth(job->format) == 8)
            kl_job_row_ops(job)->change_depth(row, kl_pixels_at(&job->src->pixels, tile.x, y),
                                              job->format, tile.width);
        else
            kl_row_read(row, &job->src->pixels, tile.x, y, tile.width);
        fetch_row(mask, job->others[0], tile, y);
        for (int x = 0; x < tile.width; x++)
            row[4 * x + 3] = is_alone ? mask[x] : times(mask[x], row[4 * x + 3]);
    }
}

/* Adding is intersecting what two masks hide, and subtracting is intersecting with the inverse. So
 * one product does it all, and an exclusive or with FULL inverts. */
void FOR_THIS_SET(kl_mask_combine_tile)(const KlJob *job, KlRect tile, const void *data)
{
    KlCombining how = (KlCombining)kl_job_number(job, KL_COMBINING_HOW);
    guint32 invert = kl_job_number(job, KL_COMBINING_INVERT) != 0 ? FULL : 0;
    guint32 hides = how == KL_COMBINE_INTERSECT ? 0 : FULL;
    guint32 adds = how == KL_COMBINE_ADD ? FULL : 0;
    guint32 opacity = kl_combining_opacity(job);
    gboolean is_first = kl_job_number(job, KL_COMBINING_IS_FIRST) != 0;
    g_autofree guint16 *before = g_new(guint16, tile.width);

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        guint16 *row = kl_pixels_at(&job->dst->pixels, tile.x, y);

        fetch_row(row, job->src, tile, y);
        for (int x = 0; x < tile.width; x++)
            row[x] ^= invert;
        for (int x = 0; opacity < FULL && x < tile.width; x++)
            row[x] = times(row[x], opacity);
        if (!is_first)
            fetch_row(before, job->others[0], tile, y);
        for (int x = 0; x < tile.width; x++)
            row[x] = (is_first ? row[x] ^ hides : times(row[x] ^ hides, before[x] ^ adds)) ^ adds;
    }
}
