/* A filter's file: writing it, and noticing when another program does. */
#pragma once

#include "scripts/source.h"

#include <gio/gio.h>

/* Writes the text of @source to @path, with the line ends of the file that it came from. A failure
 * leaves an older file whole, and nothing new. The files that the filter uses must lie beside it,
 * so if it moves away from them, all go into a new folder that is named after @path. Returns where
 * the text is now; free it with g_free(). */
char *kl_filter_file_save(const KlFilterSource *source, GHashTable *used_files, const char *path,
                          GError **error);

/* Whether @path is that of a .mar package, which cannot be edited in place. */
gboolean kl_filter_file_is_package(const char *path);

typedef struct KlFileWatch KlFileWatch;

/* Calls @changed a moment after the file at @path was written, replaced, made or removed; or any
 * in it, if it is a folder. */
KlFileWatch *kl_file_watch_new(const char *path, void (*changed)(void *data), void *data);
void kl_file_watch_free(KlFileWatch *self);
