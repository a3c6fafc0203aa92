#include "compute/cl-foreign.h"

#include "base/error.h"
#include "compute/cl-private.h"
#include "compute/driver-pulse.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>

/* 2^32 elements of float4, on each side. It takes only addresses; where there are few, less. */
#define WIDEST_FENCE_BYTES ((gsize)MIN(G_MAXSIZE / 64 + 1, 1ULL << 36))
#define NARROWEST_FENCE_BYTES ((gsize)1 << 20)

typedef struct {
    guint8 *start;
    gsize size_bytes;
} Mapping;

static void CL_CALLBACK unmap(cl_mem memory, void *data)
{
    Mapping *mapping = data;

    munmap(mapping->start, mapping->size_bytes);
    g_free(mapping);
}

/* Returns the part between the fences, or NULL. */
static guint8 *map_fenced(gsize size_bytes, Mapping *mapping)
{
    for (gsize fence = WIDEST_FENCE_BYTES; fence >= NARROWEST_FENCE_BYTES; fence /= 16) {
        mapping->size_bytes = size_bytes + 2 * fence;
        mapping->start =
            mmap(NULL, mapping->size_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapping->start == MAP_FAILED)
            continue;
        if (mprotect(mapping->start + fence, size_bytes, PROT_READ | PROT_WRITE) == 0)
            return mapping->start + fence;
        munmap(mapping->start, mapping->size_bytes);
    }
    return NULL;
}

cl_mem kl_cl_alloc_fenced(KlCl *self, gsize size_bytes, GError **error)
{
    Mapping mapping = { 0 };

    if (self->device->is_gpu)
        return kl_cl_alloc(self, size_bytes, error);

    guint8 *inside = map_fenced(size_bytes, &mapping);

    if (!inside) {
        kl_cl_check(self, CL_OUT_OF_HOST_MEMORY, "mmap", error);
        return NULL;
    }

    cl_mem memory = kl_cl_create_buffer(self, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size_bytes,
                                        inside, error);

    if (memory)
        clSetMemObjectDestructorCallback(memory, unmap, g_memdup2(&mapping, sizeof mapping));
    else
        munmap(mapping.start, mapping.size_bytes);
    return memory;
}

cl_mem kl_cl_image_new(KlCl *self, cl_channel_type type, KlSize size, cl_mem buffer, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    const size_t origin[3] = { 0 }, region[] = { size.width, size.height, 1 };
    cl_image_desc shape = { CL_MEM_OBJECT_IMAGE2D, region[0], region[1] };
    size_t most[2] = { 0 };
    cl_int status = CL_SUCCESS;

    clGetDeviceInfo(self->device->id, CL_DEVICE_IMAGE2D_MAX_WIDTH, sizeof *most, &most[0], NULL);
    clGetDeviceInfo(self->device->id, CL_DEVICE_IMAGE2D_MAX_HEIGHT, sizeof *most, &most[1], NULL);
    if (region[0] > most[0] || region[1] > most[1]) {
        g_set_error(error, KL_ERROR, KL_ERROR_TOO_LARGE,
                    _("On %s, an image2d_t can have at most %zu × %zu pixels"), self->device->name,
                    most[0], most[1]);
        return NULL;
    }

    cl_mem image = clCreateImage(self->context, CL_MEM_READ_WRITE,
                                 &(cl_image_format){ CL_RGBA, type }, &shape, NULL, &status);

    if (status == CL_SUCCESS)
        status = clEnqueueCopyBufferToImage(self->queue, buffer, image, 0, origin, region, 0, NULL,
                                            NULL);
    if (!kl_cl_check(self, status, "clCreateImage", error))
        g_clear_pointer(&image, clReleaseMemObject);
    return image;
}

gboolean kl_cl_image_copy_to(KlCl *self, cl_mem image, KlSize size, cl_mem buffer, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    const size_t origin[3] = { 0 }, region[] = { size.width, size.height, 1 };
    cl_int status =
        clEnqueueCopyImageToBuffer(self->queue, image, buffer, origin, region, 0, 0, NULL, NULL);

    return kl_cl_check(self, status, "clEnqueueCopyImageToBuffer", error);
}

cl_sampler kl_cl_sampler_new(KlCl *self, gboolean is_normalized, GError **error)
{
    cl_int status = CL_SUCCESS;
    cl_sampler sampler =
        clCreateSampler(self->context, is_normalized, CL_ADDRESS_CLAMP_TO_EDGE,
                        is_normalized ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);

    return kl_cl_check(self, status, "clCreateSampler", error) ? sampler : NULL;
}
