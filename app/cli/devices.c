#include "base/error.h"
#include "cli/cli.h"
#include "cli/guard.h"
#include "compute/cl-setup.h"
#include "compute/describe.h"

#include <glib/gi18n.h>

static void begin_device(JsonBuilder *json, KlBackend backend, const char *name, gboolean is_gpu)
{
    g_autofree char *backend_name = kl_backend_name(backend);

    json_builder_begin_object(json);
    kl_json_add_string(json, "backend", backend_name);
    kl_json_add_string(json, "device", name);
    kl_json_add_string(json, "kind", is_gpu ? "gpu" : "cpu");
}

static void add_host(JsonBuilder *json, KlBackendKind kind)
{
    g_autoptr(KlDevice) device = kl_device_new((KlBackend){ kind }, NULL, NULL);
    g_autofree char *name = kl_device_english_name(kl_device_info(device));

    begin_device(json, (KlBackend){ kind }, name, FALSE);
    json_builder_end_object(json);
}

static void add_opencl(JsonBuilder *json, const KlClDevice *device, int index)
{
    begin_device(json, (KlBackend){ KL_BACKEND_OPENCL, index }, device->name, device->is_gpu);
    kl_json_add_string(json, "platform", device->platform);
    kl_json_add_string(json, "version", device->version);
    kl_json_add_string(json, "driver", device->driver);
    kl_json_add_int(json, "compute_units", device->compute_units);
    kl_json_add_int(json, "memory_bytes", (gint64)device->memory_bytes);
    json_builder_end_object(json);
}

static void add_outdated(JsonBuilder *json, const KlClDevice *device)
{
    json_builder_begin_object(json);
    kl_json_add_string(json, "device", device->name);
    kl_json_add_string(json, "platform", device->platform);
    kl_json_add_string(json, "language", device->language);
    json_builder_end_object(json);
}

static void add_drivers(JsonBuilder *json, const GArray *drivers, gboolean were_tried)
{
    json_builder_begin_array(json_builder_set_member_name(json, "drivers"));
    for (guint i = 0; i < drivers->len; i++) {
        const KlClDriver *driver = &g_array_index(drivers, KlClDriver, i);

        json_builder_begin_object(json);
        kl_json_add_string(json, "file", driver->file);
        kl_json_add_string(json, "library", driver->library);
        if (were_tried)
            kl_json_add_boolean(json, "loads", driver->problem == NULL);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

/* After a driver's @failure, it loads none. */
static void print_json(const GError *failure)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    const GArray *devices = failure ? NULL : kl_cl_devices();
    g_autoptr(KlClSetup) setup = kl_cl_setup_examine("/", devices);

    json_builder_begin_array(json_builder_set_member_name(json, "devices"));
    add_host(json, KL_BACKEND_REFERENCE);
    add_host(json, KL_BACKEND_CPU);
    for (guint i = 0; devices && i < devices->len; i++)
        add_opencl(json, &g_array_index(devices, KlClDevice, i), (int)i);
    json_builder_end_array(json);
    json_builder_begin_array(json_builder_set_member_name(json, "outdated"));
    for (guint i = 0; devices && i < kl_cl_outdated_devices()->len; i++)
        add_outdated(json, &g_array_index(kl_cl_outdated_devices(), KlClDevice, i));
    json_builder_end_array(json);
    add_drivers(json, setup->drivers, failure == NULL);
    kl_json_add_boolean(json, "driver_failed", failure != NULL);
    kl_cli_print_json(json_builder_end_object(json));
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

    /* A driver's failure is one of the things to report. */
    kl_guard_fork(&error);
    if (as_json) {
        print_json(error);
    } else {
        g_autofree char *text = kl_describe_devices(error);

        g_print("%s", text);
    }
    return KL_EXIT_OK;
}

const KlCommand kl_command_devices = {
    .name = "devices",
    .summary = N_("List the backends, and the OpenCL devices of this computer"),
    .examples = "  kernlens-cli devices\n"
                "  kernlens-cli devices --json\n",
    .run = run,
};
