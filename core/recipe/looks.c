#include "recipe/looks.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "look-resources.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

/* Each is a file of data/looks. They are shown in this order. */
static const struct {
    const char *name, *title, *summary;
} bundled[] = {
    { "vivid", N_("Vivid"), N_("Rich colors and crisp contrast") },
    { "golden-hour", N_("Golden Hour"), N_("The warm glow of a low sun") },
    { "faded-film", N_("Faded Film"), N_("Matte shadows, muted colors and a fine grain") },
    { "silver", N_("Silver"), N_("Black and white, with deep shadows and clear detail") },
    { "soft-portrait", N_("Soft Portrait"), N_("Gentle light that is kind to skin") },
    { "cool-morning", N_("Cool Morning"), N_("Bright, pale and a little blue") },
    { "cinema", N_("Cinema"), N_("Teal shadows and orange highlights") },
    { "old-print", N_("Old Print"), N_("Brown tones, dark corners and grain") },
};

/* ---- Names ---- */

/* Equal for names that differ only in letter case, outer spaces or how accents are encoded. */
static char *name_key(const char *name)
{
    g_autofree char *valid = g_strstrip(g_utf8_make_valid(name, -1));
    g_autofree char *folded = g_utf8_casefold(valid, -1);

    return g_utf8_normalize(folded, -1, G_NORMALIZE_DEFAULT);
}

static gboolean is_same_name(const char *a, const char *b)
{
    g_autofree char *first = name_key(a);
    g_autofree char *second = name_key(b);

    return g_str_equal(first, second);
}

/* Escapes what a file's name cannot hold, and a dot that would hide it. */
static char *file_for_name(const char *name)
{
    GString *file = g_string_new(NULL);

    for (const char *c = name; *c; c++) {
        if (*c == '/' || *c == '%' || g_ascii_iscntrl(*c) || (c == name && *c == '.'))
            g_string_append_printf(file, "%%%02X", (guint)*c);
        else
            g_string_append_c(file, *c);
    }
    return g_string_free(g_string_append(file, ".json"), FALSE);
}

/* A file that the user has put there may have a plain % in its name. */
static char *name_of_file(const char *file)
{
    g_autofree char *stem = kl_path_stem(file);
    g_autofree char *name = g_uri_unescape_string(stem, NULL);

    return g_utf8_make_valid(name && g_utf8_validate(name, -1, NULL) ? name : stem, -1);
}

/* ---- Lists ---- */

KlLook *kl_look_copy(const KlLook *self)
{
    KlLook *copy = g_new(KlLook, 1);

    *copy = (KlLook){ g_strdup(self->name), g_strdup(self->title), self->summary,
                      g_strdup(self->path) };
    return copy;
}

void kl_look_free(KlLook *self)
{
    g_free(self->name);
    g_free(self->title);
    g_free(self->path);
    g_free(self);
}

char *kl_looks_folder(void)
{
    return g_build_filename(g_get_user_data_dir(), "kernlens", "looks", NULL);
}

GPtrArray *kl_looks_bundled(void)
{
    GPtrArray *looks = g_ptr_array_new_with_free_func((GDestroyNotify)kl_look_free);

    for (guint i = 0; i < G_N_ELEMENTS(bundled); i++)
        g_ptr_array_add(looks, kl_look_copy(&(KlLook){ (char *)bundled[i].name, _(bundled[i].title),
                                                       _(bundled[i].summary) }));
    return looks;
}

static int compare_looks(const void *a, const void *b)
{
    const KlLook *first = *(KlLook *const *)a;
    const KlLook *second = *(KlLook *const *)b;
    g_autofree char *first_key = name_key(first->name);
    g_autofree char *second_key = name_key(second->name);
    int order = g_utf8_collate(first_key, second_key);

    return order ? order : strcmp(first->path, second->path);
}

static GPtrArray *list_users(void)
{
    GPtrArray *looks = g_ptr_array_new_with_free_func((GDestroyNotify)kl_look_free);
    g_autofree char *folder = kl_looks_folder();
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

    for (const char *file = NULL; files && (file = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, file, NULL);
        g_autofree char *name = name_of_file(file);

        if (*file != '.' && kl_path_has_extension(file, "json") &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(looks, kl_look_copy(&(KlLook){ name, name, "", path }));
    }
    g_ptr_array_sort(looks, compare_looks);
    return looks;
}

/* A script may use the English title in any language. */
static gboolean answers_to(const KlLook *self, const char *name)
{
    for (guint i = 0; !self->path && i < G_N_ELEMENTS(bundled); i++) {
        if (g_str_equal(self->name, bundled[i].name) && is_same_name(name, bundled[i].title))
            return TRUE;
    }
    return is_same_name(name, self->name) || is_same_name(name, self->title);
}

/* Two files may differ only in letter case, and then the exact name wins. */
static const KlLook *find_in(const GPtrArray *looks, const char *name)
{
    const KlLook *similar = NULL;

    for (guint i = 0; i < looks->len; i++) {
        const KlLook *look = looks->pdata[i];

        if (g_str_equal(look->name, name))
            return look;
        if (!similar && answers_to(look, name))
            similar = look;
    }
    return similar;
}

GPtrArray *kl_looks_list(void)
{
    GPtrArray *looks = list_users();
    g_autoptr(GPtrArray) ours = kl_looks_bundled();

    for (guint i = 0; i < ours->len; i++) {
        if (!find_in(looks, ((KlLook *)ours->pdata[i])->name))
            g_ptr_array_add(looks, kl_look_copy(ours->pdata[i]));
    }
    return looks;
}

KlLook *kl_look_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) looks = kl_looks_list();
    const KlLook *look = find_in(looks, name);

    if (look)
        return kl_look_copy(look);

    g_autofree char *typed = g_utf8_make_valid(name, -1);
    g_autoptr(GString) known = g_string_new(NULL);

    for (guint i = 0; i < looks->len; i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", ((KlLook *)looks->pdata[i])->name);
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                _("There is no look or recipe file “%s”. The looks are: %s"), typed, known->str);
    return NULL;
}

gboolean kl_look_name_is_bundled(const char *name)
{
    g_autoptr(GPtrArray) ours = kl_looks_bundled();

    return find_in(ours, name) != NULL;
}

/* ---- Contents ---- */

KlRecipe *kl_look_load(const KlLook *self, KlModelOpener open_model, GError **error)
{
    if (self->path)
        return kl_recipe_load(self->path, open_model, error);

    g_autofree char *path = g_strdup_printf("/org/kernlens/looks/%s.json", self->name);
    g_autoptr(GBytes) json = g_resource_lookup_data(kl_looks_get_resource(), path, 0, NULL);

    return kl_recipe_from_json(g_bytes_get_data(json, NULL), -1, NULL, NULL, error);
}

gboolean kl_look_save(const char *name, const KlRecipe *recipe, GError **error)
{
    g_autofree char *clean = g_strstrip(g_utf8_make_valid(name, -1));

    if (!*clean || g_utf8_strlen(clean, -1) > KL_MAX_LOOK_NAME)
        return kl_fail(error, KL_ERROR_USAGE, _("A look needs a name of 1 to %d characters"),
                       KL_MAX_LOOK_NAME);

    g_autoptr(GPtrArray) looks = list_users();
    const KlLook *old = find_in(looks, clean);
    g_autofree char *folder = kl_looks_folder();
    g_autofree char *file = file_for_name(clean);
    g_autofree char *path = g_build_filename(folder, file, NULL);

    /* The paths in a recipe start from where its folder really is. A failure shows in writing. */
    g_mkdir_with_parents(folder, 0700);

    g_autofree char *json = kl_recipe_to_json(recipe, folder);

    /* The name takes its new letter case last, so that there is one whole look at every moment. */
    if (!kl_file_keep(old ? old->path : path, json, strlen(json), error))
        return FALSE;
    return !old || g_rename(old->path, path) == 0 || kl_file_fail_errno(error);
}

gboolean kl_look_delete(const KlLook *self, GError **error)
{
    if (g_unlink(self->path) == 0 || errno == ENOENT)
        return TRUE;
    kl_file_fail_errno(error);
    kl_file_prefix_error(error, self->path);
    return FALSE;
}

KlRecipe *kl_recipe_open(const char *name, KlModelOpener open_model, GError **error)
{
    /* A folder may well be called after the look whose results it holds. */
    gboolean is_file =
        g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR);
    gboolean is_like_path = strchr(name, '/') || kl_path_has_extension(name, "json");
    g_autoptr(KlLook) look = is_file ? NULL : kl_look_find(name, is_like_path ? NULL : error);

    if (look)
        return kl_look_load(look, open_model, error);
    return is_file || is_like_path ? kl_recipe_load(name, open_model, error) : NULL;
}
