/* The grid that takes a kernel once over its picture. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

static const KlFormula *row_scalars(const KlBinder *b, int argument)
{
    return kl_formula_scale(b->algebra, kl_binder_side_of(b, argument, 0),
                            kl_binder_pixel_scalars(b, argument));
}

/* The one term of @index that goes with the items of @dimension, if there is just one. */
static gboolean find_stride(const KlBinder *b, const KlFormula *index, int dimension,
                            KlClStride *found)
{
    KlClStride stride;
    int count = 0;

    KL_FOR_TERMS (term, index) {
        if (kl_binder_read_stride(b, term, &stride) && stride.mover &&
            stride.mover->kind == KL_SYMBOL_ITEM && stride.mover->index == dimension) {
            *found = stride;
            found->stride = kl_formula_scale(b->algebra, kl_binder_resolve(b, stride.stride),
                                             term->factor < 0 ? -1 : 1);
            count++;
        }
    }
    return count == 1 && found->stride && found->factor > 0;
}

static gboolean is_row(const KlBinder *b, const KlClStride *stride)
{
    return stride->sides == 1 || (b->pass->only_width && stride->factor >= b->pass->only_width);
}

/* How many scalars the items of a dimension with the stride @own must cover. */
static const KlFormula *find_span(const KlBinder *b, const KlClAccess *access,
                                  const KlClStride *own)
{
    const KlFormula *row = row_scalars(b, access->argument);
    const KlFormula *all =
        kl_formula_multiply(b->algebra, row, kl_binder_side_of(b, access->argument, 1));
    const KlFormula *span = all;
    KlClStride other;

    if (own->sides == 2)
        return kl_formula_scale(b->algebra, all, 3);
    KL_FOR_TERMS (term, access->x) {
        if (is_row(b, own) || !kl_binder_read_stride(b, term, &other) || !other.is_far ||
            other.mover == own->mover ||
            (other.mover->kind != KL_SYMBOL_ITEM && other.mover->kind != KL_SYMBOL_STEP))
            continue;
        if (is_row(b, &other) && span == all)
            span = row;
        else if (!is_row(b, &other) && other.sides == 0 && other.factor > own->factor)
            span = kl_formula_number(b->algebra, other.factor); /* these are a pixel's channels */
    }
    return span;
}

static const KlFormula *extent_by_access(KlBinder *b, const KlClAccess *access, int dimension)
{
    KlClStride stride;

    for (int axis = 0; access->y && axis < 2; axis++) {
        if (find_stride(b, axis ? access->y : access->x, dimension, &stride))
            return kl_formula_divide_up(b->algebra, kl_binder_side_of(b, access->argument, axis),
                                        stride.stride);
    }
    if (access->y || !find_stride(b, access->x, dimension, &stride))
        return NULL;

    const KlFormula *span = find_span(b, access, &stride);
    double pixels = stride.factor / kl_binder_pixel_scalars(b, access->argument);

    /* The last item of a row must not run on into the next. */
    if (!is_row(b, &stride) && stride.sides == 0 &&
        access->count > kl_binder_pixel_scalars(b, access->argument) && pixels == floor(pixels) &&
        kl_formula_equal(span, row_scalars(b, access->argument)))
        b->pass->multiple.width = (int)CLAMP(pixels, b->pass->multiple.width, 64);
    return kl_formula_divide_up(b->algebra, span, stride.stride);
}

static int result_of(const KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (kl_cl_binding_is_result(&b->pass->bindings[i]))
            return i;
    }
    return -1;
}

static const KlFormula *result_side(const KlBinder *b, int axis)
{
    return result_of(b) < 0 ? kl_binder_side(b, axis) : kl_binder_side_of(b, result_of(b), axis);
}

static const KlFormula *result_pixels(const KlBinder *b)
{
    return kl_formula_multiply(b->algebra, result_side(b, 0), result_side(b, 1));
}

/* For a 1-D kernel that takes its number apart into a row and a column; else NULL. */
static const KlFormula *extent_by_division(const KlBinder *b)
{
    const KlClStudy *study = b->kernel->study;
    double channels = 1;
    gboolean is_split = FALSE;
    KlClStride stride;

    for (guint i = 0; i < study->divisors->len && !study->asks_for[1]; i++) {
        const KlFormula *divisor = study->divisors->pdata[i];

        if (divisor->n_terms != 1 || !kl_binder_read_stride(b, divisor->terms, &stride))
            continue;
        is_split |= stride.sides == 1;
        if (result_of(b) >= 0 && stride.factor == kl_binder_pixel_scalars(b, result_of(b)))
            channels = stride.factor;
    }
    return is_split ? kl_formula_scale(b->algebra, result_pixels(b), channels) : NULL;
}

static const KlFormula *extent_by_limit(const KlBinder *b, int dimension)
{
    const KlClStudy *study = b->kernel->study;
    const KlFormula *item = kl_formula_symbol(b->algebra, KL_SYMBOL_ITEM, dimension, 0);

    for (guint i = 0; i < study->bounds->len; i++) {
        const KlClBound *bound = &g_array_index(study->bounds, KlClBound, i);
        KlClStride stride;

        KL_FOR_TERMS (term, bound->limit) {
            if (kl_formula_equal(bound->value, item) && kl_binder_read_stride(b, term, &stride) &&
                stride.sides > 0 && term->factor > 0 && !(stride.meanings & 1U << KL_MEANS_COUNT))
                return kl_binder_resolve(b, stride.stride);
        }
    }
    return NULL;
}

/* The length that an earlier pass, or a bind line, gave the scratch buffer. */
static const KlFormula *find_length(const KlBinder *b, int scratch)
{
    for (const KlClPass *pass = b->chain->passes; pass < b->chain->passes + b->chain->n_passes;
         pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            const KlClBinding *each = &pass->bindings[i];

            if (each->role == KL_CL_SCRATCH && each->scratch == scratch && each->formulas[0])
                return each->formulas[1]
                           ? kl_formula_multiply(b->algebra, each->formulas[0], each->formulas[1])
                           : each->formulas[0];
        }
    }
    return NULL;
}

/* For a kernel that touches no picture. */
static const KlFormula *extent_by_tables(const KlBinder *b, int dimension)
{
    const KlFormula *extent = NULL;
    KlClStride stride;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        const KlClBinding *binding = &b->pass->bindings[access->argument];

        if (binding->role != KL_CL_SCRATCH || !find_stride(b, access->x, dimension, &stride))
            continue;

        const KlFormula *length = find_length(b, binding->scratch);
        double lanes = kl_cl_type_stored_lanes(kl_binder_argument(b, access->argument)->type);

        if (length)
            return kl_formula_divide_up(b->algebra, kl_formula_scale(b->algebra, length, lanes),
                                        stride.stride);
        extent = kl_formula_number(b->algebra, G_MAXUINT8 + 1); /* it clears a histogram */
    }
    return extent ? extent : kl_formula_number(b->algebra, 1);
}

/* Of all that the accesses to pictures ask for, the least: one before a loop over the rows does
 * not show them. What is written counts, unless what is read is smaller by a whole side. */
static const KlFormula *extent_by_pictures(KlBinder *b, int dimension)
{
    const int side = 10000;
    const KlFormula *least = NULL;
    gboolean has_side = FALSE;

    for (int is_write = 1; is_write >= 0; is_write--) {
        KL_FOR_ACCESSES (access, b->kernel->study) {
            if (access->is_write != is_write ||
                !kl_cl_binding_has_pixels(&b->pass->bindings[access->argument]))
                continue;

            const KlFormula *extent = extent_by_access(b, access, dimension);

            if (extent && (!least || kl_binder_sample(b, extent, side) * 100 <
                                         kl_binder_sample(b, least, side)))
                least = extent;
            /* A kernel that scatters its pixels still goes through all that it reads. */
            has_side |= kl_formula_equal(extent, kl_binder_side(b, dimension));
        }
    }
    if (has_side && b->pass->dimensions == 2 &&
        kl_formula_equal(result_side(b, 0), kl_binder_side(b, 0)))
        return kl_binder_side(b, dimension);
    return least;
}

static const KlFormula *find_extent(KlBinder *b, int dimension)
{
    const KlFormula *extent = dimension == 0 ? extent_by_division(b) : NULL;
    gboolean has_pixels = FALSE;

    if (!b->kernel->study->asks_for[dimension])
        return kl_formula_number(b->algebra, 1);
    if (b->kernel->study->has_thirds)
        return kl_formula_scale(b->algebra, result_pixels(b), 3);
    KL_FOR_ACCESSES (access, b->kernel->study)
        has_pixels |= kl_cl_binding_has_pixels(&b->pass->bindings[access->argument]);
    if (!extent)
        extent = extent_by_pictures(b, dimension);
    if (!extent)
        extent = extent_by_limit(b, dimension);
    if (extent)
        return extent;
    if (!has_pixels && b->kernel->study->is_whole)
        return extent_by_tables(b, dimension);
    if (b->pass->dimensions == 1)
        return result_pixels(b);
    return dimension < 2 ? result_side(b, dimension) : kl_formula_number(b->algebra, 3);
}

/* Whether the kernel keeps the items of @dimension below some size. */
static gboolean is_checked(const KlBinder *b, int dimension)
{
    for (guint i = 0; i < b->kernel->study->bounds->len; i++) {
        const KlClBound *bound = &g_array_index(b->kernel->study->bounds, KlClBound, i);

        if (kl_formula_mentions(bound->value, KL_SYMBOL_ITEM, dimension) &&
            (!kl_formula_has(bound->value, KL_KIND(STEP)) ||
             kl_formula_has(bound->value, KL_KIND(GRID))) &&
            kl_formula_has(bound->limit, KL_KIND(ARGUMENT)))
            return TRUE;
    }
    return FALSE;
}

/* Whether it compares its place with anything, in whatever way. */
static gboolean looks_at_place(const KlBinder *b, guint kinds)
{
    for (guint i = 0; i < b->kernel->study->bounds->len; i++) {
        if (kl_formula_has(g_array_index(b->kernel->study->bounds, KlClBound, i).value, kinds))
            return TRUE;
    }
    return !b->kernel->study->is_whole;
}

/* Whole groups make a grid larger than the picture. A kernel that does not expect that gets a
 * picture that is padded to fit. */
static void fit_groups(KlBinder *b)
{
    KlClPass *pass = b->pass;
    gboolean overruns = !is_checked(b, 0) || (pass->dimensions > 1 && !is_checked(b, 1));
    gboolean needs_padding = FALSE;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        gboolean is_buffer = kl_binder_is_pixel_access(b, access);

        needs_padding |=
            is_buffer && kl_formula_has(access->x, KL_KIND(GRID)) && !b->kernel->is_classic;
        needs_padding |=
            access->is_write && (is_buffer || access->y) && overruns &&
            !looks_at_place(b, b->kernel->is_classic ? KL_KINDS_PLACED : KL_KIND(PLACE));
        pass->counts_extra_items |= overruns && b->kernel->study->uses[access->argument].is_atomic;
    }
    if (needs_padding && pass->dimensions > 1) {
        pass->multiple.width *= pass->group.width;
        pass->multiple.height *= pass->group.height;
    }
}

/* Whether nothing but its local arguments depends on the group, and a grid that is rounded up does
 * no harm. */
static gboolean takes_any_group(const KlBinder *b)
{
    gboolean is_so = !b->kernel->shows_group && is_checked(b, 0) &&
                     (b->pass->dimensions == 1 || is_checked(b, 1));

    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClBinding *binding = &b->pass->bindings[i];

        is_so &= b->meanings[i][0] < KL_MEANS_TILE_WIDTH &&
                 !(binding->role == KL_CL_LOCAL_MEMORY && binding->formulas[0]);
    }
    KL_FOR_ACCESSES (access, b->kernel->study) {
        if (b->pass->bindings[access->argument].role == KL_CL_SCRATCH)
            is_so &= !kl_formula_has(access->x, KL_KINDS_PLACED);
    }
    KL_FOR_ACCESSES (access, b->kernel->study)
        is_so &= b->pass->dimensions == 1 || !kl_formula_has(access->x, KL_KIND(GRID));
    return is_so && b->pass->multiple.width == 1 && (b->pass->is_plain || !b->pass->group.width);
}

/* Whether the items of each row of the picture are a row of the grid, or follow each other. */
static gboolean is_plain(const KlBinder *b)
{
    const KlClPass *pass = b->pass;
    const KlFormula *width = kl_binder_side(b, 0), *height = kl_binder_side(b, 1);

    if (pass->dimensions == 1)
        return kl_formula_equal(pass->grid[0], kl_formula_multiply(b->algebra, width, height));
    return pass->dimensions == 2 && kl_formula_equal(pass->grid[0], width) &&
           kl_formula_equal(pass->grid[1], height);
}

void kl_binder_find_grid(KlBinder *b)
{
    const KlClStudy *study = b->kernel->study;
    KlClStatement stated = kl_binder_kernel_statement(b, b->kernel->function);
    KlClPass *pass = b->pass;

    pass->group = b->kernel->needs_group ? b->kernel->givens.group : (KlSize){ 0 };
    pass->dimensions = study->asks_for[2]                             ? 3
                       : study->asks_for[1] || pass->group.height > 1 ? 2
                                                                      : 1;
    if (pass->group.height > 1 && study->asks_for[0] && !study->asks_for[1] &&
        !stated.formulas[0] &&
        !(b->kernel->is_classic && kl_binder_argument(b, 0)->type.lanes == 4))
        kl_binder_refuse(b, b->kernel->function->span,
                         _("The grid of “%s” is %d-D, so it needs %s"), b->kernel->function->name,
                         1, "reqd_work_group_size(N, 1, 1)");
    if (stated.formulas[0])
        pass->dimensions = stated.formulas[2] ? 3 : stated.formulas[1] ? 2 : 1;
    for (int i = 0; i < KL_CL_DIMENSIONS; i++) {
        pass->grid[i] = stated.formulas[0] ? stated.formulas[i] : find_extent(b, i);
        if (!pass->grid[i])
            pass->grid[i] = kl_formula_number(b->algebra, 1);
    }
    if (pass->group.width && !stated.formulas[0])
        fit_groups(b);
    pass->is_stated = stated.formulas[0] || stated.group.width;
    pass->is_plain = is_plain(b);
    pass->takes_any_group = takes_any_group(b);
}
