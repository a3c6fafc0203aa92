/* The size of a pass's result, which a transpose or a scaling changes; and the pitches. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

/* The step from row to row in the index of a picture with the @role. FALSE if none shows. */
static gboolean find_row(const KlBinder *b, KlClRole role, KlClStride *row, int *argument)
{
    KlClStride stride;

    row->stride = NULL;
    KL_FOR_ACCESSES (access, b->kernel->study) {
        if (access->y || b->pass->bindings[access->argument].role != role)
            continue;
        KL_FOR_TERMS (term, access->x) {
            /* With i % width written out, a 1-D kernel's rows cancel in part. */
            if (kl_binder_read_stride(b, term, &stride) && stride.sides == 1 &&
                !(stride.mover && stride.mover->kind == KL_SYMBOL_LOCAL_ITEM) &&
                (!row->stride ||
                 (stride.factor < row->factor && (stride.meanings & row->meanings)) ||
                 (stride.mover && stride.mover->kind == KL_SYMBOL_ITEM && !row->is_far))) {
                *row = stride;
                *argument = access->argument;
            }
        }
    }
    return row->stride != NULL;
}

static const KlFormula *item_step(const KlBinder *b, const KlFormula *index, int dimension)
{
    const KlFormula *step = kl_binder_resolve(
        b, kl_formula_coefficient(b->algebra, index,
                                  kl_formula_symbol(b->algebra, KL_SYMBOL_ITEM, dimension, 0)));

    return step && step->n_terms == 1 && !kl_formula_has(step, KL_KINDS_MOVING) ? step : NULL;
}

/* How many pixels along a row the first access to a picture with the @role goes for each item of
 * @dimension; 0 if that is no plain number. */
static double pixels_per_item(const KlBinder *b, KlClRole role, int dimension)
{
    KL_FOR_ACCESSES (access, b->kernel->study) {
        const KlClBinding *binding = &b->pass->bindings[access->argument];
        const KlFormula *step = binding->role == role ? item_step(b, access->x, dimension) : NULL;

        if (kl_formula_is_number(step))
            return fabs(kl_formula_constant(step)) /
                   (access->y ? 1 : kl_binder_pixel_scalars(b, access->argument));
    }
    return 0;
}

static const KlFormula *with_height(const KlSymbol *symbol, void *binder)
{
    return symbol->kind == KL_SYMBOL_WIDTH ? kl_binder_side(binder, 1) : NULL;
}

/* The width of a result whose rows are a multiple or a part of the source's; or NULL. */
static const KlFormula *find_scaled_width(KlBinder *b)
{
    KlClStride from, to;
    int source = 0, result = 0;
    double shrink = pixels_per_item(b, KL_CL_SOURCE, 0);

    if (find_row(b, KL_CL_SOURCE, &from, &source) && find_row(b, KL_CL_DESTINATION, &to, &result) &&
        to.meanings & 1U << KL_MEANS_WIDTH) {
        const KlFormula *width = kl_formula_scale(b->algebra, kl_binder_resolve(b, to.stride),
                                                  1.0 / kl_binder_pixel_scalars(b, result));
        double ratio = to.factor / kl_binder_pixel_scalars(b, result);
        double source_ratio = from.factor / kl_binder_pixel_scalars(b, source);
        gboolean has_setting = kl_formula_has(width, KL_KIND(PARAM)) &&
                               !kl_formula_has(kl_binder_resolve(b, from.stride), KL_KIND(PARAM));

        if (width && width->n_terms == 1 && width->terms->factor >= 1 && to.mover &&
            (kl_formula_has(width, KL_KIND(QUOTIENT))
                 ? ratio < 1 && source_ratio >= 1
                 : (ratio == 2 || has_setting) && source_ratio == 1 &&
                       to.mover->kind != KL_SYMBOL_QUOTIENT &&
                       pixels_per_item(b, KL_CL_DESTINATION, 0) !=
                           pixels_per_item(b, KL_CL_SOURCE, 0)))
            return width;
        return NULL;
    }
    double growth = pixels_per_item(b, KL_CL_DESTINATION, 0);

    if (growth >= 2 && growth == floor(growth) && shrink == 1 && b->kernel->study->asks_for[1] &&
        !b->kernel->is_classic)
        return kl_formula_scale(b->algebra, kl_binder_side(b, 0), growth);
    if (shrink >= 2 && shrink == floor(shrink) && growth == 1 && b->kernel->study->asks_for[1] &&
        !b->kernel->is_classic)
        return kl_formula_apply(b->algebra, KL_SYMBOL_QUOTIENT, kl_binder_side(b, 0),
                                kl_formula_number(b->algebra, shrink));
    return NULL;
}

/* Whether a 1-D kernel writes its column, i % width, as a row. */
static gboolean steps_by_height(const KlBinder *b)
{
    KlClStride stride;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        KL_FOR_TERMS (term, access->x) {
            if (access->is_write && b->pass->bindings[access->argument].role == KL_CL_DESTINATION &&
                kl_binder_read_stride(b, term, &stride) && stride.mover &&
                stride.mover->kind == KL_SYMBOL_ITEM && stride.sides == 1 &&
                stride.meanings & 1U << KL_MEANS_HEIGHT)
                return TRUE;
        }
    }
    return FALSE;
}

/* Whether it takes its number apart by the height, so that its rows are as long as that. */
static gboolean divides_by_height(const KlBinder *b)
{
    const GPtrArray *divisors = b->kernel->study->divisors;

    for (guint i = 0; i < divisors->len; i++) {
        if (kl_formula_equal(kl_binder_resolve(b, divisors->pdata[i]), kl_binder_side(b, 1)))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_transposed(const KlBinder *b)
{
    KlClStride from, to;
    int argument = 0;

    if (!b->kernel->study->asks_for[1] && b->kernel->study->divisors->len > 0)
        return steps_by_height(b) ||
               (divides_by_height(b) && !find_row(b, KL_CL_DESTINATION, &to, &argument) &&
                find_row(b, KL_CL_SOURCE, &from, &argument) &&
                from.meanings & 1U << KL_MEANS_WIDTH);

    if (find_row(b, KL_CL_DESTINATION, &to, &argument) &&
        to.meanings & (1U << KL_MEANS_WIDTH | 1U << KL_MEANS_HEIGHT))
        return !(to.meanings & 1U << KL_MEANS_WIDTH) && to.is_far &&
               find_row(b, KL_CL_SOURCE, &from, &argument);
    if (b->kernel->study->has_local_memory && !find_row(b, KL_CL_DESTINATION, &to, &argument))
        return FALSE;
    for (int along = 0; along < 2; along++) {
        if (pixels_per_item(b, KL_CL_SOURCE, along) && !pixels_per_item(b, KL_CL_SOURCE, !along) &&
            pixels_per_item(b, KL_CL_DESTINATION, !along) &&
            !pixels_per_item(b, KL_CL_DESTINATION, along))
            return TRUE;
    }
    return FALSE;
}

static void find_size(KlBinder *b, const KlFormula **size)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        KlClMeaning meaning = b->meanings[i][0];

        if (meaning == KL_MEANS_NEW_WIDTH || meaning == KL_MEANS_NEW_HEIGHT)
            size[meaning - KL_MEANS_NEW_WIDTH] = b->pass->bindings[i].formulas[0];
    }
    if (size[0] || size[1])
        return;
    if (is_transposed(b)) {
        size[0] = kl_binder_side(b, 1);
        size[1] = kl_binder_side(b, 0);
    } else {
        size[0] = find_scaled_width(b);
        size[1] = kl_formula_replace(b->algebra, size[0], with_height, b);
    }
}

/* Whatever makes the step that has it as long as a row. */
static const KlFormula *find_pitch(KlBinder *b, int index)
{
    KlClStride stride;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        KL_FOR_TERMS (term, access->x) {
            if (!kl_binder_is_pixel_access(b, access) || !kl_binder_read_stride(b, term, &stride) ||
                stride.sides != 1 || !stride.is_far || stride.factor == 0 ||
                !kl_formula_mentions(stride.stride, KL_SYMBOL_ARGUMENT, index))
                continue;

            double scalars = kl_binder_pixel_scalars(b, access->argument);

            /* A factor that does not divide the pixel is a step of several rows. */
            return kl_formula_scale(b->algebra, kl_binder_side_of(b, access->argument, 0),
                                    fmod(scalars, stride.factor) == 0 ? scalars / stride.factor
                                                                      : scalars);
        }
    }
    return kl_binder_side(b, 0);
}

void kl_binder_size_result(KlBinder *b)
{
    const KlFormula *size[2] = { NULL };
    KlClStride row;
    int source = 0;

    find_size(b, size);
    for (int i = 0; i < kl_binder_count(b); i++) {
        KlClBinding *binding = &b->pass->bindings[i];

        for (int axis = 0; binding->role == KL_CL_DESTINATION && axis < 2 && (size[0] || size[1]);
             axis++) {
            if (!binding->formulas[axis])
                binding->formulas[axis] = size[axis] ? size[axis] : kl_binder_side(b, axis);
        }
    }
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (b->meanings[i][0] == KL_MEANS_PITCH)
            b->pass->bindings[i].formulas[0] = find_pitch(b, i);
    }

    /* Rows of whole vectors, as in y * (width / 4) + x. */
    b->pass->multiple = (KlSize){ 1, 1 };
    if (find_row(b, KL_CL_SOURCE, &row, &source) && kl_formula_has(row.stride, KL_KIND(QUOTIENT)))
        b->pass->multiple.width = (int)CLAMP(pixels_per_item(b, KL_CL_SOURCE, 0), 1, 64);
}
