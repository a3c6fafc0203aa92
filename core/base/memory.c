#include "base/memory.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    CACHE_LINE_BYTES = 64,
    HUGE_PAGE_BYTES = 2 << 20,
};

void *kl_memory_new(gsize size_bytes, GError **error)
{
    gboolean huge = size_bytes >= HUGE_PAGE_BYTES;
    void *memory = NULL;

    if (posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES, size_bytes) != 0) {
        g_autofree char *size = g_format_size(size_bytes);

        g_set_error(error, KL_ERROR, KL_ERROR_TOO_LARGE,
                    _("There is not enough memory for %s of pixels"), size);
        return NULL;
    }
    /* With small pages, first touching an image costs more than blurring it. */
    if (huge)
        madvise(memory, size_bytes, MADV_HUGEPAGE);
    return memory;
}

void *kl_scratch_new(gsize size_bytes)
{
    return g_aligned_alloc(1, size_bytes, CACHE_LINE_BYTES);
}
