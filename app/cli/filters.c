#include "base/error.h"
#include "cli/cli.h"

#include <glib/gi18n.h>

static void add_range(JsonBuilder *json, const char *min_name, const char *max_name, KlRange range)
{
    kl_json_add_number(json, min_name, range.min);
    kl_json_add_number(json, max_name, range.max);
}

static void add_param(JsonBuilder *json, const KlParam *param)
{
    static const char *const types[] = { "integer", "number", "choice" };
    static const char *const units[] = { NULL, "pixels", "percent" };

    json_builder_begin_object(json);
    kl_json_add_string(json, "id", param->id);
    kl_json_add_string(json, "label", _(param->label));
    kl_json_add_string(json, "type", types[param->type]);
    if (param->type == KL_PARAM_CHOICE) {
        kl_json_add_string(json, "default", param->choices[(int)*param->initial].id);
        json_builder_begin_array(json_builder_set_member_name(json, "choices"));
        for (const KlChoice *choice = param->choices; choice->id; choice++)
            json_builder_add_string_value(json, choice->id);
        json_builder_end_array(json);
    } else {
        kl_json_add_number(json, "default", *param->initial);
        add_range(json, "min", "max", param->valid);
        add_range(json, "slider_min", "slider_max", param->slider);
    }
    if (units[param->unit])
        kl_json_add_string(json, "unit", units[param->unit]);
    json_builder_end_object(json);
}

static void print_json(const KlFilter *const *filters)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());

    json_builder_begin_array(json_builder_set_member_name(json, "filters"));
    for (; *filters; filters++) {
        const KlFilter *filter = *filters;

        json_builder_begin_object(json);
        kl_json_add_string(json, "id", filter->id);
        kl_json_add_string(json, "title", _(filter->title));
        kl_json_add_string(json, "summary", _(filter->summary));
        kl_json_add_string(json, "category", kl_category_id(filter->category));
        json_builder_begin_array(json_builder_set_member_name(json, "params"));
        for (int i = 0; i < filter->n_params; i++)
            add_param(json, &filter->params[i]);
        json_builder_end_object(json_builder_end_array(json));
    }
    kl_cli_print_json(json_builder_end_object(json_builder_end_array(json)));
}

static void print_filter(const KlFilter *filter)
{
    g_print("%-15s %s\n", filter->id, _(filter->summary));
    for (int i = 0; i < filter->n_params; i++) {
        const KlParam *param = &filter->params[i];
        g_autofree char *valid = kl_param_describe_valid(param);
        g_autofree char *initial = kl_param_format(param, param->initial);

        g_print("  %-13s ", param->id);
        /* Translators: such as "a whole number from 1 to 1000 (default 5)". */
        g_print(_("%s (default %s)\n"), valid, initial);
    }
}

static int run(char ***argv)
{
    gboolean json = FALSE;
    const GOptionEntry entries[] = { KL_OPTION_JSON(&json), G_OPTION_ENTRY_NULL };
    g_autoptr(GError) error = NULL;

    if (!kl_cli_parse(&kl_command_filters, entries, argv, &error))
        return kl_cli_fail(error);
    if (g_strv_length(*argv) > 2) {
        g_set_error(&error, KL_ERROR, KL_ERROR_USAGE, _("Name one filter, or none to see all"));
        return kl_cli_fail(error);
    }

    g_autofree char *id = (*argv)[1] ? g_utf8_make_valid((*argv)[1], -1) : NULL;
    const KlFilter *one[] = { id ? kl_filter_find(id, &error) : NULL, NULL };
    const KlFilter *const *filters = id ? one : kl_filters();

    if (error)
        return kl_cli_fail(error);
    if (json)
        print_json(filters);
    for (; !json && *filters; filters++)
        print_filter(*filters);
    return KL_EXIT_OK;
}

const KlCommand kl_command_filters = {
    .name = "filters",
    .arguments = "[ID]",
    .summary = N_("List the filters and their parameters"),
    .examples = "  kernlens-cli filters sharpen\n"
                "  kernlens-cli filters --json\n",
    .run = run,
};
