#include "engine/client/frame-pool.h"

/* Sizes round up to this, so that resizing the window seldom needs new memory. */
enum {
    GRAIN_BYTES = 4 << 20
};

typedef struct {
    KlFramePool *pool;
    KlSharedMemory *memory;
} Loan;

KlFramePool *kl_frame_pool_new(void)
{
    return g_async_queue_new_full((GDestroyNotify)kl_shared_memory_unref);
}

KlSharedMemory *kl_frame_pool_take(KlFramePool *self, gsize size_bytes, GError **error)
{
    for (KlSharedMemory *spare = NULL; (spare = g_async_queue_try_pop(self));) {
        if (spare->size_bytes >= size_bytes)
            return spare;
        kl_shared_memory_unref(spare);
    }
    return kl_shared_memory_new((size_bytes / GRAIN_BYTES + 1) * GRAIN_BYTES, error);
}

static void give_back(void *data)
{
    Loan *loan = data;

    g_async_queue_push_front(loan->pool, loan->memory);
    g_async_queue_unref(loan->pool);
    g_free(loan);
}

GBytes *kl_frame_pool_lend(KlFramePool *self, KlSharedMemory *memory, gsize size_bytes)
{
    Loan loan = { g_async_queue_ref(self), memory };

    return g_bytes_new_with_free_func(memory->data, size_bytes, give_back,
                                      g_memdup2(&loan, sizeof loan));
}
