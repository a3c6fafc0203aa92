/* Starts a walk, and says what names mean. */
#include "scripts/opencl/study/walk.h"

#include <string.h>

enum {
    MAX_DEPTH = 120
};

gboolean kl_walk_enter(KlWalk *w)
{
    if (w->depth == MAX_DEPTH)
        *w->steps = 0;
    if (*w->steps <= 0)
        return FALSE;
    --*w->steps;
    w->depth++;
    return TRUE;
}

static KlVector number_argument(KlWalk *w, int index)
{
    const KlClArgument *argument = &w->kernel->arguments[index];
    KlVector value = { argument->type };

    for (int i = 0; i < KL_LANES; i++) {
        value.lanes[i] = kl_number_of(
            w, kl_formula_symbol(w->algebra, KL_SYMBOL_ARGUMENT, index, i % argument->type.lanes));
        value.lanes[i].is_fractional = kl_cl_scalar_is_float(argument->type.scalar);
    }
    if (argument->is_macro && kl_cl_name_has(argument->name, KL_CL_TILE_WORDS " block"))
        return kl_vector_of(value.type, kl_number_within(w, KL_CL_GROUP_SIDE, KL_CL_GROUP_SIDE));
    return value;
}

/* A name in capitals that neither OpenCL nor any branch of the text defines. */
static gboolean is_left_to_host(const KlWalk *w, const char *name)
{
    static const char pattern[] =
        "^(?!(CLK?|M|FLT|DBL|HALF_(MAX|MIN|EPSILON)|FP|HUGE|[US]?(CHAR|SHRT|INT|LONG))(_|$)|"
        "(NULL|NAN|INFINITY|MAXFLOAT)$)[A-Z][A-Z0-9_]*$";

    if (!g_ascii_isupper(*name) || !g_regex_match_simple(pattern, name, 0, 0) ||
        g_hash_table_contains(w->outline->types.constants, name))
        return FALSE;

    /* Or it is a variable whose declaration the walk did not understand. */
    g_autofree char *mention = g_strdup_printf("define\\s+%s\\b|\\b%s\\s*=(?!=)", name, name);

    return !g_regex_match_simple(mention, w->text, 0, 0);
}

KlOperand kl_walk_name(KlWalk *w, const KlClToken *name)
{
    KlClFunction *kernel = w->kernel;

    for (guint i = w->scope->len; i-- > 0;) {
        KlStore *variable = w->scope->pdata[i];

        if ((i >= w->frame || i < w->n_global) && kl_cl_token_is(name, variable->name))
            return kl_place_of(variable);
    }
    for (int i = 0; i < kernel->n_arguments; i++) {
        if (kernel->arguments[i].is_macro && kl_cl_token_is(name, kernel->arguments[i].name))
            return (KlOperand){ number_argument(w, i) };
    }
    *w->steps -= (int)w->scope->len / 16;
    if (kernel->n_arguments == KL_CL_MAX_ARGUMENTS || !is_left_to_host(w, name->text))
        return (KlOperand){ kl_vector_unknown(w) };
    kernel->arguments[kernel->n_arguments++] =
        (KlClArgument){ name->text, name->span, { KL_CL_INT, 1 }, .is_macro = TRUE };
    return (KlOperand){ number_argument(w, kernel->n_arguments - 1) };
}

static void declare_arguments(KlWalk *w)
{
    for (int i = 0, buffers = 0; i < w->kernel->n_arguments; i++) {
        const KlClArgument *argument = &w->kernel->arguments[i];
        KlStore *variable = kl_walk_declare(w, argument->name, argument->type);
        KlClType held = argument->type;

        variable->value = number_argument(w, i);
        if (argument->is_indirect) {
            KlStore *numbers = kl_walk_new_store(w, argument->name, held);

            numbers->value = variable->value;
            numbers->is_indirect = TRUE;
            variable->value = kl_vector_of((KlClType){ held.scalar, 1, .pointers = 1 },
                                           kl_number_within(w, 0, 0));
            variable->value.target = numbers;
        }
        if (!kl_cl_argument_is_memory(argument) && argument->type.scalar != KL_CL_SAMPLER)
            continue;
        held.pointers = 0;
        variable->value = kl_vector_of(argument->type, kl_number_within(w, 0, 0));
        if (argument->counts_bytes)
            variable->value.type.scalar = KL_CL_UCHAR;
        variable->value.target = kl_walk_new_store(w, argument->name, held);
        variable->value.target->is_array = TRUE;
        variable->value.target->argument = i;
        variable->value.target->buffer = buffers % KL_MAX_BUFFERS;
        w->buffers[buffers++ % KL_MAX_BUFFERS] = i;
        w->study->has_local_memory |= held.space == KL_CL_LOCAL;
    }
}

static KlSize read_required_group(KlWalk *w)
{
    w->next = w->kernel->group_size;
    if (!w->next || !kl_cl_token_is(w->next, "("))
        return (KlSize){ 0 };

    KlVector sides = kl_walk_list(w, (KlClType){ KL_CL_INT, 3 }, FALSE);

    if (!kl_number_is_constant(&sides.lanes[0]) || !kl_number_is_constant(&sides.lanes[1]))
        return (KlSize){ 0 };
    return (KlSize){ (int)CLAMP(kl_formula_constant(sides.lanes[0].known), 1, G_MAXINT16),
                     (int)CLAMP(kl_formula_constant(sides.lanes[1].known), 1, G_MAXINT16) };
}

KlClStudy *kl_cl_study(const char *text, KlClOutline *outline, KlClFunction *kernel,
                       const KlClGivens *givens, KlAlgebra *algebra, int *steps)
{
    KlClStudy *self = g_new0(KlClStudy, 1);
    g_autoptr(KlArena) arena = kl_arena_new();
    g_autoptr(GPtrArray) scope = g_ptr_array_new();
    KlWalk w = { text, outline, kernel, givens, algebra, self, .arena = arena, .scope = scope };
    KlVector result = kl_vector_unknown(&w);

    w.steps = steps;
    w.result = &result;
    w.branch = kernel->body;
    self->accesses = g_array_new(FALSE, FALSE, sizeof(KlClAccess));
    self->tile_accesses = g_array_new(FALSE, FALSE, sizeof(KlClTileAccess));
    self->bounds = g_array_new(FALSE, FALSE, sizeof(KlClBound));
    self->divisors = g_ptr_array_new();
    for (int i = 0; i < KL_CL_MAX_ARGUMENTS; i++)
        self->uses[i] = (KlClUse){ .texels = KL_CL_FLOAT,
                                   .red_at = -1,
                                   .blue_at = -1,
                                   .gets_raw_from = -1,
                                   .meets_buffer = -1 };
    for (guint i = 0; i < outline->constants->len; i++) {
        w.next = outline->constants->pdata[i];
        kl_walk_declaration(&w);
    }
    w.n_global = w.frame = scope->len;
    self->required_group = read_required_group(&w);
    declare_arguments(&w);
    w.next = kernel->body;
    kl_walk_statement(&w);
    self->has_thirds &= !self->asks_for[1];
    self->is_whole = *steps > 0;
    return self;
}

void kl_cl_study_free(KlClStudy *self)
{
    g_array_unref(self->accesses);
    g_array_unref(self->tile_accesses);
    g_array_unref(self->bounds);
    g_ptr_array_unref(self->divisors);
    g_free(self);
}
