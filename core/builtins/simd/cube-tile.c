#include "builtins/cube.h"
#include "builtins/simd/pixel.h"

/* Returns the entries before @colour, and leaves in it the way to the next. */
INLINE Channels locate(const KlCubeDomain *domain, int size, KlFloat4 *colour)
{
    KlFloat4 low, scale;

    memcpy(&low, domain->low, sizeof low);
    memcpy(&scale, domain->scale, sizeof scale);

    KlFloat4 place = clamp_channels((*colour - low) * scale, (float)(size - 1));
    Channels before = __builtin_convertvector(clamp_channels(place, (float)(size - 2)), Channels);

    *colour = place - __builtin_convertvector(before, KlFloat4);
    return before;
}

INLINE KlFloat4 through_curves(const KlCube *cube, const KlFloat4 *entries, KlFloat4 way)
{
    Channels at = locate(&cube->curves, cube->curve_size, &way);
    KlFloat4 from = { entries[at[0]][0], entries[at[1]][1], entries[at[2]][2] };
    KlFloat4 to = { entries[at[0] + 1][0], entries[at[1] + 1][1], entries[at[2] + 1][2] };

    return from + (to - from) * way;
}

/* With no branches, as the order of the axes changes from one pixel to the next. */
INLINE KlFloat4 through_grid(const KlCube *cube, const KlFloat4 *entries, KlFloat4 way)
{
    /* By whether red > green, green > blue and blue > red. */
    static const guint8 orders[8][3] = { { 0, 1, 2 }, { 0, 2, 1 }, { 1, 0, 2 }, { 0, 1, 2 },
                                         { 2, 1, 0 }, { 2, 0, 1 }, { 1, 2, 0 } };
    int size = cube->grid_size;
    Channels strides = { 1, size, size * size };
    Channels at = locate(&cube->grid, size, &way) * strides;
    const guint8 *axes =
        orders[(way[0] > way[1]) | (way[1] > way[2]) << 1 | (way[2] > way[0]) << 2];
    const KlFloat4 *corner = entries + at[0] + at[1] + at[2];
    KlFloat4 colour = *corner;

    UNROLLED
    for (int step = 0; step < 3; step++) {
        colour += (corner[strides[axes[step]]] - *corner) * way[axes[step]];
        corner += strides[axes[step]];
    }
    return colour;
}

INLINE void map_row(KlFormat format, guint8 *out, const guint8 *in, int count, const KlCube *table)
{
    const KlFloat4 *entries = (const KlFloat4 *)(table + 1);
    float max = (float)kl_format_max(format);
    KlCube cube = *table;

    for (gsize at = 0; at < count * kl_format_pixel_bytes(format);
         at += kl_format_pixel_bytes(format)) {
        KlFloat4 stored = __builtin_convertvector(load_channels(in + at, format), KlFloat4);
        KlFloat4 colour = stored * (1 / max);

        if (cube.curve_size)
            colour = through_curves(&cube, entries, colour);
        if (cube.grid_size)
            colour = through_grid(&cube, entries + cube.curve_size, colour);
        store_channels(out + at, __builtin_shufflevector(colour * max, stored, 0, 1, 2, 7), format);
    }
}

void FOR_THIS_SET(kl_cube_tile)(const KlJob *job, KlRect tile, const void *data)
{
    const KlCube *cube = (const void *)job->others[0]->pixels.data;

    for (int y = tile.y; y < kl_rect_bottom(tile) && !kl_job_cancelled(job); y++) {
        const guint8 *in = kl_pixels_at(&job->src->pixels, tile.x, y);
        guint8 *out = kl_pixels_at(&job->dst->pixels, tile.x, y);

        if (kl_format_depth(job->src->pixels.format) == 8)
            map_row(KL_FORMAT_ALPHA8, out, in, tile.width, cube);
        else
            map_row(KL_FORMAT_ALPHA16, out, in, tile.width, cube);
    }
}
