/* A window that slides along the rows. Each step needs the one before, which vectors are bad at.
 *
 * For a sum of integers, the differences between neighbouring windows are added up within a vector,
 * by shifts. Any other fold goes by the blocks of slide-down.c, and so must keep its order: there,
 * some rows are transposed, and each lane of a vector follows one row. */
#include "mfg/backends/host-private.h"

#ifdef __AVX2__
#include <immintrin.h>
#define LANES 8
#else
#define LANES 4
#endif

#define INLINE static inline __attribute__((always_inline))

typedef gint32 Ints __attribute__((vector_size(4 * LANES)));
typedef float Floats __attribute__((vector_size(4 * LANES)));

INLINE guint32 get_word(const guint8 *row, int bytes, int x)
{
    return bytes == 1 ? row[x] : bytes == 2 ? ((const guint16 *)row)[x] : ((const guint32 *)row)[x];
}

INLINE void set_word(guint8 *row, int bytes, int x, guint32 value)
{
    if (bytes == 1)
        row[x] = value;
    else if (bytes == 2)
        ((guint16 *)row)[x] = value;
    else
        ((guint32 *)row)[x] = value;
}

#ifdef __AVX2__

INLINE Ints load(const guint8 *row, int bytes, int x)
{
    const void *at = row + (gssize)x * bytes;

    return (Ints)(bytes == 1   ? _mm256_cvtepu8_epi32(_mm_loadl_epi64(at))
                  : bytes == 2 ? _mm256_cvtepu16_epi32(_mm_loadu_si128(at))
                               : _mm256_loadu_si256(at));
}

INLINE void store(guint8 *row, int bytes, int x, Ints values)
{
    void *at = row + (gssize)x * bytes;
    __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128((__m256i)values),
                                      _mm256_extracti128_si256((__m256i)values, 1));

    if (bytes == 1)
        _mm_storel_epi64(at, _mm_packus_epi16(halves, halves));
    else if (bytes == 2)
        _mm_storeu_si128(at, halves);
    else
        _mm256_storeu_si256(at, (__m256i)values);
}

/* Each lane gains all those before it, and the @carry, which gains them all. */
INLINE __m256i add_up(__m256i lanes, int bytes, __m256i *carry)
{
#define ADD(a, b) (bytes == 2 ? _mm256_add_epi16(a, b) : _mm256_add_epi32(a, b))
    __m256i last = bytes == 2 ? _mm256_set1_epi16(0x0f0e) : _mm256_set1_epi32(0x0f0e0d0c);

    if (bytes == 2)
        lanes = ADD(lanes, _mm256_slli_si256(lanes, 2));
    lanes = ADD(lanes, _mm256_slli_si256(lanes, 4));
    lanes = ADD(lanes, _mm256_slli_si256(lanes, 8));

    __m256i totals = _mm256_shuffle_epi8(lanes, last);
    __m256i swapped = _mm256_permute2x128_si256(totals, totals, 1);

    lanes = ADD(ADD(lanes, _mm256_blend_epi32(_mm256_setzero_si256(), swapped, 0xf0)), *carry);
    *carry = ADD(*carry, ADD(totals, swapped));
    return lanes;
#undef ADD
}

INLINE __m256i load_for_sum(const guint8 *row, int bytes, int sum_bytes, int x)
{
    if (sum_bytes == 4)
        return (__m256i)load(row, bytes, x);
    return bytes == 1 ? _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)(row + x)))
                      : _mm256_loadu_si256((const void *)(row + 2 * (gssize)x));
}

/* Does as many of the windows from @x on as fill vectors. Returns where it ends. */
INLINE int slide_sum_vectors(guint8 *out, int out_bytes, const guint8 *in, int in_bytes, int length,
                             int x, int count)
{
    gint32 sum = (gint32)get_word(out, out_bytes, x - 1);
    __m256i carry = out_bytes == 2 ? _mm256_set1_epi16((gint16)sum) : _mm256_set1_epi32(sum);

    for (; out_bytes > 1 && x + 32 / out_bytes <= count; x += 32 / out_bytes) {
        __m256i entering = load_for_sum(in, in_bytes, out_bytes, x + length - 1);
        __m256i leaving = load_for_sum(in, in_bytes, out_bytes, x - 1);
        __m256i change = out_bytes == 2 ? _mm256_sub_epi16(entering, leaving)
                                        : _mm256_sub_epi32(entering, leaving);

        _mm256_storeu_si256((void *)(out + (gssize)x * out_bytes),
                            add_up(change, out_bytes, &carry));
    }
    return x;
}

INLINE void transpose(Ints rows[LANES])
{
    Ints pairs[LANES], fours[LANES];

    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (int i = 0; i < LANES; i += 2) {
        int from = i / 4 * 4 + i / 2 % 2;

        fours[i] = __builtin_shufflevector(pairs[from], pairs[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        fours[i + 1] =
            __builtin_shufflevector(pairs[from], pairs[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = __builtin_shufflevector(fours[i], fours[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        rows[i + 4] = __builtin_shufflevector(fours[i], fours[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

#else

INLINE Ints load(const guint8 *row, int bytes, int x)
{
    Ints values;

    for (int lane = 0; lane < LANES; lane++)
        values[lane] = (gint32)get_word(row, bytes, x + lane);
    return values;
}

INLINE void store(guint8 *row, int bytes, int x, Ints values)
{
    for (int lane = 0; lane < LANES; lane++)
        set_word(row, bytes, x + lane, values[lane]);
}

INLINE int slide_sum_vectors(guint8 *out, int out_bytes, const guint8 *in, int in_bytes, int length,
                             int x, int count)
{
    return x;
}

INLINE void transpose(Ints rows[LANES])
{
    Ints pairs[LANES];

    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 4, 1, 5);
        pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 6, 3, 7);
    }
    for (int i = 0; i < LANES; i += 2) {
        rows[i] = __builtin_shufflevector(pairs[i / 2], pairs[i / 2 + 2], 0, 1, 4, 5);
        rows[i + 1] = __builtin_shufflevector(pairs[i / 2], pairs[i / 2 + 2], 2, 3, 6, 7);
    }
}

#endif

INLINE void slide_sum(guint8 *out, int out_bytes, const guint8 *in, int in_bytes, int length,
                      int count)
{
    guint32 sum = 0;

    for (int i = 0; i < length; i++)
        sum += get_word(in, in_bytes, i);
    set_word(out, out_bytes, 0, sum);

    int x = slide_sum_vectors(out, out_bytes, in, in_bytes, length, 1, count);

    for (sum = get_word(out, out_bytes, x - 1); x < count; x++) {
        sum += get_word(in, in_bytes, x + length - 1) - get_word(in, in_bytes, x - 1);
        set_word(out, out_bytes, x, sum);
    }
}

/* Each branch gets code for its own sizes. A sum is never narrower than its terms. */
static void slide_any_sum(guint8 *out, int out_bytes, const guint8 *in, int in_bytes, int length,
                          int count)
{
    if (out_bytes == 1)
        slide_sum(out, 1, in, 1, length, count);
    else if (out_bytes == 2 && in_bytes == 1)
        slide_sum(out, 2, in, 1, length, count);
    else if (out_bytes == 2)
        slide_sum(out, 2, in, 2, length, count);
    else if (in_bytes == 1)
        slide_sum(out, 4, in, 1, length, count);
    else if (in_bytes == 2)
        slide_sum(out, 4, in, 2, length, count);
    else
        slide_sum(out, 4, in, 4, length, count);
}

INLINE Ints fold(KlOpcode code, Ints a, Ints b)
{
    Floats p = (Floats)a;
    Floats q = (Floats)b;
    Ints keep;

    if (code == KL_OP_ADD_F)
        return (Ints)(p + q);
    if (code == KL_OP_MIN || code == KL_OP_MAX) {
        for (int lane = 0; lane < LANES; lane++)
            a[lane] = code == KL_OP_MIN ? MIN(a[lane], b[lane]) : MAX(a[lane], b[lane]);
        return a;
    }
    keep = (code == KL_OP_MIN_F ? p < q : p > q) | ((b & G_MAXINT32) > 0x7f800000);
    return (a & keep) | (b & ~keep);
}

/* Window i is the fold of @in[i] to @in[i + length - 1]. The first is at @place in its block. */
INLINE void fold_blocks(KlOpcode code, Ints *restrict out, const Ints *restrict in, int length,
                        int place, int count)
{
    for (int block = -place; block < count; block += length) {
        int next = block + length;
        Ints end = in[next - 1];

        for (int i = next - 1;; end = fold(code, end, in[--i])) {
            if (i < count)
                out[i] = end;
            if (i == MAX(block, 0))
                break;
        }

        Ints start = in[next];

        for (int i = block + 1; i < MIN(next, count);
             start = fold(code, start, in[++i + length - 1])) {
            if (i >= 0)
                out[i] = fold(code, out[i], start);
        }
    }
}

static void fold_any_blocks(KlOpcode code, Ints *out, const Ints *in, int length, int place,
                            int count)
{
    if (code == KL_OP_ADD_F)
        fold_blocks(KL_OP_ADD_F, out, in, length, place, count);
    else if (code == KL_OP_MIN)
        fold_blocks(KL_OP_MIN, out, in, length, place, count);
    else if (code == KL_OP_MAX)
        fold_blocks(KL_OP_MAX, out, in, length, place, count);
    else if (code == KL_OP_MIN_F)
        fold_blocks(KL_OP_MIN_F, out, in, length, place, count);
    else
        fold_blocks(KL_OP_MAX_F, out, in, length, place, count);
}

INLINE void move_columns(guint8 *const rows[LANES], int bytes, Ints *columns, int count,
                         gboolean to_rows)
{
    for (int x = 0; x < count; x += LANES) {
        Ints square[LANES];

        for (int i = 0; i < LANES; i++)
            square[i] = to_rows ? columns[x + i] : load(rows[i], bytes, x);
        transpose(square);
        for (int i = 0; i < LANES; i++) {
            if (to_rows)
                store(rows[i], bytes, x, square[i]);
            else
                columns[x + i] = square[i];
        }
    }
}

/* Between @columns and the first rows of @area. Where there are too few, the last is repeated. */
INLINE void move_rows(const KlMachine *machine, int tensor, int word, KlRect area, Ints *columns,
                      gboolean to_rows)
{
    int bytes = machine->program->tensors[tensor].word_bytes;
    guint8 *rows[LANES];

    for (int i = 0; i < LANES; i++)
        rows[i] = kl_machine_at(machine, tensor, word, area.x, area.y + MIN(i, area.height - 1));
    if (bytes == 1)
        move_columns(rows, 1, columns, area.width, to_rows);
    else if (bytes == 2)
        move_columns(rows, 2, columns, area.width, to_rows);
    else
        move_columns(rows, 4, columns, area.width, to_rows);
}

void KL_FOR_SET(kl_slide_along)(const KlMachine *machine, const KlTask *task, KlRect area,
                                void *scratch)
{
    const KlMfgTensor *tensors = machine->program->tensors;
    const KlSlideTask *slide = &task->slide;
    KlRun run = kl_slide_run(slide, machine->slots);
    Ints *windows = scratch;
    Ints *terms = windows + area.width + LANES;
    int first = area.x + run.start;

    for (int word = 0; word < tensors[task->tensor].n_words; word++) {
        for (int y = area.y; slide->fold == KL_OP_ADD && y < kl_rect_bottom(area); y++)
            slide_any_sum(kl_machine_at(machine, task->tensor, word, area.x, y),
                          tensors[task->tensor].word_bytes,
                          kl_machine_at(machine, slide->source, word, first, y),
                          tensors[slide->source].word_bytes, run.length, area.width);
        for (int y = area.y; slide->fold != KL_OP_ADD && y < kl_rect_bottom(area); y += LANES) {
            int rows = kl_rect_bottom(area) - y;

            move_rows(machine, slide->source, word,
                      (KlRect){ first, y, area.width + run.length - 1, rows }, terms, FALSE);
            fold_any_blocks(slide->fold, windows, terms, run.length,
                            kl_place_in_block(first, run.length), area.width);
            move_rows(machine, task->tensor, word, (KlRect){ area.x, y, area.width, rows }, windows,
                      TRUE);
        }
    }
}
