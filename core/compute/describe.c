#include "compute/describe.h"

#include "compute/cl-setup.h"
#include "compute/device.h"

#include <glib/gi18n-lib.h>

static void add_backend(GString *text, KlBackend backend, const char *name, gboolean is_gpu)
{
    g_autofree char *backend_name = kl_backend_name(backend);

    g_string_append_printf(text, "%-10s %s  %s\n", backend_name, is_gpu ? _("GPU") : _("CPU"),
                           name);
}

static void add_opencl(GString *text, const KlClDevice *device, int index)
{
    g_autofree char *memory = g_format_size_full(device->memory_bytes, G_FORMAT_SIZE_IEC_UNITS);

    add_backend(text, (KlBackend){ KL_BACKEND_OPENCL, index }, device->name, device->is_gpu);
    g_string_append_printf(text, "%16s", "");
    /* Translators: the platform, the driver's version, a count and an amount of memory. */
    g_string_append_printf(text, _("%s, driver %s; compute units: %u; memory: %s\n"),
                           device->platform, device->driver, device->compute_units, memory);
}

char *kl_describe_devices(const GError *failure)
{
    const GArray *devices = failure ? NULL : kl_cl_devices();
    g_autoptr(KlClSetup) setup = kl_cl_setup_examine("/", devices);
    GString *text = g_string_new(NULL);

    for (KlBackendKind kind = KL_BACKEND_REFERENCE; kind <= KL_BACKEND_CPU; kind++) {
        g_autoptr(KlDevice) host = kl_device_new((KlBackend){ kind }, NULL, NULL);

        add_backend(text, (KlBackend){ kind }, kl_device_info(host)->name, FALSE);
    }
    for (guint i = 0; devices && i < devices->len; i++)
        add_opencl(text, &g_array_index(devices, KlClDevice, i), (int)i);

    if (setup->drivers->len > 0)
        g_string_append_printf(text, "\n%s\n", _("OpenCL drivers:"));
    for (guint i = 0; i < setup->drivers->len; i++) {
        const KlClDriver *driver = &g_array_index(setup->drivers, KlClDriver, i);

        g_string_append_printf(text, "  %s: %s\n", driver->file, driver->library);
    }
    if (failure)
        g_string_append_printf(text, "\n%s\n", failure->message);
    for (guint i = 0; devices && i < kl_cl_outdated_devices()->len; i++) {
        g_autofree char *why =
            kl_cl_explain_outdated(&g_array_index(kl_cl_outdated_devices(), KlClDevice, i));

        g_string_append_printf(text, "\n%s\n", why);
    }
    for (guint i = 0; i < setup->advice->len; i++)
        g_string_append_printf(text, "\n%s\n", (char *)setup->advice->pdata[i]);
    return g_string_free(text, FALSE);
}
