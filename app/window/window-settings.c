/* The window's size and backend, from one start to the next. */
#include "engine/client/comparison.h"
#include "window/model/settings.h"
#include "window/ui.h"
#include "window/window-private.h"

#include <glib/gi18n.h>

void kl_window_keep_size(KlWindow *self)
{
    /* Another window that is open must not follow this one. */
    GSettingsBindFlags flags = G_SETTINGS_BIND_GET | G_SETTINGS_BIND_GET_NO_CHANGES |
                               G_SETTINGS_BIND_SET | G_SETTINGS_BIND_NO_SENSITIVITY;

    g_settings_bind(kl_settings(), "window-width", self, "default-width", flags);
    g_settings_bind(kl_settings(), "window-height", self, "default-height", flags);
    g_settings_bind(kl_settings(), "window-maximized", self, "maximized", flags);
}

static const char *name_at(const GArray *rows, guint index)
{
    return g_array_index(rows, KlComparisonRow, index).device.name;
}

void kl_window_remember_backend(KlWindow *self, const KlBackend *backend, KlComparisonView *view)
{
    g_autofree char *kind = kl_backend_name((KlBackend){ backend->kind, KL_BEST_DEVICE });

    g_clear_pointer(&self->device_search, kl_helper_free);
    if (backend->kind == KL_BACKEND_OPENCL) {
        const GArray *rows = kl_comparison_view_get_rows(view);
        guint chosen = KL_ROW_FIRST_OPENCL + backend->index;
        guint twin = 0;

        if (!rows || chosen >= rows->len)
            return;
        for (guint i = KL_ROW_FIRST_OPENCL; i < chosen; i++)
            twin += g_str_equal(name_at(rows, i), name_at(rows, chosen));
        g_settings_set_string(kl_settings(), "opencl-device", name_at(rows, chosen));
        g_settings_set_uint(kl_settings(), "opencl-device-twin", twin);
    }
    g_settings_set_string(kl_settings(), "backend", kind);
}

/* The list shows Automatic now, so the user could not choose that to be rid of this message. */
static void give_up_device(const GError *error, void *data)
{
    KlWindow *self = data;
    g_autofree char *name = g_settings_get_string(kl_settings(), "opencl-device");
    /* Translators: %s is the name of a GPU. */
    g_autofree char *text = g_strdup_printf(_("“%s”, which you chose last time, is not there now. "
                                              "Kernlens has gone back to Automatic."),
                                            name);

    g_clear_pointer(&self->device_search, kl_helper_free);
    g_settings_reset(kl_settings(), "backend");
    kl_ui_show_message(data, _("Device Not Found"), text);
}

static gboolean find_device(GVariant *devices, KlBackend *backend)
{
    g_autofree char *name = g_settings_get_string(kl_settings(), "opencl-device");
    guint twins_before = g_settings_get_uint(kl_settings(), "opencl-device-twin");
    gboolean found = FALSE;

    for (gsize i = KL_ROW_FIRST_OPENCL; i < g_variant_n_children(devices) && !found; i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(devices, i);
        KlDeviceLabel device = kl_unpack_device(packed);

        if ((!*name || g_str_equal(device.name, name)) && twins_before-- == 0)
            found = kl_backend_parse(device.backend, backend, NULL);
        kl_device_label_clear(&device);
    }
    return found;
}

static void on_devices_listed(GVariant *reply, const GError *error, void *data)
{
    KlWindow *self = data;
    g_autoptr(GVariant) devices = reply ? g_variant_get_child_value(reply, 0) : NULL;
    KlBackend backend;

    if (!devices || !find_device(devices, &backend)) {
        give_up_device(error, self);
        return;
    }
    g_clear_pointer(&self->device_search, kl_helper_free);
    kl_window_use_backend(self, &backend);
}

KlBackend kl_window_recall_backend(KlWindow *self)
{
    static const KlHelperCallbacks callbacks = { give_up_device };
    const KlBackend automatic = { KL_BACKEND_AUTO };
    g_autofree char *kind = g_settings_get_string(kl_settings(), "backend");
    KlBackend backend = automatic;

    kl_backend_parse(kind, &backend, NULL);
    if (backend.kind == KL_BACKEND_REFERENCE)
        kl_window_toast(self, _("Running on the slow reference, as last time"));
    if (backend.kind != KL_BACKEND_OPENCL)
        return backend;
    self->device_search = kl_helper_new(automatic, &callbacks, self);
    kl_helper_call(self->device_search, "ListDevices", NULL, -1, on_devices_listed);
    return automatic;
}
