/* Writes down what a walk comes across. */
#include "scripts/opencl/study/walk.h"

#include <math.h>
#include <string.h>

/* No fraction of white is compared with so much. */
#define MANY_LEVELS 16

/* Of the first buffer among @reads, which loses it; NULL if there is no more. */
static KlClUse *take_use(KlWalk *w, guint64 *reads)
{
    if (!*reads || w->is_rehearsing)
        return NULL;

    int buffer = __builtin_ctzll(*reads) / KL_LANES;

    *reads &= ~((guint64)0xf << buffer * KL_LANES);
    return &w->study->uses[w->buffers[buffer]];
}

static int first_argument(KlWalk *w, guint64 reads)
{
    const KlClUse *use = take_use(w, &reads);

    return use ? (int)(use - w->study->uses) : -1;
}

void kl_note_range(KlWalk *w, const KlNumber *number, KlClRangeClue clue)
{
    guint64 reads = number->raw;

    for (KlClUse *use = take_use(w, &reads); use; use = take_use(w, &reads))
        use->range = MAX(use->range, clue);
}

void kl_note_unpacking(KlWalk *w, const KlNumber *number)
{
    guint64 reads = number->offset ? number->reads : 0;

    for (KlClUse *use = take_use(w, &reads); use; use = take_use(w, &reads))
        use->is_unpacked = TRUE;
}

void kl_note_used(KlWalk *w, const KlNumber *number)
{
    for (int buffer = 0; buffer < KL_MAX_BUFFERS && !w->is_rehearsing; buffer++)
        w->study->uses[w->buffers[buffer]].used_lanes |= number->reads >> buffer * KL_LANES & 0xf;
}

void kl_note_naming(KlWalk *w, const char *name, const KlNumber *number)
{
    guint64 reads = number->offset ? number->reads : 0;
    KlClUse *use = take_use(w, &reads);

    if (use && use->red_at < 0 && kl_cl_name_has(name, "r red"))
        use->red_at = number->offset - 1;
    if (use && use->blue_at < 0 && kl_cl_name_has(name, "b blue"))
        use->blue_at = number->offset - 1;
}

void kl_note_access(KlWalk *w, KlClAccess access)
{
    KlClUse *use = &w->study->uses[access.argument];

    if (w->is_rehearsing)
        return;
    use->is_written |= access.is_write;
    use->is_read |= !access.is_write;
    if (access.x)
        g_array_append_val(w->study->accesses, access);
}

void kl_note_stored(KlWalk *w, int argument, int lane, const KlNumber *number)
{
    KlClUse *use = &w->study->uses[argument];
    KlRange range = kl_number_range(number);

    if (w->is_rehearsing || !number->is_set)
        return;
    kl_note_used(w, number);
    use->filled_lanes |= (range.min != 0 || range.max != 0) << lane;
    use->gets_packed |= number->is_packed;
    if (lane < 3)
        use->gets_at_most = fmax(use->gets_at_most, isfinite(range.max) ? range.max : 0);
    if (lane < 3 && use->gets_raw_from < 0)
        use->gets_raw_from = first_argument(w, number->raw);
}

static KlClRangeClue range_clue(const char *symbol, double constant, gboolean comes_first)
{
    gboolean is_white = constant == G_MAXUINT8;

    if (constant == G_MAXUINT16)
        return *symbol == '*' ? KL_CL_SHOWS_FRACTIONS : KL_CL_SHOWS_DEEP_LEVELS;
    if (*symbol == '*' && fabs(constant * G_MAXUINT8 - 1) < 0.01)
        return KL_CL_SHOWS_LEVELS;
    if (*symbol == '*')
        return constant > 254 && constant <= 256 ? KL_CL_SHOWS_FRACTIONS : KL_CL_HINTS_NOTHING;
    if (*symbol == '/')
        return is_white && !comes_first ? KL_CL_SHOWS_LEVELS : KL_CL_HINTS_NOTHING;
    if (*symbol == '-' && comes_first && is_white)
        return KL_CL_SHOWS_LEVELS;
    if (constant == 1 && (g_str_equal(symbol, "min") || (*symbol == '-' && comes_first)))
        return KL_CL_SHOWS_FRACTIONS;
    return constant >= MANY_LEVELS ? KL_CL_HINTS_LEVELS : KL_CL_HINTS_NOTHING;
}

static void note_meeting(KlWalk *w, const char *symbol, const KlNumber *pixel,
                         const KlFormula *other)
{
    double most = kl_number_range(pixel).max;
    int buffer = first_argument(w, pixel->raw);

    for (int i = 0; i < w->kernel->n_arguments; i++) {
        KlClUse *use = &w->study->uses[i];

        if (!kl_formula_mentions(other, KL_SYMBOL_ARGUMENT, i))
            continue;
        use->divides_sum |= *symbol == '/' && __builtin_popcountll(pixel->reads) > 1;
        if (*symbol == '*' || *symbol == '/' || use->meets_white)
            continue;
        use->meets_buffer = buffer;
        use->meets_white = buffer >= 0 && w->givens->whites[buffer] ? w->givens->whites[buffer]
                           : most >= MANY_LEVELS && isfinite(most)  ? G_MAXUINT8
                                                                    : 1;
    }
}

static void note_arithmetic(KlWalk *w, const char *symbol, const KlNumber *pixel,
                            const KlNumber *other, gboolean other_is_first)
{
    double constant = kl_number_is_constant(other) ? kl_formula_constant(other->known) : 0;
    gboolean is_bitwise = strchr("&|^", *symbol) && !symbol[1];
    guint64 reads = pixel->reads;

    for (KlClUse *use = take_use(w, &reads); use; use = take_use(w, &reads))
        use->is_divided |= (*symbol == '/' || g_str_equal(symbol, ">>")) && !other_is_first &&
                           constant != G_MAXUINT8;
    for (int buffer = 0; buffer < KL_MAX_BUFFERS; buffer++)
        w->study->uses[w->buffers[buffer]].computed_lanes |=
            pixel->reads >> buffer * KL_LANES & 0xf;
    kl_note_range(w, pixel, range_clue(symbol, constant, other_is_first));
    if ((g_str_equal(symbol, ">>") && constant >= 16) ||
        ((is_bitwise || *symbol == '-') && constant > G_MAXUINT16))
        kl_note_unpacking(w, pixel);
    if (pixel->reads && !kl_formula_has(other->known, KL_KINDS_MOVING))
        note_meeting(w, symbol, pixel, other->known);
}

static void note_bound(KlWalk *w, const KlFormula *value, const KlFormula *limit)
{
    if (kl_formula_has(value, KL_KINDS_MOVING) && !kl_formula_has(limit, KL_KINDS_MOVING))
        g_array_append_vals(w->study->bounds, &(KlClBound){ value, limit }, 1);
}

void kl_note_operation(KlWalk *w, const char *symbol, const KlNumber *a, const KlNumber *b)
{
    static const char *const limits[] = { "<", ">", "<=", ">=", "==", "!=", "min", NULL };

    if (w->is_rehearsing || g_str_equal(symbol, "&&") || g_str_equal(symbol, "||"))
        return;
    note_arithmetic(w, symbol, a, b, FALSE);
    note_arithmetic(w, symbol, b, a, TRUE);
    w->study->has_thirds |= *symbol == '/' && a->known->kinds == KL_KIND(GRID) &&
                            a->known->weight == 1 && kl_number_is_constant(b) &&
                            kl_formula_constant(b->known) == 3;
    if (g_strv_contains(limits, symbol)) {
        note_bound(w, a->known, b->known);
        note_bound(w, b->known, a->known);
    }
    if ((*symbol == '/' || *symbol == '%') && kl_formula_mentions(a->known, KL_SYMBOL_ITEM, 0) &&
        !a->is_fractional && !b->is_fractional &&
        /* What is divided by a size already is a row or a column, not the item's number. */
        !(kl_formula_has(a->known, KL_KIND(QUOTIENT)) &&
          kl_formula_has(a->known, KL_KIND(ARGUMENT))) &&
        !kl_formula_has(b->known, KL_KINDS_MOVING))
        g_ptr_array_add(w->study->divisors, (void *)b->known);
}
