#include "compute/cl-devices.h"

#include "compute/driver-pulse.h"

#include <glib/gi18n-lib.h>
#include <pthread.h>

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 64,
    MAX_TEXT_BYTES = 1024
};

static char *device_text(cl_device_id id, cl_device_info field)
{
    char text[MAX_TEXT_BYTES] = "";

    clGetDeviceInfo(id, field, sizeof text - 1, text, NULL);
    return g_strstrip(g_utf8_make_valid(text, -1));
}

static char *platform_text(cl_platform_id id, cl_platform_info field)
{
    char text[MAX_TEXT_BYTES] = "";

    clGetPlatformInfo(id, field, sizeof text - 1, text, NULL);
    return g_utf8_make_valid(text, -1);
}

static KlClDevice describe(cl_platform_id platform, cl_device_id id)
{
    cl_device_type type = 0;
    cl_bool shares_memory = CL_FALSE;
    KlClDevice device = {
        .id = id,
        .name = device_text(id, CL_DEVICE_NAME),
        .platform = platform_text(platform, CL_PLATFORM_NAME),
        .platform_version = platform_text(platform, CL_PLATFORM_VERSION),
        .version = device_text(id, CL_DEVICE_VERSION),
        .driver = device_text(id, CL_DRIVER_VERSION),
    };

    clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(id, CL_DEVICE_VENDOR_ID, sizeof(cl_uint), &device.vendor_id, NULL);
    clGetDeviceInfo(id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shares_memory, &shares_memory, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint), &device.compute_units, NULL);
    clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong), &device.memory_bytes, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong), &device.max_buffer_bytes,
                    NULL);
    device.is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    device.shares_memory = shares_memory == CL_TRUE;
    device.keeps_binaries = device.is_gpu;
    return device;
}

/* GPUs come before processors, and graphics cards before integrated graphics. */
static int compare_promise(const void *a, const void *b)
{
    const KlClDevice *left = a;
    const KlClDevice *right = b;

    if (left->is_gpu != right->is_gpu)
        return right->is_gpu - left->is_gpu;
    if (left->shares_memory != right->shares_memory)
        return left->shares_memory - right->shares_memory;
    return (int)right->compute_units - (int)left->compute_units;
}

static GArray *discover(void)
{
    KL_IN_DRIVER(KL_DRIVER_STARTING);
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(KlClDevice));
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms = 0;

    /* With no driver installed this fails, which is normal. */
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms) != CL_SUCCESS)
        return devices;
    for (cl_uint p = 0; p < MIN(n_platforms, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;

        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < MIN(count, MAX_DEVICES); d++) {
            KlClDevice device = describe(platforms[p], ids[d]);

            g_array_append_val(devices, device);
        }
    }
    g_array_sort(devices, compare_promise);
    return devices;
}

static const GArray *known_devices;

static void remember_devices(void)
{
    known_devices = discover();
}

const GArray *kl_cl_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT; /* ThreadSanitizer cannot see GLib's */

    pthread_once(&once, remember_devices);
    return known_devices;
}

gboolean kl_cl_has_gpu(void)
{
    const GArray *devices = kl_cl_devices();

    return devices->len > 0 && g_array_index(devices, KlClDevice, 0).is_gpu;
}

const char *kl_cl_install_advice(gboolean has_opencl)
{
    if (has_opencl)
        return _("No GPU was found. To use one, install its OpenCL driver: on Debian, "
                 "nvidia-opencl-icd, mesa-opencl-icd (AMD) or intel-opencl-icd.");
    return _("No OpenCL device was found. Install your GPU’s driver: on Debian, nvidia-opencl-icd, "
             "mesa-opencl-icd (AMD) or intel-opencl-icd; or pocl-opencl-icd to run OpenCL on the "
             "processor.");
}
