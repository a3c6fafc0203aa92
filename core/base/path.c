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
