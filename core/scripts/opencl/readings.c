#include "scripts/opencl/readings.h"

#include "scripts/opencl/bind/binder.h"

#include <string.h>

static void append_formulas(GString *text, const KlClScript *script,
                            const KlFormula *const *formulas, int count, const char *separator)
{
    for (int i = 0; i < count && formulas[i]; i++) {
        g_string_append(text, i > 0 ? separator : text->len ? " " : "");
        kl_formula_print(formulas[i], script->params, text);
    }
}

static void append_layout(GString *text, KlClLayout layout)
{
    static const char *const orders[] = { "rgba", "argb", "bgra", "abgr" };

    if (layout.red_at)
        g_string_append_printf(text, " %.*s", layout.channels == KL_CL_RGB ? 3 : 4,
                               orders[layout.red_at]);
    else
        g_string_append_printf(text, " %s", kl_cl_channel_words[layout.channels]);
    if (layout.scalar > KL_CL_CHAR)
        g_string_append_printf(text, " 0..%d", (int)layout.white);
}

static char *spell_role(const KlClScript *script, const KlClBinding *binding)
{
    GString *text =
        g_string_new(binding->role < KL_CL_FORMULA ? kl_cl_role_words[binding->role] : "");

    if (binding->role <= KL_CL_PICTURE)
        append_layout(text, binding->layout);
    if (binding->is_normalized)
        g_string_append(text, " normalized");
    if (binding->role != KL_CL_PARAMETER)
        append_formulas(text, script, binding->formulas, KL_MAX_PARAM_VALUES,
                        binding->role == KL_CL_FORMULA ? ", " : " x ");
    return g_string_free(text, FALSE);
}

static char *explain(const KlClScript *script, const KlClBinding *binding)
{
    static const char *const meanings[] = {
        [KL_CL_SOURCE] = N_("The picture that comes in"),
        [KL_CL_DESTINATION] = N_("The picture that goes out"),
        [KL_CL_IN_PLACE] = N_("The picture, which is changed where it is"),
        [KL_CL_ORIGINAL] = N_("The picture as it was before the first kernel"),
        [KL_CL_PICTURE] = N_("A second picture, which you choose"),
        [KL_CL_SCRATCH] = N_("A buffer that starts as zeros, and lasts between kernels"),
        [KL_CL_VALUES] = N_("A list of numbers, which you can set"),
        [KL_CL_LOCAL_MEMORY] = N_("Memory that a work-group shares"),
        [KL_CL_SAMPLING] = N_("A sampler that repeats the edges"),
        [KL_CL_PARAMETER] = N_("A setting"),
        [KL_CL_FORMULA] = N_("A number that follows from the picture"),
        [KL_CL_UNBOUND] = N_("Nothing can be given to it"),
    };
    const KlParam *param =
        binding->role == KL_CL_PARAMETER ? &script->params[binding->param] : NULL;

    if (!param || param->type == KL_PARAM_LIST)
        return g_strdup(_(meanings[binding->role]));

    g_autofree char *initial = kl_param_format(param, kl_param_initial(param));

    return g_strdup_printf(_("A setting, which starts at %s"), initial);
}

static void offer_layouts(GStrvBuilder *choices, const KlClBinding *binding, KlClType type)
{
    static const char *const narrow[] = { "gray", "rgb", "rgba", "bgr", "bgra", "planar", NULL };
    static const char *const wide[] = { "rgba", "bgra", "gray", NULL };
    static const char *const ranges[] = { " 0..1", " 0..255", NULL };
    static const char *const no_range[] = { "", NULL };
    gboolean is_narrow = type.pointers && type.lanes == 1;

    for (const char *const *layout = is_narrow ? narrow : wide; *layout; layout++) {
        const char *const *range =
            kl_cl_scalar_is_float(binding->layout.scalar) ? ranges : no_range;

        for (; *range; range++) {
            g_autofree char *role =
                g_strconcat(kl_cl_role_words[binding->role], " ", *layout, *range, NULL);

            g_strv_builder_add(choices, role);
        }
    }
}

static GStrv offer_roles(const KlClBinding *binding, KlClType type)
{
    g_autoptr(GStrvBuilder) choices = g_strv_builder_new();

    if (binding->role <= KL_CL_PICTURE)
        offer_layouts(choices, binding, type);
    for (KlClRole role = 0; binding->role <= KL_CL_VALUES && role <= KL_CL_VALUES; role++) {
        gboolean is_written = role == KL_CL_DESTINATION || role == KL_CL_IN_PLACE;

        if (role != binding->role && (role == KL_CL_SCRATCH || is_written == binding->is_written) &&
            (type.pointers || (role != KL_CL_VALUES && role != KL_CL_IN_PLACE)))
            g_strv_builder_add(choices, kl_cl_role_words[role]);
    }
    if (binding->role == KL_CL_SAMPLING)
        g_strv_builder_add_many(choices, "sampler", "sampler normalized", NULL);
    else if (binding->role >= KL_CL_PARAMETER && type.lanes == 2)
        g_strv_builder_add_many(choices, "parameter", "width, height", "height, width", NULL);
    else if (binding->role >= KL_CL_PARAMETER && type.lanes == 1)
        g_strv_builder_add_many(choices, "parameter", "width", "height", "width * height",
                                "3 * width", "4 * width", NULL);
    return g_strv_builder_end(choices);
}

static KlClReading read_grid(const KlClScript *script, const KlClPass *pass)
{
    const char *const grids[] = { "grid width x height",
                                  "grid height x width",
                                  "grid width * height",
                                  "grid 3 * width * height",
                                  "grid 4 * width * height",
                                  "grid width",
                                  "grid height",
                                  "grid 1",
                                  NULL };
    GString *role = g_string_new("grid");

    append_formulas(role, script, pass->grid, pass->dimensions, " x ");
    if (pass->group.width)
        g_string_append_printf(role, pass->dimensions > 1 ? ", group %d x %d" : ", group %d",
                               pass->group.width, pass->group.height);
    return (KlClReading){
        pass->kernel->name,
        NULL,
        g_string_free(role, FALSE),
        pass->multiple.width > 1
            ? g_strdup_printf(_("The work-items. The picture is padded to whole blocks of %d × %d"),
                              pass->multiple.width, pass->multiple.height)
            : g_strdup(_("The work-items")),
        g_strdupv((char **)grids),
        pass->is_stated,
    };
}

static void clear_reading(void *data)
{
    KlClReading *self = data;

    g_free(self->role);
    g_free(self->meaning);
    g_strfreev(self->choices);
}

GArray *kl_cl_filter_readings(const KlFilter *filter, const KlValue *values)
{
    const KlClScript *script = (const KlClScript *)filter;
    GArray *readings = g_array_new(FALSE, FALSE, sizeof(KlClReading));
    const KlClChain *chain =
        values ? kl_cl_script_chain(script, values) : kl_cl_script_usual_chain(script);

    g_array_set_clear_func(readings, clear_reading);
    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        KlClReading grid = read_grid(script, pass);

        g_array_append_val(readings, grid);
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            const KlClArgument *argument = &pass->kernel->arguments[i];
            const KlClBinding *binding = &pass->bindings[i];
            KlClReading reading = { pass->kernel->name,
                                    argument->name,
                                    spell_role(script, binding),
                                    explain(script, binding),
                                    offer_roles(binding, argument->type),
                                    binding->is_stated };

            g_array_append_val(readings, reading);
        }
    }
    return readings;
}

char *kl_cl_text_bind(const char *text, const char *subject, const char *role)
{
    g_autofree char *escaped = g_regex_escape_string(subject, -1);
    g_autofree char *pattern =
        g_strdup_printf("^[ \\t]*//+[ \\t]*(?i:bind)[ \\t]+%s[ \\t]*[:=].*\\n?", escaped);
    g_autoptr(GRegex) old_line = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(old_line, text, -1, 0, "", 0, NULL);
    g_autofree char *words = g_strstrip(g_strdelimit(g_strdup(role), "\r\n\\", ' '));
    const char *end = rest;

    if (!*words)
        return g_steal_pointer(&rest);

    /* It goes below the comments at the top, of which the first is the summary. */
    while (g_str_has_prefix(end, "//") && strchr(end, '\n'))
        end = strchr(end, '\n') + 1;
    return g_strdup_printf("%.*s// bind %s: %s\n%s", (int)(end - rest), rest, subject, words, end);
}
