/* Whether a buffer holds a picture, or a table of some other length. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

#define PICTURE_WORDS KL_SOURCE_WORDS " " KL_RESULT_WORDS " img image pixel"
#define TABLE_WORDS "hist bin bins count counts partial cdf lut table sums total"

gboolean kl_cl_can_hold_pixels(KlClType type)
{
    return type.scalar == KL_CL_IMAGE ||
           (type.scalar < KL_CL_IMAGE && type.scalar != KL_CL_HALF && type.lanes != 2);
}

/* Such as partial[get_group_id(0)]. */
static gboolean is_one_for_each_group(KlAlgebra *algebra, const KlFormula *index)
{
    const KlFormula *step =
        kl_formula_coefficient(algebra, index, kl_formula_symbol(algebra, KL_SYMBOL_ITEM, 0, 0));

    return kl_formula_is_number(step) && step->n_terms == 1 && fabs(step->terms->factor) < 1 &&
           !kl_formula_has(index, KL_KIND(STEP));
}

KlClContent kl_binder_content(const KlBinder *b, const KlClKernel *kernel, int index)
{
    const KlClArgument *argument = &kernel->function->arguments[index];
    const KlClUse *use = &kernel->study->uses[index];
    gboolean is_named_picture = kl_cl_name_has(argument->name, PICTURE_WORDS);
    gboolean is_placed = FALSE, is_lost = TRUE, is_by_data = FALSE, is_for_groups = FALSE;

    if (!kl_cl_argument_is_memory(argument) || argument->type.space == KL_CL_LOCAL)
        return KL_HOLDS_NO_BUFFER;
    if (argument->type.scalar == KL_CL_IMAGE || (kernel->is_classic && index < 2))
        return KL_HOLDS_PIXELS;
    KL_FOR_ACCESSES (access, kernel->study) {
        if (access->argument != index)
            continue;
        is_placed |= kl_formula_has(access->x, KL_KINDS_PLACED);
        is_lost &= isinf(access->slack.max) && !access->is_by_data;
        is_by_data |= access->is_by_data;
        is_for_groups |= access->is_write && is_one_for_each_group(b->algebra, access->x);
    }
    if (!kl_cl_can_hold_pixels(argument->type) || use->is_atomic || is_for_groups ||
        (kl_cl_name_has(argument->name, TABLE_WORDS) &&
         !kl_cl_name_has(argument->name, "img image")))
        return KL_HOLDS_TABLE;
    if (is_placed || (is_lost && !kl_cl_name_has(argument->name, KL_MASK_WORDS)))
        return KL_HOLDS_PIXELS;

    /* One item, or one group, may go through the whole picture by itself. */
    gboolean has_grid = FALSE;

    KL_FOR_ACCESSES (access, kernel->study)
        has_grid |= kl_formula_has(access->x, KL_KINDS_PLACED);
    return is_named_picture && !has_grid && !is_by_data ? KL_HOLDS_PIXELS : KL_HOLDS_TABLE;
}
