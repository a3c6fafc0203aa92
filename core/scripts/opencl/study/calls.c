/* Calls of the file's own functions, and of those of OpenCL that say something about arguments. */
#include "scripts/opencl/study/walk.h"

#include <math.h>
#include <string.h>

/* The least number of arguments that a call seems to have; the rest are unknown. */
#define USUAL_ARGUMENTS 3

#define IS_ONE_OF(name, ...) g_strv_contains((const char *const[]){ __VA_ARGS__, NULL }, name)

typedef struct {
    const char *name;
    const KlVector *args;
    int n_args;
} Call;

static KlVector of_formula(KlWalk *w, const KlFormula *formula)
{
    return kl_vector_of((KlClType){ KL_CL_INT, 1 }, kl_number_of(w, formula));
}

static KlVector of_number(KlWalk *w, double number)
{
    return of_formula(w, kl_formula_number(w->algebra, number));
}

static KlVector enter_function(KlWalk *w, const KlClFunction *function, Call call)
{
    KlWalk caller = *w;
    KlVector result = kl_walk_new_store(w, "", function->result)->value;

    w->frame = w->scope->len;
    w->result = &result;
    w->branch = function->body;
    w->starts_loop = FALSE;
    for (int i = 0; i < MIN(call.n_args, function->n_arguments); i++) {
        const KlClArgument *argument = &function->arguments[i];

        kl_walk_declare(w, argument->name, argument->type)->value =
            kl_vector_convert(w, call.args[i], argument->type);
    }
    w->next = function->body;
    kl_walk_statement(w);
    g_ptr_array_set_size(w->scope, (int)w->frame);
    w->frame = caller.frame;
    w->result = caller.result;
    w->branch = caller.branch;
    w->next = caller.next;
    return kl_vector_convert(w, result, function->result);
}

static KlVector ask_about_grid(KlWalk *w, Call call)
{
    KlAlgebra *algebra = w->algebra;
    int dimension = (int)CLAMP(kl_formula_constant(call.args[0].lanes[0].known), 0, 2);
    KlSize group = w->givens->group;
    double side = (double[]){ group.width, group.height, group.width > 0 }[dimension];
    const KlFormula *item = kl_formula_symbol(algebra, KL_SYMBOL_ITEM, dimension, 0);
    const KlFormula *local = kl_formula_symbol(algebra, KL_SYMBOL_LOCAL_ITEM, dimension, 0);
    const KlFormula *grid = kl_formula_symbol(algebra, KL_SYMBOL_GRID, dimension, 0);

    w->study->asks_for[dimension] |= g_str_has_suffix(call.name, "_id");
    w->study->asks_for_group_size |= g_str_equal(call.name, "get_local_size");
    if (g_str_equal(call.name, "get_global_id"))
        return of_formula(w, item);
    if (g_str_equal(call.name, "get_local_id"))
        return of_formula(w, local);
    if (g_str_equal(call.name, "get_global_size"))
        return of_formula(w, grid);
    if (g_str_equal(call.name, "get_local_size"))
        return side ? of_number(w, side)
                    : of_formula(w, kl_formula_symbol(algebra, KL_SYMBOL_GROUP_SIZE, dimension, 0));
    if (g_str_equal(call.name, "get_group_id"))
        return of_formula(
            w, side ? kl_formula_scale(algebra, kl_formula_add(algebra, item, -1, local), 1 / side)
                    : kl_formula_symbol(algebra, KL_SYMBOL_GROUP, dimension, 0));
    if (g_str_equal(call.name, "get_num_groups"))
        return of_formula(w, kl_formula_scale(algebra, grid, 1 / MAX(side, 1)));
    return of_number(w, 0);
}

static KlVector ask_about_image(KlWalk *w, Call call)
{
    const KlStore *image = call.args[0].target;
    KlVector size = kl_vector_unknown(w);

    for (int i = 0; image && image->argument >= 0 && i < 2; i++)
        size.lanes[i] =
            kl_number_of(w, kl_formula_symbol(w->algebra, KL_SYMBOL_ARGUMENT, image->argument, i));
    if (g_str_has_suffix(call.name, "height"))
        size.lanes[0] = size.lanes[1];
    size.type = (KlClType){ KL_CL_INT, g_str_has_suffix(call.name, "dim") ? 2 : 1 };
    return size;
}

static KlVector touch_image(KlWalk *w, Call call)
{
    gboolean is_write = *call.name == 'w';
    const KlStore *image = call.args[0].target, *sampler = call.args[1].target;
    const KlNumber *at = call.args[!is_write && call.n_args > 2 ? 2 : 1].lanes;
    KlClType type = { KL_CL_FLOAT, 4 };

    if (!image || image->argument < 0)
        return kl_vector_unknown(w);
    if (g_str_has_suffix(call.name, "i"))
        type.scalar = g_str_has_suffix(call.name, "ui") ? KL_CL_UINT : KL_CL_INT;
    w->study->uses[image->argument].texels = type.scalar;
    if (sampler && sampler->argument >= 0) {
        w->study->uses[sampler->argument].gets_fractions |= at->is_share;
        w->study->uses[sampler->argument].gets_between |= at->is_fractional;
    }
    kl_note_access(w, (KlClAccess){ image->argument, at[0].known, at[1].known, at->slack, 1,
                                    is_write, at->reads != 0 });
    for (int i = 0; is_write && i < KL_LANES; i++)
        kl_note_stored(w, image->argument, i, &call.args[2].lanes[i]);
    return kl_walk_loaded(w, image, type, 0);
}

/* vloadN(offset, pointer) and vstoreN(value, offset, pointer) */
static KlVector move_vector(KlWalk *w, Call call)
{
    gboolean is_store = g_str_has_prefix(call.name, "vstore");
    int lanes =
        (int)CLAMP(g_ascii_strtoll(call.name + strcspn(call.name, "12348"), NULL, 10), 1, 16);
    KlVector offset = kl_vector_apply(w, "*", call.args[is_store], of_number(w, lanes));
    KlOperand place = kl_place_behind(w, kl_vector_apply(w, "+", call.args[is_store + 1], offset));

    place.value.type.lanes = lanes;
    place.value.type.fields = NULL;
    if (!is_store)
        return kl_place_load(w, &place);
    kl_place_store(w, &place, call.args[0], FALSE);
    return call.args[0];
}

static KlVector update_atomically(KlWalk *w, Call call)
{
    KlOperand place = kl_place_behind(w, call.args[0]);
    KlVector old = kl_place_load(w, &place);

    if (place.store && place.store->argument >= 0)
        w->study->uses[place.store->argument].is_atomic = TRUE;
    kl_place_store(w, &place, kl_vector_merge(w, kl_vector_unknown(w), call.args[1]), TRUE);
    return old;
}

/* async_work_group_copy(to, from, count, event): as if each item moved one element. */
static KlVector copy_together(KlWalk *w, Call call)
{
    KlVector each =
        of_formula(w, kl_formula_fresh(w->algebra, KL_SYMBOL_STEP, call.args[2].lanes[0].known));
    KlOperand to = kl_place_behind(w, kl_vector_apply(w, "+", call.args[0], each));
    KlOperand from = kl_place_behind(w, kl_vector_apply(w, "+", call.args[1], each));

    kl_place_store(w, &to, kl_place_load(w, &from), FALSE);
    return kl_vector_unknown(w);
}

/* as_uchar4(pixel), as_uint(bytes) and the like. */
static KlVector reinterpret(KlWalk *w, KlVector value, KlClType type)
{
    KlNumber all = value.lanes[0];

    if (type.lanes == value.type.lanes)
        return kl_vector_convert(w, value, type);
    if (type.lanes > value.type.lanes)
        kl_note_unpacking(w, &all);
    for (int i = 1; i < kl_vector_lanes(&value); i++)
        all = kl_number_blur(w, all, value.lanes[i]);
    all.is_packed = type.lanes == 1;
    all.offset = 0;
    return kl_vector_convert(w, kl_vector_of((KlClType){ type.scalar, 1 }, all), type);
}

static KlVector add_lanes(KlWalk *w, KlVector value)
{
    KlNumber sum = value.lanes[0];

    for (int i = 1; i < kl_vector_lanes(&value); i++)
        sum = kl_number_apply(w, "+", sum, value.lanes[i], TRUE);
    return kl_vector_of((KlClType){ value.type.scalar, 1 }, sum);
}

static KlVector round_down(KlWalk *w, KlVector value, double nudge)
{
    for (int i = 0; i < KL_LANES; i++) {
        KlNumber *lane = &value.lanes[i];
        guint64 raw = lane->raw;

        if (!lane->is_fractional)
            continue;
        lane->raw = 0;
        *lane = kl_number_apply(w, "+", *lane, kl_number_within(w, nudge, nudge), TRUE);
        *lane = kl_number_convert(w, *lane, KL_CL_LONG);
        lane->raw = raw;
    }
    return value;
}

static KlVector take_magnitude(KlWalk *w, KlVector value)
{
    KlVector opposite = kl_vector_apply(w, "-", of_number(w, 0), value);
    const KlFormula *known = value.lanes[0].known;

    /* Where a mask has only one half, it is read at the distance from its middle. */
    if (kl_formula_has(known, KL_KIND(STEP)) && !kl_formula_has(known, KL_KINDS_PLACED))
        return of_formula(
            w,
            kl_formula_fresh(w->algebra, KL_SYMBOL_STEP,
                             kl_formula_plus(w->algebra, kl_formula_most(w->algebra, known), 1)));
    return kl_vector_apply(w, "max", value, opposite);
}

/* All that is known of the result is what it depends on. */
static KlVector blur(KlWalk *w, Call call, gboolean keeps_scale)
{
    KlVector result = call.args[0];

    for (int i = 0; i < call.n_args; i++) {
        const KlVector *arg = &call.args[i];

        result.type.lanes = MAX(result.type.lanes, arg->type.lanes);
        kl_note_operation(w, "*", arg->lanes, arg->lanes);
        for (int lane = 0; lane < KL_LANES; lane++) {
            result.lanes[lane] =
                kl_number_blur(w, result.lanes[lane], arg->lanes[lane % kl_vector_lanes(arg)]);
            result.lanes[lane].raw *= keeps_scale;
            result.lanes[lane].is_fractional = kl_cl_scalar_is_float(result.type.scalar);
        }
    }
    result.type.pointers = 0;
    return result;
}

/* A power of a fraction is a fraction, and a root is no larger than the root of the most. */
static KlVector take_power(KlWalk *w, Call call, gboolean is_root)
{
    KlVector result = blur(w, call, TRUE);

    /* What a power does depends on the range, as what a threshold does. */
    if (!is_root && !kl_number_is_constant(call.args[1].lanes))
        kl_note_operation(w, "<", call.args[0].lanes, call.args[1].lanes);
    for (int i = 0; i < KL_LANES; i++) {
        double most = kl_number_range(&call.args->lanes[i % kl_vector_lanes(call.args)]).max;

        if (result.lanes[i].reads && most > 0 && (is_root || most < 1.001))
            result.lanes[i].slack = (KlRange){ 0, is_root ? sqrt(most) : 1 };
    }
    return result;
}

static KlVector compute(KlWalk *w, Call call)
{
    const char *name = call.name + (g_str_has_prefix(call.name, "native_") ? 7 : 0);
    const KlVector *args = call.args;

    if (IS_ONE_OF(name, "min", "fmin", "max", "fmax"))
        return kl_vector_apply(w, name + (*name == 'f'), args[0], args[1]);
    if (g_str_equal(name, "clamp"))
        return kl_vector_apply(w, "min", kl_vector_apply(w, "max", args[0], args[1]), args[2]);
    if (IS_ONE_OF(name, "mad24", "mad", "fma"))
        return kl_vector_apply(w, "+", kl_vector_apply(w, "*", args[0], args[1]), args[2]);
    if (IS_ONE_OF(name, "mul24", "divide"))
        return kl_vector_apply(w, *name == 'm' ? "*" : "/", args[0], args[1]);
    if (IS_ONE_OF(name, "add_sat", "sub_sat"))
        return kl_vector_apply(w, *name == 'a' ? "+" : "-", args[0], args[1]);
    if (g_str_equal(name, "step"))
        return kl_vector_apply(w, ">=", args[1], args[0]);
    if (g_str_equal(name, "dot"))
        return add_lanes(w, kl_vector_apply(w, "*", args[0], args[1]));
    if (IS_ONE_OF(name, "length", "fast_length", "distance", "fast_distance", "any", "all"))
        return add_lanes(w, blur(w, call, TRUE));
    if (IS_ONE_OF(name, "abs", "fabs"))
        return take_magnitude(w, args[0]);
    if (IS_ONE_OF(name, "floor", "trunc", "round", "rint", "ceil"))
        return round_down(w, args[0], *name == 'c' ? 0.999 : *name == 'r' ? 0.5 : 0);
    if (IS_ONE_OF(name, "mix", "select")) {
        kl_note_used(w, args[2].lanes);
        return kl_vector_merge(w, args[0], args[1]);
    }
    if (IS_ONE_OF(name, "sqrt", "pow", "powr", "pown"))
        return take_power(w, call, *name == 's');
    return blur(w, call, IS_ONE_OF(name, "hypot", "abs_diff"));
}

static KlVector dispatch(KlWalk *w, Call call)
{
    const KlClFunction *function = g_hash_table_lookup(w->outline->functions, call.name);
    const char *name = call.name, *suffix = strchr(name, '_') ? strchr(name, '_') + 1 : "";
    KlClType type = { 0 };
    gboolean names_type = kl_cl_type_by_name(suffix, strcspn(suffix, "_"), &type);

    if (function)
        return enter_function(w, function, call);
    if (g_str_has_prefix(name, "get_image_"))
        return ask_about_image(w, call);
    if (g_str_has_prefix(name, "get_"))
        return ask_about_grid(w, call);
    if (g_str_has_prefix(name, "read_image") || g_str_has_prefix(name, "write_image"))
        return touch_image(w, call);
    if (g_str_has_prefix(name, "vload") || g_str_has_prefix(name, "vstore"))
        return move_vector(w, call);
    if (g_str_has_prefix(name, "atom"))
        return update_atomically(w, call);
    if (g_str_equal(name, "async_work_group_copy"))
        return copy_together(w, call);
    if (names_type && g_str_has_prefix(name, "convert_"))
        return kl_vector_convert(w, call.args[0], type);
    if (names_type && g_str_has_prefix(name, "as_"))
        return reinterpret(w, call.args[0], type);
    return compute(w, call);
}

/* arguments = "(" [ assignment { "," assignment } ] ")" */
KlVector kl_walk_call(KlWalk *w, const char *name)
{
    g_autoptr(GArray) args = g_array_new(FALSE, FALSE, sizeof(KlVector));
    const KlClToken *opening = w->next++;

    while (*w->steps > 0 && !kl_cl_token_is(w->next, ")") &&
           (args->len == 0 || kl_cl_match(&w->next, ","))) {
        KlVector value = kl_walk_assignment(w);

        g_array_append_val(args, value);
    }
    if (!kl_cl_match(&w->next, ")"))
        w->next = kl_cl_skip_brackets(opening);

    int count = (int)args->len;

    for (KlVector unknown = kl_vector_unknown(w); args->len < USUAL_ARGUMENTS;)
        g_array_append_val(args, unknown);
    return dispatch(w, (Call){ name, (const void *)args->data, count });
}
