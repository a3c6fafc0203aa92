/* The numbers that follow from the grid, and how long each buffer that is not a picture must be:
 * as long as its farthest index. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

enum {
    LONGEST_SETTING = 99
};

static const KlFormula *whole_groups(const KlBinder *b, int dimension)
{
    int side = dimension == 0 ? b->pass->group.width : dimension == 1 ? b->pass->group.height : 0;
    const KlFormula *groups = kl_formula_divide_up(b->algebra, b->pass->grid[dimension],
                                                   kl_formula_number(b->algebra, MAX(side, 1)));

    return kl_formula_scale(b->algebra, groups, MAX(side, 1));
}

static const KlFormula *as_loop(const KlSymbol *symbol, void *data)
{
    const KlBinder *b = data;
    KlSize group = b->kernel->givens.group;

    if (symbol->kind == KL_SYMBOL_GRID)
        return whole_groups(b, symbol->index);
    if (symbol->kind == KL_SYMBOL_ITEM)
        return kl_formula_fresh(b->algebra, KL_SYMBOL_STEP, whole_groups(b, symbol->index));
    if (symbol->kind != KL_SYMBOL_LOCAL_ITEM)
        return NULL;
    return kl_formula_fresh(
        b->algebra, KL_SYMBOL_STEP,
        kl_formula_number(b->algebra, symbol->index ? group.height : group.width));
}

static const KlFormula *most_of(const KlBinder *b, const KlFormula *index)
{
    const KlFormula *looped = kl_formula_replace(b->algebra, index, as_loop, (void *)b);

    return kl_formula_most(b->algebra, kl_binder_resolve(b, looped));
}

/* Where one is always the larger, only that is kept, so that the formula stays readable. */
static const KlFormula *larger(const KlBinder *b, const KlFormula *one, const KlFormula *other)
{
    const KlFormula *difference = kl_formula_add(b->algebra, one, -1, other);
    gboolean is_more = TRUE, is_less = TRUE;

    if (!difference)
        return one ? one : other;
    KL_FOR_TERMS (term, difference) {
        is_more &= term->factor > 0;
        is_less &= term->factor < 0;
    }
    return is_more   ? one
           : is_less ? other
                     : kl_formula_apply(b->algebra, KL_SYMBOL_MAX, one, other);
}

/* In elements; NULL if some index cannot be followed. */
static const KlFormula *find_length(const KlBinder *b, int index)
{
    double lanes = kl_cl_type_stored_lanes(kl_binder_argument(b, index)->type);
    const KlFormula *length = NULL;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        if (access->argument != index)
            continue;

        const KlFormula *end =
            kl_formula_plus(b->algebra, most_of(b, access->x), access->slack.max + access->count);

        if (!end || access->slack.max > G_MAXUINT16)
            return NULL;
        length = larger(b, length, kl_formula_scale(b->algebra, end, 1 / lanes));
    }
    return length;
}

/* The limit that the last item just keeps below. */
static const KlFormula *find_count(const KlBinder *b, int index)
{
    const KlClStudy *study = b->kernel->study;
    const KlFormula *count = kl_formula_symbol(b->algebra, KL_SYMBOL_ARGUMENT, index, 0);
    const KlFormula *item = kl_formula_symbol(b->algebra, KL_SYMBOL_ITEM, 0, 0);

    for (guint i = 0; i < study->bounds->len && study->asks_for[0] && !study->asks_for[1]; i++) {
        const KlClBound *bound = &g_array_index(study->bounds, KlClBound, i);
        const KlFormula *own = kl_formula_coefficient(b->algebra, bound->limit, count);
        const KlFormula *step =
            kl_binder_resolve(b, kl_formula_coefficient(b->algebra, bound->value, item));

        if (!kl_formula_is_number(own) || own->n_terms == 0 || !kl_formula_is_number(step) ||
            step->n_terms == 0)
            continue;

        const KlFormula *end = kl_formula_scale(
            b->algebra, b->pass->grid[0], kl_formula_constant(step) / kl_formula_constant(own));

        /* A grid that was rounded up to several pixels an item goes beyond the count. */
        if (!kl_formula_has(end, KL_KIND(QUOTIENT)) || kl_formula_constant(step) == 1)
            return end;
    }
    return kl_formula_multiply(b->algebra, kl_binder_side(b, 0), kl_binder_side(b, 1));
}

/* A tile is as large as the reads of it go, along its rows or across them. */
static const KlFormula *find_tile_side(const KlBinder *b, int axis)
{
    KlSize group = b->kernel->givens.group;
    const KlFormula *side = kl_formula_number(b->algebra, axis ? group.height : group.width);

    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlFormula *width = kl_formula_symbol(b->algebra, KL_SYMBOL_ARGUMENT, i, 0);

        KL_FOR_ACCESSES (access, b->kernel->study) {
            if (b->meanings[i][0] != KL_MEANS_TILE_WIDTH || access->is_write ||
                b->pass->bindings[access->argument].role != KL_CL_LOCAL_MEMORY)
                continue;

            const KlFormula *row = kl_formula_coefficient(b->algebra, access->x, width);
            const KlFormula *column = kl_formula_add(b->algebra, access->x, -1,
                                                     kl_formula_multiply(b->algebra, row, width));

            side = larger(b, side, kl_formula_plus(b->algebra, most_of(b, axis ? row : column), 1));
        }
    }
    return side;
}

static void bind_late_number(KlBinder *b, int index)
{
    KlClMeaning meaning = b->meanings[index][0];
    const KlFormula **formula = &b->pass->bindings[index].formulas[0];

    if (meaning == KL_MEANS_COUNT)
        *formula = find_count(b, index);
    else if (meaning >= KL_MEANS_TILE_WIDTH && !*formula)
        *formula = find_tile_side(b, (int)meaning - KL_MEANS_TILE_WIDTH);
}

/* A comment that gives 25 weights also says that the mask's width starts at 5. */
static void fit_setting(KlBinder *b, const KlFormula *length, double wanted)
{
    for (int i = b->n_declared_params; i < b->script->n_params; i++) {
        KlParam *param = &b->script->params[i];
        double usual = param->initial[0];

        if (!kl_formula_mentions(length, KL_SYMBOL_PARAM, i) ||
            floor(kl_binder_sample(b, length, 1)) == wanted)
            continue;
        for (int value = LONGEST_SETTING; value >= 0; value--) {
            param->initial[0] = value;
            usual =
                floor(kl_binder_sample(b, length, 1)) == wanted && (value % 2 || usual != value + 1)
                    ? value
                    : usual;
        }
        param->initial[0] = usual;
        param->slider.max = fmax(param->slider.max, usual);
    }
}

static void fill_values(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    const KlClUse *use = &b->kernel->study->uses[index];
    KlClBinding *binding = &b->pass->bindings[index];
    gboolean is_float = kl_cl_scalar_is_float(argument->type.scalar);
    int count = 0;

    if (binding->param < 0)
        return;
    binding->fill = is_float && !use->is_divided ? KL_CL_FILL_BOX : KL_CL_FILL_ONES;
    KL_FOR_ACCESSES (access, b->kernel->study) {
        if (access->argument == index && access->is_by_data)
            binding->fill = KL_CL_FILL_RAMP;
    }
    if (argument->type.scalar >= KL_CL_IMAGE || argument->type.scalar == KL_CL_HALF)
        kl_binder_refuse(b, argument->span,
                         _("“%s” cannot be filled, as it does not point to plain numbers"),
                         argument->name);
    if (kl_number_list_from_data(b->script->lists[binding->param], &count))
        fit_setting(b, binding->formulas[0], (double)count / argument->type.lanes);
    else
        b->script->params[binding->param].placeholder = binding->fill == KL_CL_FILL_RAMP ? "0 1 2 …"
                                                        : binding->fill == KL_CL_FILL_BOX
                                                            ? "1/n 1/n …"
                                                            : "1 1 1 …";

    /* The divisor of a mask of ones starts as their number. */
    for (int i = 0; i < kl_binder_count(b) && count == 0 && binding->fill == KL_CL_FILL_ONES &&
                    binding->formulas[0];
         i++) {
        const KlClBinding *other = &b->pass->bindings[i];

        if (other->role == KL_CL_PARAMETER && other->param >= b->n_declared_params &&
            b->kernel->study->uses[i].divides_sum &&
            !kl_formula_mentions(binding->formulas[0], KL_SYMBOL_PARAM, other->param)) {
            KlParam *param = &b->script->params[other->param];

            param->initial[0] =
                CLAMP(round(kl_binder_sample(b, binding->formulas[0], 1)), 1, param->valid.max);
            param->slider.max = fmin(4 * param->initial[0], param->valid.max);
        }
    }
}

void kl_binder_size_memory(KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++)
        bind_late_number(b, i);
    for (int i = 0; i < kl_binder_count(b); i++) {
        KlClBinding *binding = &b->pass->bindings[i];
        KlClType type = kl_binder_argument(b, i)->type;

        if (binding->role < KL_CL_SCRATCH || binding->role > KL_CL_LOCAL_MEMORY)
            continue;
        if (kl_cl_binding_has_pixels(binding) && !binding->formulas[0]) {
            double elements =
                type.pointers ? (double)kl_cl_layout_bytes(binding->layout) / kl_cl_type_bytes(type)
                              : 1;

            binding->formulas[0] = kl_formula_scale(b->algebra, kl_binder_side(b, 0), elements);
            binding->formulas[1] = kl_binder_side(b, 1);
        } else if (!binding->formulas[0]) {
            binding->formulas[0] = find_length(b, i);
        }
        if (binding->role == KL_CL_VALUES)
            fill_values(b, i);
    }
}
