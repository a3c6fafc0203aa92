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

/* A camera may save each photo twice, as IMG_1.CR2 and IMG_1.JPG. This says for each of @inputs
 * whether it is the one of such a pair whose format is only read, and whose output has the other's
 * name in any letter case. It should become IMG_1.CR2.jpg. Free with g_free(). */
gboolean *kl_clashes_find_twins(char *const *inputs, char *const *outputs);

/* It sees through links and other spellings. */
gboolean kl_paths_are_one_file(const char *a, const char *b);
