#include "base/error.h"

#include <gio/gio.h>

GQuark kl_error_quark(void)
{
    static const GDBusErrorEntry entries[] = {
        { KL_ERROR_USAGE, "org.kernlens.Error.Usage" },
        { KL_ERROR_FILE, "org.kernlens.Error.File" },
        { KL_ERROR_TOO_LARGE, "org.kernlens.Error.TooLarge" },
        { KL_ERROR_DEVICE, "org.kernlens.Error.Device" },
        { KL_ERROR_HELPER, "org.kernlens.Error.Helper" },
        { KL_ERROR_PROGRAM, "org.kernlens.Error.Program" },
    };
    static gsize quark;

    g_dbus_error_register_error_domain("kl-error", &quark, entries, G_N_ELEMENTS(entries));
    return (GQuark)quark;
}

gboolean kl_error_is_cancelled(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}
