#include "engine/worker-private.h"
#include "image/codec.h"
#include "image/generate.h"
#include "pipeline/processor.h"
#include "pipeline/thumbnails.h"

/* Mapping a frame's memory afresh costs more than a GPU takes to fill it. */
enum {
    MAX_MAPPED_FRAMES = 8
};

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
    g_clear_pointer(&self->pipeline, kl_pipeline_free);
    g_clear_pointer(&self->opencl_pipeline, kl_pipeline_free);
    g_clear_pointer(&self->image, kl_image_unref);
    self->image = image;

    g_autofree char *notice = kl_image_notice(image);

    return g_variant_new("(iii@*s)", image->pixels.rect.width, image->pixels.rect.height,
                         image->pixels.format, kl_pack_origin(&image->metadata), notice ? notice : "");
}

static KlDevice *device_for(KlWorker *self, const KlRecipe *recipe, GError **error)
{
    const KlFilter *filter = kl_recipe_opencl_filter(recipe);

    if (!kl_worker_ensure_device(self, error))
        return NULL;
    if (!filter || self->backend.kind != KL_BACKEND_AUTO || kl_device_cl(self->device))
        return self->device;
    if (!self->opencl_device)
        self->opencl_device = kl_device_new_for_filter(filter, error);
    return self->opencl_device;
}

static KlPipeline *pipeline_on(KlWorker *self, KlDevice *device)
{
    KlPipeline **pipeline = device == self->device ? &self->pipeline : &self->opencl_pipeline;

    if (!*pipeline) {
        *pipeline = kl_pipeline_new(device, self->image);
        kl_pipeline_set_watch(*pipeline, &self->watch);
    }
    return *pipeline;
}

static KlSharedMemory *map_frame(KlWorker *self, int fd, GError **error)
{
    for (GList *link = self->frames.head; link; link = link->next) {
        if (kl_shared_memory_is(link->data, fd))
            return link->data;
    }

    KlSharedMemory *memory = kl_shared_memory_map(fd, TRUE, error);

    if (memory)
        g_queue_push_head(&self->frames, memory);
    if (self->frames.length > MAX_MAPPED_FRAMES)
        kl_shared_memory_unref(g_queue_pop_tail(&self->frames));
    return memory;
}

GVariant *kl_worker_render(KlWorker *self, const KlCall *call, GError **error)
{
    static const char *const programs[] = { KL_FILTERS_PROGRAM, NULL };
    g_autoptr(KlRecipe) recipe = kl_worker_recipe(self, call, error);
    g_autoptr(GVariant) packed_view = NULL;
    KlSharedMemory *memory = recipe ? map_frame(self, call->fd, error) : NULL;
    KlFrameInfo frame;
    int mode = 0;

    g_variant_get(call->args, "(@*@*i)", NULL, &packed_view, &mode);

    KlView view = kl_unpack_view(packed_view);
    KlDevice *device = memory ? device_for(self, recipe, error) : NULL;

    if (!device || !kl_pipeline_render_view(pipeline_on(self, device), recipe, &view, mode,
                                            memory->data, call->cancel, &frame, error))
        return NULL;
    kl_worker_start_gpu(self, programs, self->image->pixels.format);
    return g_variant_new("(@*@*@*)", kl_pack_frame(&frame), kl_worker_pack_device(device),
                         kl_pack_kernel_times(self->kernel_times, recipe));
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
