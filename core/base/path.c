#include "base/path.h"

#include <string.h>

#define ESCAPED "file:"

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

char *kl_path_escape(const char *path, const char *reserved)
{
    g_autofree char *stripped = g_strstrip(g_strdup(path));
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);

    if (g_utf8_validate(path, -1, NULL) && g_str_equal(stripped, path) &&
        !strpbrk(path, reserved) && !g_str_has_prefix(path, ESCAPED))
        return g_steal_pointer(&stripped);
    return g_strconcat(ESCAPED, escaped, NULL);
}

char *kl_path_unescape(const char *text)
{
    char *stripped = g_strstrip(g_strdup(text));
    char *path = g_str_has_prefix(stripped, ESCAPED)
                     ? g_uri_unescape_string(stripped + strlen(ESCAPED), NULL)
                     : NULL;

    if (!path)
        return stripped;
    g_free(stripped);
    return path;
}
