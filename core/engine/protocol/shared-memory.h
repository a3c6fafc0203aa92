/* Memory that two processes share by passing a file descriptor. */
#pragma once

#include <glib.h>

/* Reference counted; any thread may drop a reference. */
typedef struct {
    int fd;
    void *data;
    gsize size_bytes;
} KlSharedMemory;

/* Writable, and sealed so that no process can shrink it under another. */
KlSharedMemory *kl_shared_memory_new(gsize size_bytes, GError **error);

/* Maps all of @fd, which it duplicates. */
KlSharedMemory *kl_shared_memory_map(int fd, gboolean writable, GError **error);

/* A copy of @bytes that can never change: how the client keeps a file that the user opened. */
KlSharedMemory *kl_shared_memory_new_sealed(GBytes *bytes, GError **error);

/* An empty file in memory, for another process to write. Returns -1 on failure. */
int kl_shared_memory_create_fd(GError **error);

KlSharedMemory *kl_shared_memory_ref(KlSharedMemory *self);
void kl_shared_memory_unref(KlSharedMemory *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlSharedMemory, kl_shared_memory_unref)

/* Whether @fd leads to this same memory. */
gboolean kl_shared_memory_is(const KlSharedMemory *self, int fd);

/* The contents, without a copy. */
GBytes *kl_shared_memory_bytes(KlSharedMemory *self);
