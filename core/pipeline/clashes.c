#include "pipeline/clashes.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

/* Equal for all paths to one file, through links too, and whether or not it exists yet. */
static char *identity_of(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    struct stat status;

    if (stat(path, &status) == 0)
        return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);

    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *folder_identity = identity_of(folder);

    return g_strconcat(folder_identity, strrchr(absolute, '/'), NULL);
}

KlClash *kl_clashes_find(char *const *inputs, char *const *outputs)
{
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    KlClash *clashes = g_new0(KlClash, g_strv_length((char **)inputs));

    for (int i = 0; inputs[i]; i++)
        g_hash_table_add(read, identity_of(inputs[i]));
    for (int i = 0; inputs[i]; i++) {
        g_autofree char *own = identity_of(inputs[i]);
        g_autofree char *identity = identity_of(outputs[i]);

        if (!g_hash_table_add(written, g_strdup(identity)))
            clashes[i] = KL_CLASH_OTHER_OUTPUT;
        else if (g_str_equal(identity, own))
            clashes[i] = KL_CLASH_OWN_INPUT;
        else if (g_hash_table_contains(read, identity))
            clashes[i] = KL_CLASH_OTHER_INPUT;
        else if (g_file_test(outputs[i], G_FILE_TEST_EXISTS))
            clashes[i] = KL_CLASH_OLD_FILE;
    }
    return clashes;
}
