#include "window/model/backend-choice.h"

#include "engine/client/comparison.h"
#include "engine/client/device-report.h"
#include "window/model/object.h"
#include "window/model/settings.h"

#include <glib/gi18n.h>

struct _KlBackendChoice {
    GObject parent;
    KlBackend backend;
    char *filters_fallback, *digits_fallback;
    GCancellable *search; /* for the remembered device */
};

G_DEFINE_FINAL_TYPE(KlBackendChoice, kl_backend_choice, G_TYPE_OBJECT)

static guint notice_signal, device_gone_signal;

KlBackend kl_backend_choice_get(KlBackendChoice *self)
{
    return self->backend;
}

const char *kl_backend_choice_get_fallback(KlBackendChoice *self, KlWorkKind work)
{
    return work == KL_WORK_FILTERS ? self->filters_fallback : self->digits_fallback;
}

void kl_backend_choice_fall_back(KlBackendChoice *self, KlWorkKind work, const char *notice)
{
    g_free(self->digits_fallback);
    self->digits_fallback = g_strdup(notice);
    g_object_notify(G_OBJECT(self), "digits-fallback");
    if (work != KL_WORK_FILTERS)
        return;
    g_free(self->filters_fallback);
    self->filters_fallback = g_strdup(notice);
    g_object_notify(G_OBJECT(self), "filters-fallback");
}

void kl_backend_choice_set(KlBackendChoice *self, KlBackend backend)
{
    g_cancellable_cancel(self->search);
    g_object_freeze_notify(G_OBJECT(self));
    self->backend = backend;
    kl_backend_choice_fall_back(self, KL_WORK_FILTERS, NULL);
    g_object_notify(G_OBJECT(self), "backend");
    g_object_thaw_notify(G_OBJECT(self));
}

/* ---- From one start to the next ---- */

static const char *name_at(const GArray *rows, guint index)
{
    return g_array_index(rows, KlComparisonRow, index).device.name;
}

static void remember(KlBackend backend, const GArray *rows)
{
    g_autofree char *kind = kl_backend_name((KlBackend){ backend.kind, KL_BEST_DEVICE });

    if (backend.kind == KL_BACKEND_OPENCL) {
        guint chosen = KL_ROW_FIRST_OPENCL + backend.index;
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

void kl_backend_choice_choose(KlBackendChoice *self, KlBackend backend, const GArray *rows)
{
    remember(backend, rows);
    kl_backend_choice_set(self, backend);
}

static gboolean find_device(const GArray *devices, const char *name, KlBackend *backend)
{
    guint twins_before = g_settings_get_uint(kl_settings(), "opencl-device-twin");

    for (guint i = KL_ROW_FIRST_OPENCL; i < devices->len; i++) {
        const KlDeviceLabel *device = &g_array_index(devices, KlDeviceLabel, i);

        if ((!*name || g_str_equal(device->name, name)) && twins_before-- == 0)
            return kl_backend_parse(device->backend, backend, NULL);
    }
    return FALSE;
}

static void on_devices_listed(GObject *source, GAsyncResult *result, void *data)
{
    g_autoptr(GArray) devices = kl_device_list_finish(result, NULL);
    g_autofree char *name = g_settings_get_string(kl_settings(), "opencl-device");
    KlBackend backend;

    if (!devices) /* cancelled */
        return;
    if (find_device(devices, name, &backend)) {
        kl_backend_choice_set(data, backend);
        return;
    }

    /* Translators: %s is the name of a GPU. */
    g_autofree char *text = g_strdup_printf(_("“%s”, which you chose last time, is not there now. "
                                              "Kernlens has gone back to Automatic."),
                                            name);

    /* The list shows Automatic now, so the user could not choose that to be rid of this message. */
    g_settings_reset(kl_settings(), "backend");
    g_signal_emit(data, device_gone_signal, 0, text);
}

void kl_backend_choice_recall(KlBackendChoice *self)
{
    g_autofree char *kind = g_settings_get_string(kl_settings(), "backend");
    KlBackend backend = { KL_BACKEND_AUTO };

    kl_backend_parse(kind, &backend, NULL);
    if (backend.kind == KL_BACKEND_REFERENCE)
        g_signal_emit(self, notice_signal, 0, _("Running on the slow reference, as last time"));
    if (backend.kind == KL_BACKEND_OPENCL) {
        self->search = g_cancellable_new();
        kl_device_list_async(self->search, on_devices_listed, self);
    } else {
        kl_backend_choice_set(self, backend);
    }
}

static void kl_backend_choice_finalize(GObject *object)
{
    KlBackendChoice *self = KL_BACKEND_CHOICE(object);

    g_cancellable_cancel(self->search);
    g_clear_object(&self->search);
    g_free(self->filters_fallback);
    g_free(self->digits_fallback);
    G_OBJECT_CLASS(kl_backend_choice_parent_class)->finalize(object);
}

static void kl_backend_choice_class_init(KlBackendChoiceClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_backend_choice_finalize;
    kl_property_new(class, "backend", G_TYPE_POINTER, offsetof(KlBackendChoice, backend));
    kl_property_new(class, "filters-fallback", G_TYPE_STRING,
                    offsetof(KlBackendChoice, filters_fallback));
    kl_property_new(class, "digits-fallback", G_TYPE_STRING,
                    offsetof(KlBackendChoice, digits_fallback));
    notice_signal = kl_signal_new(KL_TYPE_BACKEND_CHOICE, "notice", G_TYPE_STRING);
    device_gone_signal = kl_signal_new(KL_TYPE_BACKEND_CHOICE, "device-gone", G_TYPE_STRING);
}

static void kl_backend_choice_init(KlBackendChoice *self)
{
}
