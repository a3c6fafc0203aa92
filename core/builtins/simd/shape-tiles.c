#include "builtins/simd/fade.h"

/* A place along each side is a linear function of the column. */
typedef struct {
    float step[2], start[2];
    float half[2];
    float steepness; /* of the fade */
} Row;

/* The true distance takes a quartic equation. This is exact for a circle, and to first order at the
 * edge: how far the level of the ellipse's equation is from 1, over its slope. Toward the centre,
 * where that has no slope, the shorter radius takes over. The bounding box mends the tips of a thin
 * ellipse. */
INLINE float distance_from_ellipse(float u, float v, float a, float b)
{
    float x = u * (1 / a), y = v * (1 / b);
    float level = sqrtf(x * x + y * y);
    float depth = most_of(1 - level, 0);
    float slopes[] = { x * (1 / a), y * (1 / b), depth * most_of(1 / a, 1 / b) };
    float radius = sqrtf((level * level + depth * depth) /
                         (slopes[0] * slopes[0] + slopes[1] * slopes[1] + slopes[2] * slopes[2]));

    return most_of((level - 1) * radius, most_of(u - a, v - b));
}

INLINE float share_at(KlFadeKind kind, Row row, float x)
{
    float u = row.start[0] + row.step[0] * x;
    float v = row.start[1] + row.step[1] * x;

    if (kind == KL_FADE_GRADIENT)
        return saturate(1 - u);
    if (kind == KL_FADE_ELLIPSE)
        return ease(0.5f - row.steepness *
                               distance_from_ellipse(fabsf(u), fabsf(v), row.half[0], row.half[1]));
    return ease(0.5f + row.steepness * (row.half[0] - fabsf(u))) *
           ease(0.5f + row.steepness * (row.half[1] - fabsf(v)));
}

INLINE void draw_row(KlFadeKind kind, Row row, const KlJob *job, KlRect tile, int y)
{
    guint16 *out = kl_pixels_at(&job->dst->pixels, tile.x, y);

    for (int done = 0; done < tile.width; done += RUN) {
        guint16 run[RUN];

        _Pragma("GCC unroll 1") for (int i = 0; i < RUN; i++) run[i] =
            to_mask(share_at(kind, row, (float)(tile.x + done + i)));
        if (done + RUN <= tile.width)
            memcpy(out + done, run, sizeof run);
        else
            memcpy(out + done, run, (tile.width - done) * sizeof *run);
    }
}

void FOR_THIS_SET(kl_fade_tile)(const KlJob *job, KlRect tile, const void *data)
{
    const KlFade *fade = data;
    Row row = { { (float)fade->across.x, (float)fade->across.y },
                .half = { (float)fade->half.x, (float)fade->half.y },
                (float)fade->steepness };

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        KlPoint first = { 0.5 - fade->origin.x, y + 0.5 - fade->origin.y };

        row.start[0] = (float)(first.x * fade->across.x + first.y * fade->down.x);
        row.start[1] = (float)(first.x * fade->across.y + first.y * fade->down.y);
        if (fade->kind == KL_FADE_ELLIPSE)
            draw_row(KL_FADE_ELLIPSE, row, job, tile, y);
        else if (fade->kind == KL_FADE_RECTANGLE)
            draw_row(KL_FADE_RECTANGLE, row, job, tile, y);
        else
            draw_row(KL_FADE_GRADIENT, row, job, tile, y);
    }
}
