/* A place where filters run, and pixels that live there. One thread at a time may use a device and
 * its buffers, which must be freed before it is. */
#pragma once

#include "base/cpu.h"
#include "compute/backend.h"
#include "compute/cl.h"

typedef struct KlDevice KlDevice;

typedef struct {
    gsize max_buffer_bytes; /* larger work is cut into tiles */
    gsize budget_bytes;     /* for all the buffers of one render */
    gint64 launch_pixels;   /* the most to do between two chances to cancel; see also slicer.h */
} KlDeviceLimits;

typedef struct {
    KlBackend backend; /* never auto, and with the index filled in */
    char *name;        /* for people: "NVIDIA H100" */
    gboolean is_gpu;
    KlCpuLevel cpu_level;
    KlDeviceLimits limits;
} KlDeviceInfo;

/* Lets tests imitate lesser hardware. Zero means the real thing. */
typedef struct {
    gboolean baseline_cpu;
    KlDeviceLimits limits;
    KlClOptions cl;
} KlDeviceOptions;

/* Only an OpenCL @backend loads a driver, or can fail. It must not be auto: what that means
 * depends on the work. @options may be NULL. */
KlDevice *kl_device_new(KlBackend backend, const KlDeviceOptions *options, GError **error);
void kl_device_free(KlDevice *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlDevice, kl_device_free)

const KlDeviceInfo *kl_device_info(const KlDevice *self);

/* The name for scripts, which is the same in every locale. Free with g_free(). */
char *kl_device_english_name(const KlDeviceInfo *info);

/* NULL for the backends that work in host memory. */
KlCl *kl_device_cl(const KlDevice *self);

/* The clock for timing work on the device. It stands still while the driver compiles, and for what
 * others note that they have waited for a compiler. */
double kl_device_now_ms(const KlDevice *self);
void kl_device_note_compiling(KlDevice *self, double elapsed_ms);

/* For what others keep on the device, such as plans. It is freed first when the device is. */
GData **kl_device_belongings(KlDevice *self);

/* Gives back the memory that freed buffers have left for the next ones. */
void kl_device_release_spares(KlDevice *self);

/* Waits for all queued work. */
gboolean kl_device_finish(KlDevice *self, GError **error);

typedef struct {
    KlPixels pixels; /* on OpenCL, with no data pointer */
    cl_mem memory;   /* only on OpenCL */
    KlDevice *device;
    gsize capacity_bytes; /* 0 if the pixels are borrowed */
    int serial;           /* no other buffer ever has the same, unless it is 0 */
    gboolean is_fenced;
} KlBuffer;

/* The two kernel arguments for a buffer: its memory and its rectangle. */
#define KL_ARG_BUFFER(buffer) KL_ARG((buffer)->memory), KL_ARG((buffer)->pixels.rect)

/* Uninitialised. Freed memory is used again, so a drag does not allocate. */
KlBuffer *kl_buffer_new(KlDevice *device, KlRect rect, KlFormat format, GError **error);

/* A multiple of the alignment that any device asks of a part of a buffer. */
#define KL_PAGE_BYTES 4096

/* Plain bytes on an OpenCL device, for a user's kernel; see kl_cl_alloc_fenced(). */
KlBuffer *kl_buffer_new_fenced(KlDevice *device, int pages, GError **error);

/* A buffer for @rect that will be downloaded to @host. A host backend borrows @host itself. */
KlBuffer *kl_buffer_new_for(KlDevice *device, const KlPixels *host, KlRect rect, GError **error);

/* A buffer that holds at least @rect of @host. A host backend borrows @host itself. */
KlBuffer *kl_buffer_upload(KlDevice *device, const KlPixels *host, KlRect rect, GError **error);

/* Copies the whole buffer into @host, which must contain it, unless it borrows @host. */
gboolean kl_buffer_download(const KlBuffer *self, const KlPixels *host, GError **error);

/* One plain copy between buffers of one rectangle and format: the yardstick for a filter. */
gboolean kl_buffer_copy(const KlBuffer *dst, const KlBuffer *src, GError **error);

void kl_buffer_free(KlBuffer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlBuffer, kl_buffer_free)
