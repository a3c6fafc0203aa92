/* A record lies at SIZE/DIGEST/NAME. So a photo with no edits is seldom read, let alone hashed; and
 * two copies of one photo each have a stack. */
#include "jobs/edit-store.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

#define GROUP "Edits"

enum {
    FORMAT_VERSION = 1,
    MAX_RECORD_BYTES = 3 * KL_MAX_JSON_BYTES,
    BLOCK_BYTES = 1 << 20,
};

struct KlOriginal {
    GFile *file;
    GBytes *contents;  /* or NULL */
    gint64 size_bytes; /* this and the next are found out on first need */
    char *digest;
};

KlOriginal *kl_original_new(GFile *file, GBytes *contents)
{
    KlOriginal *self = g_atomic_rc_box_new(KlOriginal);

    *self = (KlOriginal){ g_object_ref(file), contents ? g_bytes_ref(contents) : NULL,
                          contents ? (gint64)g_bytes_get_size(contents) : -1 };
    return self;
}

KlOriginal *kl_original_ref(KlOriginal *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void original_clear(void *data)
{
    KlOriginal *self = data;

    g_object_unref(self->file);
    g_bytes_unref(self->contents);
    g_free(self->digest);
}

void kl_original_unref(KlOriginal *self)
{
    g_atomic_rc_box_release_full(self, original_clear);
}

GFile *kl_original_file(const KlOriginal *self)
{
    return self->file;
}

GPtrArray *kl_original_list_of(KlOriginal *first)
{
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)kl_original_unref);

    if (first)
        g_ptr_array_add(list, kl_original_ref(first));
    return list;
}

void kl_edits_clear(KlEdits *self)
{
    g_clear_pointer(&self->recipe, g_free);
    g_clear_pointer(&self->earlier, g_free);
}

/* ---- Where a photo's records are ---- */

static gboolean measure(KlOriginal *photo, GError **error)
{
    if (photo->size_bytes >= 0)
        return TRUE;

    g_autoptr(GFileInfo) info =
        g_file_query_info(photo->file, G_FILE_ATTRIBUTE_STANDARD_SIZE, 0, NULL, error);

    if (info)
        photo->size_bytes = g_file_info_get_size(info);
    return info != NULL;
}

static char *folder_of_size(const char *store, KlOriginal *photo, GError **error)
{
    return measure(photo, error) ? g_strdup_printf("%s/%" G_GINT64_FORMAT, store, photo->size_bytes)
                                 : NULL;
}

/* MD5 is the quickest that GLib has. A forged twin would only open with the other's filters. */
static char *digest_of(const KlOriginal *photo, GError **error)
{
    if (photo->contents)
        return g_compute_checksum_for_bytes(G_CHECKSUM_MD5, photo->contents);

    g_autoptr(GFileInputStream) stream = g_file_read(photo->file, NULL, error);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    g_autofree guint8 *block = g_malloc(BLOCK_BYTES);
    gssize count = -1;

    while (stream && (count = g_input_stream_read(G_INPUT_STREAM(stream), block, BLOCK_BYTES, NULL,
                                                  error)) > 0)
        g_checksum_update(sum, block, count);
    return count == 0 ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

static char *folder_of_twins(const char *sized, KlOriginal *photo, GError **error)
{
    if (!photo->digest)
        photo->digest = digest_of(photo, error);
    return photo->digest ? g_build_filename(sized, photo->digest, NULL) : NULL;
}

static char *own_record(const char *twins, const KlOriginal *photo)
{
    g_autofree char *address = g_file_get_uri(photo->file);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_MD5, address, -1);

    return g_build_filename(twins, name, NULL);
}

/* ---- Records ---- */

static GKeyFile *load_record(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read_regular(path, MAX_RECORD_BYTES, error);
    g_autoptr(GKeyFile) record = g_key_file_new();

    if (!bytes)
        return NULL;
    g_key_file_load_from_bytes(record, bytes, 0, NULL);
    if (g_key_file_get_integer(record, GROUP, "Version", NULL) > FORMAT_VERSION) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                    _("This photo’s edits were saved by a newer Kernlens"));
        return NULL;
    }
    return g_steal_pointer(&record);
}

static gboolean is_twin(GFile *file, const KlOriginal *photo)
{
    g_autoptr(KlOriginal) other = kl_original_new(file, NULL);
    g_autofree char *digest = measure(other, NULL) && other->size_bytes == photo->size_bytes
                                  ? digest_of(other, NULL)
                                  : NULL;

    return g_strcmp0(digest, photo->digest) == 0;
}

/* How well the record at @path suits @photo under a new name. It does not, 0, while its own file is
 * still there. If a folder has moved, the names in it have stayed. */
static int rate_as_renamed(const char *path, const KlOriginal *photo)
{
    g_autoptr(GKeyFile) record = load_record(path, NULL);
    g_autofree char *address = record ? g_key_file_get_string(record, GROUP, "File", NULL) : NULL;
    g_autoptr(GFile) file = address ? g_file_new_for_uri(address) : NULL;

    if (!file || is_twin(file, photo))
        return 0;

    g_autofree char *then = g_file_get_basename(file);
    g_autofree char *now = g_file_get_basename(photo->file);

    return g_strcmp0(then, now) == 0 ? 2 : 1;
}

/* The path of the record that @photo has, or NULL. */
static char *find_record(const char *twins, const KlOriginal *photo)
{
    char *best = own_record(twins, photo);
    g_autoptr(GDir) entries = g_dir_open(twins, 0, NULL);
    int best_rating = 0;

    if (g_file_test(best, G_FILE_TEST_EXISTS))
        return best;
    g_clear_pointer(&best, g_free);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(twins, name, NULL);
        int rating = rate_as_renamed(path, photo);

        if (rating > best_rating) {
            best_rating = rating;
            g_free(best);
            best = g_steal_pointer(&path);
        }
    }
    return best;
}

gboolean kl_edit_store_read(const char *store, KlOriginal *photo, KlEdits *edits, GError **error)
{
    g_autofree char *sized = folder_of_size(store, photo, error);

    if (!sized || !g_file_test(sized, G_FILE_TEST_EXISTS))
        return sized != NULL;

    g_autofree char *twins = folder_of_twins(sized, photo, error);
    g_autofree char *path = twins ? find_record(twins, photo) : NULL;

    if (!path)
        return twins != NULL;

    g_autoptr(GKeyFile) record = load_record(path, error);

    if (!record)
        return FALSE;
    edits->recipe = g_key_file_get_string(record, GROUP, "Recipe", NULL);
    edits->earlier = g_key_file_get_string(record, GROUP, "Earlier", NULL);
    return edits->recipe ||
           kl_fail(error, KL_ERROR_FILE, _("This photo’s saved edits are damaged"));
}

gboolean kl_edit_store_write(const char *store, KlOriginal *photo, const KlEdits *edits,
                             GError **error)
{
    g_autofree char *sized = folder_of_size(store, photo, error);
    g_autofree char *twins = sized ? folder_of_twins(sized, photo, error) : NULL;
    g_autofree char *old_path = twins ? find_record(twins, photo) : NULL;
    g_autoptr(GKeyFile) old = old_path ? load_record(old_path, error) : NULL;

    if (!twins || (old_path && !old))
        return FALSE;
    if (!edits->recipe)
        return !old_path || g_remove(old_path) == 0 || kl_file_fail_errno(error);

    g_autoptr(GKeyFile) record = g_key_file_new();
    g_autofree char *address = g_file_get_uri(photo->file);
    g_autofree char *path = own_record(twins, photo);

    g_key_file_set_integer(record, GROUP, "Version", FORMAT_VERSION);
    g_key_file_set_string(record, GROUP, "File", address);
    g_key_file_set_string(record, GROUP, "Recipe", edits->recipe);
    if (edits->earlier)
        g_key_file_set_string(record, GROUP, "Earlier", edits->earlier);

    g_autofree char *text = g_key_file_to_data(record, NULL, NULL);

    if (!kl_file_keep(path, text, strlen(text), error))
        return FALSE;
    if (old_path && !g_str_equal(old_path, path))
        g_remove(old_path);
    return TRUE;
}
