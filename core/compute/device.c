#include "compute/device.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "compute/cl-foreign.h"

#include <glib/gi18n-lib.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

enum {
    MEGAPIXEL = 1 << 20,
    MAX_SPARE_BUFFERS = 8,
    LARGE_BUFFER_BYTES = 32 << 20,
    /* Kernels index pixels with an int, and may need working space twice a buffer's size. */
    MAX_CL_BUFFER_BYTES = 1 << 30,
};

struct KlDevice {
    KlDeviceInfo info;
    KlCl *cl;
    GData *belongings;
    GQueue spare; /* freed KlBuffers, the newest first */
    gsize spare_bytes;
    double compiling_ms;
};

static char *name_host(const KlDeviceInfo *info)
{
    g_autofree char *model = kl_cpu_model_name();
    gboolean reference = info->backend.kind == KL_BACKEND_REFERENCE;
    int threads = reference ? 1 : kl_parallel_threads();

    /* Translators: such as "AMD EPYC (2 threads, AVX2)". */
    return g_strdup_printf(ngettext("%s (%d thread, %s)", "%s (%d threads, %s)", threads), model,
                           threads, reference ? _("plain C") : kl_cpu_level_name(info->cpu_level));
}

char *kl_device_english_name(const KlDeviceInfo *info)
{
    if (info->backend.kind == KL_BACKEND_OPENCL)
        return g_strdup(info->name);

    locale_t users = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    char *name = name_host(info);

    freelocale(uselocale(users));
    return name;
}

static void init_host(KlDevice *self)
{
    KlDeviceInfo *info = &self->info;
    gsize budget_bytes = (gsize)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
    gboolean reference = info->backend.kind == KL_BACKEND_REFERENCE;

    info->name = name_host(info);
    info->limits =
        (KlDeviceLimits){ budget_bytes, budget_bytes, (reference ? 1 : 32) * (gint64)MEGAPIXEL };
}

static gboolean init_opencl(KlDevice *self, KlClOptions options, GError **error)
{
    KlDeviceInfo *info = &self->info;
    const GArray *devices = kl_cl_devices();

    info->backend.index = MAX(info->backend.index, 0);
    if (devices->len == 0 && kl_cl_outdated_devices()->len > 0) {
        g_autofree char *why =
            kl_cl_explain_outdated(&g_array_index(kl_cl_outdated_devices(), KlClDevice, 0));

        return kl_fail(error, KL_ERROR_DEVICE, "%s", why);
    }
    if (devices->len == 0)
        return kl_fail(error, KL_ERROR_DEVICE, "%s", kl_cl_install_advice(FALSE));
    if (info->backend.index >= (int)devices->len)
        return kl_fail(error, KL_ERROR_DEVICE,
                       _("There is no device opencl:%d; the last one is opencl:%d"),
                       info->backend.index, (int)devices->len - 1);

    const KlClDevice *device = &g_array_index(devices, KlClDevice, info->backend.index);

    info->name = g_strdup(device->name);
    info->is_gpu = device->is_gpu;
    info->limits = (KlDeviceLimits){
        .max_buffer_bytes = MIN(device->max_buffer_bytes / 2, MAX_CL_BUFFER_BYTES),
        .budget_bytes = device->memory_bytes / 3,
        .launch_pixels = 32 * (gint64)MEGAPIXEL,
    };
    self->cl = kl_cl_new(device, options, error);
    return self->cl != NULL;
}

KlDevice *kl_device_new(KlBackend backend, const KlDeviceOptions *options, GError **error)
{
    g_autoptr(KlDevice) self = g_new0(KlDevice, 1);
    KlDeviceOptions given = options ? *options : (KlDeviceOptions){ 0 };
    KlDeviceLimits *limits = &self->info.limits;

    g_assert(backend.kind != KL_BACKEND_AUTO);
    self->info.backend = backend;
    self->info.cpu_level = given.baseline_cpu ? KL_CPU_BASELINE : kl_cpu_best_level();
    if (backend.kind != KL_BACKEND_OPENCL)
        init_host(self);
    else if (!init_opencl(self, given.cl, error))
        return NULL;
    if (given.limits.max_buffer_bytes)
        limits->max_buffer_bytes = given.limits.max_buffer_bytes;
    if (given.limits.budget_bytes)
        limits->budget_bytes = given.limits.budget_bytes;
    if (given.limits.launch_pixels)
        limits->launch_pixels = given.limits.launch_pixels;
    return g_steal_pointer(&self);
}

static void drop_oldest_spare(KlDevice *self)
{
    KlBuffer *buffer = g_queue_pop_tail(&self->spare);

    self->spare_bytes -= buffer->capacity_bytes;
    g_clear_pointer(&buffer->memory, clReleaseMemObject);
    g_aligned_free(buffer->pixels.data);
    g_free(buffer);
}

void kl_device_release_spares(KlDevice *self)
{
    while (self->spare.length > 0)
        drop_oldest_spare(self);
}

void kl_device_free(KlDevice *self)
{
    g_datalist_clear(&self->belongings);
    kl_device_release_spares(self);
    g_clear_pointer(&self->cl, kl_cl_free);
    g_free(self->info.name);
    g_free(self);
}

const KlDeviceInfo *kl_device_info(const KlDevice *self)
{
    return &self->info;
}

KlCl *kl_device_cl(const KlDevice *self)
{
    return self->cl;
}

double kl_device_now_ms(const KlDevice *self)
{
    return kl_now_ms() - self->compiling_ms - (self->cl ? kl_cl_compiling_ms(self->cl) : 0);
}

void kl_device_note_compiling(KlDevice *self, double elapsed_ms)
{
    self->compiling_ms += elapsed_ms;
}

GData **kl_device_belongings(KlDevice *self)
{
    return &self->belongings;
}

gboolean kl_device_finish(KlDevice *self, GError **error)
{
    return !self->cl || kl_cl_finish(self->cl, error);
}

/* The smallest spare that is large enough, unless most of it would be wasted. */
static KlBuffer *take_spare(KlDevice *self, gsize size_bytes, gboolean is_fenced)
{
    KlBuffer *best = NULL;

    for (GList *link = self->spare.head; link; link = link->next) {
        KlBuffer *spare = link->data;

        if (spare->capacity_bytes >= size_bytes && spare->capacity_bytes / 4 <= size_bytes &&
            spare->is_fenced == is_fenced &&
            (!best || spare->capacity_bytes < best->capacity_bytes))
            best = spare;
    }
    if (best) {
        g_queue_remove(&self->spare, best);
        self->spare_bytes -= best->capacity_bytes;
    }
    return best;
}

static int next_serial(void)
{
    static int last;

    return g_atomic_int_add(&last, 1) + 1;
}

static KlBuffer *new_buffer(KlDevice *device, KlRect rect, KlFormat format, gboolean is_fenced,
                            GError **error)
{
    gsize size_bytes = kl_rect_pixels(rect) * kl_format_pixel_bytes(format);
    KlBuffer *self = take_spare(device, size_bytes, is_fenced);

    if (!self) {
        KlBuffer fresh = { .device = device, .capacity_bytes = size_bytes, .is_fenced = is_fenced };

        /* Or those that proved too small would pile up beside it. */
        if (!device->cl && size_bytes >= LARGE_BUFFER_BYTES)
            kl_device_release_spares(device);
        if (device->cl)
            fresh.memory =
                (is_fenced ? kl_cl_alloc_fenced : kl_cl_alloc)(device->cl, size_bytes, error);
        else
            fresh.pixels.data = kl_memory_new(size_bytes, error);
        if (!fresh.memory && !fresh.pixels.data)
            return NULL;
        self = g_memdup2(&fresh, sizeof fresh);
    }
    self->pixels.rect = rect;
    self->pixels.format = format;
    self->serial = next_serial();
    return self;
}

KlBuffer *kl_buffer_new(KlDevice *device, KlRect rect, KlFormat format, GError **error)
{
    return new_buffer(device, rect, format, FALSE, error);
}

KlBuffer *kl_buffer_new_fenced(KlDevice *device, int pages, GError **error)
{
    return new_buffer(device, (KlRect){ 0, 0, KL_PAGE_BYTES / 4, pages }, KL_FORMAT_ALPHA8, TRUE,
                      error);
}

KlBuffer *kl_buffer_new_for(KlDevice *device, const KlPixels *host, KlRect rect, GError **error)
{
    KlBuffer borrowed = { .pixels = *host, .device = device, .serial = next_serial() };

    if (device->cl)
        return kl_buffer_new(device, rect, host->format, error);
    return g_memdup2(&borrowed, sizeof borrowed);
}

KlBuffer *kl_buffer_upload(KlDevice *device, const KlPixels *host, KlRect rect, GError **error)
{
    g_autoptr(KlBuffer) self = kl_buffer_new_for(device, host, rect, error);

    if (!self || (device->cl && !kl_cl_write(device->cl, self->memory, rect, host, error)))
        return NULL;
    return g_steal_pointer(&self);
}

gboolean kl_buffer_download(const KlBuffer *self, const KlPixels *host, GError **error)
{
    if (self->memory)
        return kl_cl_read(self->device->cl, self->memory, self->pixels.rect, host, error);
    if (self->pixels.data != host->data)
        kl_pixels_copy(host, &self->pixels, self->pixels.rect);
    return TRUE;
}

gboolean kl_buffer_copy(const KlBuffer *dst, const KlBuffer *src, GError **error)
{
    gsize size_bytes = kl_pixels_size_bytes(&src->pixels);

    if (src->memory)
        return kl_cl_copy(src->device->cl, dst->memory, src->memory, size_bytes, error);
    memcpy(dst->pixels.data, src->pixels.data, size_bytes);
    return TRUE;
}

void kl_buffer_free(KlBuffer *self)
{
    KlDevice *device = self->device;

    if (self->capacity_bytes == 0) {
        g_free(self);
        return;
    }
    /* Kernels that use it may still be queued, but any that use it next will be queued later. */
    g_queue_push_head(&device->spare, self);
    device->spare_bytes += self->capacity_bytes;
    while (device->spare.length > MAX_SPARE_BUFFERS ||
           device->spare_bytes > device->info.limits.budget_bytes / 2)
        drop_oldest_spare(device);
}
