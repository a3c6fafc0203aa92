/* What must be settled about a kernel before its indexes can be read: the size of its groups, and
 * the range of the values in each buffer. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

enum {
    FLAT_GROUP = 64,
    LARGEST_FLAT_GROUP = 256,
    LARGEST_GROUP = 1024,
};

static gboolean is_classic_buffer(KlClType type)
{
    return type.pointers == 1 && type.space != KL_CL_LOCAL && !type.fields &&
           ((type.scalar == KL_CL_UCHAR && type.lanes == 1) ||
            ((type.scalar == KL_CL_UCHAR || type.scalar == KL_CL_FLOAT) && type.lanes == 4));
}

static gboolean is_classic(const KlBinder *b, const KlClKernel *kernel)
{
    const KlClArgument *args = kernel->function->arguments;
    const KlClUse *uses = kernel->study->uses;
    gboolean is_so = kernel->function->n_arguments >= 4 && is_classic_buffer(args[0].type) &&
                     is_classic_buffer(args[1].type) && args[0].type.lanes == args[1].type.lanes &&
                     (uses[1].is_written || !uses[0].is_written);

    for (int i = 2; is_so && i < kernel->function->n_arguments; i++) {
        KlClType type = args[i].type;

        is_so = !type.pointers && type.lanes == 1 &&
                (i < 4 ? type.scalar >= KL_CL_UINT && type.scalar <= KL_CL_LONG
                       : kl_binder_find_declared(b, args[i].name) >= 0);
    }
    return is_so;
}

gboolean kl_binder_is_packed(const KlClKernel *kernel, int argument)
{
    const KlClArgument *declared = &kernel->function->arguments[argument];
    const KlClUse *use = &kernel->study->uses[argument];

    if (kl_cl_type_bytes(declared->type) != 4 ||
        (declared->type.scalar != KL_CL_UINT && declared->type.scalar != KL_CL_INT))
        return FALSE;
    /* What is only moved about keeps its colour this way. */
    return use->is_unpacked || use->gets_packed || (use->is_read && !use->computed_lanes);
}

static double find_white(const KlBinder *b, const KlClKernel *kernel, int index)
{
    const KlClArgument *argument = &kernel->function->arguments[index];
    const KlClStatement *stated = kl_binder_statement(b, kernel->function, argument->name);
    const KlClUse *use = &kernel->study->uses[index];
    KlClScalar scalar = argument->type.scalar == KL_CL_IMAGE ? use->texels : argument->type.scalar;
    gboolean has_levels = use->range == KL_CL_SHOWS_LEVELS ||
                          (use->range == KL_CL_HINTS_LEVELS && !kernel->is_classic &&
                           argument->type.scalar != KL_CL_IMAGE);

    if (!kl_cl_argument_is_memory(argument) || (stated && stated->role > KL_CL_PICTURE))
        return 0;
    if (stated && stated->white)
        return stated->white;
    if (stated && stated->channels >= 0
            ? stated->channels >= KL_CL_RGB && stated->channels != KL_CL_PLANAR &&
                  kl_cl_type_bytes(argument->type) == 4 &&
                  (scalar == KL_CL_UINT || scalar == KL_CL_INT)
            : kl_binder_is_packed(kernel, index))
        return G_MAXUINT32;
    if (use->range == KL_CL_SHOWS_DEEP_LEVELS && scalar > KL_CL_CHAR && scalar != KL_CL_SHORT &&
        !kernel->is_classic && argument->type.pointers)
        return G_MAXUINT16;
    if (kl_cl_scalar_is_float(scalar))
        return has_levels ? G_MAXUINT8 : 1;
    return scalar == KL_CL_USHORT && use->range == KL_CL_HINTS_NOTHING ? G_MAXUINT16 : G_MAXUINT8;
}

static double step_of(KlAlgebra *algebra, const KlFormula *index, KlSymbolKind kind, int dimension)
{
    const KlFormula *step =
        kl_formula_coefficient(algebra, index, kl_formula_symbol(algebra, kind, dimension, 0));

    return step && step->n_terms == 1 ? fabs(step->terms->factor) : 0;
}

/* The 16 in get_group_id(0) * 16 + get_local_id(0); or 0. */
static double find_spacing(KlAlgebra *algebra, const KlClStudy *study, int dimension)
{
    KL_FOR_ACCESSES (access, study) {
        const KlFormula *index = access->y && dimension ? access->y : access->x;
        double group = step_of(algebra, index, KL_SYMBOL_GROUP, dimension);
        double item = step_of(algebra, index, KL_SYMBOL_LOCAL_ITEM, dimension);

        if (item && group > item && !kl_formula_has(index, KL_KIND(GROUP_SIZE)))
            return round(group / item);
    }
    return 0;
}

/* How far the loops in @index go, in steps of @unit, within a row of @row. */
static double reach_of_loops(const KlFormula *index, double unit, double row)
{
    double reach = 0;

    KL_FOR_TERMS (term, index) {
        const KlSymbol *step = term->symbols[0];

        if (step && step->kind == KL_SYMBOL_STEP && !term->symbols[1] &&
            kl_formula_is_number(step->a) && term->factor >= unit && term->factor < row)
            reach += (kl_formula_constant(step->a) - 1) * term->factor / unit;
    }
    return reach;
}

/* Whether each item puts just one element in the tile, at its own place. The group then takes in
 * the halo, and only its inner items read the tile. */
static gboolean loads_once(const KlClStudy *study)
{
    const KlFormula *only = NULL;

    for (guint i = 0; i < study->tile_accesses->len; i++) {
        const KlClTileAccess *access = &g_array_index(study->tile_accesses, KlClTileAccess, i);

        if (!access->is_write)
            continue;
        if (!access->index || access->index->kinds != KL_KIND(LOCAL_ITEM) ||
            kl_formula_constant(access->index) != 0)
            return FALSE;
        only = access->index;
    }
    return only != NULL;
}

/* The most items along @dimension that the kernel's local arrays have room for. */
static double find_room(KlAlgebra *algebra, const KlClStudy *study, int dimension)
{
    gboolean has_halo = !loads_once(study);
    double room = INFINITY;

    for (guint i = 0; i < study->tile_accesses->len; i++) {
        const KlClTileAccess *access = &g_array_index(study->tile_accesses, KlClTileAccess, i);
        double own = step_of(algebra, access->index, KL_SYMBOL_LOCAL_ITEM, dimension);
        double other = step_of(algebra, access->index, KL_SYMBOL_LOCAL_ITEM, !dimension);
        double row = other > own ? other : access->length;

        if (!own || access->length < 2 || kl_formula_has(access->index, KL_KIND(GROUP_SIZE)))
            continue;
        /* The loops of a 1-D group's reduction stay within it, by conditions. */
        room = fmin(room,
                    row / own - (other && has_halo ? reach_of_loops(access->index, own, row) : 0));
    }
    return room >= 1 ? room : INFINITY;
}

static gboolean is_power_of_two(double number)
{
    return exp2(floor(log2(number))) == number;
}

/* 0 if nothing shows it. */
static int find_group_side(KlAlgebra *algebra, const KlClKernel *kernel, int dimension, int usual)
{
    const KlClStudy *study = kernel->study;
    double spacing = find_spacing(algebra, study, dimension);
    double room = find_room(algebra, study, dimension);

    /* Tiles that overlap are closer together than they are wide. */
    if (spacing && spacing < room - 1 && 2 * spacing >= room && loads_once(study))
        return (int)fmin(room, LARGEST_GROUP);
    if (spacing && spacing <= room &&
        (is_power_of_two(spacing) || !is_power_of_two(room) || isinf(room)))
        return (int)fmin(spacing, LARGEST_GROUP);
    if (isinf(room) || (kernel->is_classic && room > usual))
        return 0;
    if (study->asks_for_group_size)
        room = fmin(room, study->asks_for[1] ? usual : LARGEST_FLAT_GROUP);
    return (int)fmin(exp2(floor(log2(room))), LARGEST_GROUP);
}

static void settle_group(KlBinder *b, KlClKernel *kernel)
{
    const KlClFunction *function = kernel->function;
    KlSize *group = &kernel->givens.group;
    gboolean is_flat = !kernel->study->asks_for[1];
    int usual = is_flat ? FLAT_GROUP : KL_CL_GROUP_SIDE;

    *group = function->group_size ? kernel->study->required_group
                                  : kl_binder_kernel_statement(b, function).group;
    kernel->needs_group = group->width || function->group_size || kernel->study->has_local_memory;
    kernel->shows_group = group->width || function->group_size || kernel->study->tile_accesses->len;
    if (group->width)
        return;

    KlSize shown = { find_group_side(b->algebra, kernel, 0, usual),
                     is_flat ? 0 : find_group_side(b->algebra, kernel, 1, usual) };

    kernel->needs_group |= shown.width || shown.height;
    kernel->shows_group |= shown.width || shown.height;
    kernel->is_group_guessed =
        kernel->study->has_local_memory && !function->group_size && !shown.width;
    group->width = shown.width    ? shown.width
                   : shown.height ? MIN(usual, LARGEST_GROUP / shown.height)
                                  : usual;
    group->height = is_flat        ? 1
                    : shown.height ? shown.height
                                   : MIN(usual, MAX(LARGEST_FLAT_GROUP / group->width, 1));
}

/* Some hosts pass each number in a buffer of its own, or the sizes in one. */
static void find_indirect_number(const KlBinder *b, const KlClKernel *kernel, int index)
{
    KlClArgument *argument = &kernel->function->arguments[index];
    const KlClUse *use = &kernel->study->uses[index];
    const KlClStatement *stated = kl_binder_statement(b, kernel->function, argument->name);
    int declared = kl_binder_find_declared(b, argument->name);
    gboolean is_size =
        kl_cl_name_has(argument->name, "width height w h rows cols size dim dims shape");
    double last = 0;

    /* Among several kernels, one may have written it. */
    if (!argument->type.pointers || argument->type.space == KL_CL_LOCAL ||
        argument->type.lanes > 1 || !use->is_read || use->is_written || kernel->is_classic ||
        (stated && stated->role < KL_CL_PARAMETER) ||
        (declared >= 0 && b->script->params[declared].type == KL_PARAM_LIST) ||
        (b->outline->kernels->len > 1 && !is_size && !stated && declared < 0))
        return;
    KL_FOR_ACCESSES (access, kernel->study) {
        if (access->argument == index)
            last = fmax(last, kl_formula_is_number(access->x) && access->slack.max == 0
                                  ? kl_formula_constant(access->x) + access->count - 1
                                  : INFINITY);
    }
    if (last > is_size || argument->type.scalar >= KL_CL_IMAGE)
        return;
    argument->is_indirect = TRUE;
    argument->type.pointers = 0;
    argument->type.lanes = 1 + (int)last;
}

/* OpenCV passes every picture as bytes, with a pitch, and its kernels cast them. */
static void follow_cast(const KlClKernel *kernel, int index)
{
    KlClArgument *argument = &kernel->function->arguments[index];
    KlClType cast = kernel->study->uses[index].cast_to;

    if (kernel->is_classic || kl_cl_type_bytes(argument->type) > 1 || cast.lanes == 0)
        return;
    /* A word may be four bytes of a pixel, or four pixels; the bytes' indexes tell which. */
    if (argument->type.scalar != KL_CL_OTHER && cast.scalar >= KL_CL_UINT &&
        cast.scalar <= KL_CL_LONG)
        return;
    argument->type.scalar = cast.scalar;
    argument->counts_bytes = TRUE;
}

KlClKernel kl_binder_study(KlBinder *b, KlClFunction *function, int *steps)
{
    const char *text = b->script->script.source->text;
    KlClKernel kernel = { function };
    g_autoptr(KlClStudy) first =
        kl_cl_study(text, b->outline, function, &kernel.givens, b->algebra, steps);

    kernel.study = first;
    kernel.is_classic = is_classic(b, &kernel);
    settle_group(b, &kernel);
    for (int i = 0; i < function->n_arguments; i++) {
        find_indirect_number(b, &kernel, i);
        follow_cast(&kernel, i);
        kernel.givens.whites[i] = find_white(b, &kernel, i);
    }
    kernel.study = kl_cl_study(text, b->outline, function, &kernel.givens, b->algebra, steps);

    /* Where groups do not add up to get_global_id(), their size shows in the result. */
    KL_FOR_ACCESSES (access, kernel.study)
        kernel.needs_group |= kl_formula_has(access->x, KL_KIND(LOCAL_ITEM)) ||
                              kl_formula_has(access->y, KL_KIND(LOCAL_ITEM));
    return kernel;
}
