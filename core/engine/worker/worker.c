#include "base/error.h"
#include "compute/describe.h"
#include "engine/worker/worker-private.h"
#include "jobs/processor.h"

#include <glib/gi18n-lib.h>

KlWorker *kl_worker_new(GDBusConnection *connection, KlBackend backend, KlPulse *pulse)
{
    KlWorker *self = g_new0(KlWorker, 1);

    self->connection = connection;
    self->backend = backend;
    self->bench_devices = g_hash_table_new(g_str_hash, g_str_equal);
    self->gpu_wanted = backend.kind == KL_BACKEND_AUTO;
    kl_worker_init_scripts(self, pulse);
    return self;
}

void kl_worker_emit(KlWorker *self, const char *signal, GVariant *args)
{
    g_dbus_connection_emit_signal(self->connection, NULL, KL_HELPER_PATH, KL_HELPER_INTERFACE,
                                  signal, args, NULL);
}

GVariant *kl_worker_pack_device(const KlDevice *device)
{
    const KlDeviceInfo *info = kl_device_info(device);

    return kl_pack_device(info->backend, info->name, info->is_gpu);
}

GBytes *kl_call_read_file(const KlCall *self, GError **error)
{
    g_autoptr(KlSharedMemory) file = kl_shared_memory_map(self->fd, FALSE, error);

    return file ? kl_shared_memory_bytes(file) : NULL;
}

/* NULL with no @error if there is none. */
static KlDevice *prepare_gpu(const KlWorker *self, GError **error)
{
    KlBackend best = { KL_BACKEND_OPENCL, KL_BEST_DEVICE };
    g_autoptr(KlDevice) gpu = kl_cl_has_gpu() ? kl_device_new(best, NULL, error) : NULL;

    for (const char *const *program = self->gpu_programs; gpu && *program; program++) {
        if (!kl_cl_prepare(kl_device_cl(gpu), *program, self->gpu_format, error))
            return NULL;
    }
    return g_steal_pointer(&gpu);
}

static void *start_gpu(void *data)
{
    KlWorker *self = data;
    g_autoptr(GError) error = NULL;
    KlDevice *gpu = prepare_gpu(self, &error);

    kl_driver_leave(&(KlDriverTask){ KL_DRIVER_STARTING }); /* before the GPU gets any work */
    if (gpu) {
        g_atomic_pointer_set(&self->ready_gpu, gpu);
        kl_worker_emit(self, "GpuReady", NULL);
    } else if (error) {
        g_autofree char *notice = kl_fallback_notice(error);

        kl_worker_emit(self, "GpuFailed", g_variant_new("(s)", notice));
    } else {
        kl_worker_emit(self, "GpuMissing", NULL);
    }
    return NULL;
}

void kl_worker_start_gpu(KlWorker *self, const char *const *programs, KlFormat format)
{
    if (!self->gpu_wanted)
        return;
    self->gpu_wanted = FALSE;
    self->gpu_programs = programs;
    self->gpu_format = format;
    kl_driver_enter(KL_DRIVER_STARTING); /* before the answer, so that the client keeps watching */
    g_thread_unref(g_thread_new("start-gpu", start_gpu, self));
}

gboolean kl_worker_ensure_device(KlWorker *self, GError **error)
{
    KlDevice *gpu = g_atomic_pointer_exchange(&self->ready_gpu, NULL);
    gboolean automatic = self->backend.kind == KL_BACKEND_AUTO;

    if (gpu) {
        g_clear_pointer(&self->opencl.pipeline, kl_pipeline_free);
        g_clear_pointer(&self->opencl.device, kl_device_free);
        self->opencl.device = gpu;
        self->has_gpu = TRUE;
    }
    if (!self->main.device)
        self->main.device =
            kl_device_new(automatic ? (KlBackend){ KL_BACKEND_CPU } : self->backend, NULL, error);
    return self->main.device != NULL;
}

static GVariant *list_devices(KlWorker *self, const KlCall *call, GError **error)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_ARRAY);
    const GArray *devices = kl_cl_devices();

    for (KlBackendKind kind = KL_BACKEND_REFERENCE; kind <= KL_BACKEND_CPU; kind++) {
        g_autoptr(KlDevice) host = kl_device_new((KlBackend){ kind }, NULL, NULL);

        g_variant_builder_add_value(&list, kl_worker_pack_device(host));
    }
    for (guint i = 0; i < devices->len; i++) {
        const KlClDevice *device = &g_array_index(devices, KlClDevice, i);
        KlBackend backend = { KL_BACKEND_OPENCL, (int)i };

        g_variant_builder_add_value(&list, kl_pack_device(backend, device->name, device->is_gpu));
    }
    return g_variant_new("(@*)", g_variant_builder_end(&list));
}

static GVariant *describe_devices(KlWorker *self, const KlCall *call, GError **error)
{
    return g_variant_new("(@s)", g_variant_new_take_string(kl_describe_devices(NULL)));
}

KlDevice *kl_worker_bench_device(KlWorker *self, const char *name, GError **error)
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

GVariant *kl_worker_call(KlWorker *self, const char *method, GVariant *args, int fd,
                         GCancellable *cancel, GError **error)
{
    static const struct {
        const char *name;
        KlMethod *run;
        gboolean needs_image, needs_model;
    } methods[] = {
        { "ListDevices", list_devices },
        { "DescribeDevices", describe_devices },
        { "Open", kl_worker_open },
        { "Render", kl_worker_render, .needs_image = TRUE },
        { "Thumbnails", kl_worker_thumbnails, .needs_image = TRUE },
        { "MeasureFilters", kl_worker_measure_filters, .needs_image = TRUE },
        { "Export", kl_worker_export, .needs_image = TRUE },
        { "ExportFiles", kl_worker_export_files },
        { "AddFilter", kl_worker_add_filter },
        { "DropFilter", kl_worker_drop_filter },
        { "BuildFilter", kl_worker_build_filter },
        { "LoadModel", kl_worker_load_model },
        { "OpenDigit", kl_worker_open_digit },
        { "Classify", kl_worker_classify, .needs_model = TRUE },
        { "MeasureDigits", kl_worker_measure_digits, .needs_model = TRUE },
    };
    KlCall call = { args, fd, cancel };
    GVariant *reply = NULL;
    guint i = 0;

    /* GDBus lets through only the methods of the interface. */
    while (!g_str_equal(methods[i].name, method))
        i++;
    if (methods[i].needs_image && !self->image)
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("No image is open"));
    else if (methods[i].needs_model && !self->model)
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("The model could not be loaded again"));
    else
        reply = methods[i].run(self, &call, error);
    kl_worker_end_call(self);
    return reply;
}
