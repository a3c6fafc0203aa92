/* Shared memory for frames. A frame's memory is drawn into again only after whoever shows it has
 * let go of its bytes. */
#pragma once

#include "engine/protocol/shared-memory.h"

typedef GAsyncQueue KlFramePool;

/* Release with g_async_queue_unref(); frames that are still lent stay valid. */
KlFramePool *kl_frame_pool_new(void);

/* Memory of at least @size_bytes that nobody is reading. */
KlSharedMemory *kl_frame_pool_take(KlFramePool *self, gsize size_bytes, GError **error);

/* Takes @memory, and returns its first @size_bytes. It goes back to the pool when they are freed,
 * which any thread may do. */
GBytes *kl_frame_pool_lend(KlFramePool *self, KlSharedMemory *memory, gsize size_bytes);
