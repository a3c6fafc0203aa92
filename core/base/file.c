#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gi18n-lib.h>
#include <linux/limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    FIRST_READ_BYTES = 1 << 16, /* of a pipe */
};

struct KlNewFile {
    char *path;
    char *temporary_path;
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

GBytes *kl_file_read_regular(const char *path, gsize max_bytes, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return kl_file_read(path, max_bytes, error);
    g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("Not a regular file"));
    return NULL;
}

/* ---- Writing ---- */

/* The new files whose temporary_path exists. The lock is held while one gains or loses its name. */
static GSList *named_files;
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;

/* Tags, ratings and comments of the desktop must all arrive. Access lists and labels do so as far
 * as our rights go, and what vouches for the old contents stays behind. */
static gboolean copy_attributes(const char *path, int fd, GError **error)
{
    static const char *const of_contents[] = { "security.capability", "security.evm",
                                               "security.ima", NULL };
    g_autofree char *names = g_malloc(XATTR_LIST_MAX);
    g_autofree char *value = g_malloc(XATTR_SIZE_MAX);
    gssize names_bytes = listxattr(path, names, XATTR_LIST_MAX);

    for (gssize at = 0; at < names_bytes; at += (gssize)strlen(names + at) + 1) {
        const char *name = names + at;
        gssize size_bytes = getxattr(path, name, value, XATTR_SIZE_MAX);

        if (size_bytes >= 0 && !g_strv_contains(of_contents, name) &&
            fsetxattr(fd, name, value, size_bytes, 0) != 0 && g_str_has_prefix(name, "user."))
            return kl_fail(error, KL_ERROR_FILE, _("Its extended attributes cannot be kept: %s"),
                           g_strerror(errno));
    }
    return TRUE;
}

/* As far as the file system and our own rights go: only root can give a file away. */
static void copy_permissions(const struct stat *old, int fd)
{
    G_GNUC_UNUSED gboolean same_group =
        fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, -1, old->st_gid) == 0;

    fchmod(fd, old->st_mode & 0777);
}

static gboolean check_folder(const char *folder, gboolean may_be_made, GError **error)
{
    g_autofree char *inside = g_build_filename(folder, ".", NULL); /* which a file does not have */
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *name = g_filename_display_name(folder);

    if (access(inside, W_OK | X_OK) == 0)
        return TRUE;
    if (errno != ENOENT)
        return kl_file_fail_errno(error);
    if (may_be_made && !g_str_equal(parent, folder))
        return check_folder(parent, TRUE, error);
    return kl_fail(error, KL_ERROR_FILE, _("There is no folder “%s”"), name);
}

/* The file that writing to @path replaces or makes. */
static char *find_destination(const char *path, gboolean make_folders, GError **error)
{
    struct stat old;
    gboolean exists = stat(path, &old) == 0;

    if (exists && !S_ISREG(old.st_mode)) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("Not a regular file"));
        return NULL;
    }
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT) {
        kl_file_fail_errno(error);
        return NULL;
    }

    char *real = realpath(path, NULL);
    g_autofree char *destination = real ? real : g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(destination);

    return check_folder(folder, make_folders, error) ? g_steal_pointer(&destination) : NULL;
}

gboolean kl_new_file_check(const char *path, gboolean make_folders, GError **error)
{
    g_autofree char *destination = find_destination(path, make_folders, error);

    return destination != NULL;
}

/* For memory cards and network folders, which have no files without a name. */
static int open_named(KlNewFile *self)
{
    pthread_mutex_lock(&names_lock);

    int fd = open(self->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);

    if (fd >= 0)
        named_files = g_slist_prepend(named_files, self);
    pthread_mutex_unlock(&names_lock);
    return fd;
}

KlNewFile *kl_new_file_open(const char *path, GError **error)
{
    g_autoptr(KlNewFile) self = g_new0(KlNewFile, 1);
    struct stat old;

    self->path = find_destination(path, FALSE, error);
    if (!self->path)
        return NULL;

    g_autofree char *folder = g_path_get_dirname(self->path);
    g_autofree char *unique = g_uuid_string_random();

    self->temporary_path = g_strdup_printf("%s/.kernlens-%s", folder, unique);

    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);

    if (fd < 0 && errno == EOPNOTSUPP)
        fd = open_named(self);
    if (fd < 0) {
        kl_file_fail_errno(error);
        return NULL;
    }
    self->stream = fdopen(fd, "wb");
    if (stat(self->path, &old) == 0) {
        if (!copy_attributes(self->path, fd, error))
            return NULL;
        copy_permissions(&old, fd);
    }
    return g_steal_pointer(&self);
}

FILE *kl_new_file_stream(KlNewFile *self)
{
    return self->stream;
}

static gboolean take_place(KlNewFile *self, GError **error)
{
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", fileno(self->stream));

    if (!g_slist_find(named_files, self)) {
        if (linkat(AT_FDCWD, unnamed, AT_FDCWD, self->temporary_path, AT_SYMLINK_FOLLOW) != 0)
            return kl_file_fail_errno(error);
        named_files = g_slist_prepend(named_files, self);
    }
    if (rename(self->temporary_path, self->path) != 0)
        return kl_file_fail_errno(error);
    named_files = g_slist_remove(named_files, self);
    return TRUE;
}

gboolean kl_new_file_commit(KlNewFile *self, GError **error)
{
    if (fflush(self->stream) != 0 || ferror(self->stream) || fdatasync(fileno(self->stream)) != 0)
        return kl_file_fail_errno(error);
    pthread_mutex_lock(&names_lock);

    gboolean done = take_place(self, error);

    pthread_mutex_unlock(&names_lock);
    return done;
}

void kl_new_file_free(KlNewFile *self)
{
    if (self->stream)
        fclose(self->stream);
    pthread_mutex_lock(&names_lock);
    if (g_slist_find(named_files, self))
        unlink(self->temporary_path);
    named_files = g_slist_remove(named_files, self);
    pthread_mutex_unlock(&names_lock);
    g_free(self->path);
    g_free(self->temporary_path);
    g_free(self);
}

void kl_new_file_abandon_all(void)
{
    pthread_mutex_lock(&names_lock);
    for (const GSList *link = named_files; link; link = link->next)
        unlink(((KlNewFile *)link->data)->temporary_path);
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

gboolean kl_file_keep(const char *path, const void *data, gsize size_bytes, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(folder, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0) {
        kl_file_fail_errno(error);
        kl_file_prefix_error(error, folder);
        return FALSE;
    }

    gboolean written = kl_file_write(path, data, size_bytes, error);

    fsync(fd);
    close(fd);
    return written;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

gboolean kl_folder_remove(const char *path, GError **error)
{
    enum {
        MOST_OPEN_FOLDERS = 8
    };

    if (nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT)
        return TRUE;
    kl_file_fail_errno(error);
    kl_file_prefix_error(error, path);
    return FALSE;
}
