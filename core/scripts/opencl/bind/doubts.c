/* Looks over a pass once it is bound, for signs that a guess was wrong. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

enum {
    SIDE = 5040
};

#define line(b, ...) kl_arena_printf((b)->script->script.arena, __VA_ARGS__)

/* Whether the number limits the items, or their step through a picture is a multiple of it. */
static gboolean acts_as_size(const KlBinder *b, int index)
{
    const KlClStudy *study = b->kernel->study;
    const KlFormula *number = kl_formula_symbol(b->algebra, KL_SYMBOL_ARGUMENT, index, 0);

    for (guint i = 0; i < study->bounds->len; i++) {
        const KlClBound *bound = &g_array_index(study->bounds, KlClBound, i);

        if (kl_formula_has(bound->value, KL_KIND(ITEM)) && bound->value->n_terms == 1 &&
            bound->value->weight == 1 &&
            kl_formula_mentions(bound->limit, KL_SYMBOL_ARGUMENT, index))
            return TRUE;
    }
    KL_FOR_ACCESSES (access, study) {
        if (kl_binder_is_pixel_access(b, access) &&
            kl_formula_has(kl_formula_coefficient(b->algebra, access->x, number), KL_KIND(ITEM)))
            return TRUE;
    }
    return FALSE;
}

static void check_settings(KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClArgument *argument = kl_binder_argument(b, i);
        const KlClBinding *binding = &b->pass->bindings[i];

        if (binding->role == KL_CL_PARAMETER && !binding->is_stated &&
            binding->param >= b->n_declared_params && !kl_cl_name_is_setting(argument->name) &&
            acts_as_size(b, i))
            kl_binder_doubt(
                b, argument->span,
                _("“%s” is taken for a setting, though it is used like a size. Add one of: %s"),
                argument->name,
                line(b, "// bind %s: parameter, // bind %s: width", argument->name,
                     argument->name));
    }
}

/* How far the indexes of a picture go, in pictures; or 0 if that cannot be told. */
static double find_reach(const KlBinder *b, int index)
{
    const KlClBinding *binding = &b->pass->bindings[index];
    double scalars =
        kl_binder_pixel_scalars(b, index) * (binding->layout.channels == KL_CL_PLANAR ? 3 : 1);
    double size = scalars * kl_binder_sample(b, kl_binder_side_of(b, index, 0), SIDE) *
                  kl_binder_sample(b, kl_binder_side_of(b, index, 1), SIDE);
    double reach = 0;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        if (access->argument != index)
            continue;

        const KlFormula *most = kl_binder_most(b, access->x);

        /* Parts of these cancel, or never count together. */
        if (!most || access->y || access->slack.max > 0 ||
            kl_formula_has(access->x, KL_KIND(QUOTIENT) | KL_KIND(GRID)))
            return 0;
        reach = fmax(reach, kl_binder_sample(b, most, SIDE) / size);
    }
    return reach;
}

static void check_reach(KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b) && !b->pass->is_stated && !b->pass->only_width; i++) {
        const KlClArgument *argument = kl_binder_argument(b, i);
        const KlClBinding *binding = &b->pass->bindings[i];
        double reach = binding->role == KL_CL_SOURCE && !binding->is_stated ? find_reach(b, i) : 0;

        if (reach > 2.5 || (reach > 0.01 && reach < 0.4))
            kl_binder_doubt(
                b, argument->span,
                _("The indexes of “%s” cover %.0f%% of the picture, so it may have another layout "
                  "than %s. "
                  "If so, add a line such as: %s"),
                argument->name, 100 * reach, kl_cl_channel_words[binding->layout.channels],
                line(b, "// bind %s: source %s", argument->name, reach > 1 ? "rgba" : "gray"));
    }
}

void kl_binder_look_over(KlBinder *b)
{
    const KlClFunction *function = b->kernel->function;

    if (!b->kernel->study->is_whole && !b->pass->is_stated)
        kl_binder_doubt(
            b, function->span,
            _("“%s” is too long to follow, so its arguments are bound by their types and "
              "names. To confirm its grid, add: %s"),
            function->name, line(b, "// bind %s: grid width x height", function->name));
    if (b->kernel->is_classic && b->kernel->is_group_guessed)
        kl_binder_doubt(
            b, function->span,
            _("“%s” has local memory but no reqd_work_group_size, so it runs in groups of %d × %d"),
            function->name, b->pass->group.width, b->pass->group.height);
    check_settings(b);
    if (!b->kernel->is_classic)
        check_reach(b);
}
