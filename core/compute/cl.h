/* The one door to OpenCL: programs, launches and memory. Every status is checked here, and every
 * failure is a KL_ERROR_DEVICE that names the device. One thread at a time may use a KlCl. */
#pragma once

#include "compute/cl-devices.h"
#include "image/pixels.h"

typedef struct KlCl KlCl;
typedef struct KlClProgram KlClProgram;

typedef struct {
    const char *kernel;  /* from any file of the program */
    KlFormat format;     /* the kernels are compiled once for each format of image */
    KlSize items;        /* rounded up to whole groups, so kernels check their bounds */
    KlSize group;        /* only for a kernel that requires one size; else we fit the device */
    const char *program; /* a folder of kernels/, or a file of kernels/library; or NULL */
    KlClProgram *built;  /* from kl_cl_build(), instead of @program and @format */
    int first_item[2];   /* where get_global_id() starts */
    gboolean is_flat;    /* with no @group: the grid has one dimension, and so must its groups */
    int layers;          /* of a 3-D grid; else 0 */
    gboolean linear;     /* takes the kernels that are compiled to work in linear light */
} KlLaunch;

/* The program of a launch that names none. */
#define KL_FILTERS_PROGRAM "filters"

typedef struct {
    gsize size_bytes;
    const void *value; /* NULL for so much local memory */
} KlArg;

#define KL_ARG(variable)                                                                           \
    {                                                                                              \
        sizeof(__typeof__(variable)), &(variable)                                                  \
    }

/* Lets tests imitate other hardware. Zero means the real thing. */
typedef struct {
    int max_group;
    gboolean own_memory; /* as a graphics card has */
} KlClOptions;

KlCl *kl_cl_new(const KlClDevice *device, KlClOptions options, GError **error);
void kl_cl_free(KlCl *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlCl, kl_cl_free)

/* Compiles @program for @format now, which its first launch would otherwise do. */
gboolean kl_cl_prepare(KlCl *self, const char *program, KlFormat format, GError **error);

/* Our kernels are compiled with MAX_GROUP, a power of two up to 256, and size their groups by that.
 * This gives it for the program of @launch, which it compiles if need be; or 0 after an error. */
int kl_cl_group_limit(KlCl *self, const KlLaunch *launch, GError **error);

/* All the time that the driver has spent compiling, also within a kernel's first launch. */
double kl_cl_compiling_ms(const KlCl *self);

/* Compiles OpenCL C 1.2 that is not ours, or finds it among the last few that were. The result is
 * valid until the next call. Division and square roots round correctly where the device can.
 * Fails with KL_ERROR_PROGRAM and the driver's log if the text is at fault. */
KlClProgram *kl_cl_build(KlCl *self, const char *source, const char *options, GError **error);

/* The most work-items that a group of @kernel may have on this device. */
int kl_cl_max_group(KlCl *self, KlClProgram *program, const char *kernel);

/* What a kernel asks for, and what the device has. */
typedef struct {
    int n_args;               /* 0 if there is no such kernel */
    size_t required_group[3]; /* zeros, without reqd_work_group_size */
    size_t device_group;
    cl_ulong local_bytes, device_local_bytes;
} KlKernelInfo;

KlKernelInfo kl_cl_kernel_info(KlCl *self, KlClProgram *program, const char *kernel);

/* Queues a kernel. The arguments after @error are KL_ARG()s. Work runs in the order queued. */
#define kl_cl_run(self, launch, error, ...)                                                        \
    kl_cl_run_args(self, launch, (KlArg[]){ __VA_ARGS__, { 0 } }, error)

gboolean kl_cl_run_args(KlCl *self, const KlLaunch *launch, const KlArg *args, GError **error);

/* Waits for all that is queued. */
gboolean kl_cl_finish(KlCl *self, GError **error);

/* Release with clReleaseMemObject(). */
cl_mem kl_cl_alloc(KlCl *self, gsize size_bytes, GError **error);

/* The bytes of @whole from @offset_bytes on, which must be aligned as the device asks. Release with
 * clReleaseMemObject(). */
cl_mem kl_cl_part(KlCl *self, cl_mem whole, gsize offset_bytes, gsize size_bytes, GError **error);

gboolean kl_cl_zero(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes,
                    GError **error);

/* A read-only copy of a small table, such as a blur's weights. Equal tables are sent only once.
 * Owned by @self, and valid until the next kl_cl_finish(). */
cl_mem kl_cl_table(KlCl *self, const void *data, gsize size_bytes, GError **error);

gboolean kl_cl_copy(KlCl *self, cl_mem dst, cl_mem src, gsize size_bytes, GError **error);
gboolean kl_cl_copy_at(KlCl *self, cl_mem dst, gsize dst_offset_bytes, cl_mem src,
                       gsize src_offset_bytes, gsize size_bytes, GError **error);

/* Move data that are not pixels. Both wait. */
gboolean kl_cl_write_bytes(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes,
                           const void *host, GError **error);
gboolean kl_cl_read_bytes(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes,
                          void *host, GError **error);

/* Move @rect between @host, which contains it, and @memory, which holds exactly it. Both wait. */
gboolean kl_cl_write(KlCl *self, cl_mem memory, KlRect rect, const KlPixels *host, GError **error);
gboolean kl_cl_read(KlCl *self, cl_mem memory, KlRect rect, const KlPixels *host, GError **error);
