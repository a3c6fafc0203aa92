/* How many scalars a pixel has, going by the steps in the indexes of its buffer. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

/* A constant step of this many scalars is not within a row. */
#define LEAST_ROW 32

/* What the indexes of one buffer show, in its scalars. Zeros where they show nothing. */
typedef struct {
    double pixel;       /* the smallest step that goes along a row */
    double row;         /* the smallest between rows, for each pixel of the width */
    double planes;      /* the farthest offset, in whole pictures */
    double fixed_row;   /* a step between rows that is a plain number */
    double last_offset; /* the largest that is a plain number */
    gboolean has_channel_count;
} Steps;

static double least(double so_far, double another)
{
    return so_far ? fmin(so_far, another) : another;
}

static const KlFormula *as_global(const KlSymbol *symbol, void *algebra)
{
    return symbol->kind == KL_SYMBOL_LOCAL_ITEM
               ? kl_formula_symbol(algebra, KL_SYMBOL_ITEM, symbol->index, 0)
               : NULL;
}

/* Tiles that overlap go a fraction of a pixel for each item. Within one, the steps are whole. */
static const KlFormula *within_group(const KlBinder *b, const KlFormula *index)
{
    const KlFormula *within = kl_formula_replace(b->algebra, index, as_global, b->algebra);
    gboolean has_all = within != NULL;

    for (int i = 0; i < KL_CL_DIMENSIONS; i++)
        has_all &= kl_formula_mentions(within, KL_SYMBOL_ITEM, i) >=
                   kl_formula_mentions(index, KL_SYMBOL_ITEM, i);
    return has_all && b->kernel->study->asks_for[1] ? within : index;
}

static void add_steps(const KlBinder *b, const KlClAccess *access, Steps *steps)
{
    const guint widths = 1U << KL_MEANS_WIDTH | 1U << KL_MEANS_NEW_WIDTH | 1U << KL_MEANS_HEIGHT;
    double farthest = 0, nearest = 0;
    const KlFormula *index = within_group(b, access->x);
    KlClStride stride;

    KL_FOR_TERMS (term, index) {
        if (!kl_binder_read_stride(b, term, &stride))
            continue;

        const KlSymbol *mover = stride.mover;
        double rounds = mover && kl_formula_is_number(mover->a) ? kl_formula_constant(mover->a) : 3;

        steps->has_channel_count |= stride.meanings & 1U << KL_MEANS_CHANNELS && stride.is_far;
        if (stride.sides == 0 && stride.is_far && mover && mover->kind != KL_SYMBOL_PLACE) {
            farthest = fmax(farthest, stride.factor);
            nearest = least(nearest, stride.factor);
        }
        if (stride.sides == 0 && stride.is_far)
            steps->pixel = least(steps->pixel, stride.factor);
        else if (stride.sides == 0 && !mover && !stride.stride->kinds)
            steps->last_offset = fmax(steps->last_offset, term->factor + access->count - 1);
        else if (stride.sides == 1 && stride.meanings & widths &&
                 !kl_formula_has(stride.stride, KL_KIND(GRID)) &&
                 !(mover && mover->kind == KL_SYMBOL_LOCAL_ITEM) && stride.factor >= 1)
            steps->row = least(steps->row, stride.factor);
        else if (stride.sides == 2 &&
                 (!mover || mover->kind == KL_SYMBOL_ITEM ||
                  (mover->kind == KL_SYMBOL_STEP && !kl_formula_has(stride.stride, KL_KIND(GRID)))))
            steps->planes = fmax(steps->planes, stride.factor * (mover ? rounds - 1 : 1));
    }
    if (farthest >= LEAST_ROW * nearest && nearest >= 1)
        steps->fixed_row = farthest;
}

/* Where each item takes one scalar: the 3 of i < width * height * 3, or of i % 3. Else 0. */
static int channels_by_limits(const KlBinder *b, gboolean *has_channel_count)
{
    const KlClStudy *study = b->kernel->study;
    KlClStride stride;

    for (guint i = 0; i < study->bounds->len + study->divisors->len; i++) {
        gboolean is_bound = i < study->bounds->len;
        const KlClBound *bound = is_bound ? &g_array_index(study->bounds, KlClBound, i) : NULL;
        const KlFormula *limit =
            bound ? bound->limit : study->divisors->pdata[i - study->bounds->len];

        KL_FOR_TERMS (term, limit) {
            if (!kl_binder_read_stride(b, term, &stride) || (is_bound && stride.sides == 0))
                continue;
            *has_channel_count |= (stride.meanings & 1U << KL_MEANS_CHANNELS) != 0;
            if ((stride.factor == 3 || stride.factor == 4) && !study->asks_for[1])
                return (int)stride.factor;
        }
    }
    return 0;
}

/* 0 if the indexes do not say. */
static int count_lanes(const KlBinder *b, KlClType type, Steps *steps)
{
    int stored = kl_cl_type_stored_lanes(type);
    int by_limits =
        steps->pixel == 1 && !steps->row ? channels_by_limits(b, &steps->has_channel_count) : 0;

    if (steps->has_channel_count && stored == 1)
        return steps->last_offset == 3 ? 4 : 3;
    if (steps->row == 1 || steps->row == 3 || steps->row == 4)
        return stored >= 3 && steps->row < stored && steps->pixel < stored ? stored
                                                                           : (int)steps->row;
    if (stored == 3 || stored == 4)
        return stored;
    if (by_limits)
        return by_limits;
    if (steps->pixel == 1 && b->kernel->study->asks_for[2])
        return 3;
    if (steps->pixel == 1 || steps->pixel == 3 || steps->pixel == 4)
        return (int)steps->pixel;
    /* It skips pixels, as in scaling down. */
    if (steps->pixel > 0 && fmod(steps->pixel, 4) == 0 &&
        steps->last_offset >= 2 + (fmod(steps->pixel, 3) == 0))
        return 4;
    return steps->pixel > 0 && fmod(steps->pixel, 3) == 0 ? 3 : 0;
}

KlClSpacing kl_binder_find_spacing(const KlBinder *b, int index)
{
    KlClType type = kl_binder_argument(b, index)->type;
    Steps steps = { 0 };

    KL_FOR_ACCESSES (access, b->kernel->study) {
        if (access->argument == index)
            add_steps(b, access, &steps);
    }

    KlClSpacing spacing = { count_lanes(b, type, &steps) };

    spacing.is_planar = (steps.planes >= 2 || b->kernel->study->has_thirds) && steps.pixel <= 1 &&
                        steps.row <= 1 && type.lanes == 1;
    if (!steps.row)
        spacing.only_width = (int)fmin(steps.fixed_row / MAX(spacing.lanes, 1), G_MAXINT);
    return spacing;
}
