#include "compute/cl-devices.h"

#include "compute/driver-pulse.h"

#include <glib/gi18n-lib.h>
#include <pthread.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 64,
    MAX_DIMENSIONS = 16,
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

static int find_max_group(cl_device_id id)
{
    size_t items = 1;
    size_t sides[MAX_DIMENSIONS] = { G_MAXINT };

    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof items, &items, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    return (int)CLAMP(MIN(items, sides[0]), 1, G_MAXINT);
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
        .language = device_text(id, CL_DEVICE_OPENCL_C_VERSION),
        .max_group = find_max_group(id),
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

/* A device of OpenCL 1.0 does not say what it compiles. */
static gboolean is_outdated(const KlClDevice *device)
{
    return g_str_has_prefix(device->language, "OpenCL C 1.0") ||
           g_str_has_prefix(device->language, "OpenCL C 1.1") ||
           g_str_has_prefix(device->version, "OpenCL 1.0");
}

static int is_rusticl(const KlClDevice *device)
{
    return g_str_equal(device->platform, "rusticl");
}

/* GPUs come before processors, and graphics cards before integrated graphics. Rusticl may list a
 * device that its maker's own driver does too. */
static int compare_promise(const void *a, const void *b)
{
    const KlClDevice *left = a;
    const KlClDevice *right = b;

    if (left->is_gpu != right->is_gpu)
        return right->is_gpu - left->is_gpu;
    if (left->shares_memory != right->shares_memory)
        return left->shares_memory - right->shares_memory;
    if (is_rusticl(left) != is_rusticl(right))
        return is_rusticl(left) - is_rusticl(right);
    return (int)right->compute_units - (int)left->compute_units;
}

static GArray *usable, *outdated;

static void discover(void)
{
    KL_IN_DRIVER(KL_DRIVER_STARTING);
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms = 0;

    usable = g_array_new(FALSE, FALSE, sizeof(KlClDevice));
    outdated = g_array_new(FALSE, FALSE, sizeof(KlClDevice));
    /* With no driver installed this fails, which is normal. */
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < MIN(n_platforms, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;

        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < MIN(count, MAX_DEVICES); d++) {
            KlClDevice device = describe(platforms[p], ids[d]);

            g_array_append_val(is_outdated(&device) ? outdated : usable, device);
        }
    }
    g_array_sort(usable, compare_promise);
}

/* Mesa's names for its drivers of real GPUs. One that it does not know does no harm. */
void kl_cl_enable_drivers(void)
{
    g_setenv("RUSTICL_ENABLE", "radeonsi,iris,nouveau,panfrost,panthor,freedreno,msm,asahi,v3d",
             FALSE);
}

const GArray *kl_cl_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT; /* ThreadSanitizer cannot see GLib's */

    pthread_once(&once, discover);
    return usable;
}

const GArray *kl_cl_outdated_devices(void)
{
    kl_cl_devices();
    return outdated;
}

char *kl_cl_explain_outdated(const KlClDevice *device)
{
    const char *remedy = g_str_equal(device->platform, "Clover")
                             ? _("For an AMD GPU, install Mesa 23.1 or later, whose Rusticl takes "
                                 "Clover’s place, or AMD’s ROCm. Debian 13 has such a Mesa.")
                             : _("Install a newer driver for it.");

    /* Translators: a device, its driver, a version such as "OpenCL C 1.1", and advice. */
    return g_strdup_printf(
        _("%s is not used: its driver, %s, offers %s, and Kernlens needs OpenCL C 1.2. %s"),
        device->name, device->platform, *device->language ? device->language : device->version,
        remedy);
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
                 "nvidia-opencl-icd, intel-opencl-icd, or for AMD mesa-opencl-icd 23.1 or later.");
    return _(
        "No OpenCL device was found. Install your GPU’s driver: on Debian, nvidia-opencl-icd, "
        "intel-opencl-icd, or for AMD mesa-opencl-icd 23.1 or later; or pocl-opencl-icd to run "
        "OpenCL on the processor.");
}
