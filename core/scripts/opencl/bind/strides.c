/* An index's terms, as steps along a row, from row to row, or from plane to plane. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

/* Most small numbers divide it. */
#define SAMPLE_SIDE 55440

int kl_binder_count_channels(const KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClBinding *each = &b->pass->bindings[i];

        if (each->role <= KL_CL_IN_PLACE && each->layout.channels > KL_CL_GRAY &&
            each->layout.white)
            return each->layout.channels == KL_CL_RGBA ? 4 : 3;
    }
    return 1;
}

static const KlFormula *given(const KlSymbol *symbol, void *data)
{
    const KlBinder *b = data;

    if (symbol->kind == KL_SYMBOL_GRID && symbol->index == 2)
        return kl_formula_number(b->algebra, kl_binder_count_channels(b));
    if (symbol->kind == KL_SYMBOL_GRID)
        return kl_binder_side(b, symbol->index == 1);
    if (symbol->kind != KL_SYMBOL_ARGUMENT)
        return NULL;
    if (kl_cl_argument_is_memory(kl_binder_argument(b, symbol->index)))
        return kl_binder_side_of(b, symbol->index, symbol->lane % 2);

    const KlFormula *bound = b->pass->bindings[symbol->index].formulas[symbol->lane];

    if (bound)
        return bound;

    /* Until it is bound, something of the right order stands in. */
    switch (b->meanings[symbol->index][symbol->lane % 2]) {
    case KL_MEANS_WIDTH:
    case KL_MEANS_NEW_WIDTH:
    case KL_MEANS_PITCH:
        return kl_binder_side(b, 0);
    case KL_MEANS_HEIGHT:
    case KL_MEANS_NEW_HEIGHT:
        return kl_binder_side(b, 1);
    case KL_MEANS_COUNT:
        return kl_formula_multiply(b->algebra, kl_binder_side(b, 0), kl_binder_side(b, 1));
    default:
        return kl_formula_number(b->algebra, 1);
    }
}

const KlFormula *kl_binder_resolve(const KlBinder *b, const KlFormula *formula)
{
    return kl_formula_replace(b->algebra, formula, given, (void *)b);
}

double kl_binder_sample(const KlBinder *b, const KlFormula *resolved, int side)
{
    KlValue values[KL_MAX_PARAMS];

    for (int i = 0; i < b->script->n_params; i++)
        values[i] = kl_param_initial(&b->script->params[i]);

    KlFormulaInputs inputs = kl_cl_script_numbers(b->script, values, (KlSize){ side, side });

    return kl_formula_value(resolved, &inputs);
}

static int count_sides(const KlBinder *b, const KlFormula *formula, double *factor)
{
    const KlFormula *resolved = kl_binder_resolve(b, formula);
    double small = fabs(kl_binder_sample(b, resolved, SAMPLE_SIDE));
    double large = fabs(kl_binder_sample(b, resolved, 2 * SAMPLE_SIDE));
    int sides = large > 3 * small ? 2 : large > 1.5 * small;

    *factor = small / pow(SAMPLE_SIDE, sides);
    return sides;
}

gboolean kl_binder_read_stride(const KlBinder *b, const KlTerm *term, KlClStride *stride)
{
    KlTerm rest = { term->factor };
    int count = 0;

    *stride = (KlClStride){ 0 };
    KL_FOR_SYMBOLS (symbol, term) {
        if (!(symbol->kinds & KL_KINDS_MOVING))
            rest.symbols[count++] = symbol;
        else if (stride->mover)
            return FALSE;
        else
            stride->mover = symbol;
    }
    stride->stride = kl_formula_of_term(b->algebra, rest);
    stride->sides = count_sides(b, stride->stride, &stride->factor);
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (kl_formula_mentions(stride->stride, KL_SYMBOL_ARGUMENT, i))
            stride->meanings |= 1U << b->meanings[i][0];
    }

    if (kl_formula_mentions(stride->stride, KL_SYMBOL_GRID, 2))
        stride->meanings |= 1U << KL_MEANS_CHANNELS;

    const KlSymbol *mover = stride->mover;

    /* A loop that strides over the grid does nothing once the grid covers the picture. */
    if (mover && mover->kind == KL_SYMBOL_STEP)
        stride->is_far = !kl_formula_has(mover->a, KL_KIND(ITEM) | KL_KIND(GRID)) &&
                         count_sides(b, mover->a, &(double){ 0 }) > 0;
    else if (mover)
        stride->is_far = (mover->kinds & KL_KINDS_PLACED) && mover->kind != KL_SYMBOL_REMAINDER;
    return stride->stride != NULL;
}

gboolean kl_binder_is_pixel_access(const KlBinder *b, const KlClAccess *access)
{
    return !access->y && kl_cl_binding_has_pixels(&b->pass->bindings[access->argument]);
}
