#include "window/model/settings.h"

#include "base/error.h"

#include <glib/gi18n.h>

static GSettings *settings;

/* The schema that was built with the program comes first, as the system's may be of another
 * version: it lies beside the program in the build folder, or in the tree where that is installed.
 */
static GSettingsSchema *find_schema(void)
{
    static const char *const places[] = { ".", "../share/kernlens" };
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(program ? program : "/");
    GSettingsSchemaSource *system = g_settings_schema_source_get_default();

    for (guint i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_build_filename(home, places[i], NULL);
        g_autoptr(GSettingsSchemaSource) source =
            g_settings_schema_source_new_from_directory(folder, system, FALSE, NULL);

        if (source)
            return g_settings_schema_source_lookup(source, KL_APP_ID, TRUE);
    }
    return system ? g_settings_schema_source_lookup(system, KL_APP_ID, TRUE) : NULL;
}

gboolean kl_settings_load(GError **error)
{
    g_autoptr(GSettingsSchema) schema = find_schema();

    if (!schema)
        return kl_fail(error, KL_ERROR_FILE,
                       _("The schema of the settings is missing. Install Kernlens again"));
    settings = g_settings_new_full(schema, NULL, NULL);
    return TRUE;
}

GSettings *kl_settings(void)
{
    return settings;
}
