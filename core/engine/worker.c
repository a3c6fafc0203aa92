#include "engine/worker.h"

#include "base/error.h"
#include "base/file.h"
#include "engine/shared-memory.h"
#include "image/codec.h"
#include "image/generate.h"
#include "pipeline/processor.h"
#include "pipeline/thumbnails.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* Mapping a frame's memory afresh costs more than a GPU takes to fill it. */
enum {
    MAX_MAPPED_FRAMES = 8
};

/* The share of an export's progress bar that filtering gets; encoding takes far longer. */
#define FILTER_SHARE 0.2

struct KlWorker {
    GDBusConnection *connection;
    KlBackend backend;
    KlImage *image;
    KlDevice *device;
    KlPipeline *pipeline;
    GQueue frames;             /* of KlSharedMemory, the newest first */
    GHashTable *bench_devices; /* backend name → KlDevice */
    double reported;           /* the export's last progress */

    /* Under auto, the CPU renders while another thread starts the GPU. */
    gboolean gpu_wanted;
    KlFormat gpu_format;
    KlDevice *ready_gpu; /* atomic */
};

typedef struct {
    GVariant *args;
    int fd;
    GCancellable *cancel;
} Call;

KlWorker *kl_worker_new(GDBusConnection *connection, KlBackend backend)
{
    KlWorker *self = g_new0(KlWorker, 1);

    self->connection = connection;
    self->backend = backend;
    self->bench_devices = g_hash_table_new(g_str_hash, g_str_equal);
    self->gpu_wanted = backend.kind == KL_BACKEND_AUTO;
    return self;
}

static void emit(KlWorker *self, const char *signal, GVariant *args)
{
    g_dbus_connection_emit_signal(self->connection, NULL, KL_HELPER_PATH, KL_HELPER_INTERFACE,
                                  signal, args, NULL);
}

static KlRecipe *recipe_argument(const Call *call, GError **error)
{
    g_autoptr(GVariant) packed = g_variant_get_child_value(call->args, 0);

    return kl_unpack_recipe(packed, error);
}

static GVariant *pack_device(const KlDevice *device)
{
    const KlDeviceInfo *info = kl_device_info(device);

    return kl_pack_device(info->backend, info->name, info->is_gpu);
}

static KlImage *decode(int fd, GError **error)
{
    g_autoptr(KlSharedMemory) file = kl_shared_memory_map(fd, FALSE, error);
    g_autoptr(GBytes) bytes = file ? kl_shared_memory_bytes(file) : NULL;

    return bytes ? kl_image_decode(bytes, error) : NULL;
}

static GVariant *open_image(KlWorker *self, const Call *call, GError **error)
{
    KlImage *image = call->fd < 0 ? kl_generate_sample(error) : decode(call->fd, error);

    if (!image)
        return NULL;
    g_clear_pointer(&self->pipeline, kl_pipeline_free);
    g_clear_pointer(&self->image, kl_image_unref);
    self->image = image;
    return g_variant_new("(iii)", image->pixels.rect.width, image->pixels.rect.height,
                         image->pixels.format);
}

static void *start_gpu(void *data)
{
    KlWorker *self = data;
    g_autoptr(GError) error = NULL;

    if (!kl_cl_has_gpu()) {
        emit(self, "GpuMissing", NULL);
        return NULL;
    }

    g_autoptr(KlDevice) gpu =
        kl_device_new((KlBackend){ KL_BACKEND_OPENCL, KL_BEST_DEVICE }, NULL, &error);

    if (gpu && kl_cl_prepare(kl_device_cl(gpu), KL_FILTERS_PROGRAM, self->gpu_format, &error)) {
        g_atomic_pointer_set(&self->ready_gpu, g_steal_pointer(&gpu));
        emit(self, "GpuReady", NULL);
    } else {
        g_autofree char *notice = kl_fallback_notice(error);

        emit(self, "GpuFailed", g_variant_new("(s)", notice));
    }
    return NULL;
}

static gboolean ensure_pipeline(KlWorker *self, GError **error)
{
    KlDevice *gpu = g_atomic_pointer_exchange(&self->ready_gpu, NULL);
    gboolean automatic = self->backend.kind == KL_BACKEND_AUTO;

    if (gpu) {
        g_clear_pointer(&self->pipeline, kl_pipeline_free);
        kl_device_free(self->device);
        self->device = gpu;
    }
    if (!self->device)
        self->device =
            kl_device_new(automatic ? (KlBackend){ KL_BACKEND_CPU } : self->backend, NULL, error);
    if (self->device && !self->pipeline)
        self->pipeline = kl_pipeline_new(self->device, self->image);
    return self->pipeline != NULL;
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

static GVariant *render(KlWorker *self, const Call *call, GError **error)
{
    g_autoptr(KlRecipe) recipe = recipe_argument(call, error);
    g_autoptr(GVariant) packed_view = NULL;
    KlSharedMemory *memory = recipe ? map_frame(self, call->fd, error) : NULL;
    KlFrameInfo frame;
    int mode = 0;

    g_variant_get(call->args, "(s@*i)", NULL, &packed_view, &mode);

    KlView view = kl_unpack_view(packed_view);

    if (!memory || !ensure_pipeline(self, error) ||
        !kl_pipeline_render_view(self->pipeline, recipe, &view, mode, memory->data, call->cancel,
                                 &frame, error))
        return NULL;
    /* Only now, so that loading a driver does not hold up the first picture. */
    if (self->gpu_wanted) {
        self->gpu_wanted = FALSE;
        self->gpu_format = self->image->pixels.format;
        g_thread_unref(g_thread_new("start-gpu", start_gpu, self));
    }
    return g_variant_new("(@*@*)", kl_pack_frame(&frame), pack_device(self->device));
}

static GVariant *make_thumbnails(KlWorker *self, const Call *call, GError **error)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(iiay)"));
    KlSize bounds;

    g_variant_get(call->args, "(ii)", &bounds.width, &bounds.height);

    g_autoptr(GPtrArray) thumbnails = kl_thumbnails_render(self->image, bounds, error);

    if (!thumbnails)
        return NULL;
    for (guint i = 0; i < thumbnails->len; i++) {
        const KlPixels *pixels = &((KlImage *)thumbnails->pdata[i])->pixels;

        g_variant_builder_add(&list, "(ii@ay)", pixels->rect.width, pixels->rect.height,
                              g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, pixels->data,
                                                        kl_pixels_size_bytes(pixels), 1));
    }
    return g_variant_new("(a(iiay))", &list);
}

static GVariant *list_devices(KlWorker *self, const Call *call, GError **error)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_ARRAY);
    const GArray *devices = kl_cl_devices();

    for (KlBackendKind kind = KL_BACKEND_REFERENCE; kind <= KL_BACKEND_CPU; kind++) {
        g_autoptr(KlDevice) host = kl_device_new((KlBackend){ kind }, NULL, NULL);

        g_variant_builder_add_value(&list, pack_device(host));
    }
    for (guint i = 0; i < devices->len; i++) {
        const KlClDevice *device = &g_array_index(devices, KlClDevice, i);
        KlBackend backend = { KL_BACKEND_OPENCL, (int)i };

        g_variant_builder_add_value(&list, kl_pack_device(backend, device->name, device->is_gpu));
    }
    return g_variant_new("(@*)", g_variant_builder_end(&list));
}

static KlDevice *bench_device(KlWorker *self, const char *name, GError **error)
{
    KlDevice *device = g_hash_table_lookup(self->bench_devices, name);
    KlBackend backend;

    if (device || !kl_backend_parse(name, &backend, error))
        return device;
    device = kl_device_new(backend, NULL, error);
    if (device)
        g_hash_table_insert(self->bench_devices, g_strdup(name), device);
    return device;
}

static GVariant *measure(KlWorker *self, const Call *call, GError **error)
{
    g_autoptr(KlRecipe) recipe = recipe_argument(call, error);
    KlBenchOptions options = { .short_reference = TRUE, .cancel = call->cancel };
    const char *backend = NULL;
    KlBenchResult result;

    g_variant_get(call->args, "(s&sib)", NULL, &backend, &options.runs, &options.check);

    KlDevice *device = recipe ? bench_device(self, backend, error) : NULL;

    if (!device || !kl_bench_run(device, self->image, recipe, &options, &result, error))
        return NULL;
    return g_variant_new("(@*)", kl_pack_bench_result(&result));
}

static void report_progress(double fraction, void *data)
{
    KlWorker *self = data;

    if (fraction - self->reported < 0.01)
        return;
    self->reported = fraction;
    emit(self, "Progress", g_variant_new("(d)", fraction));
}

static gboolean write_png(const KlImage *image, int fd, KlEncodeOptions options,
                          const KlProgress *progress, GError **error)
{
    FILE *stream = fdopen(dup(fd), "wb");

    if (!stream)
        return kl_file_fail_errno(error);

    gboolean written = kl_image_encode(image, &kl_codec_png, stream, options, progress, error);

    fclose(stream);
    return written;
}

static GVariant *export_image(KlWorker *self, const Call *call, GError **error)
{
    g_autoptr(KlRecipe) recipe = recipe_argument(call, error);
    g_autoptr(KlProcessor) processor = recipe ? kl_processor_new(self->backend, error) : NULL;
    KlProgress filtering = { call->cancel, report_progress, self, 0, FILTER_SHARE };
    KlProgress encoding = { call->cancel, report_progress, self, FILTER_SHARE, 1 };
    g_autoptr(KlImage) result =
        processor ? kl_processor_apply(processor, self->image, recipe, 0, &filtering, error) : NULL;
    KlEncodeOptions options;
    const char *path = NULL;

    g_variant_get(call->args, "(s^&ayib)", NULL, &path, &options.quality, &options.strip_metadata);
    if (!result || !(call->fd < 0 ? kl_image_save(result, path, options, &encoding, error)
                                  : write_png(result, call->fd, options, &encoding, error)))
        return NULL;
    return g_variant_new("()");
}

GVariant *kl_worker_call(KlWorker *self, const char *method, GVariant *args, int fd,
                         GCancellable *cancel, GError **error)
{
    static const struct {
        const char *name;
        GVariant *(*run)(KlWorker *self, const Call *call, GError **error);
        gboolean needs_image;
    } methods[] = {
        { "Open", open_image, FALSE },
        { "Render", render, TRUE },
        { "Thumbnails", make_thumbnails, TRUE },
        { "ListDevices", list_devices, FALSE },
        { "Measure", measure, TRUE },
        { "Export", export_image, TRUE },
    };
    Call call = { args, fd, cancel };
    guint i = 0;

    /* GDBus lets through only the methods of the interface. */
    while (!g_str_equal(methods[i].name, method))
        i++;
    if (methods[i].needs_image && !self->image) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("No image is open"));
        return NULL;
    }
    return methods[i].run(self, &call, error);
}
