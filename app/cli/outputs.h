/* Where each result goes, and what it may replace. */
#pragma once

#include "codecs/codec.h"
#include "recipe/recipe.h"

/* One path for each of @inputs. @output is a file, a folder or a pattern with {name}; or NULL for
 * the inputs themselves. A @codec, which may be NULL, gives the files in a folder their extension.
 * Fails with KL_ERROR_USAGE if two results would share a path, a format is
 * unknown, or an input would be overwritten without @in_place. Free with g_strfreev(). */
char **kl_outputs_plan(char *const *inputs, const char *output, const KlCodec *codec,
                       gboolean in_place, GError **error);

/* Fails likewise if two of @outputs are one file, or without @in_place if one is among @inputs. */
gboolean kl_outputs_check(char *const *inputs, char *const *outputs, gboolean in_place,
                          GError **error);

/* The pictures that the @given filters and masks load are inputs too. */
gboolean kl_outputs_spare_filters(const KlRecipe *given, char *const *outputs, GError **error);

/* Whether @output names more than a file, so that missing folders should be made for it. */
gboolean kl_outputs_is_batch(const char *output);
