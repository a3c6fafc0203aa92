/* What the inputs of apply stand for. */
#pragma once

#include <glib.h>

#define KL_STANDARD_INPUT "/dev/stdin"

/* A folder becomes its pictures, by name; and "-" becomes KL_STANDARD_INPUT. Fails with
 * KL_ERROR_USAGE if a folder has none. Free with g_strfreev(). */
char **kl_inputs_expand(char *const *arguments, GError **error);
