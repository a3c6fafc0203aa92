/* Between the host's memory and the device's. */
#include "compute/cl-private.h"
#include "compute/driver-pulse.h"

enum {
    /* Drivers move pinned memory several times as fast as ordinary memory. Pixels pass through
     * two pinned chunks, so that the host copies one while the other is on the bus. */
    CHUNK_BYTES = 8 << 20,
};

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

/* With no bus to cross, staging would only be a second copy. */
static gboolean move_directly(KlCl *self, cl_mem memory, KlRect rect, const KlPixels *host,
                              gboolean to_device, GError **error)
{
    static const size_t origin[3];
    size_t region[] = { rect.width * kl_format_pixel_bytes(host->format), rect.height, 1 };
    void *corner = kl_pixels_at(host, rect.x, rect.y);
    gsize stride_bytes = kl_pixels_stride_bytes(host);

    if (!kl_cl_finish(self, error)) /* which does not spin, as a blocking call may */
        return FALSE;
    if (rect.width == host->rect.width)
        return to_device ? kl_cl_write_bytes(self, memory, 0, region[0] * region[1], corner, error)
                         : kl_cl_read_bytes(self, memory, 0, region[0] * region[1], corner, error);
    if (to_device)
        return kl_cl_check(self,
                           clEnqueueWriteBufferRect(self->queue, memory, CL_TRUE, origin, origin,
                                                    region, 0, 0, stride_bytes, 0, corner, 0, NULL,
                                                    NULL),
                           "clEnqueueWriteBufferRect", error);
    return kl_cl_check(self,
                       clEnqueueReadBufferRect(self->queue, memory, CL_TRUE, origin, origin, region,
                                               0, 0, stride_bytes, 0, corner, 0, NULL, NULL),
                       "clEnqueueReadBufferRect", error);
}

static gboolean map_staging(KlCl *self, GError **error)
{
    gsize size_bytes = 2 * (gsize)CHUNK_BYTES;
    cl_int status = CL_SUCCESS;

    if (self->staged)
        return TRUE;
    if (!self->staging)
        self->staging = kl_cl_create_buffer(self, CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL, error);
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

    if (self->shares_memory)
        return move_directly(self, memory, rect, host, TRUE, error);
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

    if (self->shares_memory)
        return move_directly(self, memory, rect, host, FALSE, error);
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
