/* Large files as bytes in memory that do not stay there. */
#pragma once

#include <glib.h>

/* Like kl_file_read() with no limit, but a large file is mapped, and read only as it is touched. If
 * that fails, as when the file shrinks or its card is pulled, it reads as zeros. */
GBytes *kl_mapping_open(const char *path, GError **error);

/* These take the address of any byte, and do nothing unless it is in such a file. */

/* Fails if a part of the file could not be read. */
gboolean kl_mapping_check(const void *byte, GError **error);

/* Gives back the memory of all that has been touched. It is read again if need be. */
void kl_mapping_spare(const void *byte);

/* For a loop that runs through a file: spares it now and then, as that goes @from one offset @to
 * the next. */
static inline void kl_mapping_pass(const void *file, gsize from, gsize to)
{
    if (from >> 23 != to >> 23)
        kl_mapping_spare(file);
}
