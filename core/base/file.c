#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

enum {
    FIRST_READ_BYTES = 1 << 16, /* of a pipe */
    MAX_ACCESS_LIST_BYTES = 4096,
};

struct KlNewFile {
    char *path;
    char *temporary_path;
    gboolean named; /* whether temporary_path exists */
    FILE *stream;
};

gboolean kl_file_fail_errno(GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, "%s", g_strerror(errno));
}

gboolean kl_file_fail_too_large(gsize limit_bytes, GError **error)
{
    g_autofree char *limit = g_format_size_full(limit_bytes, G_FORMAT_SIZE_IEC_UNITS);

    return kl_fail(error, KL_ERROR_TOO_LARGE, _("The file is larger than the limit of %s"), limit);
}

void kl_file_prefix_error(GError **error, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);

    g_prefix_error(error, "%s: ", name);
}

/* ---- Reading ---- */

static GBytes *read_stream(FILE *stream, gsize expected_bytes, gsize max_bytes, GError **error)
{
    g_autofree char *data = NULL;
    gsize size_bytes = 0;

    /* There is room for one byte too many, which shows whether the file ends there. */
    for (gsize wanted_bytes = expected_bytes; MAX(expected_bytes, size_bytes) <= max_bytes;
         wanted_bytes = MIN(size_bytes * 2, max_bytes)) {
        char *grown = g_try_realloc(data, wanted_bytes + 1);

        if (!grown) {
            g_set_error(error, KL_ERROR, KL_ERROR_TOO_LARGE,
                        _("There is not enough memory to read the file"));
            return NULL;
        }
        data = grown;
        size_bytes += fread(data + size_bytes, 1, wanted_bytes + 1 - size_bytes, stream);
        if (ferror(stream)) {
            kl_file_fail_errno(error);
            return NULL;
        }
        if (size_bytes <= wanted_bytes)
            return g_bytes_new_take(g_steal_pointer(&data), size_bytes);
    }
    kl_file_fail_too_large(max_bytes, error);
    return NULL;
}

GBytes *kl_file_read(const char *path, gsize max_bytes, GError **error)
{
    FILE *stream = fopen(path, "rbe");
    struct stat status;

    if (!stream) {
        kl_file_fail_errno(error);
        return NULL;
    }

    gboolean sized = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
    gsize expected_bytes = sized ? (gsize)status.st_size : MIN(FIRST_READ_BYTES, max_bytes);
    GBytes *bytes = read_stream(stream, expected_bytes, max_bytes, error);

    fclose(stream);
    return bytes;
}

/* ---- Writing ---- */

/* As far as the file system and our own rights go: only root can give a file away. */
static void copy_permissions(const char *path, const struct stat *old, int fd)
{
    char list[MAX_ACCESS_LIST_BYTES];
    gssize list_bytes = getxattr(path, ACCESS_LIST, list, sizeof list);
    G_GNUC_UNUSED gboolean same_group =
        fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, -1, old->st_gid) == 0;

    fchmod(fd, old->st_mode & 0777);
    if (list_bytes > 0)
        fsetxattr(fd, ACCESS_LIST, list, list_bytes, 0);
}

KlNewFile *kl_new_file_open(const char *path, GError **error)
{
    g_autoptr(KlNewFile) self = g_new0(KlNewFile, 1);
    struct stat old;
    gboolean exists = stat(path, &old) == 0;

    if (exists && !S_ISREG(old.st_mode)) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("Not a regular file"));
        return NULL;
    }
    self->path = exists ? realpath(path, NULL) : g_strdup(path);
    if (!self->path || (exists && access(path, W_OK) != 0)) {
        kl_file_fail_errno(error);
        return NULL;
    }

    g_autofree char *folder = g_path_get_dirname(self->path);
    g_autofree char *unique = g_uuid_string_random();
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);

    self->temporary_path = g_strdup_printf("%s/.kernlens-%s", folder, unique);
    if (fd < 0 && errno == EOPNOTSUPP) { /* memory cards and network folders */
        fd = open(self->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        self->named = fd >= 0;
    }
    if (fd < 0) {
        kl_file_fail_errno(error);
        return NULL;
    }
    if (exists)
        copy_permissions(self->path, &old, fd);
    self->stream = fdopen(fd, "wb");
    return g_steal_pointer(&self);
}

FILE *kl_new_file_stream(KlNewFile *self)
{
    return self->stream;
}

gboolean kl_new_file_commit(KlNewFile *self, GError **error)
{
    int fd = fileno(self->stream);
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", fd);

    if (fflush(self->stream) != 0 || ferror(self->stream) || fdatasync(fd) != 0)
        return kl_file_fail_errno(error);
    if (!self->named &&
        linkat(AT_FDCWD, unnamed, AT_FDCWD, self->temporary_path, AT_SYMLINK_FOLLOW) != 0)
        return kl_file_fail_errno(error);
    self->named = TRUE;
    if (rename(self->temporary_path, self->path) != 0)
        return kl_file_fail_errno(error);
    self->named = FALSE;
    return TRUE;
}

void kl_new_file_free(KlNewFile *self)
{
    if (self->stream)
        fclose(self->stream);
    if (self->named)
        unlink(self->temporary_path);
    g_free(self->path);
    g_free(self->temporary_path);
    g_free(self);
}

gboolean kl_file_write(const char *path, const void *data, gsize size_bytes, GError **error)
{
    g_autoptr(KlNewFile) file = kl_new_file_open(path, error);

    if (file && size_bytes > 0 && fwrite(data, 1, size_bytes, file->stream) != size_bytes)
        kl_file_fail_errno(error);
    else if (file && kl_new_file_commit(file, error))
        return TRUE;
    kl_file_prefix_error(error, path);
    return FALSE;
}
