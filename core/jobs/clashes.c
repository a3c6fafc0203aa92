#include "jobs/clashes.h"

#include "codecs/codec.h"

#include <linux/magic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Where @path will lead once its missing folders are made: "new/../a.png" is "a.png" then. */
static char *resolve(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    gboolean at_top = g_str_equal(parent, path); /* the root, or the current folder */
    g_autofree char *folder = at_top ? NULL : resolve(parent);
    g_autofree char *joined = g_canonicalize_filename(name, folder);
    char *real = realpath(joined, NULL);

    return real ? real : g_steal_pointer(&joined);
}

/* Memory cards and Windows shares. */
static gboolean ignores_case(const char *folder)
{
    struct statfs system;
    guint32 type = statfs(folder, &system) == 0 ? (guint32)system.f_type : 0;

    return type == MSDOS_SUPER_MAGIC || type == EXFAT_SUPER_MAGIC || type == CIFS_SUPER_MAGIC ||
           type == SMB2_SUPER_MAGIC;
}

/* Equal for all paths to one file, whether or not it exists yet: the inode of as much of the path
 * as exists, and the rest as text. */
static char *identity_of(const char *path)
{
    g_autofree char *whole = resolve(path);
    g_autofree char *existing = g_strdup(whole);
    struct stat status = { 0 };

    while (stat(existing, &status) != 0 && existing[1]) {
        char *slash = strrchr(existing, '/');

        slash[slash == existing] = '\0';
    }

    const char *missing = whole + strlen(existing);
    g_autofree char *rest = *missing && g_utf8_validate(missing, -1, NULL) && ignores_case(existing)
                                ? g_utf8_casefold(missing, -1)
                                : g_strdup(missing);

    return g_strdup_printf("%ju:%ju:%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, rest);
}

gboolean kl_paths_are_one_file(const char *a, const char *b)
{
    g_autofree char *first = identity_of(a);
    g_autofree char *second = identity_of(b);

    return g_str_equal(first, second);
}

/* An empty file, as mktemp makes, has nothing to lose. */
static gboolean has_contents(const char *path)
{
    g_autofree char *whole = resolve(path);
    struct stat status;

    return stat(whole, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

KlClash *kl_clashes_find(char *const *inputs, char *const *outputs)
{
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    KlClash *clashes = g_new0(KlClash, g_strv_length((char **)outputs));
    guint n_inputs = g_strv_length((char **)inputs);

    for (guint i = 0; i < n_inputs; i++)
        g_hash_table_add(read, identity_of(inputs[i]));
    for (guint i = 0; outputs[i]; i++) {
        g_autofree char *own = i < n_inputs ? identity_of(inputs[i]) : NULL;
        g_autofree char *identity = identity_of(outputs[i]);

        if (!g_hash_table_add(written, g_strdup(identity)))
            clashes[i] = KL_CLASH_OTHER_OUTPUT;
        else if (g_strcmp0(identity, own) == 0)
            clashes[i] = KL_CLASH_OWN_INPUT;
        else if (g_hash_table_contains(read, identity))
            clashes[i] = KL_CLASH_OTHER_INPUT;
        else if (has_contents(outputs[i]))
            clashes[i] = KL_CLASH_OLD_FILE;
    }
    return clashes;
}

gboolean *kl_clashes_find_twins(char *const *inputs, char *const *outputs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean *is_twin = g_new0(gboolean, g_strv_length((char **)inputs));

    for (int i = 0; inputs[i]; i++) {
        if (!g_hash_table_add(seen, g_ascii_strdown(outputs[i], -1)))
            g_hash_table_add(shared, g_ascii_strdown(outputs[i], -1));
    }
    for (int i = 0; inputs[i]; i++) {
        const KlCodec *codec = kl_codec_read_from(inputs[i]);
        g_autofree char *key = g_ascii_strdown(outputs[i], -1);

        is_twin[i] = codec && !codec->encode && g_hash_table_contains(shared, key);
    }
    return is_twin;
}
