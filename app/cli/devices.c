#include "base/error.h"
#include "cli/cli.h"

#include <glib/gi18n.h>

/* Starts a device's object, or prints its line if there is no @json. */
static void start_device(JsonBuilder *json, KlBackend backend, const char *name, gboolean is_gpu)
{
    g_autofree char *backend_name = kl_backend_name(backend);

    if (!json) {
        g_print("%-10s %s  %s\n", backend_name, is_gpu ? _("GPU") : _("CPU"), name);
        return;
    }
    json_builder_begin_object(json);
    kl_json_add_string(json, "backend", backend_name);
    kl_json_add_string(json, "device", name);
    kl_json_add_string(json, "kind", is_gpu ? "gpu" : "cpu");
}

static void list_host(JsonBuilder *json, KlBackendKind kind)
{
    g_autoptr(KlDevice) device = kl_device_new((KlBackend){ kind }, NULL, NULL);
    const KlDeviceInfo *info = kl_device_info(device);
    g_autofree char *name = json ? kl_device_english_name(info) : g_strdup(info->name);

    start_device(json, (KlBackend){ kind }, name, FALSE);
    if (json)
        json_builder_end_object(json);
}

static void list_opencl(JsonBuilder *json, int index)
{
    const KlClDevice *device = &g_array_index(kl_cl_devices(), KlClDevice, index);
    g_autofree char *memory = g_format_size_full(device->memory_bytes, G_FORMAT_SIZE_IEC_UNITS);

    start_device(json, (KlBackend){ KL_BACKEND_OPENCL, index }, device->name, device->is_gpu);
    if (!json) {
        g_print("%16s", "");
        /* Translators: the platform, the driver's version, a count and an amount of memory. */
        g_print(_("%s, driver %s; compute units: %u; memory: %s\n"), device->platform,
                device->driver, device->compute_units, memory);
        return;
    }
    kl_json_add_string(json, "platform", device->platform);
    kl_json_add_string(json, "version", device->version);
    kl_json_add_string(json, "driver", device->driver);
    kl_json_add_int(json, "compute_units", device->compute_units);
    kl_json_add_int(json, "memory_bytes", (gint64)device->memory_bytes);
    json_builder_end_object(json);
}

static int run(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = { KL_OPTION_JSON(&as_json), G_OPTION_ENTRY_NULL };
    g_autoptr(GError) error = NULL;

    if (kl_cli_parse(&kl_command_devices, entries, argv, &error) && (*argv)[1])
        g_set_error(&error, KL_ERROR, KL_ERROR_USAGE, _("This command takes no arguments"));
    if (error)
        return kl_cli_fail(error);

    g_autoptr(JsonBuilder) json = as_json ? json_builder_begin_object(json_builder_new()) : NULL;

    if (json)
        json_builder_begin_array(json_builder_set_member_name(json, "devices"));
    list_host(json, KL_BACKEND_REFERENCE);
    list_host(json, KL_BACKEND_CPU);
    for (guint i = 0; i < kl_cl_devices()->len; i++)
        list_opencl(json, (int)i);
    if (json)
        kl_cli_print_json(json_builder_end_object(json_builder_end_array(json)));
    else if (!kl_cl_has_gpu())
        g_print("\n%s\n", kl_cl_install_advice(kl_cl_devices()->len > 0));
    return KL_EXIT_OK;
}

const KlCommand kl_command_devices = {
    .name = "devices",
    .summary = N_("List the backends, and the OpenCL devices of this computer"),
    .examples = "  kernlens-cli devices\n"
                "  kernlens-cli devices --json\n",
    .run = run,
};
