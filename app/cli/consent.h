/* Whether results may replace the files that are in their way. */
#pragma once

#include <glib.h>

typedef struct {
    gboolean in_place, overwrite, skip_existing;
} KlConsent;

/* clang-format off */
#define KL_OPTIONS_CONSENT(consent) \
    { "overwrite", 0, 0, G_OPTION_ARG_NONE, &(consent)->overwrite, \
      N_("Replace outputs that exist already"), NULL }, \
    { "skip-existing", 0, 0, G_OPTION_ARG_NONE, &(consent)->skip_existing, \
      N_("Leave outputs that exist already as they are"), NULL }, \
    { "in-place", 0, 0, G_OPTION_ARG_NONE, &(consent)->in_place, \
      N_("Allow overwriting the inputs"), NULL }
/* clang-format on */

/* For each of @outputs, whether to skip it. If some exist and @self does not say what to do, a user
 * at a terminal is asked; otherwise that fails with KL_ERROR_USAGE. Those that are among @inputs
 * are not judged here. Free with g_free(). */
gboolean *kl_consent_settle(const KlConsent *self, char *const *inputs, char *const *outputs,
                            GError **error);
