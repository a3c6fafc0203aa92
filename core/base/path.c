#include "base/path.h"

#include <string.h>

gboolean kl_path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');

    return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

char *kl_path_stem(const char *path)
{
    char *name = g_path_get_basename(path);
    char *dot = strrchr(name, '.');

    if (dot && dot != name)
        *dot = '\0';
    return name;
}

char *kl_path_of_companion(const char *name)
{
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(own ? own : KL_LIBEXECDIR);
    g_autofree char *beside = g_build_filename(folder, name, NULL);

    if (g_file_test(beside, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&beside);
    return g_build_filename(KL_LIBEXECDIR, name, NULL);
}
