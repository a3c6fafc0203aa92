#include "window/model/own-folder.h"

#include "base/file.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

static char *parent_for(const char *kind)
{
    return g_build_filename(g_get_user_state_dir(), "kernlens", kind, NULL);
}

/* NULL, with errno set, if it cannot be locked. */
static KlOwnFolder *lock_folder(const char *path, int flags)
{
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (lock < 0)
        return NULL;
    if (flock(lock, LOCK_EX | flags) != 0) {
        close(lock);
        return NULL;
    }

    KlOwnFolder self = { g_strdup(path), lock };

    return g_memdup2(&self, sizeof self);
}

KlOwnFolder *kl_own_folder_new(const char *kind, GError **error)
{
    g_autofree char *parent = parent_for(kind);
    g_autofree char *path = g_build_filename(parent, "XXXXXX", NULL);
    /* It waits for the lock: a window that is starting may be looking inside. */
    KlOwnFolder *self =
        g_mkdir_with_parents(parent, 0700) == 0 && g_mkdtemp(path) ? lock_folder(path, 0) : NULL;

    if (!self) {
        kl_file_fail_errno(error);
        kl_file_prefix_error(error, parent);
    }
    return self;
}

static double changed_s(const KlOwnFolder *self)
{
    struct stat status = { 0 };

    fstat(self->lock, &status);
    return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9;
}

static int compare_ages(const void *a, const void *b)
{
    double lead_s = changed_s(*(KlOwnFolder *const *)b) - changed_s(*(KlOwnFolder *const *)a);

    return (lead_s > 0) - (lead_s < 0);
}

GPtrArray *kl_own_folder_claim_all(const char *kind)
{
    g_autofree char *parent = parent_for(kind);
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);
    GPtrArray *folders = g_ptr_array_new_with_free_func((GDestroyNotify)kl_own_folder_free);

    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        KlOwnFolder *folder = lock_folder(path, LOCK_NB);

        if (folder)
            g_ptr_array_add(folders, folder);
    }
    g_ptr_array_sort(folders, compare_ages);
    return folders;
}

void kl_own_folder_free(KlOwnFolder *self)
{
    close(self->lock);
    g_free(self->path);
    g_free(self);
}

void kl_own_folder_discard(KlOwnFolder *self)
{
    kl_folder_remove(self->path, NULL);
    kl_own_folder_free(self);
}
