/* Reading a data set that may be gzipped. */
#pragma once

#include <glib.h>

/* The contents of a file or a pipe, unpacked if they start as gzip does. Fails with
 * KL_ERROR_TOO_LARGE beyond @max_bytes, packed or unpacked. An error names the file. */
GBytes *kl_data_file_read(const char *path, gsize max_bytes, GError **error);
