/* The photos among files and in folders. */
#pragma once

#include <gio/gio.h>

/* Works on a thread. @files is an array of GFile, which must not change. @done gets
 * the first as its source. */
void kl_photo_list_async(GPtrArray *files, GCancellable *cancel, GAsyncReadyCallback done,
                         void *data);

/* An array of GFile: each file in its place, and for each folder its pictures, as a file manager
 * sorts them. Fails if there are none. */
GPtrArray *kl_photo_list_finish(GAsyncResult *result, GError **error);
