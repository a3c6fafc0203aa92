/* Reading a file within a limit, and writing one so that a failure leaves the old one whole. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* All of a file or a pipe. Fails with KL_ERROR_TOO_LARGE beyond @max_bytes, where it can without
 * reading, and if memory runs out. The caller adds the file's name to an error. */
GBytes *kl_file_read(const char *path, gsize max_bytes, GError **error);

/* Only of a regular file, for a path that another file names: a pipe might never end. */
GBytes *kl_file_read_regular(const char *path, gsize max_bytes, GError **error);

/* Through a KlNewFile. An error names the file. */
gboolean kl_file_write(const char *path, const void *data, gsize size_bytes, GError **error);

/* The same for what Kernlens keeps for the user. It makes the folders, for nobody else to read, and
 * the file's name is on the disk too when it returns. */
gboolean kl_file_keep(const char *path, const void *data, gsize size_bytes, GError **error);

/* Removes a folder with all that is in it, and follows no link. One that is missing is no error. */
gboolean kl_folder_remove(const char *path, GError **error);

/* A temporary file beside its destination. It has no name until the commit where the file system
 * allows that, so even a killed process leaves nothing behind. */
typedef struct KlNewFile KlNewFile;

/* Fails as kl_new_file_open() would, as far as that can be known without making anything. With
 * @make_folders, folders may be missing if they could be made. */
gboolean kl_new_file_check(const char *path, gboolean make_folders, GError **error);

/* A symbolic link at @path is followed. An existing file's owner, permissions and extended
 * attributes are kept. */
KlNewFile *kl_new_file_open(const char *path, GError **error);

/* Owned by @self. */
FILE *kl_new_file_stream(KlNewFile *self);

/* Flushes to the disk, then renames over the destination. */
gboolean kl_new_file_commit(KlNewFile *self, GError **error);

/* Discards the contents unless they were committed. */
void kl_new_file_free(KlNewFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlNewFile, kl_new_file_free)

/* For a process that is about to end: removes every temporary file that has a name. From then on,
 * other threads wait for ever instead of making or committing one. */
void kl_new_file_abandon_all(void);

/* Sets @error to the text of errno and returns FALSE. */
gboolean kl_file_fail_errno(GError **error);

/* Fails with KL_ERROR_TOO_LARGE, and says that a file is larger than @limit_bytes. */
gboolean kl_file_fail_too_large(gsize limit_bytes, GError **error);

/* Puts the displayable form of @path in front of the message of *@error, if there is one. */
void kl_file_prefix_error(GError **error, const char *path);
