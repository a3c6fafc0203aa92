/* A formula for each number, and the parameters that buffers are filled from. */
#include "image/image.h"
#include "scripts/opencl/bind/binder.h"

#include <math.h>

/* The index of the parameter for an argument, which has @shape if it is new. */
static int need_param(KlBinder *b, int index, KlParam shape)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    int param = kl_binder_find_param(b, argument->name);

    shape.id = argument->name;
    if (param < 0)
        return kl_binder_add_param(b, shape, argument->span);
    if (b->script->params[param].type == shape.type)
        return param;
    kl_binder_refuse(b, argument->span,
                     _("The parameter “%s” is of another kind than this argument"), argument->name);
    return -1;
}

static const KlFormula *of_param(KlBinder *b, int param, int lane)
{
    return kl_formula_symbol(b->algebra, KL_SYMBOL_PARAM, param, lane);
}

/* A parameter that is @usual while it is zero. */
static void bind_optional(KlBinder *b, int index, const KlFormula *usual)
{
    KlClBinding *binding = &b->pass->bindings[index];
    gboolean is_float = kl_cl_scalar_is_float(kl_binder_argument(b, index)->type.scalar);

    binding->param = need_param(b, index,
                                (KlParam){ .type = is_float ? KL_PARAM_NUMBER : KL_PARAM_INTEGER,
                                           .valid = { 0, KL_IMAGE_MAX_SIDE },
                                           .slider = { 0, 4096 },
                                           .is_optional = TRUE });
    binding->role = KL_CL_FORMULA;
    if (binding->param >= 0)
        binding->formulas[0] =
            kl_formula_apply(b->algebra, KL_SYMBOL_EITHER, of_param(b, binding->param, 0), usual);
}

static void check_fit(KlBinder *b, const KlClArgument *argument, int index)
{
    const KlParam *param = &b->script->params[index];
    KlClType type = argument->type;
    int size_bytes = kl_cl_scalar_bytes(type.scalar);
    gboolean is_signed = kl_cl_scalar_is_signed(type.scalar);
    double limit = ldexp(1, 8 * size_bytes - is_signed);
    int lanes = kl_param_count_values(param);

    if (param->type == KL_PARAM_FILE ||
        (param->type != KL_PARAM_LIST && type.lanes != lanes && !(lanes == 4 && type.lanes == 3)))
        kl_binder_refuse(b, argument->span,
                         _("The parameter “%s” is of another kind than this argument"), param->id);
    else if (kl_cl_scalar_is_float(type.scalar) || type.lanes > 1 || index >= b->n_declared_params)
        return;
    else if (!kl_param_is_whole(param))
        kl_binder_refuse(b, argument->span,
                         _("“%s” is declared as a float, so it must be one here too"), param->id);
    else if (param->valid.max >= limit || param->valid.min < (is_signed ? -limit : 0))
        kl_binder_refuse(b, argument->span, _("The range of “%s” does not fit the type %s"),
                         param->id, kl_cl_scalar_name(type.scalar));
}

/* Where floats show no range, it decides what a threshold of 100 means. */
static void check_range(KlBinder *b, int index)
{
    const KlClUse *uses = b->kernel->study->uses;
    int buffer = uses[index].meets_buffer;

    if (buffer < 0 || b->pass != b->chain->passes ||
        b->pass->bindings[buffer].role > KL_CL_IN_PLACE)
        return;

    const KlClArgument *argument = kl_binder_argument(b, buffer);
    const KlClBinding *binding = &b->pass->bindings[buffer];

    if (kl_cl_scalar_is_float(argument->type.scalar) && argument->type.lanes == 1 &&
        !binding->is_stated && uses[buffer].range == KL_CL_HINTS_NOTHING &&
        binding->layout.white == 1 && b->kernel->study->uses[buffer].used_lanes)
        kl_binder_doubt(
            b, argument->span,
            _("“%s” gets values from 0 to 1, which “%s” must suit. For 0 to 255, add: %s"),
            argument->name, kl_binder_argument(b, index)->name,
            kl_arena_printf(b->script->script.arena, "// bind %s: %s 0..255", argument->name,
                            kl_cl_role_words[binding->role]));
}

static void bind_parameter(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    const KlClUse *use = &b->kernel->study->uses[index];
    KlClBinding *binding = &b->pass->bindings[index];
    gboolean is_float = kl_cl_scalar_is_float(argument->type.scalar);
    int param = kl_binder_find_param(b, argument->name);

    if (param < 0)
        param = kl_binder_guess_param(b, argument, use);
    if (param < 0)
        return;
    check_fit(b, argument, param);
    if (param >= b->n_declared_params)
        check_range(b, index);
    binding->role = KL_CL_PARAMETER;
    binding->param = param;
    for (int lane = 0; lane < argument->type.lanes; lane++) {
        KlParamType type = b->script->params[param].type;
        const KlFormula *value = of_param(b, param, lane);

        if (type == KL_PARAM_COLOR &&
            (!is_float || (param >= b->n_declared_params && use->meets_white > 1)))
            value = kl_formula_scale(b->algebra, value, G_MAXUINT8);
        if (type == KL_PARAM_POINT &&
            (!is_float || (param >= b->n_declared_params && !b->kernel->study->has_shares)))
            value = kl_formula_multiply(b->algebra, value, kl_binder_side(b, lane % 2));
        binding->formulas[lane] = value;
    }
}

static int count_channels(const KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClBinding *each = &b->pass->bindings[i];

        if (each->role <= KL_CL_IN_PLACE && each->layout.channels > KL_CL_GRAY)
            return each->layout.channels == KL_CL_RGBA ? 4 : 3;
    }
    return 1;
}

static void bind_meaning(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    KlClBinding *binding = &b->pass->bindings[index];

    binding->role = KL_CL_FORMULA;
    for (int lane = 0; lane < MIN(argument->type.lanes, 2); lane++) {
        KlClMeaning meaning = b->meanings[index][lane];

        if (meaning == KL_MEANS_CHANNELS)
            binding->formulas[0] = kl_formula_number(b->algebra, count_channels(b));
        else if (meaning > KL_MEANS_NEW_HEIGHT)
            continue; /* it depends on the sizes of the pictures and the grid */
        else if (meaning <= KL_MEANS_HEIGHT || argument->type.lanes > 1)
            binding->formulas[lane] = kl_binder_side(b, meaning % 2 == 0);
        else
            bind_optional(b, index, kl_binder_side(b, meaning % 2 == 0));
    }
}

/* 0 for the x of a centre in pixels, 1 for its y, and else -1. */
static int axis_of_centre(const KlBinder *b, const KlClArgument *argument)
{
    const char *name = argument->name;

    if (argument->type.lanes > 1 || kl_binder_find_declared(b, name) >= 0 ||
        b->kernel->study->has_shares || !kl_cl_name_has(name, "center centre cx cy"))
        return -1;
    return kl_cl_name_has(name, "x cx centerx") ? 0 : kl_cl_name_has(name, "y cy centery") ? 1 : -1;
}

static void bind_number(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    KlClBinding *binding = &b->pass->bindings[index];
    int centre = axis_of_centre(b, argument);

    if (argument->type.scalar >= KL_CL_IMAGE || argument->type.scalar == KL_CL_HALF ||
        argument->type.lanes > KL_MAX_PARAM_VALUES || !*argument->name) {
        kl_binder_refuse(
            b, argument->span,
            _("Nothing can be given to this argument. It can be a number or a vector of "
              "up to four, a pointer, an image2d_t or a sampler_t, with a name"));
    } else if (binding->role == KL_CL_FORMULA) {
        const KlClStatement *stated = kl_binder_statement(b, b->kernel->function, argument->name);

        for (int lane = 0; lane < argument->type.lanes; lane++)
            binding->formulas[lane] = stated->formulas[stated->formulas[lane] ? lane : 0];
    } else if (argument->is_macro && !binding->is_stated &&
               kl_cl_name_has(argument->name, KL_CL_TILE_WORDS " block")) {
        binding->role = KL_CL_FORMULA;
        binding->formulas[0] = kl_formula_number(b->algebra, KL_CL_GROUP_SIDE);
    } else if (b->meanings[index][0]) {
        bind_meaning(b, index);
    } else if (centre >= 0 && !binding->is_stated) {
        bind_optional(b, index,
                      kl_formula_apply(b->algebra, KL_SYMBOL_QUOTIENT, kl_binder_side(b, centre),
                                       kl_formula_number(b->algebra, 2)));
    } else {
        bind_parameter(b, index);
    }
    if (argument->is_macro && !binding->is_stated && binding->role == KL_CL_PARAMETER &&
        binding->param >= b->n_declared_params)
        kl_binder_doubt(
            b, argument->span,
            _("“%s” is not defined, so it has become a parameter. To fix its value, add: %s"),
            argument->name,
            kl_arena_printf(b->script->script.arena, "#define %s %g", argument->name,
                            b->script->params[binding->param].initial[0]));
}

void kl_binder_bind_numbers(KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClArgument *argument = kl_binder_argument(b, i);
        const KlClStatement *stated = kl_binder_statement(b, b->kernel->function, argument->name);
        KlClBinding *binding = &b->pass->bindings[i];

        if (binding->role >= KL_CL_PARAMETER)
            bind_number(b, i);
        else if (binding->role == KL_CL_SAMPLING)
            binding->is_normalized =
                stated ? stated->white > 0 : b->kernel->study->uses[i].gets_fractions;
        else if (binding->role == KL_CL_PICTURE)
            binding->param =
                need_param(b, i, (KlParam){ .type = KL_PARAM_FILE, .is_optional = TRUE });
        else if (binding->role == KL_CL_VALUES)
            binding->param = need_param(b, i, (KlParam){ .type = KL_PARAM_LIST });
        for (int axis = 0;
             stated && binding->role < KL_CL_SAMPLING && binding->is_stated && axis < 2; axis++)
            binding->formulas[axis] = stated->formulas[axis];
    }
}
