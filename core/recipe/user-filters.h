/* The user's own filters: the files in a folder of their data. */
#pragma once

#include "scripts/script.h"

/* Makes a filter of the model at @path, as a window has another process do. An error does not name
 * the file. Where one may be given, NULL stands for doing it in this process. */
typedef const KlFilter *(*KlModelOpener)(const char *path, GError **error);

/* It need not exist. Free with g_free(). */
char *kl_user_filters_folder(void);

/* The paths of the filters' files in that folder and in the project folders inside it, sorted by
 * name. Free with g_strfreev(). */
GStrv kl_user_filters_list(void);

/* What -f calls the filter at @path: the file's name without its extension. Free with g_free(). */
char *kl_user_filter_name(const char *path);

/* A new reference to the model or table at @path. An error does not name the file. */
const KlFilter *kl_filter_open_file(const char *path, KlModelOpener open_model, GError **error);

/* A new reference to the filter that @id names: a file's path, which if relative starts from
 * @folder (NULL for the current one); or one of kl_filters(); or else one in the user's folder.
 * Fails with KL_ERROR_USAGE for an unknown name, and KL_ERROR_PROGRAM if it does not compile. */
const KlFilter *kl_filter_open(const char *id, const char *folder, KlModelOpener open_model,
                               GError **error);
