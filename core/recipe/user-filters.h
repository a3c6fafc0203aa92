/* The user's own filters: the files in a folder of their data. */
#pragma once

#include "filter/filter.h"

/* Whether @filter is from a user's file, wherever that is. Its id is then the file's path. */
static inline gboolean kl_filter_is_users(const KlFilter *filter)
{
    return filter->source && !filter->bundled;
}

/* It need not exist. Free with g_free(). */
char *kl_user_filters_folder(void);

/* The paths of the filters' files in that folder and in the project folders inside it, sorted by
 * name. Free with g_strfreev(). */
GStrv kl_user_filters_list(void);

/* What -f calls the filter at @path: the file's name without its extension. Free with g_free(). */
char *kl_user_filter_name(const char *path);

/* A new reference to the filter that @id names: a file's path, which if relative starts from
 * @folder (NULL for the current one); or one of kl_filters(); or else one in the user's folder.
 * Fails with KL_ERROR_USAGE for an unknown name, and KL_ERROR_PROGRAM if it does not compile. */
const KlFilter *kl_filter_open(const char *id, const char *folder, GError **error);
