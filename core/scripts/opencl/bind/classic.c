/* A kernel of the classic form gets the width and the height third and fourth, whatever they are
 * called, unless its use of them says otherwise. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

enum {
    WIDTH_AT = 2,
    HEIGHT_AT = 3,
};

static gboolean mentions(const KlFormula *formula, int argument)
{
    return kl_formula_mentions(formula, KL_SYMBOL_ARGUMENT, argument);
}

/* Whether a row of some picture is as many of its pixels as the third argument says. */
static gboolean third_is_width(const KlBinder *b)
{
    const GPtrArray *divisors = b->kernel->study->divisors;
    KlClStride stride;

    for (guint i = 0; i < divisors->len && !b->kernel->study->asks_for[1]; i++) {
        if (mentions(divisors->pdata[i], WIDTH_AT) != mentions(divisors->pdata[i], HEIGHT_AT))
            return mentions(divisors->pdata[i], WIDTH_AT);
    }
    KL_FOR_ACCESSES (access, b->kernel->study) {
        double pixel = INFINITY, row = INFINITY;

        KL_FOR_TERMS (term, access->x) {
            if (!kl_binder_read_stride(b, term, &stride))
                continue;
            if (stride.sides == 0 && stride.is_far)
                pixel = fmin(pixel, stride.factor);
            if (stride.sides == 1 && stride.mover && mentions(stride.stride, WIDTH_AT))
                row = fmin(row, stride.factor);
        }
        if (pixel == row && isfinite(row))
            return TRUE;
    }
    return FALSE;
}

/* Whether the fourth limits the items, or is multiplied by the width. */
static gboolean fourth_acts_as_height(const KlBinder *b)
{
    const KlClStudy *study = b->kernel->study;
    const KlFormula *width = kl_formula_symbol(b->algebra, KL_SYMBOL_ARGUMENT, WIDTH_AT, 0);

    for (guint i = 0; i < study->bounds->len; i++) {
        const KlClBound *bound = &g_array_index(study->bounds, KlClBound, i);

        if (kl_formula_has(bound->value, KL_KINDS_PLACED) && mentions(bound->limit, HEIGHT_AT))
            return TRUE;
    }
    KL_FOR_ACCESSES (access, study) {
        if (mentions(kl_formula_coefficient(b->algebra, access->x, width), HEIGHT_AT))
            return TRUE;
    }
    return FALSE;
}

static void take_for_side(KlBinder *b, int index, gboolean is_doubtful)
{
    const KlClArgument *argument = kl_binder_argument(b, index);

    b->meanings[index][0] = index == WIDTH_AT ? KL_MEANS_WIDTH : KL_MEANS_HEIGHT;
    if (is_doubtful)
        kl_binder_doubt(
            b, argument->span,
            _("“%s” is taken for a side of the picture, by its place among the "
              "arguments. If it is a setting, add: %s"),
            argument->name,
            kl_arena_printf(b->script->script.arena, "// bind %s: parameter", argument->name));
}

/* Names prove nothing in a file with parameters, which was written for Kernlens; nor where both
 * are odd ones, such as maxX and maxY. */
static gboolean is_named_otherwise(const KlBinder *b, int index)
{
    const char *name = kl_binder_argument(b, index)->name;
    gboolean is_in_pair = index == HEIGHT_AT && b->meanings[WIDTH_AT][0] != KL_MEANS_WIDTH &&
                          b->meanings[WIDTH_AT][0] != KL_MEANS_COUNT && fourth_acts_as_height(b);

    return b->pass->bindings[index].is_stated || kl_binder_find_declared(b, name) >= 0 ||
           (b->n_declared_params == 0 && b->meanings[index][0] != KL_MEANS_HEIGHT &&
            ((kl_cl_name_is_setting(name) && !is_in_pair) || kl_cl_name_has(name, "pitch stride") ||
             b->meanings[index][0] == KL_MEANS_CHANNELS ||
             b->meanings[index][0] == KL_MEANS_NEW_WIDTH));
}

gboolean kl_binder_read_classic_use(KlBinder *b)
{
    KlClMeaning third = b->meanings[WIDTH_AT][0], fourth = b->meanings[HEIGHT_AT][0];
    gboolean is_other = is_named_otherwise(b, HEIGHT_AT);

    b->meanings[WIDTH_AT][0] = KL_MEANS_WIDTH;
    b->meanings[HEIGHT_AT][0] = KL_MEANS_HEIGHT;
    if (is_other || b->pass->bindings[WIDTH_AT].is_stated || !third_is_width(b)) {
        b->meanings[WIDTH_AT][0] = third;
        b->meanings[HEIGHT_AT][0] = fourth;
        return FALSE;
    }
    take_for_side(b, HEIGHT_AT,
                  third == KL_MEANS_WIDTH && !fourth && b->n_declared_params == 0 &&
                      !fourth_acts_as_height(b));
    return TRUE;
}

void kl_binder_read_classic_places(KlBinder *b)
{
    gboolean is_free[] = { !b->meanings[WIDTH_AT][0], !b->meanings[HEIGHT_AT][0] };

    /* A count, with one setting, is not this form. */
    if (b->meanings[WIDTH_AT][0] == KL_MEANS_COUNT || b->meanings[HEIGHT_AT][0] == KL_MEANS_COUNT)
        return;
    for (int i = WIDTH_AT; i <= HEIGHT_AT; i++) {
        KlClMeaning other = b->meanings[WIDTH_AT + HEIGHT_AT - i][0];
        gboolean has_company = !is_free[HEIGHT_AT - i];

        if (is_free[i - WIDTH_AT] && other != (i == WIDTH_AT ? KL_MEANS_WIDTH : KL_MEANS_HEIGHT) &&
            !is_named_otherwise(b, i))
            take_for_side(b, i, has_company && b->n_declared_params == 0);
    }
}
