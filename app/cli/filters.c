#include "base/error.h"
#include "cli/cli.h"
#include "recipe/user-filters.h"

#include <glib/gi18n.h>

static void add_range(JsonBuilder *json, const char *min_name, const char *max_name, KlRange range)
{
    kl_json_add_number(json, min_name, range.min);
    kl_json_add_number(json, max_name, range.max);
}

static void add_default(JsonBuilder *json, const KlParam *param)
{
    g_autofree char *text = kl_param_format(param, kl_param_initial(param));

    if (param->type == KL_PARAM_SWITCH)
        kl_json_add_boolean(json, "default", *param->initial != 0);
    else
        kl_json_add_string(json, "default", text);
}

static void add_param(JsonBuilder *json, const KlParam *param)
{
    static const char *const types[] = {
        [KL_PARAM_INTEGER] = "integer", [KL_PARAM_NUMBER] = "number",
        [KL_PARAM_CHOICE] = "choice",   [KL_PARAM_SWITCH] = "switch",
        [KL_PARAM_ANGLE] = "angle",     [KL_PARAM_POINT] = "point",
        [KL_PARAM_COLOR] = "color",     [KL_PARAM_RATIO] = "ratio",
        [KL_PARAM_CURVE] = "curve",     [KL_PARAM_FILE] = "file",
        [KL_PARAM_STROKES] = "strokes", [KL_PARAM_LIST] = "list",
    };
    static const char *const units[] = { NULL, "pixels", "percent" };

    json_builder_begin_object(json);
    kl_json_add_string(json, "id", param->id);
    kl_json_add_string(json, "label", param->label);
    kl_json_add_string(json, "type", types[param->type]);
    if (param->type == KL_PARAM_INTEGER || param->type == KL_PARAM_NUMBER ||
        param->type == KL_PARAM_ANGLE) {
        kl_json_add_number(json, "default", *param->initial);
        add_range(json, "min", "max", param->valid);
        add_range(json, "slider_min", "slider_max", param->slider);
    } else {
        add_default(json, param);
    }
    if (param->type == KL_PARAM_CHOICE) {
        json_builder_begin_array(json_builder_set_member_name(json, "choices"));
        for (const KlChoice *choice = param->choices; choice->id; choice++)
            json_builder_add_string_value(json, choice->id);
        json_builder_end_array(json);
    }
    if (param->placeholder)
        kl_json_add_string(json, "placeholder", param->placeholder);
    if (units[param->unit])
        kl_json_add_string(json, "unit", units[param->unit]);
    json_builder_end_object(json);
}

/* A filter, and what to give -f for it. */
typedef struct {
    const KlFilter *filter;
    char *id;
    gboolean is_mask;
} Entry;

static void clear_entry(void *data)
{
    Entry *entry = data;

    kl_filter_unref(entry->filter);
    g_free(entry->id);
}

/* Its own, and then those that every mask has; or NULL after the last. */
static const KlParam *param_at(const Entry *entry, int index)
{
    const KlFilter *filter = entry->filter;
    KlStep mask = kl_step_new(filter);

    if (index < filter->n_params)
        return &filter->params[index];
    index -= filter->n_params;
    for (int i = 0; entry->is_mask && i < KL_N_MASK_SETTINGS; i++) {
        g_autofree char *name = kl_mask_setting_name(&mask, i);

        if (g_str_equal(name, kl_mask_settings[i].id) && index-- == 0)
            return &kl_mask_settings[i];
    }
    return NULL;
}

/* Nothing here is translated, as scripts read it. */
static void print_json(const GArray *entries)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());

    json_builder_begin_array(json_builder_set_member_name(json, "filters"));
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        const KlFilter *filter = entry->filter;
        g_autofree char *path = g_filename_display_name(filter->id);

        json_builder_begin_object(json);
        kl_json_add_string(json, "id", entry->id);
        kl_json_add_string(json, "title", filter->title);
        kl_json_add_string(json, "summary", filter->summary);
        kl_json_add_string(json, "category", kl_category_id(filter->category));
        if (kl_filter_is_users(filter))
            kl_json_add_string(json, "path", path);
        kl_json_add_boolean(json, "needs_opencl", kl_filter_is_native(filter));
        json_builder_begin_array(json_builder_set_member_name(json, "params"));
        for (int p = 0; param_at(entry, p); p++)
            add_param(json, param_at(entry, p));
        json_builder_end_object(json_builder_end_array(json));
    }
    kl_cli_print_json(json_builder_end_object(json_builder_end_array(json)));
}

static void print_entry(const Entry *entry)
{
    const KlFilter *filter = entry->filter;

    /* A user's own words are not looked up among ours. */
    g_print("%-19s %s\n", entry->id,
            kl_filter_is_users(filter) ? filter->summary : _(filter->summary));
    for (int i = 0; param_at(entry, i); i++) {
        const KlParam *param = param_at(entry, i);
        g_autofree char *valid = kl_param_describe_valid(param);
        g_autofree char *initial = param->placeholder
                                       ? g_strdup(param->placeholder)
                                       : kl_param_format(param, kl_param_initial(param));

        g_print("  %-17s ", param->id);
        if (!*initial) {
            g_print("%s\n", valid);
            continue;
        }
        /* Translators: such as "a whole number from 1 to 1000 (default 5)". */
        g_print(_("%s (default %s)\n"), valid, initial);
    }
}

/* Takes @filter. */
static void add_entry(GArray *entries, const KlFilter *filter, const char *id)
{
    Entry entry = { filter, g_filename_display_name(id), kl_mask_find(id) == filter };

    g_array_append_val(entries, entry);
}

/* Whether the name of the user's file at @path leads to it, and to nothing else. */
static gboolean goes_by_name(const char *path, const char *name, char **paths)
{
    for (; *paths; paths++) {
        g_autofree char *other = kl_user_filter_name(*paths);

        if (*paths != path && kl_name_matches(name, other))
            return FALSE;
    }
    return !kl_filter_find(name, NULL) && !strchr(name, ':') && !kl_filter_source_is_path(name);
}

/* A file of the user's that is wrong is reported, and the others are still listed. */
static void add_all(GArray *entries)
{
    g_auto(GStrv) paths = kl_user_filters_list();

    for (const KlFilter *const *filter = kl_filters(); *filter; filter++)
        add_entry(entries, kl_filter_ref(*filter), (*filter)->id);
    for (char **path = paths; *path; path++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *name = kl_user_filter_name(*path);
        const KlFilter *filter = kl_filter_open(*path, NULL, NULL, &error);

        if (filter)
            add_entry(entries, filter, goes_by_name(*path, name, paths) ? name : *path);
        else
            kl_cli_say(error->message);
    }
}

static void add_masks(GArray *entries)
{
    for (const KlFilter *const *mask = kl_masks(); *mask; mask++)
        add_entry(entries, kl_filter_ref(*mask), (*mask)->id);
}

static int run(char ***argv)
{
    gboolean json = FALSE;
    gboolean masks = FALSE;
    const GOptionEntry options[] = {
        { "masks", 0, 0, G_OPTION_ARG_NONE, &masks, N_("List the kinds of mask instead") },
        KL_OPTION_JSON(&json),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;

    if (!kl_cli_parse(&kl_command_filters, options, argv, &error))
        return kl_cli_fail(error);
    if (g_strv_length(*argv) > 2) {
        g_set_error(&error, KL_ERROR, KL_ERROR_USAGE, _("Name one filter, or none to see all"));
        return kl_cli_fail(error);
    }

    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    const char *id = (*argv)[1];
    const KlFilter *named = id && masks ? kl_mask_find(id) : NULL;

    if (id)
        named = named ? kl_filter_ref(named) : kl_filter_open(id, NULL, NULL, &error);
    g_array_set_clear_func(entries, clear_entry);
    if (error)
        return kl_cli_fail(error);
    if (named)
        add_entry(entries, named, kl_filter_is_users(named) ? id : named->id);
    else if (masks)
        add_masks(entries);
    else
        add_all(entries);
    if (json)
        print_json(entries);
    for (guint i = 0; !json && i < entries->len; i++)
        print_entry(&g_array_index(entries, Entry, i));
    return KL_EXIT_OK;
}

const KlCommand kl_command_filters = {
    .name = "filters",
    .arguments = N_("[ID | FILE]"),
    .summary = N_("List the filters and their parameters"),
    .examples = "  kernlens-cli filters sharpen\n"
                "  kernlens-cli filters glow.mfg\n"
                "  kernlens-cli filters --masks\n"
                "  kernlens-cli filters --json\n",
    .run = run,
};
