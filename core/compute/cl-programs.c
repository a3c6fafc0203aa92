/* Compiling OpenCL C, ours and users', and keeping the results. */
#include "base/clock.h"
#include "base/error.h"
#include "base/stderr.h"
#include "compute/cl-cache.h"
#include "compute/cl-private.h"
#include "compute/driver-pulse.h"
#include "kernel-resources.h"

#include <glib/gi18n-lib.h>

#define KERNEL_FOLDER "/org/kernlens/kernels/"
#define KERNEL_PRELUDE "common.cl"
/* Warnings would only bury the errors in a log. "./dev lint" checks our own kernels. */
#define COMMON_OPTIONS "-cl-std=CL1.2 -w"

enum {
    /* Enough for the thumbnails of all bundled filters and a long stack besides. */
    MAX_BUILT_PROGRAMS = 48,
    MAX_GROUP = 256,
};

struct KlClProgram {
    cl_program program;
    GHashTable *kernels;    /* name → KlClKernel */
    int group_limit;        /* of one of ours */
    char *source, *options; /* only from kl_cl_build() */
};

static void release_kernel(void *data)
{
    KlClKernel *kernel = data;

    clReleaseKernel(kernel->id);
    g_hash_table_unref(kernel->shapes);
    g_free(kernel);
}

void kl_cl_program_free(void *program)
{
    KlClProgram *self = program;

    g_hash_table_unref(self->kernels);
    clReleaseProgram(self->program);
    g_free(self->source);
    g_free(self->options);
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

static void append_file(GString *source, const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(KERNEL_FOLDER, folder, name, NULL);
    g_autoptr(GBytes) text = g_resource_lookup_data(kl_kernels_get_resource(), path, 0, NULL);

    g_string_append_printf(source, "#line 1 \"%s\"\n%s", name,
                           (const char *)g_bytes_get_data(text, NULL));
}

/* A folder makes one program, so that no build interrupts a drag from one method to the next. But
 * each file of the library makes its own, so that no start waits for filters that are not used. */
static char *program_source(const char *program)
{
    GString *source = g_string_new(NULL);

    if (g_str_has_suffix(program, ".cl")) {
        append_file(source, KL_FILTERS_PROGRAM "/", KERNEL_PRELUDE);
        append_file(source, "library/", program);
        return g_string_free(source, FALSE);
    }

    g_autofree char *folder = g_strconcat(program, "/", NULL);
    g_autofree char *path = g_strconcat(KERNEL_FOLDER, folder, NULL);
    g_auto(GStrv) names = g_resource_enumerate_children(kl_kernels_get_resource(), path, 0, NULL);

    qsort(names, g_strv_length(names), sizeof *names, compare_files);
    for (char **name = names; *name; name++)
        append_file(source, folder, *name);
    return g_string_free(source, FALSE);
}

static char *build_log(KlCl *self, cl_program program)
{
    size_t size = 0;

    clGetProgramBuildInfo(program, self->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);

    g_autofree char *log = g_malloc0(size + 1);

    clGetProgramBuildInfo(program, self->device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return g_strstrip(g_utf8_make_valid(log, -1));
}

/* Drivers that are built on clang print "1 error generated." whatever options they are given. */
static cl_int build_quietly(KlCl *self, cl_program program, const char *options)
{
    kl_stderr_mute();

    cl_int status = clBuildProgram(program, 1, &self->device->id, options, NULL, NULL);

    kl_stderr_unmute();
    return status;
}

static cl_program build_source(KlCl *self, const char *source, const char *options, gboolean ours,
                               GError **error)
{
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(self->context, 1, &source, NULL, &status);

    if (!kl_cl_check(self, status, "clCreateProgramWithSource", error))
        return NULL;
    status = ours ? clBuildProgram(program, 1, &self->device->id, options, NULL, NULL)
                  : build_quietly(self, program, options);
    if (status == CL_SUCCESS)
        return program;

    g_autofree char *log = build_log(self, program);

    if (ours && *log)
        g_set_error(error, KL_ERROR, KL_ERROR_DEVICE, _("%s could not compile the kernels: %s"),
                    self->device->name, log);
    else if (*log && (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY))
        g_set_error_literal(error, KL_ERROR, KL_ERROR_PROGRAM, log); /* the latter is NVIDIA's */
    else
        kl_cl_check(self, status, "clBuildProgram", error);
    clReleaseProgram(program);
    return NULL;
}

/* NULL if there is none, or if the driver refuses it after all. */
static cl_program load_binary(KlCl *self, const char *key, const char *options)
{
    g_autoptr(GBytes) binary = kl_cl_cache_load(key);

    if (!binary)
        return NULL;
    kl_cl_cache_set_aside(key);

    size_t size = 0;
    const guint8 *bytes = g_bytes_get_data(binary, &size);
    cl_program program =
        clCreateProgramWithBinary(self->context, 1, &self->device->id, &size, &bytes, NULL, NULL);

    if (program && build_quietly(self, program, options) != CL_SUCCESS)
        g_clear_pointer(&program, clReleaseProgram);
    if (program)
        kl_cl_cache_put_back(key);
    return program;
}

static void store_binary(const char *key, cl_program program)
{
    size_t size = 0;

    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);

    guint8 *bytes = g_malloc(size);
    g_autoptr(GBytes) binary = g_bytes_new_take(bytes, size);

    if (size > 0 &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL) == CL_SUCCESS)
        kl_cl_cache_store(key, binary);
}

static KlClProgram *compile(KlCl *self, const char *source, const char *options, gboolean ours,
                            GError **error)
{
    KL_IN_DRIVER(KL_DRIVER_COMPILING);
    g_autofree char *key =
        self->device->keeps_binaries ? kl_cl_cache_key(self->device, source, options) : NULL;
    cl_program program = key ? load_binary(self, key, options) : NULL;

    if (!program) {
        program = build_source(self, source, options, ours, error);
        if (!program)
            return NULL;
        if (key)
            store_binary(key, program);
    }

    KlClProgram *result = g_new0(KlClProgram, 1);

    result->program = program;
    result->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_kernel);
    return result;
}

/* A kernel that needs many registers may get smaller groups than the device has. */
static gboolean allows_its_groups(KlCl *self, cl_program program)
{
    KL_IN_DRIVER(KL_DRIVER_COMPILING);
    cl_uint count = 0;
    gboolean allows = TRUE;

    clCreateKernelsInProgram(program, 0, NULL, &count);

    g_autofree cl_kernel *kernels = g_new0(cl_kernel, count);

    if (count == 0 || clCreateKernelsInProgram(program, count, kernels, NULL) != CL_SUCCESS)
        return TRUE;
    for (cl_uint i = 0; i < count; i++) {
        size_t sides[3] = { 0 };

        clGetKernelWorkGroupInfo(kernels[i], self->device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof sides, sides, NULL);
        allows &= sides[0] * sides[1] <= (size_t)kl_cl_kernel_max_group(self, kernels[i]);
        clReleaseKernel(kernels[i]);
    }
    return allows;
}

static KlClProgram *compile_to_fit(KlCl *self, const char *name, KlFormat format, gboolean linear,
                                   GError **error)
{
    g_autofree char *source = program_source(name);

    for (int limit = 1 << (g_bit_storage(MIN(self->max_group, MAX_GROUP)) - 1);; limit /= 2) {
        g_autofree char *options = g_strdup_printf(COMMON_OPTIONS " -DFORMAT=%d -DMAX_GROUP=%d%s",
                                                   format, limit, linear ? " -DLINEAR=1" : "");
        KlClProgram *program = compile(self, source, options, TRUE, error);

        if (!program)
            return NULL;
        program->group_limit = limit;
        if (limit == 1 || allows_its_groups(self, program->program))
            return program;
        kl_cl_program_free(program);
    }
}

static KlClProgram *find_program(KlCl *self, const KlLaunch *launch, GError **error)
{
    const char *name = launch->program ? launch->program : KL_FILTERS_PROGRAM;
    g_autofree char *key = g_strdup_printf("%s/%d/%d", name, launch->format, launch->linear);
    KlClProgram *program = g_hash_table_lookup(self->programs, key);

    if (program)
        return program;

    double start_ms = kl_now_ms();

    program = compile_to_fit(self, name, launch->format, launch->linear, error);
    self->compiling_ms += kl_now_ms() - start_ms;
    if (program)
        g_hash_table_insert(self->programs, g_steal_pointer(&key), program);
    return program;
}

int kl_cl_group_limit(KlCl *self, const KlLaunch *launch, GError **error)
{
    const KlClProgram *program = find_program(self, launch, error);

    return program ? program->group_limit : 0;
}

double kl_cl_compiling_ms(const KlCl *self)
{
    return self->compiling_ms;
}

gboolean kl_cl_prepare(KlCl *self, const char *program, KlFormat format, GError **error)
{
    return find_program(self, &(KlLaunch){ .format = format, .program = program }, error) != NULL;
}

static gboolean can_round_correctly(KlCl *self)
{
    cl_device_fp_config config = 0;

    clGetDeviceInfo(self->device->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config, NULL);
    return (config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
}

KlClProgram *kl_cl_build(KlCl *self, const char *source, const char *options, GError **error)
{
    for (GList *link = self->built.head; link; link = link->next) {
        KlClProgram *known = link->data;

        if (g_strcmp0(known->options, options) == 0 && g_str_equal(known->source, source)) {
            g_queue_unlink(&self->built, link);
            g_queue_push_head_link(&self->built, link);
            return known;
        }
    }

    g_autofree char *all_options = g_strconcat(
        COMMON_OPTIONS, can_round_correctly(self) ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
        " ", options, NULL);
    double start_ms = kl_now_ms();
    KlClProgram *program = compile(self, source, all_options, FALSE, error);

    self->compiling_ms += kl_now_ms() - start_ms;
    if (!program)
        return NULL;
    program->source = g_strdup(source);
    program->options = g_strdup(options);
    g_queue_push_head(&self->built, program);
    if (self->built.length > MAX_BUILT_PROGRAMS)
        kl_cl_program_free(g_queue_pop_tail(&self->built));
    return program;
}

static KlClKernel *program_kernel(KlCl *self, KlClProgram *program, const char *name,
                                  GError **error)
{
    KlClKernel *kernel = g_hash_table_lookup(program->kernels, name);
    cl_int status = CL_SUCCESS;

    if (kernel)
        return kernel;

    double start_ms = kl_now_ms();
    cl_kernel id = clCreateKernel(program->program, name, &status);

    self->compiling_ms += kl_now_ms() - start_ms;
    if (!kl_cl_check(self, status, "clCreateKernel", error))
        return NULL;
    kernel = g_new(KlClKernel, 1);
    *kernel = (KlClKernel){ id, g_hash_table_new(NULL, NULL) };
    g_hash_table_insert(program->kernels, g_strdup(name), kernel);
    return kernel;
}

KlClKernel *kl_cl_find_kernel(KlCl *self, const KlLaunch *launch, GError **error)
{
    KlClProgram *program = launch->built ? launch->built : find_program(self, launch, error);

    return program ? program_kernel(self, program, launch->kernel, error) : NULL;
}

int kl_cl_kernel_max_group(KlCl *self, cl_kernel kernel)
{
    size_t limit = 1;

    clGetKernelWorkGroupInfo(kernel, self->device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                             &limit, NULL);
    return MIN((int)limit, self->max_group);
}

int kl_cl_max_group(KlCl *self, KlClProgram *program, const char *kernel)
{
    const KlClKernel *found = program_kernel(self, program, kernel, NULL);

    return found ? kl_cl_kernel_max_group(self, found->id) : 1;
}

KlKernelInfo kl_cl_kernel_info(KlCl *self, KlClProgram *program, const char *kernel)
{
    const KlClKernel *known = program_kernel(self, program, kernel, NULL);
    cl_kernel found = known ? known->id : NULL;
    cl_device_id device = self->device->id;
    KlKernelInfo info = { 0 };

    if (!found)
        return info;
    clGetKernelInfo(found, CL_KERNEL_NUM_ARGS, sizeof info.n_args, &info.n_args, NULL);
    clGetKernelWorkGroupInfo(found, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                             sizeof info.required_group, info.required_group, NULL);
    clGetKernelWorkGroupInfo(found, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof info.local_bytes,
                             &info.local_bytes, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof info.device_group,
                    &info.device_group, NULL);
    clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof info.device_local_bytes,
                    &info.device_local_bytes, NULL);
    return info;
}
