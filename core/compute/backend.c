#include "compute/backend.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

#define NUMBERED "opencl:"

static const char *const names[] = {
    [KL_BACKEND_AUTO] = "auto",
    [KL_BACKEND_REFERENCE] = "reference",
    [KL_BACKEND_CPU] = "cpu",
    [KL_BACKEND_OPENCL] = "opencl",
};

gboolean kl_backend_parse(const char *name, KlBackend *backend, GError **error)
{
    g_autofree char *clean = g_strstrip(g_ascii_strdown(name, -1));
    guint64 index = 0;

    for (guint kind = 0; kind < G_N_ELEMENTS(names); kind++) {
        if (g_str_equal(clean, names[kind])) {
            *backend = (KlBackend){ kind, KL_BEST_DEVICE };
            return TRUE;
        }
    }
    if (g_str_has_prefix(clean, NUMBERED) &&
        g_ascii_string_to_unsigned(clean + strlen(NUMBERED), 10, 0, G_MAXINT, &index, NULL)) {
        *backend = (KlBackend){ KL_BACKEND_OPENCL, (int)index };
        return TRUE;
    }
    return kl_fail(error, KL_ERROR_USAGE, _("There is no backend “%s”. Choose from: %s"), name,
                   "auto, reference, cpu, opencl, opencl:N");
}

char *kl_backend_name(KlBackend backend)
{
    if (backend.kind == KL_BACKEND_OPENCL && backend.index != KL_BEST_DEVICE)
        return g_strdup_printf(NUMBERED "%d", backend.index);
    return g_strdup(names[backend.kind]);
}
