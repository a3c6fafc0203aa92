/* An OpenCL driver for tests. It hands out the platforms of a real driver, and replaces a few of
 * the functions in the table that all of that driver's objects point to. docs/testing.md lists the
 * variables that control it. */
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SYSTEM_DRIVERS "/etc/OpenCL/vendors"
#define GPU_NAME "Test GPU"
#define SMALL_GROUP 96
#define OLD_LANGUAGE "OpenCL C 1.1 "

static cl_icd_dispatch real;

static void note(const char *event)
{
    const char *path = g_getenv("KERNLENS_ICD_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;

    if (!log)
        return;
    fprintf(log, "%s\n", event);
    fclose(log);
}

__attribute__((constructor)) static void on_load(void)
{
    const char *enabled = g_getenv("RUSTICL_ENABLE");

    note("load");
    if (enabled && strstr(enabled, "radeonsi"))
        note("radeonsi");
}

/* What is to go wrong at @place now, or NULL. */
static const char *fault_at(const char *place)
{
    const char *fault = g_getenv("KERNLENS_ICD_FAULT");
    const char *trigger = g_getenv("KERNLENS_ICD_TRIGGER");

    if (!fault || !g_str_has_prefix(fault, place) || fault[strlen(place)] != ':')
        return NULL;
    while (trigger && access(trigger, F_OK) != 0) {
        if (!g_str_has_suffix(fault, ":ambush"))
            return NULL;
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    return fault + strlen(place) + 1;
}

/* Whether the call at @place must return an error. For most other faults, it does not return. */
static gboolean fails(const char *place)
{
    const char *how = fault_at(place);

    if (!how)
        return FALSE;
    note("fault");
    if (g_str_equal(how, "slow")) {
        g_usleep(G_USEC_PER_SEC / 2);
        return FALSE;
    }
    prctl(PR_SET_DUMPABLE, 0);
    if (g_str_equal(how, "abort") || g_str_equal(how, "ambush"))
        abort();
    if (g_str_equal(how, "exit"))
        exit(EXIT_SUCCESS);
    if (g_str_equal(how, "error"))
        return TRUE;
    for (;;)
        pause();
}

static void *refuse(cl_int *status, cl_int reason)
{
    if (status)
        *status = reason;
    return NULL;
}

/* How every clGet…Info() answers. */
static cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out)
{
    if (out && room < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

/* ---- Devices ---- */

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    return fails("devices") ? CL_DEVICE_NOT_FOUND
                            : real.clGetDeviceIDs(platform, type, room, devices, count);
}

static cl_int get_device_info(cl_device_id device, cl_device_info field, size_t room, void *out,
                              size_t *size_out)
{
    static const cl_device_type gpu = CL_DEVICE_TYPE_GPU;

    if (field == CL_DEVICE_TYPE)
        return answer(&gpu, sizeof gpu, room, out, size_out);
    if (field == CL_DEVICE_HOST_UNIFIED_MEMORY)
        return answer(&(cl_bool){ CL_FALSE }, sizeof(cl_bool), room, out, size_out);
    if (field == CL_DEVICE_OPENCL_C_VERSION && fault_at("language"))
        return answer(OLD_LANGUAGE, sizeof OLD_LANGUAGE, room, out, size_out);
    if (field == CL_DEVICE_NAME)
        return answer(GPU_NAME, sizeof GPU_NAME, room, out, size_out);
    return real.clGetDeviceInfo(device, field, room, out, size_out);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
{
    return fails("context")
               ? refuse(status, CL_DEVICE_NOT_AVAILABLE)
               : real.clCreateContext(properties, count, devices, notify, data, status);
}

/* ---- Programs. A binary is just the source, since PoCL takes many seconds to make one. ---- */

static cl_program create_from_source(cl_context context, cl_uint count, const char **texts,
                                     const size_t *sizes, cl_int *status)
{
    note("source");
    return real.clCreateProgramWithSource(context, count, texts, sizes, status);
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *binary_status, cl_int *status)
{
    note("binary");
    return fails("binary")
               ? refuse(status, CL_INVALID_BINARY)
               : real.clCreateProgramWithSource(context, 1, (const char **)binaries, NULL, status);
}

static cl_int get_program_info(cl_program program, cl_program_info field, size_t room, void *out,
                               size_t *size_out)
{
    size_t size = 0;

    if (field != CL_PROGRAM_BINARY_SIZES && field != CL_PROGRAM_BINARIES)
        return real.clGetProgramInfo(program, field, room, out, size_out);
    real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    if (field == CL_PROGRAM_BINARY_SIZES)
        return answer(&size, sizeof size, room, out, size_out);
    return real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, *(char **)out, NULL);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data)
{
    return fails("build") ? CL_BUILD_PROGRAM_FAILURE
                          : real.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info field,
                             size_t room, void *out, size_t *size_out)
{
    static const char log[] = "error: this compiler was told to fail";

    if (field == CL_PROGRAM_BUILD_LOG && fault_at("build"))
        return answer(log, sizeof log, room, out, size_out);
    return real.clGetProgramBuildInfo(program, device, field, room, out, size_out);
}

/* ---- Work ---- */

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *contents,
                            cl_int *status)
{
    return fails("alloc") ? refuse(status, CL_MEM_OBJECT_ALLOCATION_FAILURE)
                          : real.clCreateBuffer(context, flags, size, contents, status);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *first, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *before, cl_event *event)
{
    note("launch");
    if (fault_at("groups") && local[0] * local[1] > SMALL_GROUP)
        return CL_INVALID_WORK_GROUP_SIZE;
    return fails("launch") ? CL_OUT_OF_RESOURCES
                           : real.clEnqueueNDRangeKernel(queue, kernel, dimensions, first, global,
                                                         local, count, before, event);
}

/* As if every kernel needed so many registers that only small groups fit. */
static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info field,
                             size_t room, void *out, size_t *size_out)
{
    if (field == CL_KERNEL_WORK_GROUP_SIZE && fault_at("groups"))
        return answer(&(size_t){ SMALL_GROUP }, sizeof(size_t), room, out, size_out);
    return real.clGetKernelWorkGroupInfo(kernel, device, field, room, out, size_out);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *out, cl_uint count, const cl_event *before,
                          cl_event *event)
{
    return blocking && fails("wait") ? CL_OUT_OF_RESOURCES
                                     : real.clEnqueueReadBuffer(queue, buffer, blocking, offset,
                                                                size, out, count, before, event);
}

/* A lost device takes work, and then says that it failed, or for ever that it is running. */
static cl_int get_event_info(cl_event event, cl_event_info field, size_t room, void *out,
                             size_t *size_out)
{
    static int stalls;
    cl_int state = CL_RUNNING;

    if (field != CL_EVENT_COMMAND_EXECUTION_STATUS || !fault_at("wait"))
        return real.clGetEventInfo(event, field, room, out, size_out);
    real.clWaitForEvents(1, &event);
    if (!g_str_equal(fault_at("wait"), "hang") && fails("wait"))
        state = CL_OUT_OF_RESOURCES;
    else if (stalls++ == 0)
        note("fault");
    return answer(&state, sizeof state, room, out, size_out);
}

/* ---- Wrapping ---- */

static cl_icd_dispatch *table_of(cl_platform_id platform)
{
    return *(cl_icd_dispatch **)platform;
}

static void take_over(cl_icd_dispatch *table)
{
    /* An older driver's table is shorter than the header's. */
    size_t size = offsetof(cl_icd_dispatch, clEnqueueTask);
    size_t in_page = (uintptr_t)table % sysconf(_SC_PAGESIZE);

    if (table->clGetDeviceIDs == get_device_ids)
        return;
    memcpy(&real, table, size);
    mprotect((char *)table - in_page, in_page + size, PROT_READ | PROT_WRITE);
    table->clGetDeviceIDs = get_device_ids;
    table->clGetDeviceInfo = get_device_info;
    table->clCreateContext = create_context;
    table->clCreateProgramWithSource = create_from_source;
    table->clCreateProgramWithBinary = create_from_binary;
    table->clGetProgramInfo = get_program_info;
    table->clBuildProgram = build_program;
    table->clGetProgramBuildInfo = get_build_info;
    table->clCreateBuffer = create_buffer;
    table->clEnqueueNDRangeKernel = launch;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueReadBuffer = read_buffer;
    table->clGetEventInfo = get_event_info;
}

/* The library that was named, or else that of the system's first .icd file by name. Mesa's are
 * passed over, as they often have no device. */
static char *real_library(void)
{
    g_autoptr(GDir) listing = g_dir_open(SYSTEM_DRIVERS, 0, NULL);
    g_autofree char *first = NULL;
    char *library = g_strdup(g_getenv("KERNLENS_ICD_WRAPS"));

    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(SYSTEM_DRIVERS, name, NULL);

        if (g_str_has_suffix(name, ".icd") && !g_str_equal(name, "mesa.icd") &&
            !g_str_equal(name, "rusticl.icd") && (!first || strcmp(path, first) < 0)) {
            g_free(first);
            first = g_steal_pointer(&path);
        }
    }
    if (!library && first && g_file_get_contents(first, &library, NULL, NULL))
        g_strstrip(library);
    return library;
}

static cl_int get_platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (fails("platform"))
        return CL_PLATFORM_NOT_FOUND_KHR;

    g_autofree char *name = real_library();
    void *library = name ? dlopen(name, RTLD_LAZY) : NULL;
    void *(*find)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_int status = list ? list(room, platforms, count) : CL_PLATFORM_NOT_FOUND_KHR;

    if (status == CL_SUCCESS && platforms)
        take_over(table_of(platforms[0]));
    return status;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info field, size_t room,
                                void *out, size_t *size_out)
{
    return table_of(platform)->clGetPlatformInfo(platform, field, room, out, size_out);
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (g_str_equal(name, "clIcdGetPlatformIDsKHR"))
        return get_platform_ids;
    return g_str_equal(name, "clGetPlatformInfo") ? get_platform_info : NULL;
}
