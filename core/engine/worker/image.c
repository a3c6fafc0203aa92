/* The open image, and the calls about it other than for frames. */
#include "base/error.h"
#include "engine/worker/worker-private.h"
#include "image/generate.h"
#include "jobs/thumbnails.h"

#include <glib/gi18n-lib.h>
#include <malloc.h>

gboolean kl_worker_check_image(const KlWorker *self, GError **error)
{
    return self->image || kl_fail(error, KL_ERROR_FILE, _("No image is open"));
}

KlRecipe *kl_worker_unpack_for_image(const KlWorker *self, GVariant *steps, GError **error)
{
    return kl_worker_check_image(self, error) ? kl_unpack_recipe(steps, &self->shared, error)
                                              : NULL;
}

static KlImage *decode(int fd, GError **error)
{
    g_autoptr(GBytes) bytes = kl_worker_read_file(fd, error);

    return bytes ? kl_image_decode(bytes, error) : NULL;
}

/* The next image may be far smaller, so all that this one needed goes back to the system. */
static void close_image(KlWorker *self)
{
    g_clear_pointer(&self->main.pipeline, kl_pipeline_free);
    g_clear_pointer(&self->opencl.pipeline, kl_pipeline_free);
    self->main.lost_ms = self->opencl.lost_ms = 0;
    g_clear_pointer(&self->image, kl_image_unref);
    g_clear_pointer(&self->untold.recipe, g_array_unref);
    g_clear_pointer(&self->specimen_recipe, g_array_unref);
    kl_worker_forget_study(self);
    g_queue_clear_full(&self->frames, (GDestroyNotify)kl_shared_memory_unref);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static gboolean open_image(KlRemote *remote, GDBusMethodInvocation *call, GUnixFDList *fds,
                           GVariant *file)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    int fd = kl_unpack_fd(fds, file);
    KlImage *image = fd < 0 ? kl_generate_sample(&error) : decode(fd, &error);

    if (!image)
        return kl_worker_fail(self, call, error);
    close_image(self);
    self->image = image;

    g_autofree char *notice = kl_image_notice(image);

    kl_remote_complete_open(remote, call, NULL, image->pixels.rect.width, image->pixels.rect.height,
                            image->pixels.format, kl_pack_origin(&image->metadata),
                            notice ? notice : "");
    return TRUE;
}

static gboolean make_thumbnails(KlRemote *remote, GDBusMethodInvocation *call, GVariant *steps,
                                int width, int height)
{
    KlWorker *self = KL_WORKER(remote);
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_ARRAY);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) looks = kl_worker_check_image(self, &error)
                                     ? kl_unpack_recipes(steps, &self->shared, &error)
                                     : NULL;
    g_autoptr(KlRecipe) stack = looks ? g_ptr_array_steal_index(looks, looks->len - 1) : NULL;
    g_autoptr(GPtrArray) thumbnails =
        looks ? kl_thumbnails_render(self->image, stack, looks, (KlSize){ width, height }, &error)
              : NULL;

    if (!thumbnails)
        return kl_worker_fail(self, call, error);
    for (guint i = 0; i < thumbnails->len; i++)
        g_variant_builder_add_value(&list,
                                    kl_pack_picture(&((KlImage *)thumbnails->pdata[i])->pixels));
    kl_remote_complete_thumbnails(remote, call, g_variant_builder_end(&list));
    return TRUE;
}

static gboolean measure_filters(KlRemote *remote, GDBusMethodInvocation *call, GVariant *steps,
                                const char *backend, int runs, gboolean check)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_worker_unpack_for_image(self, steps, &error);
    KlDevice *device = recipe ? kl_worker_bench_device(self, backend, &error) : NULL;
    KlBenchOptions options = {
        .runs = runs,
        .check = check,
        .short_reference = TRUE,
        .cancel = self->cancel,
        .watch = &self->watch,
    };
    KlBenchResult result;

    if (!device || !kl_bench_run(device, self->image, recipe, &options, &result, &error))
        return kl_worker_fail(self, call, error);
    kl_remote_complete_measure_filters(remote, call, kl_pack_bench_result(&result));
    return TRUE;
}

void kl_worker_handle_image(KlRemoteIface *iface)
{
    iface->handle_open = open_image;
    iface->handle_thumbnails = make_thumbnails;
    iface->handle_measure_filters = measure_filters;
}
