/* What the results of a batch would overwrite, found out before any work is done. */
#pragma once

#include <glib.h>

/* From harmless to forbidden: kl_batch_run() must not be given either of the last two. */
typedef enum {
    KL_CLASH_NONE,
    KL_CLASH_OLD_FILE, /* a regular one that is not empty */
    KL_CLASH_OWN_INPUT,
    KL_CLASH_OTHER_INPUT,
    KL_CLASH_OTHER_OUTPUT, /* an earlier one */
} KlClash;

/* One for each of @outputs, whose own input is the one in the same place of @inputs, if there is
 * one. It sees through links and other spellings. Free with g_free(). */
KlClash *kl_clashes_find(char *const *inputs, char *const *outputs);

/* Likewise. */
gboolean kl_paths_are_one_file(const char *a, const char *b);
