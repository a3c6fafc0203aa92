#include "base/clock.h"
#include "base/error.h"
#include "compute/cl-private.h"
#include "compute/driver-pulse.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_TABLES = 256,
    SHORT_WAIT_US = 1000,
    LONGEST_SLEEP_US = 2000,
    /* PoCL compiles a kernel again for a grid that is this long. */
    LARGE_GRID = 65535,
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

KlCl *kl_cl_new(const KlClDevice *device, KlClOptions options, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_STARTING);
    g_autoptr(KlCl) self = g_new0(KlCl, 1);
    cl_int status = CL_SUCCESS;

    self->device = device;
    self->max_group =
        options.max_group ? MIN(options.max_group, device->max_group) : device->max_group;
    self->shares_memory = device->shares_memory && !options.own_memory;
    self->tables = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                         release_memory);
    self->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, kl_cl_program_free);
    self->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (!kl_cl_check(self, status, "clCreateContext", error))
        return NULL;
    self->queue = clCreateCommandQueue(self->context, device->id, 0, &status);
    if (!kl_cl_check(self, status, "clCreateCommandQueue", error))
        return NULL;
    self->timed_queue =
        clCreateCommandQueue(self->context, device->id, CL_QUEUE_PROFILING_ENABLE, &status);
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
    g_clear_pointer(&self->timed_queue, clReleaseCommandQueue);
    g_clear_pointer(&self->queue, clReleaseCommandQueue);
    g_clear_pointer(&self->context, clReleaseContext);
    g_free(self);
}

/* Always the same size on one device, because PoCL compiles a kernel again for each size. */
static KlSize fit_group(KlCl *self, cl_kernel kernel, gboolean is_flat)
{
    int limit = kl_cl_kernel_max_group(self, kernel);
    int width = MIN(limit, is_flat ? 128 : 64);

    return (KlSize){ width, is_flat ? 1 : MIN(limit / width, 4) };
}

/* NVIDIA's clFinish() spins a core for as long as the GPU works. So we ask instead, and sleep in
 * between, for a small share of the time so far. Only the first millisecond goes without sleep. */
static cl_int sleep_until_done(cl_command_queue queue)
{
    gint64 start_us = g_get_monotonic_time();
    cl_int state = CL_QUEUED;
    cl_event done = NULL;
    cl_int status = clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);

    if (status == CL_SUCCESS)
        status = clFlush(queue);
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

static cl_int wait_for(const KlCl *self, cl_command_queue queue)
{
    return self->device->is_gpu ? sleep_until_done(queue) : clFinish(queue);
}

typedef struct {
    size_t first[3], global[3], local[3];
} Grid;

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, const Grid *grid, cl_event *event)
{
    return clEnqueueNDRangeKernel(queue, kernel, grid->global[2] ? 3 : 2, grid->first, grid->global,
                                  grid->local, 0, NULL, event);
}

/* All that a driver may make a version of a kernel for. */
static void *shape_of(const Grid *grid)
{
    gboolean is_shifted = grid->first[0] || grid->first[1];
    gboolean is_large = MAX(grid->global[0], grid->global[1]) >= LARGE_GRID;

    return GSIZE_TO_POINTER(grid->local[0] << 16 | grid->local[1] << 2 | is_shifted << 1 |
                            is_large);
}

/* Negative if the driver does not say. */
static double running_ms(cl_event event)
{
    cl_ulong start_ns = 0;
    cl_ulong end_ns = 0;

    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL);
    return end_ns > start_ns ? (double)(end_ns - start_ns) / 1e6 : -1;
}

/* Drivers finish compiling a kernel when it is first launched. So that launch runs alone, and what
 * it takes beyond the time that the device reports counts as compiling. */
static cl_int launch_first(KlCl *self, cl_kernel kernel, const Grid *grid)
{
    cl_event event = NULL;
    cl_int status = wait_for(self, self->queue);
    double start_ms = kl_now_ms();

    if (status == CL_SUCCESS)
        status = enqueue(self->timed_queue, kernel, grid, &event);
    if (status == CL_SUCCESS)
        status = wait_for(self, self->timed_queue);

    double elapsed_ms = kl_now_ms() - start_ms;
    double ran_ms = status == CL_SUCCESS ? running_ms(event) : -1;

    if (ran_ms >= 0)
        self->compiling_ms += MAX(elapsed_ms - ran_ms, 0);
    g_clear_pointer(&event, clReleaseEvent);
    return status;
}

gboolean kl_cl_run_args(KlCl *self, const KlLaunch *launch, const KlArg *args, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    KlClKernel *kernel = kl_cl_find_kernel(self, launch, error);

    if (!kernel)
        return FALSE;
    for (cl_uint i = 0; args[i].size_bytes; i++) {
        cl_int status = clSetKernelArg(kernel->id, i, args[i].size_bytes, args[i].value);

        if (!kl_cl_check(self, status, "clSetKernelArg", error))
            return FALSE;
    }

    KlSize group =
        launch->group.width ? launch->group : fit_group(self, kernel->id, launch->is_flat);
    Grid grid = {
        { launch->first_item[0], launch->first_item[1] },
        { kl_round_up(launch->items.width, group.width),
          kl_round_up(launch->items.height, group.height), launch->layers },
        { group.width, group.height, 1 },
    };
    gboolean is_first = g_hash_table_add(kernel->shapes, shape_of(&grid));

    return kl_cl_check(self,
                       is_first ? launch_first(self, kernel->id, &grid)
                                : enqueue(self->queue, kernel->id, &grid, NULL),
                       launch->kernel, error);
}

gboolean kl_cl_finish(KlCl *self, GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);

    if (g_hash_table_size(self->tables) > MAX_TABLES)
        g_hash_table_remove_all(self->tables);
    return kl_cl_check(self, wait_for(self, self->queue), "clFinish", error);
}

cl_mem kl_cl_create_buffer(KlCl *self, cl_mem_flags flags, gsize size_bytes, const void *contents,
                           GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_WORKING);
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(self->context, flags, size_bytes, (void *)contents, &status);

    return kl_cl_check(self, status, "clCreateBuffer", error) ? memory : NULL;
}

cl_mem kl_cl_alloc(KlCl *self, gsize size_bytes, GError **error)
{
    return kl_cl_create_buffer(self, CL_MEM_READ_WRITE, size_bytes, NULL, error);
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
    table =
        kl_cl_create_buffer(self, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size_bytes, data, error);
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
