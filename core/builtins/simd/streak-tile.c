/* A fan, one ray after another. Each gets the running total of its samples, in doubles, which hold
 * such whole numbers exactly. A window is the difference of two totals. */
#include "base/memory.h"
#include "builtins/simd/pixel.h"
#include "builtins/streaks.h"

enum {
    /* A ray this long stays in the cache for the next, even if it has a line for each step. */
    PIECE_STEPS = 384,
};

typedef double Sum __attribute__((vector_size(32)));

/* What all rays share at one step. The window has a part of its first and last samples. */
typedef struct {
    int first, last;
    double first_cut, last_kept;
    float scale, per_gap;
} Window;

typedef struct {
    int first, end;
} Steps;

/* Pixels, with steps as columns. */
typedef struct {
    guint8 *origin;
    KlRect rect;
    gssize step_bytes, across_bytes;
} Grid;

static Grid grid_of(const KlPixels *pixels, gboolean is_steep)
{
    gssize along_row = (gssize)kl_format_pixel_bytes(pixels->format);
    gssize down = (gssize)kl_pixels_stride_bytes(pixels);

    return is_steep ? (Grid){ pixels->data, kl_rect_transposed(pixels->rect), down, along_row }
                    : (Grid){ pixels->data, pixels->rect, along_row, down };
}

static Window window_at(const KlFan *fan, int step, KlFormat format)
{
    gint64 start = kl_line_at(fan->start, step);
    gint64 end = kl_line_at(fan->end, step);
    double unit = (kl_format_is_opaque(format) ? 1 : kl_format_max(format)) << KL_SAMPLE_BITS;

    return (Window){ (int)(start >> 32),
                     (int)(end >> 32),
                     kl_fixed_fraction(start),
                     kl_fixed_fraction(end),
                     (float)(KL_FIXED_ONE / unit / (double)(end - start)),
                     1 / (float)kl_line_at(fan->gap, step) };
}

/* Where @ray is within a pixel or two of @part. */
static Steps find_steps(const KlFan *fan, int ray, KlRect part)
{
    double place = (double)kl_fan_place(fan, ray, part.x) / KL_FIXED_ONE;
    double slope = (double)(fan->middle.per_step + fan->gap.per_step * ray) / KL_FIXED_ONE;

    if (slope == 0)
        return (Steps){ part.x, kl_rect_right(part) };

    double to_top = (part.y - 2 - place) / slope;
    double to_bottom = (kl_rect_bottom(part) + 1 - place) / slope;

    return (Steps){ part.x + (int)CLAMP(fmin(to_top, to_bottom), 0, part.width),
                    part.x + (int)CLAMP(fmax(to_top, to_bottom) + 1, 0, part.width) };
}

INLINE Sum weighted(const guint8 *pixel, KlFormat format)
{
    Channels channels = load_channels(pixel, format);
    Sum v = { channels[0], channels[1], channels[2], channels[3] };

    return v * (Sum){ v[3], v[3], v[3], kl_format_max(format) };
}

INLINE Sum sample_between(const guint8 *before, const guint8 *after, int share, KlFormat format)
{
    if (!kl_format_is_opaque(format))
        return weighted(before, format) * (double)((1 << KL_SAMPLE_BITS) - share) +
               weighted(after, format) * (double)share;

    Channels first = load_channels(before, format);
    Channels mixed = (first << KL_SAMPLE_BITS) + (load_channels(after, format) - first) * share;

#ifdef __AVX2__
    return _mm256_cvtepi32_pd((__m128i)mixed);
#else
    return __builtin_convertvector(mixed, Sum);
#endif
}

/* @totals[i] is that of the samples before step i. */
INLINE void add_up(KlFormat format, Sum *totals, const KlFan *fan, Grid src, int ray, Steps steps)
{
    gint64 place = kl_fan_place(fan, ray, steps.first) - src.rect.y * KL_FIXED_ONE;
    gint64 slope = fan->middle.per_step + fan->gap.per_step * ray;
    gint64 last = (src.rect.height - 1) * KL_FIXED_ONE;
    Sum total = totals[steps.first] = (Sum){ 0 };

    for (int i = steps.first; i < steps.end; i++, place += slope) {
        gint64 inside = CLAMP(place, 0, last);
        const guint8 *pixel = src.origin + (inside >> 32) * src.across_bytes +
                              CLAMP(i - src.rect.x, 0, src.rect.width - 1) * src.step_bytes;
        int share = (int)((guint32)inside >> (32 - KL_SAMPLE_BITS));

        total +=
            sample_between(pixel, inside < last ? pixel + src.across_bytes : pixel, share, format);
        totals[i + 1] = total;
    }
}

INLINE KlFloat4 sum_of(const Sum *totals, const Window *window)
{
    const Sum *first = totals + window->first;
    const Sum *last = totals + window->last;

    return __builtin_convertvector(*last - *first + (last[1] - *last) * window->last_kept -
                                       (first[1] - *first) * window->first_cut,
                                   KlFloat4);
}

/* The pixels of @part from @ray to just before the next. */
INLINE void fill_between(KlFormat format, Grid dst, const KlFan *fan, int ray, KlRect part,
                         Steps steps, const Sum *near, const Sum *far, const Window *windows)
{
    gint64 place = kl_fan_place(fan, ray, steps.first);
    gint64 slope = fan->middle.per_step + fan->gap.per_step * ray;
    KlLine gap = fan->gap;

    for (int i = steps.first; i < steps.end; i++, place += slope) {
        gint64 to_pixel = (guint32)-place;
        int across = (int)((place + to_pixel) >> 32);

        if (to_pixel >= kl_line_at(gap, i) || (guint)(across - part.y) >= (guint)part.height)
            continue;

        const Window *window = &windows[i - part.x];
        KlFloat4 sum = sum_of(near, window);

        if (to_pixel > 0)
            sum += (sum_of(far, window) - sum) * ((float)to_pixel * window->per_gap);
        store_pixel(dst.origin + (i - dst.rect.x) * dst.step_bytes +
                        (across - dst.rect.y) * dst.across_bytes,
                    sum * window->scale, format);
    }
}

INLINE void filter_piece(KlFormat format, const KlJob *job, const KlFan *fan, KlRect part)
{
    Grid src = grid_of(&job->src->pixels, fan->is_steep);
    Grid dst = grid_of(&job->dst->pixels, fan->is_steep);
    g_autofree Window *windows = g_new(Window, part.width);
    Steps before = { 0 };
    int first_ray = 0, last_ray = 0;

    for (int i = 0; i < part.width; i++)
        windows[i] = window_at(fan, part.x + i, format);
    kl_fan_find_rays(fan, part, &first_ray, &last_ray);

    int first = windows[0].first;
    int count = windows[part.width - 1].last + 2 - first;
    Sum *memory = kl_scratch_new(2 * sizeof(Sum) * count);

    for (int ray = first_ray; ray <= last_ray && !kl_job_cancelled(job); ray++) {
        Sum *totals = memory + (ray & 1) * count - first;
        Steps steps = find_steps(fan, ray, part);

        if (steps.first < steps.end)
            add_up(format, totals, fan, src, ray,
                   (Steps){ windows[steps.first - part.x].first,
                            windows[steps.end - 1 - part.x].last + 1 });
        fill_between(format, dst, fan, ray - 1, part,
                     (Steps){ MAX(steps.first, before.first), MIN(steps.end, before.end) },
                     memory + (~ray & 1) * count - first, totals, windows);
        before = steps;
    }
    g_aligned_free(memory);
}

void FOR_THIS_SET(kl_streak_tile)(const KlJob *job, KlRect tile, const void *data)
{
    const KlFan *fan = data;
    KlRect part = kl_fan_cut(fan, tile);
    int window = (int)((kl_line_at(fan->end, part.x) - kl_line_at(fan->start, part.x)) >> 32);
    int pieces =
        fan->is_steep ? kl_ceil_div(part.width, MAX(PIECE_STEPS, 2 * window)) : part.width > 0;

    for (int i = 0; i < pieces; i++)
        WITH_IMAGE_FORMAT(filter_piece, job->src->pixels.format, job, fan,
                          kl_rect_transposed(kl_rect_band(kl_rect_transposed(part), i, pieces)));
}
