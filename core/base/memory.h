/* Memory for pixels. */
#pragma once

#include <glib.h>

/* Uninitialised and aligned to a cache line; free with g_aligned_free(). Use it where the size
 * comes from outside: it fails with KL_ERROR_TOO_LARGE instead of aborting. */
void *kl_memory_new(gsize size_bytes, GError **error);

/* The same for a few rows of working space, whose size our limits bound. Never fails. */
void *kl_scratch_new(gsize size_bytes);
