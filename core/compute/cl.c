#include "base/error.h"
#include "compute/cl-private.h"
#include "compute/driver-pulse.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_TABLES = 256,
    SHORT_WAIT_US = 1000,
    LONGEST_SLEEP_US = 2000,
    /* Drivers move pinned memory several times as fast as ordinary memory. Pixels pass through
     * two pinned chunks, so that the host copies one while the other is on the bus. */
    CHUNK_BYTES = 8 << 20,
};

gboolean kl_cl_check(const KlCl *self, cl_int status, const char *call, GError **error)
{
    if (status == CL_SUCCESS)
        return TRUE;
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
        status == CL_INVALID_BUFFER_SIZE)
        return kl_fail(error, KL_ERROR_DEVICE, _("%s ran out of memory"), self->device->name);
    if (status == CL_OUT_OF_RESOURCES || status == CL_DEVICE_NOT_AVAILABLE)
        return kl_fail(
            error, KL_ERROR_DEVICE,
            /* Translators: a device, a function of its driver or a kernel, and a code. */
            _("%s was lost or is out of resources (%s, OpenCL error %d)"), self->device->name, call,
            status);
    return kl_fail(error, KL_ERROR_DEVICE, _("%s failed in %s with OpenCL error %d"),
                   self->device->name, call, status);
}

static void release_memory(void *memory)
{
    clReleaseMemObject(memory);
}

KlCl *kl_cl_new(const KlClDevice *device, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_STARTING);
    g_autoptr(KlCl) self = g_new0(KlCl, 1);
    cl_int status = CL_SUCCESS;

    self->device = device;
    self->tables = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                         release_memory);
    self->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, kl_cl_program_free);
    self->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (!kl_cl_check(self, status, "clCreateContext", error))
        return NULL;
    self->queue = clCreateCommandQueue(self->context, device->id, 0, &status);
    if (!kl_cl_check(self, status, "clCreateCommandQueue", error))
        return NULL;
    return g_steal_pointer(&self);
}

void kl_cl_free(KlCl *self)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);

    if (self->staged)
        clEnqueueUnmapMemObject(self->queue, self->staging, self->staged, 0, NULL, NULL);
    if (self->queue)
        clFinish(self->queue);
    g_queue_clear_full(&self->built, kl_cl_program_free);
    g_hash_table_unref(self->programs);
    g_hash_table_unref(self->tables);
    g_clear_pointer(&self->staging, clReleaseMemObject);
    g_clear_pointer(&self->queue, clReleaseCommandQueue);
    g_clear_pointer(&self->context, clReleaseContext);
    g_free(self);
}

/* Always the same size on one device, because PoCL compiles a kernel again for each size. */
static KlSize fit_group(KlCl *self, cl_kernel kernel)
{
    int limit = kl_cl_kernel_max_group(self, kernel);
    int width = MIN(limit, 64);

    return (KlSize){ width, MIN(limit / width, 4) };
}

gboolean kl_cl_run_args(KlCl *self, const KlLaunch *launch, const KlArg *args, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    cl_kernel kernel = kl_cl_find_kernel(self, launch, error);

    if (!kernel)
        return FALSE;
    for (cl_uint i = 0; args[i].value; i++) {
        cl_int status = clSetKernelArg(kernel, i, args[i].size_bytes, args[i].value);

        if (!kl_cl_check(self, status, "clSetKernelArg", error))
            return FALSE;
    }

    KlSize group = launch->group.width ? launch->group : fit_group(self, kernel);
    size_t first[] = { launch->first_item[0], launch->first_item[1] };
    size_t local[] = { group.width, group.height };
    size_t global[] = { kl_round_up(launch->items.width, group.width),
                        kl_round_up(launch->items.height, group.height) };

    return kl_cl_check(
        self, clEnqueueNDRangeKernel(self->queue, kernel, 2, first, global, local, 0, NULL, NULL),
        launch->kernel, error);
}

/* NVIDIA's clFinish() spins a core for as long as the GPU works. So we ask instead, and sleep in
 * between, for a small share of the time so far. Only the first millisecond goes without sleep. */
static cl_int sleep_until_done(KlCl *self)
{
    gint64 start_us = g_get_monotonic_time();
    cl_int state = CL_QUEUED;
    cl_event done = NULL;
    cl_int status = clEnqueueMarkerWithWaitList(self->queue, 0, NULL, &done);

    if (status == CL_SUCCESS)
        status = clFlush(self->queue);
    while (status == CL_SUCCESS && state > CL_COMPLETE) {
        gint64 waited_us = g_get_monotonic_time() - start_us;

        if (waited_us > SHORT_WAIT_US)
            g_usleep(MIN(waited_us / 16, LONGEST_SLEEP_US));
        status =
            clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    }
    g_clear_pointer(&done, clReleaseEvent);
    return status == CL_SUCCESS ? state : status;
}

gboolean kl_cl_finish(KlCl *self, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);

    if (g_hash_table_size(self->tables) > MAX_TABLES)
        g_hash_table_remove_all(self->tables);
    return kl_cl_check(self, self->device->is_gpu ? sleep_until_done(self) : clFinish(self->queue),
                       "clFinish", error);
}

static cl_mem create_buffer(KlCl *self, cl_mem_flags flags, gsize size_bytes, const void *contents,
                            GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(self->context, flags, size_bytes, (void *)contents, &status);

    return kl_cl_check(self, status, "clCreateBuffer", error) ? memory : NULL;
}

cl_mem kl_cl_alloc(KlCl *self, gsize size_bytes, GError **error)
{
    return create_buffer(self, CL_MEM_READ_WRITE, size_bytes, NULL, error);
}

cl_mem kl_cl_part(KlCl *self, cl_mem whole, gsize offset_bytes, gsize size_bytes, GError **error)
{
    cl_buffer_region region = { offset_bytes, size_bytes };
    cl_int status = CL_SUCCESS;
    cl_mem part =
        clCreateSubBuffer(whole, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);

    return kl_cl_check(self, status, "clCreateSubBuffer", error) ? part : NULL;
}

gboolean kl_cl_zero(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    static const cl_uchar zero = 0;
    cl_int status = clEnqueueFillBuffer(self->queue, memory, &zero, sizeof zero, offset_bytes,
                                        size_bytes, 0, NULL, NULL);

    return kl_cl_check(self, status, "clEnqueueFillBuffer", error);
}

cl_mem kl_cl_table(KlCl *self, const void *data, gsize size_bytes, GError **error)
{
    g_autoptr(GBytes) key = g_bytes_new(data, size_bytes);
    cl_mem table = g_hash_table_lookup(self->tables, key);

    if (table)
        return table;
    table = create_buffer(self, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size_bytes, data, error);
    if (table)
        g_hash_table_insert(self->tables, g_steal_pointer(&key), table);
    return table;
}

gboolean kl_cl_copy(KlCl *self, cl_mem dst, cl_mem src, gsize size_bytes, GError **error)
{
    return kl_cl_copy_at(self, dst, 0, src, 0, size_bytes, error);
}

gboolean kl_cl_copy_at(KlCl *self, cl_mem dst, gsize dst_offset_bytes, cl_mem src,
                       gsize src_offset_bytes, gsize size_bytes, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    cl_int status = clEnqueueCopyBuffer(self->queue, src, dst, src_offset_bytes, dst_offset_bytes,
                                        size_bytes, 0, NULL, NULL);

    return kl_cl_check(self, status, "clEnqueueCopyBuffer", error);
}

gboolean kl_cl_write_bytes(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes,
                           const void *host, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    cl_int status = clEnqueueWriteBuffer(self->queue, memory, CL_TRUE, offset_bytes, size_bytes,
                                         host, 0, NULL, NULL);

    return kl_cl_check(self, status, "clEnqueueWriteBuffer", error);
}

gboolean kl_cl_read_bytes(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes,
                          void *host, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    cl_int status = clEnqueueReadBuffer(self->queue, memory, CL_TRUE, offset_bytes, size_bytes,
                                        host, 0, NULL, NULL);

    return kl_cl_check(self, status, "clEnqueueReadBuffer", error);
}

static gboolean map_staging(KlCl *self, GError **error)
{
    gsize size_bytes = 2 * (gsize)CHUNK_BYTES;
    cl_int status = CL_SUCCESS;

    if (self->staged)
        return TRUE;
    if (!self->staging)
        self->staging = create_buffer(self, CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL, error);
    if (!self->staging)
        return FALSE;
    self->staged =
        clEnqueueMapBuffer(self->queue, self->staging, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           size_bytes, 0, NULL, NULL, &status);
    return kl_cl_check(self, status, "clEnqueueMapBuffer", error);
}

/* The rows of chunk @index of @whole, in their half of the staging memory. Past the end, none. */
static KlPixels staged_chunk(KlCl *self, const KlPixels *whole, int index, gsize *offset_bytes)
{
    int rows = (int)(CHUNK_BYTES / kl_pixels_stride_bytes(whole));
    KlRect rect = { whole->rect.x, whole->rect.y + index * rows, whole->rect.width, rows };

    *offset_bytes = (gsize)index * rows * kl_pixels_stride_bytes(whole);
    return (KlPixels){ self->staged + (gsize)(index % 2) * CHUNK_BYTES,
                       kl_rect_intersect(rect, whole->rect), whole->format };
}

/* A GPU moves one chunk while we copy another. A processor has no such overlap to gain, and is
 * waited for by clFinish(), which in Mesa 22 passes over whatever was flushed before. */
static gboolean start_transfer(KlCl *self, GError **error)
{
    return !self->device->is_gpu || kl_cl_check(self, clFlush(self->queue), "clFlush", error);
}

gboolean kl_cl_write(KlCl *self, cl_mem memory, KlRect rect, const KlPixels *host, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    KlPixels whole = { .rect = rect, .format = host->format };

    if (!map_staging(self, error))
        return FALSE;
    for (int i = 0;; i++) {
        gsize offset = 0;
        KlPixels chunk = staged_chunk(self, &whole, i, &offset);

        kl_pixels_copy(&chunk, host, chunk.rect);
        if (!kl_cl_finish(self, error))
            return FALSE;
        if (chunk.rect.height == 0)
            return TRUE;

        cl_int status =
            clEnqueueWriteBuffer(self->queue, memory, CL_FALSE, offset,
                                 kl_pixels_size_bytes(&chunk), chunk.data, 0, NULL, NULL);

        if (!kl_cl_check(self, status, "clEnqueueWriteBuffer", error) ||
            !start_transfer(self, error))
            return FALSE;
    }
}

gboolean kl_cl_read(KlCl *self, cl_mem memory, KlRect rect, const KlPixels *host, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    KlPixels whole = { .rect = rect, .format = host->format };
    KlPixels arrived = { .format = host->format };

    if (!map_staging(self, error))
        return FALSE;
    for (int i = 0;; i++) {
        gsize offset = 0;
        KlPixels chunk = staged_chunk(self, &whole, i, &offset);

        if (chunk.rect.height > 0) {
            cl_int status =
                clEnqueueReadBuffer(self->queue, memory, CL_FALSE, offset,
                                    kl_pixels_size_bytes(&chunk), chunk.data, 0, NULL, NULL);

            if (!kl_cl_check(self, status, "clEnqueueReadBuffer", error) ||
                !start_transfer(self, error))
                return FALSE;
        }
        kl_pixels_copy(host, &arrived, arrived.rect);
        if (chunk.rect.height == 0)
            return TRUE;
        if (!kl_cl_finish(self, error))
            return FALSE;
        arrived = chunk;
    }
}
