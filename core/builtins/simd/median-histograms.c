/* The median from a histogram that slides along the row. A value is found a hexadecimal digit at a
 * time, among 16 bins each time. */
#include "base/memory.h"
#include "builtins/median.h"
#include "builtins/simd/vector.h"

/* ---- Opaque bytes, in the same time at any radius ----
 *
 * After Perreault and Hébert. Each column has a histogram of the square's rows, and the square's
 * gains one column and loses one. That of a second digit is only caught up when it is needed. */

enum {
    STRIP_PIXELS = 256,
    PARTS = 16 * sizeof(gint16) / sizeof(Shorts),
};

/* For each digit, how many values have it or a lesser one. */
typedef struct {
    Shorts parts[PARTS];
} Counts;

/* Of one channel. */
typedef struct {
    Counts first[STRIP_PIXELS + 2 * KL_MEDIAN_MAX_RADIUS + 1];
    Counts second[16][STRIP_PIXELS + 2 * KL_MEDIAN_MAX_RADIUS + 1];
} Columns;

INLINE void add_counts(Counts *self, const Counts *more, gint16 sign)
{
    UNROLLED
    for (int i = 0; i < PARTS; i++)
        self->parts[i] += more->parts[i] * sign;
}

INLINE void add_digit(Counts *self, int digit, gint16 sign)
{
    static const gint16 step[32] = { [16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 };

    UNROLLED
    for (int i = 0; i < PARTS; i++)
        self->parts[i] += (Shorts)load_ints(step + 16 - digit + i * (16 / PARTS)) * sign;
}

INLINE void add_value(Columns *self, int column, int value, gint16 sign)
{
    add_digit(&self->first[column], value >> 4, sign);
    add_digit(&self->second[value >> 4][column], value & 15, sign);
}

/* The digit of the value that is @rank from the least, which is 1. */
INLINE int find_digit(const Counts *self, gint16 rank)
{
#ifdef __AVX2__
    return __builtin_ctz(~_mm256_movemask_epi8((__m256i)(self->parts[0] < rank))) / 2;
#else
    Shorts below = -(self->parts[0] < rank) - (self->parts[1] < rank);
    guint64 halves[2];

    memcpy(halves, &below, sizeof halves);
    return (int)((halves[0] + halves[1]) * 0x0001000100010001 >> 48);
#endif
}

INLINE Counts sum_of(const Counts *columns, int count)
{
    Counts sum = { 0 };

    for (int i = 0; i < count; i++)
        add_counts(&sum, &columns[i], 1);
    return sum;
}

static void scan_row(guint8 *out, const Columns *columns, int side, int count)
{
    gint16 rank = (gint16)(side * side / 2 + 1);
    Counts first = sum_of(columns->first, side);
    Counts second[16];
    int caught_up[16]; /* where each of those is */
    gint16 below[17] = { 0 };

    for (int digit = 0; digit < 16; digit++)
        caught_up[digit] = -side;
    for (int x = 0; x < count; x++) {
        int digit = find_digit(&first, rank);
        const Counts *fine = columns->second[digit];
        gboolean is_stale = 2 * (x - caught_up[digit]) > side;
        Counts counts = is_stale ? sum_of(fine + x, side) : second[digit];

        for (int at = caught_up[digit]; !is_stale && at < x; at++) {
            add_counts(&counts, &fine[at + side], 1);
            add_counts(&counts, &fine[at], -1);
        }
        second[digit] = counts;
        caught_up[digit] = x;
        UNROLLED
        for (int i = 0; i < PARTS; i++)
            store_ints(below + 1 + i * (16 / PARTS), (Ints)first.parts[i]);
        out[4 * x] = digit << 4 | find_digit(&counts, (gint16)(rank - below[digit]));
        add_counts(&first, &columns->first[x + side], 1);
        add_counts(&first, &columns->first[x], -1);
    }
}

INLINE void add_row(Columns channels[3], const KlPixels *src, KlRect row, gint16 sign)
{
    guint8 pixels[STRIP_PIXELS + 2 * KL_MEDIAN_MAX_RADIUS][4];

    kl_row_read(pixels, src, row.x, row.y, row.width);
    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < row.width; i++)
            add_value(&channels[c], i, pixels[i][c], sign);
    }
}

static void filter_strip(const KlJob *job, KlRect strip, Columns channels[3])
{
    int radius = kl_median_radius(job);
    KlRect wide = kl_rect_grow(strip, radius);

    memset(channels, 0, 3 * sizeof *channels);
    for (int y = wide.y; y < kl_rect_bottom(wide) && !kl_job_cancelled(job); y++) {
        add_row(channels, &job->src->pixels, (KlRect){ wide.x, y, wide.width }, 1);
        if (y - radius < strip.y)
            continue;

        guint8 *out = kl_pixels_at(&job->dst->pixels, strip.x, y - radius);

        memset(out, 255, (gsize)strip.width * 4);
        for (int c = 0; c < 3; c++)
            scan_row(out + c, &channels[c], 2 * radius + 1, strip.width);
        add_row(channels, &job->src->pixels, (KlRect){ wide.x, y - 2 * radius, wide.width }, -1);
    }
}

static void filter_bytes(const KlJob *job, KlRect tile)
{
    Columns *channels = kl_scratch_new(3 * sizeof(Columns));

    for (int x = tile.x; x < kl_rect_right(tile); x += STRIP_PIXELS)
        filter_strip(job, kl_rect_intersect((KlRect){ x, tile.y, STRIP_PIXELS, tile.height }, tile),
                     channels);
    g_aligned_free(channels);
}

/* ---- Other formats, in a time that grows with the radius ----
 *
 * After Huang, Yang and Tang. A histogram for each column would be too large, so the square's gains
 * and loses single pixels. Each counts as much as its alpha. */

typedef struct {
    const guint8 *rows[2 * KL_MEDIAN_MAX_RADIUS + 1];
    int side, last_column;
    int total;
    /* For each channel, a tree: the digits so far, after a 1, are the place of their bin. */
    int *bins[3];
} Square;

INLINE void add_column(Square *self, KlFormat format, int column, int sign)
{
    gsize offset_bytes = CLAMP(column, 0, self->last_column) * kl_format_pixel_bytes(format);
    int depth = kl_format_depth(format);
    int *restrict bins[] = { self->bins[0], self->bins[1], self->bins[2] };
    int total = 0;

    for (int j = 0, side = self->side; j < side; j++) {
        const guint8 *pixel = self->rows[j] + offset_bytes;
        int weight = sign * kl_pixel_channel(pixel, format, 3);

        total += weight;
        UNROLLED
        for (int c = 0; c < 3; c++) {
            int leaf = 1 << depth | kl_pixel_channel(pixel, format, c);

            UNROLLED
            for (int shift = 0; shift < depth; shift += 4)
                bins[c][leaf >> shift] += weight;
        }
    }
    self->total += total;
}

INLINE int find_value(const int *bins, int rank, int depth)
{
    int place = 1;

    while (place < 1 << depth) {
        for (place *= 16; bins[place] < rank; place++)
            rank -= bins[place];
    }
    return place - (1 << depth);
}

INLINE void filter_row(KlFormat format, const KlJob *job, Square *square, KlRect row)
{
    const KlPixels *src = &job->src->pixels;
    int left = row.x - square->side / 2 - src->rect.x;

    for (int j = 0; j < square->side; j++)
        square->rows[j] = kl_pixels_nearest(src, src->rect.x, row.y - square->side / 2 + j);
    /* The square slides in from nothing and out again, which leaves the bins empty. */
    for (int i = 1 - square->side; i < row.width + square->side - 1; i++) {
        if (i < row.width)
            add_column(square, format, left + i + square->side - 1, 1);
        if (i >= 0 && i < row.width) {
            void *out = kl_pixels_at(&job->dst->pixels, row.x + i, row.y);

            memcpy(out, kl_pixels_at(src, row.x + i, row.y), kl_format_pixel_bytes(format));
            for (int c = 0; c < 3; c++)
                kl_pixel_set_channel(
                    out, format, c,
                    find_value(square->bins[c], (square->total + 1) / 2, kl_format_depth(format)));
        }
        if (i >= 0)
            add_column(square, format, left + i, -1);
    }
}

static void filter_others(const KlJob *job, KlRect tile)
{
    const KlPixels *src = &job->src->pixels;
    /* The odd size keeps a gray pixel's three bins from competing for one place in the cache. */
    gsize tree = (2 << kl_format_depth(src->format)) + 80;
    g_autofree int *bins = g_new0(int, 3 * tree);
    Square square = { .side = 2 * kl_median_radius(job) + 1,
                      src->rect.width - 1,
                      .bins = { bins, bins + tree, bins + 2 * tree } };

    for (KlRect row = tile; row.y < kl_rect_bottom(tile) && !kl_job_cancelled(job); row.y++) {
        if (src->format == KL_FORMAT_ALPHA8)
            filter_row(KL_FORMAT_ALPHA8, job, &square, row);
        else
            filter_row(KL_FORMAT_ALPHA16, job, &square, row);
    }
}

void FOR_THIS_SET(kl_median_by_histograms)(const KlJob *job, KlRect tile, const void *data)
{
    if (job->src->pixels.format == KL_FORMAT_OPAQUE8)
        filter_bytes(job, tile);
    else
        filter_others(job, tile);
}
