/* The median of 9 or 25 values by comparisons that do not depend on the data, so that each lane of
 * a vector takes a channel of its own through them.
 *
 * Sort the square's columns, which neighbours share, and then its rows. Values now rise both ways,
 * so only the three diagonals across the middle can hold the median: it is the middle one of the
 * greatest above, the median of the middle diagonal, and the least below. The sorts are written
 * out whole, and the compiler drops the comparisons that lead nowhere. */
#include "builtins/median.h"
#include "builtins/simd/vector.h"

enum {
    MAX_SIDE = 5,
    CHUNK_BYTES = 2048,
    /* The halo, in whole vectors. */
    MARGIN_BYTES = 2 * sizeof(Ints),
};

#ifdef __AVX2__
INLINE Ints lesser(Ints a, Ints b, int depth)
{
    return (Ints)(depth == 8 ? _mm256_min_epu8((__m256i)a, (__m256i)b)
                             : _mm256_min_epu16((__m256i)a, (__m256i)b));
}

INLINE Ints greater(Ints a, Ints b, int depth)
{
    return (Ints)(depth == 8 ? _mm256_max_epu8((__m256i)a, (__m256i)b)
                             : _mm256_max_epu16((__m256i)a, (__m256i)b));
}
#else
typedef guint16 Words __attribute__((vector_size(16)));

INLINE Ints lesser(Ints a, Ints b, int depth)
{
    Ints is_less = depth == 8 ? (Ints)((Block8)a < (Block8)b) : (Ints)((Words)a < (Words)b);

    return b ^ ((a ^ b) & is_less);
}

INLINE Ints greater(Ints a, Ints b, int depth)
{
    return a ^ b ^ lesser(a, b, depth);
}
#endif

INLINE void order(Ints *v, int low, int high, int depth)
{
    Ints least = lesser(v[low], v[high], depth);

    v[high] = greater(v[low], v[high], depth);
    v[low] = least;
}

/* Of 3 or 5 values. */
INLINE void sort(Ints *v, int count, int depth)
{
    if (count == 5) {
        order(v, 0, 3, depth);
        order(v, 1, 4, depth);
        order(v, 0, 2, depth);
        order(v, 1, 3, depth);
        order(v, 0, 1, depth);
        order(v, 2, 4, depth);
        order(v, 1, 2, depth);
        order(v, 3, 4, depth);
        order(v, 2, 3, depth);
    } else {
        order(v, 0, 1, depth);
        order(v, 1, 2, depth);
        order(v, 0, 1, depth);
    }
}

/* Each column of @square is sorted. */
INLINE Ints select_median(Ints square[MAX_SIDE][MAX_SIDE], int side, int depth)
{
    Ints diagonal[MAX_SIDE];

    UNROLLED
    for (int j = 0; j < side; j++) {
        sort(square[j], side, depth);
        diagonal[j] = square[j][side - 1 - j];
    }
    sort(diagonal, side, depth);
    if (side == 3)
        return diagonal[1];

    Ints finalists[] = { square[0][3], diagonal[2], square[1][4] };

    UNROLLED
    for (int j = 1; j < 4; j++) {
        finalists[0] = greater(finalists[0], square[j][3 - j], depth);
        finalists[2] = lesser(finalists[2], square[j + 1][4 - j], depth);
    }
    sort(finalists, 3, depth);
    return finalists[1];
}

typedef struct {
    guint8 rows[MAX_SIDE][CHUNK_BYTES + MARGIN_BYTES];
} Chunk;

/* For @count pixels of row @y, from @x on. @sorted is working space. */
INLINE void filter_chunk(const KlJob *job, Chunk *sorted, int x, int y, int count, int side,
                         int depth)
{
    const KlPixels *src = &job->src->pixels;
    gsize pixel_bytes = depth / 2;
    gsize bytes = count * pixel_bytes;
    gsize wide_bytes = bytes + (side - 1) * pixel_bytes;
    int left = x - side / 2;
    gboolean is_inside =
        left >= src->rect.x && x + count + MARGIN_BYTES / 4 <= kl_rect_right(src->rect);
    guint8 *out = kl_pixels_at(&job->dst->pixels, x, y);
    const guint8 *rows[MAX_SIDE];

    for (int j = 0; j < side; j++) {
        rows[j] = is_inside ? kl_pixels_nearest(src, left, y - side / 2 + j) : sorted->rows[j];
        if (!is_inside)
            kl_row_read(sorted->rows[j], src, left, y - side / 2 + j, count + side - 1);
    }
    for (gsize at = 0; at < wide_bytes; at += sizeof(Ints)) {
        Ints column[MAX_SIDE];

        UNROLLED
        for (int j = 0; j < side; j++)
            column[j] = load_ints(rows[j] + at);
        sort(column, side, depth);
        UNROLLED
        for (int j = 0; j < side; j++)
            store_ints(sorted->rows[j] + at, column[j]);
    }

    const guint8 *ahead = kl_pixels_nearest(src, x, y + side / 2 + 1);

    for (gsize at = 0; at < bytes; at += sizeof(Ints)) {
        Ints square[MAX_SIDE][MAX_SIDE];

        __builtin_prefetch(ahead + at);
        UNROLLED
        for (int j = 0; j < side; j++) {
            UNROLLED
            for (int i = 0; i < side; i++)
                square[j][i] = load_ints(sorted->rows[j] + at + i * pixel_bytes);
        }

        Ints median = select_median(square, side, depth);

        if (at + sizeof median <= bytes)
            store_ints(out + at, median);
        else
            memcpy(out + at, (Ints[]){ median }, bytes - at);
    }
}

INLINE void filter_tile(const KlJob *job, KlRect tile, int side, int depth)
{
    int chunk_pixels = CHUNK_BYTES / (depth / 2);
    Chunk sorted __attribute__((aligned(64))) = { 0 };

    for (int y = tile.y; y < kl_rect_bottom(tile) && !kl_job_cancelled(job); y++) {
        for (int x = tile.x; x < kl_rect_right(tile); x += chunk_pixels)
            filter_chunk(job, &sorted, x, y, MIN(chunk_pixels, kl_rect_right(tile) - x), side,
                         depth);
    }
}

void FOR_THIS_SET(kl_median_by_networks)(const KlJob *job, KlRect tile, const void *data)
{
    gboolean is_small = kl_median_radius(job) == 1;

    if (job->src->pixels.format == KL_FORMAT_OPAQUE8)
        is_small ? filter_tile(job, tile, 3, 8) : filter_tile(job, tile, 5, 8);
    else
        is_small ? filter_tile(job, tile, 3, 16) : filter_tile(job, tile, 5, 16);
}
