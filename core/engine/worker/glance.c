/* Small pictures of files that are not open, for the filmstrip. */
#include "base/error.h"
#include "base/file.h"
#include "engine/worker/worker-private.h"
#include "jobs/thumbnails.h"

#include <glib/gi18n-lib.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    NICENESS = 5,
    /* The small copy is so many times the picture's size, to stay sharp under a crop. */
    ROOM_TO_CROP = 3,
};

static gboolean look_at(KlGlimpse *self, const char *path, KlSize bounds, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return kl_file_fail_errno(error);
    if (!S_ISREG(status.st_mode)) /* a pipe could be read only once */
        return kl_fail(error, KL_ERROR_FILE, _("Not a regular file"));

    gint64 changed_ns =
        status.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_mtim.tv_nsec;

    if (g_strcmp0(path, self->path) == 0 && changed_ns == self->changed_ns)
        return TRUE;

    int side = ROOM_TO_CROP * MAX(bounds.width, bounds.height);
    KlSize size = { 0 };
    /* Half of that will do, if the file has it ready. */
    g_autoptr(KlImage) image = kl_image_load_small(path, side / 2, &size, error);
    KlImage *small = image ? kl_thumbnail_shrink(image, (KlSize){ side, side }, error) : NULL;

    if (!small)
        return FALSE;
    g_free(self->path);
    g_clear_pointer(&self->small, kl_image_unref);
    *self = (KlGlimpse){ g_strdup(path), changed_ns, small, size };
    return TRUE;
}

static gboolean glance(KlRemote *remote, GDBusMethodInvocation *call, GVariant *steps,
                       const char *path, int width, int height)
{
    KlWorker *self = KL_WORKER(remote);
    KlSize bounds = { width, height };
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_unpack_recipe(steps, &self->shared, &error);
    g_autoptr(KlImage) picture = NULL;

    /* It holds for this thread, and for those that it starts. */
    setpriority(PRIO_PROCESS, 0, NICENESS);
    if (recipe && look_at(&self->glimpse, path, bounds, &error))
        picture =
            kl_thumbnail_of_result(self->glimpse.small, self->glimpse.size, recipe, bounds, &error);
    if (!picture)
        return kl_worker_fail(self, call, error);
    kl_remote_complete_glance(remote, call, kl_pack_picture(&picture->pixels));
    return TRUE;
}

void kl_worker_handle_glance(KlRemoteIface *iface)
{
    iface->handle_glance = glance;
}
