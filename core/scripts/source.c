#include "scripts/source.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "scripts/cube/cube-file.h"
#include "scripts/onnx/model-file.h"
#include "scripts/package.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <string.h>

gboolean kl_filter_source_is_model(const char *path)
{
    return kl_path_has_extension(path, "onnx");
}

gboolean kl_filter_source_has_no_code(const char *path)
{
    return kl_filter_source_is_model(path) || kl_path_has_extension(path, "cube");
}

gboolean kl_filter_source_is_path(const char *path)
{
    return kl_path_has_extension(path, "mfg") || kl_path_has_extension(path, "mar") ||
           kl_path_has_extension(path, "cl") || kl_filter_source_has_no_code(path);
}

static char *clean_text(const char *text)
{
    GString *clean = g_string_new(NULL);

    if (g_str_has_prefix(text, KL_BYTE_ORDER_MARK))
        text += strlen(KL_BYTE_ORDER_MARK);
    for (const char *c = text; *c; c++) {
        if (*c != '\r')
            g_string_append_c(clean, *c);
        else if (c[1] != '\n')
            g_string_append_c(clean, '\n');
    }
    return g_string_free(clean, FALSE);
}

KlFilterSource *kl_filter_source_new(const char *path, const char *text)
{
    KlFilterSource *self = g_new0(KlFilterSource, 1);

    self->language = kl_filter_source_is_model(path)     ? KL_LANGUAGE_ONNX
                     : kl_path_has_extension(path, "cl") ? KL_LANGUAGE_OPENCL
                                                         : KL_LANGUAGE_MFG;
    self->path = g_strdup(path);
    self->text = clean_text(text);
    self->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return self;
}

static gboolean check_text(const char *text, gsize size_bytes, GError **error)
{
    const char *end = NULL;
    int line = 1;

    if (size_bytes > KL_MAX_SOURCE_BYTES)
        return kl_file_fail_too_large(KL_MAX_SOURCE_BYTES, error);
    if (g_utf8_validate_len(text, size_bytes, &end))
        return TRUE;
    if (!kl_text_check_not_utf16(text, size_bytes, error))
        return FALSE;
    for (const char *c = text; c < end; c++)
        line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    if (!*end)
        return kl_fail(error, KL_ERROR_FILE, _("This is not text: line %d has a NUL byte"), line);
    return kl_fail(error, KL_ERROR_FILE, _("Line %d is not valid UTF-8. Save the file as UTF-8"),
                   line);
}

static KlFilterSource *source_from_bytes(const char *path, GBytes *bytes, GError **error)
{
    gsize size_bytes = 0;
    const char *data = g_bytes_get_data(bytes, &size_bytes);
    g_autoptr(GString) text = g_string_new_len(data, (gssize)size_bytes);

    return check_text(text->str, text->len, error) ? kl_filter_source_new(path, text->str) : NULL;
}

static KlFilterSource *load_text(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read_regular(path, KL_MAX_SOURCE_BYTES, error);

    return bytes ? source_from_bytes(path, bytes, error) : NULL;
}

static KlFilterSource *load_package(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read_regular(path, KL_MAX_PACKAGE_BYTES, error);
    g_autoptr(GHashTable) files = bytes ? kl_package_unpack(bytes, error) : NULL;
    const char *script = files ? kl_package_find_script(files, error) : NULL;
    KlFilterSource *self =
        script ? source_from_bytes(path, g_hash_table_lookup(files, script), error) : NULL;

    if (!self) {
        if (script)
            kl_file_prefix_error(error, script);
        return NULL;
    }
    g_hash_table_remove(files, script);
    g_hash_table_unref(self->files);
    self->files = g_steal_pointer(&files);
    self->packaged = TRUE;
    return self;
}

static KlFilterSource *load_model(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read_regular(path, KL_MAX_MODEL_BYTES, error);

    return bytes ? kl_model_filter_source_new(path, bytes, error) : NULL;
}

static KlFilterSource *load_cube(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read_regular(path, KL_MAX_CUBE_BYTES, error);

    return bytes ? kl_cube_source_new(path, bytes, error) : NULL;
}

KlFilterSource *kl_filter_source_read(const char *path, GError **error)
{
    if (kl_filter_source_is_model(path))
        return load_model(path, error);
    if (kl_path_has_extension(path, "cube"))
        return load_cube(path, error);
    return kl_path_has_extension(path, "mar") ? load_package(path, error) : load_text(path, error);
}

KlFilterSource *kl_filter_source_load(const char *path, GError **error)
{
    KlFilterSource *self = kl_filter_source_read(path, error);

    if (!self)
        kl_file_prefix_error(error, path);
    return self;
}

KlFilterSource *kl_filter_source_copy(const KlFilterSource *self)
{
    KlFilterSource *copy = kl_filter_source_new(self->path, self->text);
    GHashTableIter iter;
    void *name = NULL, *bytes = NULL;

    copy->language = self->language;
    copy->packaged = self->packaged;
    g_hash_table_iter_init(&iter, self->files);
    while (g_hash_table_iter_next(&iter, &name, &bytes))
        g_hash_table_insert(copy->files, g_strdup(name), g_bytes_ref(bytes));
    return copy;
}

void kl_filter_source_free(KlFilterSource *self)
{
    g_free(self->path);
    g_free(self->text);
    g_hash_table_unref(self->files);
    g_free(self);
}

/* Filters come from Windows and macOS, where letter case and the spelling of accents are free. */
static char *loose_name(const char *name)
{
    g_autofree char *text = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(g_strdelimit(text, "\\", '/'), -1);

    return g_utf8_normalize(folded + (g_str_has_prefix(folded, "./") ? 2 : 0), -1, G_NORMALIZE_NFC);
}

static gboolean is_same_name(void *name, void *bytes, void *wanted)
{
    g_autofree char *left = loose_name(name);
    g_autofree char *right = loose_name(wanted);

    return g_str_equal(left, right);
}

/* The real path of @name in @folder, or NULL. */
static char *find_in_folder(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *found = realpath(path, NULL);
    g_autoptr(GDir) listing = found ? NULL : g_dir_open(folder, 0, NULL);

    for (const char *entry; listing && !found && (entry = g_dir_read_name(listing));) {
        if (is_same_name((void *)entry, NULL, (void *)name)) {
            g_autofree char *similar = g_build_filename(folder, entry, NULL);

            found = realpath(similar, NULL);
        }
    }
    return found;
}

char *kl_filter_source_locate(const KlFilterSource *self, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(self->path);

    return self->packaged ? NULL : find_in_folder(folder, name);
}

/* NULL, with no error, if there is no such file. */
static GBytes *read_beside(const char *script_path, const char *name, GError **error)
{
    g_autofree char *given = g_path_get_dirname(script_path);
    g_autofree char *folder = realpath(given, NULL);
    g_autofree char *path = folder ? find_in_folder(folder, name) : NULL;

    if (!path)
        return NULL;

    g_autofree char *prefix = g_build_filename(folder, "/", NULL);

    if (g_str_has_prefix(path, prefix))
        return kl_file_read_regular(path, KL_MAX_PACKAGE_BYTES, error);
    g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("A filter can only use files in its own folder"));
    return NULL;
}

GBytes *kl_filter_source_fetch(KlFilterSource *self, const char *name, GError **error)
{
    GBytes *bytes = g_hash_table_lookup(self->files, name);
    GError *failure = NULL;

    if (!bytes && self->packaged) {
        bytes = g_hash_table_find(self->files, is_same_name, (void *)name);
    } else if (!bytes) {
        bytes = read_beside(self->path, name, &failure);
        if (bytes)
            g_hash_table_insert(self->files, g_strdup(name), bytes);
    }
    if (bytes)
        return bytes;
    if (!failure)
        failure = g_error_new_literal(G_FILE_ERROR, G_FILE_ERROR_NOENT,
                                      self->packaged ? _("The package has no such file")
                                                     : _("The filter’s folder has no such file"));
    kl_file_prefix_error(&failure, name);
    g_propagate_error(error, failure);
    return NULL;
}
