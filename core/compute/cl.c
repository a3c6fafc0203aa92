#include "compute/cl.h"

#include "base/error.h"
#include "kernel-resources.h"

#include <glib/gi18n-lib.h>

#define KERNEL_FOLDER "/org/kernlens/kernels/"
#define KERNEL_PRELUDE "common.cl"

enum {
    MAX_TABLES = 256,
    /* Drivers move pinned memory several times as fast as ordinary memory. Pixels pass through
     * two pinned chunks, so that the host copies one while the other is on the bus. */
    CHUNK_BYTES = 8 << 20,
};

struct KlCl {
    const KlClDevice *device;
    cl_context context;
    cl_command_queue queue;
    GHashTable *programs; /* "folder/format" → cl_program */
    GHashTable *kernels;  /* "folder/format/name" → cl_kernel */
    GHashTable *tables;   /* GBytes → cl_mem */
    cl_mem staging;
    guint8 *staged; /* where the two chunks of it are mapped */
};

static gboolean check(const KlCl *self, cl_int status, const char *call, GError **error)
{
    if (status == CL_SUCCESS)
        return TRUE;
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        return kl_fail(error, KL_ERROR_DEVICE, _("%s ran out of memory"), self->device->name);
    return kl_fail(error, KL_ERROR_DEVICE, _("%s failed in %s with OpenCL error %d"),
                   self->device->name, call, status);
}

static void release_program(void *program)
{
    clReleaseProgram(program);
}

static void release_kernel(void *kernel)
{
    clReleaseKernel(kernel);
}

static void release_memory(void *memory)
{
    clReleaseMemObject(memory);
}

KlCl *kl_cl_new(const KlClDevice *device, GError **error)
{
    g_autoptr(KlCl) self = g_new0(KlCl, 1);
    cl_int status = CL_SUCCESS;

    self->device = device;
    self->tables = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                         release_memory);
    self->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_program);
    self->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_kernel);
    self->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (!check(self, status, "clCreateContext", error))
        return NULL;
    self->queue = clCreateCommandQueue(self->context, device->id, 0, &status);
    if (!check(self, status, "clCreateCommandQueue", error))
        return NULL;
    return g_steal_pointer(&self);
}

void kl_cl_free(KlCl *self)
{
    if (self->staged)
        clEnqueueUnmapMemObject(self->queue, self->staging, self->staged, 0, NULL, NULL);
    if (self->queue)
        clFinish(self->queue);
    g_hash_table_unref(self->kernels);
    g_hash_table_unref(self->programs);
    g_hash_table_unref(self->tables);
    g_clear_pointer(&self->staging, clReleaseMemObject);
    g_clear_pointer(&self->queue, clReleaseCommandQueue);
    g_clear_pointer(&self->context, clReleaseContext);
    g_free(self);
}

/* The prelude comes first, and the other files in the order of their names. */
static int compare_files(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;
    int order = g_str_equal(right, KERNEL_PRELUDE) - g_str_equal(left, KERNEL_PRELUDE);

    return order ? order : strcmp(left, right);
}

/* A folder makes one program, so that no build interrupts a drag from one method to the next. */
static char *program_source(const char *program)
{
    g_autofree char *folder = g_strconcat(KERNEL_FOLDER, program, "/", NULL);
    g_auto(GStrv) names = g_resource_enumerate_children(kl_kernels_get_resource(), folder, 0, NULL);
    GString *source = g_string_new(NULL);

    qsort(names, g_strv_length(names), sizeof *names, compare_files);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(folder, *name, NULL);
        g_autoptr(GBytes) text = g_resource_lookup_data(kl_kernels_get_resource(), path, 0, NULL);

        g_string_append_printf(source, "#line 1 \"%s\"\n%s", *name,
                               (const char *)g_bytes_get_data(text, NULL));
    }
    return g_string_free(source, FALSE);
}

static gboolean fail_build(KlCl *self, cl_program program, GError **error)
{
    size_t size = 0;

    clGetProgramBuildInfo(program, self->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);

    g_autofree char *log = g_malloc0(size + 1);

    clGetProgramBuildInfo(program, self->device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);

    g_autofree char *text = g_utf8_make_valid(log, -1);

    return kl_fail(error, KL_ERROR_DEVICE, _("%s could not compile the kernels: %s"),
                   self->device->name, g_strstrip(text));
}

static cl_program find_program(KlCl *self, const char *name, KlFormat format, GError **error)
{
    g_autofree char *key = g_strdup_printf("%s/%d", name, format);
    cl_program program = g_hash_table_lookup(self->programs, key);

    if (program)
        return program;

    g_autofree char *source = program_source(name);
    /* Without -w, PoCL counts its remarks on standard error. "./dev lint" checks the kernels. */
    g_autofree char *options = g_strdup_printf("-cl-std=CL1.2 -w -DFORMAT=%d", format);
    cl_int status = CL_SUCCESS;

    program = clCreateProgramWithSource(self->context, 1, (const char **)&source, NULL, &status);
    if (!check(self, status, "clCreateProgramWithSource", error))
        return NULL;
    if (clBuildProgram(program, 1, &self->device->id, options, NULL, NULL) != CL_SUCCESS) {
        fail_build(self, program, error);
        clReleaseProgram(program);
        return NULL;
    }
    g_hash_table_insert(self->programs, g_steal_pointer(&key), program);
    return program;
}

gboolean kl_cl_prepare(KlCl *self, const char *program, KlFormat format, GError **error)
{
    return find_program(self, program, format, error) != NULL;
}

static cl_kernel find_kernel(KlCl *self, const KlLaunch *launch, GError **error)
{
    const char *name = launch->program ? launch->program : KL_FILTERS_PROGRAM;
    char key[128];
    cl_int status = CL_SUCCESS;

    g_snprintf(key, sizeof key, "%s/%d/%s", name, launch->format, launch->kernel);

    cl_kernel kernel = g_hash_table_lookup(self->kernels, key);
    cl_program program = kernel ? NULL : find_program(self, name, launch->format, error);

    if (!program)
        return kernel;
    kernel = clCreateKernel(program, launch->kernel, &status);
    if (!check(self, status, "clCreateKernel", error))
        return NULL;
    g_hash_table_insert(self->kernels, g_strdup(key), kernel);
    return kernel;
}

/* Always the same size on one device, because PoCL compiles a kernel again for each size. */
static KlSize fit_group(KlCl *self, cl_kernel kernel)
{
    size_t limit = 1;

    clGetKernelWorkGroupInfo(kernel, self->device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                             &limit, NULL);

    int width = (int)MIN(limit, 64);

    return (KlSize){ width, (int)MIN(limit / width, 4) };
}

gboolean kl_cl_run_args(KlCl *self, const KlLaunch *launch, const KlArg *args, GError **error)
{
    cl_kernel kernel = find_kernel(self, launch, error);

    if (!kernel)
        return FALSE;
    for (cl_uint i = 0; args[i].value; i++) {
        cl_int status = clSetKernelArg(kernel, i, args[i].size_bytes, args[i].value);

        if (!check(self, status, "clSetKernelArg", error))
            return FALSE;
    }

    KlSize group = launch->group.width ? launch->group : fit_group(self, kernel);
    size_t local[] = { group.width, group.height };
    size_t global[] = { kl_round_up(launch->items.width, group.width),
                        kl_round_up(launch->items.height, group.height) };

    return check(self,
                 clEnqueueNDRangeKernel(self->queue, kernel, 2, NULL, global, local, 0, NULL, NULL),
                 launch->kernel, error);
}

gboolean kl_cl_finish(KlCl *self, GError **error)
{
    if (g_hash_table_size(self->tables) > MAX_TABLES)
        g_hash_table_remove_all(self->tables);
    return check(self, clFinish(self->queue), "clFinish", error);
}

static cl_mem create_buffer(KlCl *self, cl_mem_flags flags, gsize size_bytes, const void *contents,
                            GError **error)
{
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(self->context, flags, size_bytes, (void *)contents, &status);

    return check(self, status, "clCreateBuffer", error) ? memory : NULL;
}

cl_mem kl_cl_alloc(KlCl *self, gsize size_bytes, GError **error)
{
    return create_buffer(self, CL_MEM_READ_WRITE, size_bytes, NULL, error);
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
    return check(self, clEnqueueCopyBuffer(self->queue, src, dst, 0, 0, size_bytes, 0, NULL, NULL),
                 "clEnqueueCopyBuffer", error);
}

gboolean kl_cl_write_bytes(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes,
                           const void *host, GError **error)
{
    cl_int status = clEnqueueWriteBuffer(self->queue, memory, CL_TRUE, offset_bytes, size_bytes,
                                         host, 0, NULL, NULL);

    return check(self, status, "clEnqueueWriteBuffer", error);
}

gboolean kl_cl_read_bytes(KlCl *self, cl_mem memory, gsize offset_bytes, gsize size_bytes,
                          void *host, GError **error)
{
    cl_int status = clEnqueueReadBuffer(self->queue, memory, CL_TRUE, offset_bytes, size_bytes,
                                        host, 0, NULL, NULL);

    return check(self, status, "clEnqueueReadBuffer", error);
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
    return check(self, status, "clEnqueueMapBuffer", error);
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

gboolean kl_cl_write(KlCl *self, cl_mem memory, KlRect rect, const KlPixels *host, GError **error)
{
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

        if (!check(self, status, "clEnqueueWriteBuffer", error) ||
            !check(self, clFlush(self->queue), "clFlush", error))
            return FALSE;
    }
}

gboolean kl_cl_read(KlCl *self, cl_mem memory, KlRect rect, const KlPixels *host, GError **error)
{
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

            if (!check(self, status, "clEnqueueReadBuffer", error) ||
                !check(self, clFlush(self->queue), "clFlush", error))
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
