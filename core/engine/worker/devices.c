/* The helper's devices: its backend, the GPU that auto starts, and those that are only timed. */
#include "compute/describe.h"
#include "engine/worker/worker-private.h"
#include "jobs/processor.h"

GVariant *kl_worker_pack_device(const KlDevice *device)
{
    const KlDeviceInfo *info = kl_device_info(device);

    return kl_pack_device(info->backend, info->name, info->is_gpu);
}

static gboolean prepare_gpu(KlDevice *gpu, void *data, GError **error)
{
    const KlWorker *self = data;

    for (const char *const *program = self->gpu_programs; *program; program++) {
        if (!kl_cl_prepare(kl_device_cl(gpu), *program, self->gpu_format, error))
            return FALSE;
    }
    return TRUE;
}

static void on_gpu_start_over(gboolean ready, const GError *error, void *data)
{
    g_autofree char *notice = error ? kl_fallback_notice(error) : NULL;

    if (ready)
        kl_remote_emit_gpu_ready(data);
    else if (notice)
        kl_remote_emit_gpu_failed(data, notice);
    else
        kl_remote_emit_gpu_missing(data);
}

void kl_worker_start_gpu(KlWorker *self, const char *const *programs, KlFormat format)
{
    if (!self->gpu_wanted)
        return;
    self->gpu_wanted = FALSE;
    self->gpu_programs = programs;
    self->gpu_format = format;
    self->gpu_start = kl_gpu_start_new((KlGpuErrand){ prepare_gpu, on_gpu_start_over, self });
}

gboolean kl_worker_ensure_device(KlWorker *self, GError **error)
{
    gboolean started = self->gpu_start && kl_gpu_start_is_over(self->gpu_start);
    KlDevice *gpu = started ? kl_gpu_start_take(self->gpu_start, NULL) : NULL;
    gboolean automatic = self->backend.kind == KL_BACKEND_AUTO;

    if (started)
        g_clear_pointer(&self->gpu_start, kl_gpu_start_free);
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

static gboolean list_devices(KlRemote *remote, GDBusMethodInvocation *call)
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
    kl_remote_complete_list_devices(remote, call, g_variant_builder_end(&list));
    return TRUE;
}

static gboolean describe_devices(KlRemote *remote, GDBusMethodInvocation *call)
{
    g_autofree char *text = kl_describe_devices(NULL);

    kl_remote_complete_describe_devices(remote, call, text);
    return TRUE;
}

void kl_worker_handle_devices(KlRemoteIface *iface)
{
    iface->handle_list_devices = list_devices;
    iface->handle_describe_devices = describe_devices;
}
