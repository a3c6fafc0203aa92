/* Writing a file so that a failure leaves the old one whole. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* A temporary file beside its destination. It has no name until the commit where the file system
 * allows that, so even a killed process leaves nothing behind. */
typedef struct KlNewFile KlNewFile;

/* A symbolic link at @path is followed, and an existing file's permissions are kept. */
KlNewFile *kl_new_file_open(const char *path, GError **error);

/* Owned by @self. */
FILE *kl_new_file_stream(KlNewFile *self);

/* Flushes to the disk, then renames over the destination. */
gboolean kl_new_file_commit(KlNewFile *self, GError **error);

/* Discards the contents unless they were committed. */
void kl_new_file_free(KlNewFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlNewFile, kl_new_file_free)

/* Sets @error to the text of errno and returns FALSE. */
gboolean kl_file_fail_errno(GError **error);

/* Puts the displayable form of @path in front of the message of *@error, if there is one. */
void kl_file_prefix_error(GError **error, const char *path);
