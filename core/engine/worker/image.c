#include "codecs/codec.h"
#include "engine/worker/worker-private.h"
#include "image/generate.h"
#include "jobs/thumbnails.h"

KlRecipe *kl_worker_recipe(const KlWorker *self, const KlCall *call, GError **error)
{
    g_autoptr(GVariant) packed = g_variant_get_child_value(call->args, 0);

    return kl_unpack_recipe(packed, self->filters, error);
}

static KlImage *decode(const KlCall *call, GError **error)
{
    g_autoptr(GBytes) bytes = kl_call_read_file(call, error);

    return bytes ? kl_image_decode(bytes, error) : NULL;
}

GVariant *kl_worker_open(KlWorker *self, const KlCall *call, GError **error)
{
    KlImage *image = call->fd < 0 ? kl_generate_sample(error) : decode(call, error);

    if (!image)
        return NULL;
    g_clear_pointer(&self->main.pipeline, kl_pipeline_free);
    g_clear_pointer(&self->opencl.pipeline, kl_pipeline_free);
    self->main.lost_ms = self->opencl.lost_ms = 0;
    g_clear_pointer(&self->image, kl_image_unref);
    self->image = image;

    g_autofree char *notice = kl_image_notice(image);

    return g_variant_new("(iii@*s)", image->pixels.rect.width, image->pixels.rect.height,
                         image->pixels.format, kl_pack_origin(&image->metadata),
                         notice ? notice : "");
}

GVariant *kl_worker_thumbnails(KlWorker *self, const KlCall *call, GError **error)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(iiay)"));
    KlSize bounds;

    g_variant_get(call->args, "(ii)", &bounds.width, &bounds.height);

    g_autoptr(GPtrArray) thumbnails = kl_thumbnails_render(self->image, bounds, error);

    if (!thumbnails)
        return NULL;
    for (guint i = 0; i < thumbnails->len; i++)
        g_variant_builder_add_value(&list,
                                    kl_pack_picture(&((KlImage *)thumbnails->pdata[i])->pixels));
    return g_variant_new("(a(iiay))", &list);
}

GVariant *kl_worker_measure_filters(KlWorker *self, const KlCall *call, GError **error)
{
    g_autoptr(KlRecipe) recipe = kl_worker_recipe(self, call, error);
    KlBenchOptions options = { .short_reference = TRUE,
                               .cancel = call->cancel,
                               .watch = &self->watch };
    const char *backend = NULL;
    KlBenchResult result;

    g_variant_get(call->args, "(@*&sib)", NULL, &backend, &options.runs, &options.check);

    KlDevice *device = recipe ? kl_worker_bench_device(self, backend, error) : NULL;

    if (!device || !kl_bench_run(device, self->image, recipe, &options, &result, error))
        return NULL;
    return g_variant_new("(@*)", kl_pack_bench_result(&result));
}
