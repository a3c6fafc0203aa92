#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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

void kl_file_prefix_error(GError **error, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);

    g_prefix_error(error, "%s: ", name);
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
        fchmod(fd, old.st_mode & 0777);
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

    if (fflush(self->stream) != 0 || fdatasync(fd) != 0)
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
