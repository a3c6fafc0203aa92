/* Recipes as JSON. Values are checked as text, by the same code that reads the command line. */
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "recipe/recipe.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

/* A recipe is written in the oldest version that can hold it. */
enum {
    PLAIN_VERSION = 1,
    FORMAT_VERSION = 2, /* has masks and blend modes */
};

/* A string as it is, and anything else as JSON. Free with g_free(). */
static char *node_text(JsonNode *node)
{
    if (json_node_get_value_type(node) == G_TYPE_STRING)
        return json_node_dup_string(node);
    if (json_node_get_value_type(node) == G_TYPE_DOUBLE)
        return kl_text_from_number(json_node_get_double(node));
    return json_to_string(node, FALSE);
}

/* The member @name in any letter case; NULL if there is none, or @node is no object. */
static JsonNode *find_member(JsonNode *node, const char *name)
{
    JsonObjectIter iter;
    const char *key = NULL;
    JsonNode *value = NULL;

    if (!node || !JSON_NODE_HOLDS_OBJECT(node))
        return NULL;
    json_object_iter_init_ordered(&iter, json_node_get_object(node));
    while (json_object_iter_next_ordered(&iter, &key, &value)) {
        if (kl_name_matches(key, name))
            return value;
    }
    return NULL;
}

typedef struct {
    KlStep *step;
    const char *folder;
    KlModelOpener open_model;
    KlRecipeShelf *shelf; /* or NULL */
} Reading;

typedef gboolean (*MemberFunc)(Reading to, const char *key, JsonNode *value, GError **error);

static gboolean read_members(Reading to, JsonNode *object, MemberFunc read, GError **error)
{
    JsonObjectIter iter;
    const char *key = NULL;
    JsonNode *value = NULL;

    json_object_iter_init_ordered(&iter, json_node_get_object(object));
    while (json_object_iter_next_ordered(&iter, &key, &value)) {
        if (!read(to, key, value, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_setting(Reading to, const char *key, JsonNode *value, GError **error)
{
    g_autofree char *text = node_text(value);

    return kl_step_set(to.step, key, text, to.folder, error);
}

static gboolean read_step(Reading to, JsonNode *node, gboolean is_mask, GError **error);

static gboolean read_masks(Reading to, JsonNode *value, GError **error)
{
    if (!JSON_NODE_HOLDS_ARRAY(value))
        return kl_fail(error, KL_ERROR_FILE, _("“masks” must be a list"));
    for (guint i = 0; i < json_array_get_length(json_node_get_array(value)); i++) {
        g_auto(KlStep) mask = { 0 };
        g_autoptr(GError) cause = NULL;

        if (!read_step((Reading){ &mask, to.folder, to.open_model, to.shelf },
                       json_array_get_element(json_node_get_array(value), i), TRUE, &cause) ||
            !kl_step_add_mask(to.step, &mask, &cause))
            return kl_fail(error, KL_ERROR_FILE, _("Mask %u: %s"), i + 1, cause->message);
    }
    return TRUE;
}

static gboolean read_blend(KlStep *step, JsonNode *value, GError **error)
{
    g_autofree char *text = node_text(value);

    return kl_step_set_blend(step, text, error);
}

static gboolean read_step_member(Reading to, const char *key, JsonNode *value, GError **error)
{
    if (kl_name_matches(key, "id"))
        return TRUE;
    if (kl_name_matches(key, "opacity"))
        return read_setting(to, KL_STEP_OPACITY, value, error);
    if (kl_name_matches(key, "params")) {
        if (!JSON_NODE_HOLDS_OBJECT(value))
            return kl_fail(error, KL_ERROR_FILE, _("“params” must be an object"));
        return read_members(to, value, read_setting, error);
    }
    if (to.step->is_mask)
        return kl_fail(error, KL_ERROR_FILE, _("There is no key “%s”. Choose from: %s"), key,
                       "id, params, opacity");
    if (kl_name_matches(key, "masks"))
        return read_masks(to, value, error);
    if (kl_name_matches(key, "blend"))
        return read_blend(to.step, value, error);
    if (kl_name_matches(key, "enabled")) {
        if (json_node_get_value_type(value) != G_TYPE_BOOLEAN)
            return kl_fail(error, KL_ERROR_FILE, _("“enabled” must be true or false"));
        to.step->enabled = json_node_get_boolean(value);
        return TRUE;
    }
    return kl_fail(error, KL_ERROR_FILE, _("There is no key “%s”. Choose from: %s"), key,
                   "id, params, enabled, opacity, blend, masks");
}

static gboolean take_from_shelf(Reading to, const char *key)
{
    const KlStep *step = to.shelf ? g_hash_table_lookup(to.shelf, key) : NULL;

    if (step)
        *to.step = kl_step_hold(step);
    return step != NULL;
}

static void put_on_shelf(Reading to, const char *key)
{
    if (!to.shelf || !to.step->filter)
        return;

    KlStep held = kl_step_hold(to.step);

    g_hash_table_insert(to.shelf, g_strdup(key), g_memdup2(&held, sizeof held));
}

static char *key_of(const char *id, const char *folder, gboolean is_mask)
{
    g_autofree char *start = folder ? g_canonicalize_filename(folder, NULL) : NULL;
    g_autofree char *path =
        kl_filter_source_is_path(id) ? g_canonicalize_filename(id, start) : NULL;

    return g_strconcat(is_mask ? "mask " : "filter ", path ? path : id, NULL);
}

void kl_recipe_shelf_add(KlRecipeShelf *self, const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);
    g_autofree char *key = key_of(filter->id, NULL, FALSE);

    put_on_shelf((Reading){ &step, .shelf = self }, key);
}

static gboolean open_step(Reading to, const char *id, gboolean is_mask, GError **error)
{
    g_autofree char *key = key_of(id, to.folder, is_mask);

    if (take_from_shelf(to, key))
        return TRUE;

    const KlFilter *filter = is_mask ? NULL : kl_filter_open(id, to.folder, to.open_model, error);

    if (is_mask)
        *to.step = kl_mask_open(id, to.folder, to.open_model, error);
    else if (filter)
        *to.step = kl_step_new(filter);
    to.step->unsettled = 0; /* a recipe gives the same picture for good */
    put_on_shelf(to, key);
    return to.step->filter != NULL;
}

/* The caller must release the step, even after a failure. */
static gboolean read_step(Reading to, JsonNode *node, gboolean is_mask, GError **error)
{
    JsonNode *id = find_member(node, "id");

    if (!id)
        return kl_fail(error, KL_ERROR_FILE, _("It must be an object with an “id”"));

    g_autofree char *text = node_text(id);
    g_autofree char *path = kl_path_unescape(text);

    return open_step(to, path, is_mask, error) && read_members(to, node, read_step_member, error) &&
           kl_step_check_named(to.step, error);
}

/* Steps that are written alike share their pictures. */
static gboolean read_top_step(Reading to, JsonNode *node, GError **error)
{
    g_autofree char *key = json_to_string(node, FALSE);

    if (take_from_shelf(to, key))
        return TRUE;
    if (!read_step(to, node, FALSE, error))
        return FALSE;
    put_on_shelf(to, key);
    return TRUE;
}

static gboolean check_version(JsonNode *version, GError **error)
{
    g_autofree char *text = node_text(version);
    double number = g_ascii_strtod(text, NULL);

    if (number > FORMAT_VERSION)
        return kl_fail(error, KL_ERROR_FILE,
                       _("The recipe has version %s, so it needs a newer Kernlens"), text);
    return number == PLAIN_VERSION || number == FORMAT_VERSION ||
           kl_fail(error, KL_ERROR_FILE, _("“%s” is not a version of recipes"), text);
}

/* With a shelf, it goes on past a step that it cannot read. */
static KlRecipe *read_recipe(Reading with, const char *json, gsize size_bytes, GError **error)
{
    g_autoptr(JsonNode) root = kl_json_parse(json, size_bytes, error);

    if (!root)
        return NULL;

    JsonNode *version = find_member(root, "version");
    JsonNode *filters = find_member(root, "filters");

    if (version && !check_version(version, error))
        return NULL;
    if (!version || !filters || !JSON_NODE_HOLDS_ARRAY(filters)) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                    _("Not a recipe: it needs a “version” and a list of “filters”"));
        return NULL;
    }

    g_autoptr(KlRecipe) self = kl_recipe_new();
    JsonArray *steps = json_node_get_array(filters);

    for (guint i = 0; i < json_array_get_length(steps); i++) {
        g_auto(KlStep) step = { 0 };
        g_autoptr(GError) cause = NULL;

        with.step = &step;
        if (read_top_step(with, json_array_get_element(steps, i), &cause)) {
            kl_recipe_append(self, &step);
            continue;
        }
        if (error && !*error)
            g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("Filter %u: %s"), i + 1, cause->message);
        if (!with.shelf)
            return NULL;
    }
    return g_steal_pointer(&self);
}

KlRecipe *kl_recipe_from_json(const char *json, gssize length, const char *folder,
                              KlModelOpener open_model, GError **error)
{
    return read_recipe((Reading){ NULL, folder, open_model }, json,
                       length < 0 ? strlen(json) : (gsize)length, error);
}

static void free_shelved(void *step)
{
    kl_step_release(step);
    g_free(step);
}

KlRecipeShelf *kl_recipe_shelf_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_shelved);
}

KlRecipe *kl_recipe_salvage(const char *json, const char *folder, KlModelOpener open_model,
                            KlRecipeShelf *shelf, GError **lack)
{
    KlRecipe *self =
        read_recipe((Reading){ NULL, folder, open_model, shelf }, json, strlen(json), lack);

    return self ? self : kl_recipe_new();
}

KlRecipe *kl_recipe_load(const char *path, KlModelOpener open_model, GError **error)
{
    g_autoptr(GBytes) json = kl_file_read(path, KL_MAX_JSON_BYTES, error);
    g_autofree char *folder = strchr(path, '/') ? g_path_get_dirname(path) : NULL;
    KlRecipe *self =
        json ? kl_recipe_from_json(g_bytes_get_data(json, NULL), (gssize)g_bytes_get_size(json),
                                   folder, open_model, error)
             : NULL;

    if (!self)
        kl_file_prefix_error(error, path);
    return self;
}

/* The names from the root to @folder. Links are resolved, as ".." does not go back through one. */
static GStrv split_folder(const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *absolute = g_canonicalize_filename(real ? real : folder, NULL);

    return g_strsplit(g_path_skip_root(absolute), "/", -1);
}

static char *relative_path(const char *path, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) from = split_folder(folder);
    g_auto(GStrv) to = split_folder(parent);
    GString *relative = g_string_new(NULL);
    int shared = 0;

    while (from[shared] && g_strcmp0(from[shared], to[shared]) == 0)
        shared++;
    for (int i = shared; from[i]; i++)
        g_string_append(relative, "../");
    for (int i = shared; to[i]; i++)
        g_string_append_printf(relative, "%s/", to[i]);
    return g_string_free(g_string_append(relative, name), FALSE);
}

static char *written_path(const char *path, const char *folder)
{
    g_autofree char *relative = relative_path(path, folder ? folder : ".");

    return kl_path_escape(relative, "");
}

static void append_string(GString *json, const char *text)
{
    g_string_append_c(json, '"');
    for (const char *c = text; *c; c++) {
        if (g_ascii_iscntrl(*c))
            g_string_append_printf(json, "\\u%04x", *c);
        else
            g_string_append_printf(json, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
    }
    g_string_append_c(json, '"');
}

/* JSON-GLib would print 0.3 with 17 digits. */
static void append_member(GString *json, const char *name, const KlParam *param, KlValue value,
                          const char *folder)
{
    g_autofree char *text = param->type == KL_PARAM_FILE && value.data
                                ? written_path(value.data->name, folder)
                                : kl_param_format(param, value);
    gboolean bare = param->type == KL_PARAM_CHOICE
                        ? g_regex_match_simple("^(0|[1-9][0-9]{0,8})$", text, 0, 0)
                        : param->type <= KL_PARAM_ANGLE && !value.is_relative;

    if (json->str[json->len - 1] != '{')
        g_string_append(json, ", ");
    append_string(json, name);
    g_string_append(json, ": ");
    if (bare)
        g_string_append(json, text);
    else
        append_string(json, text);
}

static void append_params(GString *json, const KlStep *step, const char *folder)
{
    const KlParam *params = step->filter->params;

    g_string_append(json, ", \"params\": {");
    for (int i = 0; i < step->filter->n_params; i++) {
        if (kl_step_tells_param(step, i))
            append_member(json, params[i].id, &params[i], step->values[i], folder);
    }
    for (int i = 0; i < KL_N_MASK_SETTINGS; i++) {
        g_autofree char *name = kl_mask_setting_name(step, i);

        if (*step->settings[i].numbers != 0)
            append_member(json, name, &kl_mask_settings[i], step->settings[i], folder);
    }
    g_string_append_c(json, '}');
}

static void append_step(GString *json, const KlStep *step, const char *folder)
{
    g_autofree char *id = kl_filter_is_users(step->filter) ? written_path(step->filter->id, folder)
                                                           : g_strdup(step->filter->id);

    g_string_append(json, "{\"id\": ");
    append_string(json, id);
    append_params(json, step, folder);
    if (!step->enabled)
        g_string_append(json, ", \"enabled\": false");
    if (step->opacity != 1)
        append_member(json, "opacity", &kl_param_opacity, (KlValue){ { step->opacity } }, folder);
    if (step->blend != KL_BLEND_NORMAL)
        append_member(json, "blend", &kl_param_blend, (KlValue){ { step->blend } }, folder);
    for (guint i = 0; i < kl_step_count_masks(step); i++) {
        g_string_append(json, i ? ",\n      " : ", \"masks\": [\n      ");
        append_step(json, kl_recipe_step(step->masks, i), folder);
    }
    g_string_append(json, step->masks ? "\n    ]}" : "}");
}

static int version_for(const KlRecipe *self)
{
    for (guint i = 0; i < self->len; i++) {
        if (kl_recipe_step(self, i)->masks || kl_recipe_step(self, i)->blend != KL_BLEND_NORMAL)
            return FORMAT_VERSION;
    }
    return PLAIN_VERSION;
}

char *kl_recipe_to_json(const KlRecipe *self, const char *folder)
{
    GString *json = g_string_new(NULL);

    g_string_printf(json, "{\n  \"version\": %d,\n  \"filters\": [", version_for(self));
    for (guint i = 0; i < self->len; i++) {
        g_string_append(json, i ? ",\n    " : "\n    ");
        append_step(json, kl_recipe_step(self, i), folder);
    }
    g_string_append(json, "\n  ]\n}\n");
    return g_string_free(json, FALSE);
}
