/* An entry is a file named by its key: a seal, and then the binary. The seal is a hash of the key
 * and the binary, since a driver may crash on a binary that is damaged or another's. */
#include "compute/cl-cache.h"

#include <glib/gstdio.h>
#include <string.h>
#include <utime.h>

#define ASIDE ".aside"

enum {
    SEAL_BYTES = 32
};

typedef struct {
    char *path;
    gint64 size_bytes, used_ns;
} Entry;

/* With no @name, the folder. */
static char *path_of(const char *name)
{
    return g_build_filename(g_get_user_cache_dir(), "kernlens", "programs", name, NULL);
}

char *kl_cl_cache_key(const KlClDevice *device, const char *source, const char *options)
{
    const char *parts[] = { device->platform,
                            device->platform_version,
                            device->name,
                            device->version,
                            device->driver,
                            options,
                            source };
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);

    for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
        g_checksum_update(hash, (const guint8 *)parts[i], (gssize)strlen(parts[i]) + 1);
    return g_strdup(g_checksum_get_string(hash));
}

static void make_seal(const char *key, GBytes *binary, guint8 seal[SEAL_BYTES])
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    gsize size_bytes = SEAL_BYTES;

    g_checksum_update(hash, (const guint8 *)key, -1);
    g_checksum_update(hash, g_bytes_get_data(binary, NULL), (gssize)g_bytes_get_size(binary));
    g_checksum_get_digest(hash, seal, &size_bytes);
}

GBytes *kl_cl_cache_load(const char *key)
{
    g_autofree char *path = path_of(key);
    g_autofree char *contents = NULL;
    gsize size_bytes = 0;
    guint8 seal[SEAL_BYTES];

    if (!g_file_get_contents(path, &contents, &size_bytes, NULL) || size_bytes <= SEAL_BYTES)
        return NULL;

    g_autoptr(GBytes) binary = g_bytes_new(contents + SEAL_BYTES, size_bytes - SEAL_BYTES);

    make_seal(key, binary, seal);
    if (memcmp(seal, contents, SEAL_BYTES) != 0)
        return NULL;
    g_utime(path, NULL);
    return g_steal_pointer(&binary);
}

static void rename_entry(const char *key, const char *old_ending, const char *new_ending)
{
    g_autofree char *path = path_of(key);
    g_autofree char *old_path = g_strconcat(path, old_ending, NULL);
    g_autofree char *new_path = g_strconcat(path, new_ending, NULL);

    g_rename(old_path, new_path);
}

void kl_cl_cache_set_aside(const char *key)
{
    rename_entry(key, "", ASIDE);
}

void kl_cl_cache_put_back(const char *key)
{
    rename_entry(key, ASIDE, "");
}

static int compare_newest_first(const void *a, const void *b)
{
    const Entry *left = a;
    const Entry *right = b;

    return (left->used_ns < right->used_ns) - (left->used_ns > right->used_ns);
}

static void trim(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    gint64 total_bytes = 0;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        char *path = path_of(name);
        GStatBuf status = { 0 };

        g_stat(path, &status);

        Entry entry = { path, status.st_size,
                        status.st_mtim.tv_sec * (gint64)1e9 + status.st_mtim.tv_nsec };

        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_newest_first);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);

        total_bytes += entry->size_bytes;
        if (total_bytes > KL_CL_CACHE_BYTES)
            g_unlink(entry->path);
        g_free(entry->path);
    }
}

void kl_cl_cache_store(const char *key, GBytes *binary)
{
    g_autofree char *folder = path_of(NULL);
    g_autofree char *path = path_of(key);
    g_autoptr(GString) contents = g_string_set_size(g_string_new(NULL), SEAL_BYTES);

    make_seal(key, binary, (guint8 *)contents->str);
    g_string_append_len(contents, g_bytes_get_data(binary, NULL), (gssize)g_bytes_get_size(binary));
    if (g_mkdir_with_parents(folder, 0700) == 0 &&
        g_file_set_contents(path, contents->str, (gssize)contents->len, NULL))
        trim(folder);
}
