/* The parts of a file's name. */
#pragma once

#include <glib.h>

/* Whether @path ends in a dot and @extension, in any letter case. */
gboolean kl_path_has_extension(const char *path, const char *extension);

/* The name of the file without its folder and its extension. Free with g_free(). */
char *kl_path_stem(const char *path);

/* Where a file is that comes with our programs: beside the one that runs, or else where it was
 * installed. Free with g_free(). */
char *kl_path_of_companion(const char *name);

/* @path as text that comes whole through a recipe, and has no character of @reserved: as it is, or
 * else after "file:" and with %-escapes. Then the reverse. Free both with g_free(). */
char *kl_path_escape(const char *path, const char *reserved);
char *kl_path_unescape(const char *text);
