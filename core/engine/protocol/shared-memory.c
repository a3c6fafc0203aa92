#include "engine/protocol/shared-memory.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int kl_shared_memory_create_fd(GError **error)
{
    int fd = memfd_create("kernlens", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0)
        kl_file_fail_errno(error);
    return fd;
}

KlSharedMemory *kl_shared_memory_map(int fd, gboolean writable, GError **error)
{
    g_autoptr(KlSharedMemory) self = g_atomic_rc_box_new0(KlSharedMemory);
    struct stat status;

    self->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (self->fd < 0 || fstat(fd, &status) != 0) {
        kl_file_fail_errno(error);
        return NULL;
    }
    if (status.st_size > 0) {
        void *data = mmap(NULL, status.st_size, PROT_READ | (writable ? PROT_WRITE : 0),
                          writable ? MAP_SHARED : MAP_PRIVATE, fd, 0);

        if (data == MAP_FAILED) {
            kl_file_fail_errno(error);
            return NULL;
        }
        self->data = data;
        self->size_bytes = status.st_size;
    }
    return g_steal_pointer(&self);
}

/* Seals @fd, maps it and closes it, unless it could not be @filled. */
static KlSharedMemory *seal_and_map(int fd, gboolean filled, int seals, GError **error)
{
    KlSharedMemory *self = NULL;

    if (!filled || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | seals) != 0)
        kl_file_fail_errno(error);
    else
        self = kl_shared_memory_map(fd, !(seals & F_SEAL_WRITE), error);
    close(fd);
    return self;
}

KlSharedMemory *kl_shared_memory_new(gsize size_bytes, GError **error)
{
    int fd = kl_shared_memory_create_fd(error);

    return fd < 0 ? NULL : seal_and_map(fd, ftruncate(fd, (off_t)size_bytes) == 0, 0, error);
}

KlSharedMemory *kl_shared_memory_new_sealed(GBytes *bytes, GError **error)
{
    gsize left = 0;
    const guint8 *data = g_bytes_get_data(bytes, &left);
    int fd = kl_shared_memory_create_fd(error);

    if (fd < 0)
        return NULL;
    for (ssize_t written = 0; left > 0 && (written = write(fd, data, left)) > 0; left -= written)
        data += written;
    return seal_and_map(fd, left == 0, F_SEAL_WRITE, error);
}

KlSharedMemory *kl_shared_memory_ref(KlSharedMemory *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(void *data)
{
    KlSharedMemory *self = data;

    if (self->data)
        munmap(self->data, self->size_bytes);
    if (self->fd >= 0)
        close(self->fd);
}

void kl_shared_memory_unref(KlSharedMemory *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

gboolean kl_shared_memory_is(const KlSharedMemory *self, int fd)
{
    struct stat own;
    struct stat other;

    return fstat(self->fd, &own) == 0 && fstat(fd, &other) == 0 && own.st_ino == other.st_ino;
}

GBytes *kl_shared_memory_bytes(KlSharedMemory *self)
{
    return g_bytes_new_with_free_func(self->data, self->size_bytes,
                                      (GDestroyNotify)kl_shared_memory_unref,
                                      kl_shared_memory_ref(self));
}
