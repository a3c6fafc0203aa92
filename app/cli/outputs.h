/* Where each result of "apply" goes. */
#pragma once

#include <glib.h>

/* One path for each of @inputs. @output is a file, a folder or a pattern with {name}; or NULL for
 * the inputs themselves. Fails with KL_ERROR_USAGE if two results would share a path, a format is
 * unknown, or an input would be overwritten without @in_place. Free with g_strfreev(). */
char **kl_outputs_plan(char *const *inputs, const char *output, gboolean in_place, GError **error);

/* Whether @output names more than a file, so that missing folders should be made for it. */
gboolean kl_outputs_is_batch(const char *output);
