/* A page of a mapped file that cannot be read raises SIGBUS. The handler puts zeros in its place,
 * so that the program goes on to report an error. */
#include "base/mapping.h"

#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGE_FILE_BYTES = 16 << 20,
    /* Beyond that many at once, files are simply read. */
    MAX_MAPPINGS = 64,
};

/* All atomic, as the handler can take no lock. */
typedef struct {
    int is_taken, has_failed;
    guint8 *start, *end;
} Mapping;

static Mapping mappings[MAX_MAPPINGS];
static struct sigaction earlier_action;

static Mapping *find(const void *byte)
{
    for (Mapping *each = mappings; each < mappings + MAX_MAPPINGS; each++) {
        if ((guintptr)byte < (guintptr)g_atomic_pointer_get(&each->end) &&
            (guintptr)byte >= (guintptr)g_atomic_pointer_get(&each->start))
            return each;
    }
    return NULL;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    Mapping *mapping = info->si_code > 0 ? find(info->si_addr) : NULL;

    if (mapping) {
        g_atomic_int_set(&mapping->has_failed, TRUE);
        if (mmap(mapping->start, mapping->end - mapping->start, PROT_READ,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return;
    }
    sigaction(SIGBUS, &earlier_action, NULL);
    raise(SIGBUS);
}

static void *install_handler(void *unused)
{
    sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
              &earlier_action);
    return NULL;
}

static void unmap(void *data)
{
    Mapping *self = data;
    guint8 *end = g_atomic_pointer_exchange(&self->end, NULL);

    munmap(self->start, end - self->start);
    g_atomic_int_set(&self->is_taken, FALSE);
}

/* NULL if it had better be read. */
static GBytes *map(int fd)
{
    static GOnce once = G_ONCE_INIT;
    struct stat status;

    if (fstat(fd, &status) != 0 || status.st_size < LARGE_FILE_BYTES)
        return NULL;

    guint8 *start = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (start == MAP_FAILED)
        return NULL;
    g_once(&once, install_handler, NULL);
    for (Mapping *each = mappings; each < mappings + MAX_MAPPINGS; each++) {
        if (g_atomic_int_compare_and_exchange(&each->is_taken, FALSE, TRUE)) {
            g_atomic_int_set(&each->has_failed, FALSE);
            g_atomic_pointer_set(&each->start, start);
            g_atomic_pointer_set(&each->end, start + status.st_size);
            return g_bytes_new_with_free_func(start, status.st_size, unmap, each);
        }
    }
    munmap(start, status.st_size);
    return NULL;
}

GBytes *kl_mapping_open(const char *path, GError **error)
{
    /* Opening a pipe twice would lose what it has. */
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    GBytes *bytes = fd >= 0 ? map(fd) : NULL;

    if (fd >= 0)
        close(fd);
    return bytes ? bytes : kl_file_read(path, G_MAXSSIZE, error);
}

gboolean kl_mapping_check(const void *byte, GError **error)
{
    Mapping *mapping = find(byte);

    return !mapping || !g_atomic_int_get(&mapping->has_failed) ||
           kl_fail(error, KL_ERROR_FILE, _("The file was cut short or lost while it was read"));
}

void kl_mapping_spare(const void *byte)
{
    const Mapping *mapping = find(byte);

    if (mapping)
        madvise(mapping->start, mapping->end - mapping->start, MADV_DONTNEED);
}
