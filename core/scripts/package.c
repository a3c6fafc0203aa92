#include "scripts/package.h"

#include "base/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <string.h>

typedef struct archive Archive;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static gboolean fail_damaged(Archive *archive, GError **error)
{
    const char *cause = archive_error_string(archive);
    g_autofree char *text = g_utf8_make_valid(cause ? cause : _("It ends too soon"), -1);

    return kl_fail(error, KL_ERROR_FILE, _("Not a readable ZIP package: %s"), g_strstrip(text));
}

static gboolean fail_too_large(GError **error)
{
    return kl_fail(error, KL_ERROR_TOO_LARGE, _("The package unpacks to more than %d MiB"),
                   KL_MAX_PACKAGE_BYTES >> 20);
}

/* The name within the package's folder, or NULL for folders, links and what macOS adds. */
static char *entry_name(struct archive_entry *entry)
{
    const char *path = archive_entry_pathname(entry);

    if (!path || archive_entry_filetype(entry) != AE_IFREG)
        return NULL;

    g_autofree char *clean = g_strdelimit(g_strdup(path), "\\", '/');
    const char *name = g_str_has_prefix(clean, "./") ? clean + 2 : clean;
    const char *slash = strchr(name, '/');

    if (g_str_has_prefix(name, "__MACOSX/") || g_str_has_prefix(name, "._") || strstr(name, "/._"))
        return NULL;
    return g_strdup(slash ? slash + 1 : name);
}

/* The sizes that a ZIP states may be false, so what comes out is counted too. */
static GBytes *read_entry(Archive *archive, gint64 stated_bytes, gint64 *room_bytes, GError **error)
{
    g_autoptr(GByteArray) contents = g_byte_array_new();
    guint8 block[16 << 10];

    while (stated_bytes <= *room_bytes && contents->len <= *room_bytes) {
        la_ssize_t count = archive_read_data(archive, block, sizeof block);

        if (count < 0) {
            fail_damaged(archive, error);
            return NULL;
        }
        if (count == 0) {
            *room_bytes -= contents->len;
            return g_byte_array_free_to_bytes(g_steal_pointer(&contents));
        }
        g_byte_array_append(contents, block, count);
    }
    fail_too_large(error);
    return NULL;
}

static gboolean unpack(GBytes *zip, GHashTable *files, GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    gint64 room_bytes = KL_MAX_PACKAGE_BYTES;

    /* This reader follows the directory at the end, so it notices a file that was cut short. */
    archive_read_support_format_zip_seekable(archive);
    if (archive_read_open_memory(archive, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip)) !=
        ARCHIVE_OK)
        return fail_damaged(archive, error);
    for (int count = 0;; count++) {
        struct archive_entry *entry = NULL;
        int status = archive_read_next_header(archive, &entry);

        if (status == ARCHIVE_EOF)
            return TRUE;
        if (status < ARCHIVE_WARN)
            return fail_damaged(archive, error);
        if (count == KL_MAX_PACKAGE_ENTRIES)
            return kl_fail(error, KL_ERROR_TOO_LARGE, _("The package has more than %d files"),
                           KL_MAX_PACKAGE_ENTRIES);

        g_autofree char *name = entry_name(entry);

        if (!name)
            continue;

        GBytes *contents = read_entry(archive, archive_entry_size(entry), &room_bytes, error);

        if (!contents)
            return FALSE;
        g_hash_table_insert(files, g_steal_pointer(&name), contents);
    }
}

GHashTable *kl_package_unpack(GBytes *zip, GError **error)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    /* libarchive gives names in the encoding of the thread's locale, and drops any that it lacks.
     */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    gboolean unpacked = unpack(zip, files, error);

    uselocale(previous);
    g_clear_pointer(&utf8, freelocale);
    return unpacked ? g_steal_pointer(&files) : NULL;
}

const char *kl_package_find_script(GHashTable *files, GError **error)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(files, NULL);
    const char *first = NULL;

    for (const char **name = names; *name; name++) {
        const char *dot = strrchr(*name, '.');

        if (dot && g_ascii_strcasecmp(dot, ".mfg") == 0 && !strchr(*name, '/') &&
            (!first || strcmp(*name, first) < 0))
            first = *name;
    }
    if (!first)
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("The package has no .mfg file"));
    return first;
}
