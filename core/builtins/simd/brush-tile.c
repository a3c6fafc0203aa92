/* A stroke covers a pixel as much as its nearest part does, so it is even however close its points
 * are. Strokes then go over each other like paint. */
#include "builtins/simd/fade.h"

/* A piece of a tile, which stays in the cache while a stroke's segments go over it. */
enum {
    PIECE_SIDE = 128,
};

/* Of one stroke. Its rows have room for a last run that sticks out. */
typedef struct {
    KlRect rect;
    guint16 rows[PIECE_SIDE][PIECE_SIDE + RUN];
} Cover;

/* From one point to the next. */
typedef struct {
    float from[2], way[2];
    float per_length; /* over the square of the length */
    float radius, growth, softness;
} Segment;

INLINE float share_at(Segment self, float x, float y)
{
    float t = saturate((x * self.way[0] + y * self.way[1]) * self.per_length);
    float across = x - t * self.way[0];
    float down = y - t * self.way[1];
    float radius = self.radius + t * self.growth;

    /* Even a hard brush fades over one pixel; and one of no size leaves nothing. */
    return ease((radius + 0.5f - sqrtf(across * across + down * down)) /
                (self.softness * radius + 1)) *
           saturate(2 * radius);
}

static void draw_segment(Cover *cover, const KlBrushPoint *first, gsize count, KlSize input)
{
    KlRect rect = kl_rect_intersect(kl_painting_bounds(first, count, input), cover->rect);
    KlDab a = kl_dab_of(first, input);
    KlDab b = kl_dab_of(first + count - 1, input);
    KlPoint way = { b.at.x - a.at.x, b.at.y - a.at.y };
    Segment self = { { (float)(a.at.x - 0.5), (float)(a.at.y - 0.5) },
                     { (float)way.x, (float)way.y },
                     (float)(1 / MAX(way.x * way.x + way.y * way.y, 1e-12)),
                     (float)a.radius,
                     (float)(b.radius - a.radius),
                     (float)first->softness };

    for (int y = rect.y; y < kl_rect_bottom(rect); y++) {
        for (int x = rect.x; x < kl_rect_right(rect); x += RUN) {
            guint16 *run = &cover->rows[y - cover->rect.y][x - cover->rect.x];

            _Pragma("GCC unroll 1") for (int i = 0; i < RUN; i++)
            {
                guint16 share =
                    to_mask(share_at(self, (float)(x + i) - self.from[0], (float)y - self.from[1]));

                run[i] = MAX(run[i], share);
            }
        }
    }
}

static void lay_on(const KlPixels *mask, const Cover *cover, gboolean erases)
{
    guint32 goal = erases ? 0 : G_MAXUINT16;

    for (int y = 0; y < cover->rect.height; y++) {
        guint16 *row = kl_pixels_at(mask, cover->rect.x, cover->rect.y + y);

        for (int x = 0; x < cover->rect.width; x++) {
            guint32 share = cover->rows[y][x];

            row[x] = (row[x] * (G_MAXUINT16 - share) + goal * share + G_MAXINT16) / G_MAXUINT16;
        }
    }
}

static void draw_stroke(const KlJob *job, KlRect tile, const KlBrushPoint *points, gsize count)
{
    KlRect bounds = kl_rect_intersect(kl_painting_bounds(points, count, job->input), tile);
    g_autofree KlRect *reaches = g_new(KlRect, count);
    Cover cover;

    for (gsize i = 0; i < count && !kl_rect_is_empty(bounds); i++)
        reaches[i] = kl_painting_bounds(points + i, MIN(count - i, 2), job->input);
    for (int y = bounds.y; y < kl_rect_bottom(bounds) && !kl_job_cancelled(job); y += PIECE_SIDE) {
        for (int x = bounds.x; x < kl_rect_right(bounds); x += PIECE_SIDE) {
            gboolean is_touched = FALSE;

            cover.rect = kl_rect_intersect((KlRect){ x, y, PIECE_SIDE, PIECE_SIDE }, bounds);
            for (gsize i = 0; i < MAX(count - 1, 1); i++) {
                if (kl_rect_is_empty(kl_rect_intersect(reaches[i], cover.rect)))
                    continue;
                if (!is_touched)
                    memset(cover.rows, 0, cover.rect.height * sizeof *cover.rows);
                is_touched = TRUE;
                draw_segment(&cover, points + i, MIN(count, 2), job->input);
            }
            if (is_touched)
                lay_on(&job->dst->pixels, &cover, points->erases);
        }
    }
}

void FOR_THIS_SET(kl_brush_tile)(const KlJob *job, KlRect tile, const void *data)
{
    gsize count = 0;
    const KlBrushPoint *points = kl_painting_from_data(job->values[0].data, &count);

    for (int y = tile.y; y < kl_rect_bottom(tile); y++)
        memset(kl_pixels_at(&job->dst->pixels, tile.x, y), 0, tile.width * sizeof(guint16));
    for (gsize first = 0, end = 1; first < count; first = end++) {
        while (end < count && !points[end].starts)
            end++;
        draw_stroke(job, tile, points + first, end - first);
    }
}
