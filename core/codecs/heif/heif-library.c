#include "codecs/heif/heif-library.h"

#include "base/error.h"
#include "codecs/codec-private.h"

#include <glib/gi18n-lib.h>

KlHeifFunctions kl_heif;

static const char *const names[] = { KL_HEIF_FUNCTIONS(KL_LIBRARY_NAME) NULL };

/* It finds its plug-ins. */
static void start(void)
{
    kl_heif.init(NULL);
}

gboolean kl_heif_load(const char *format_name, GError **error)
{
    static KlLibrary library = { "libheif.so.1", names, &kl_heif, start };

    return kl_library_load(&library, format_name, error);
}

gboolean kl_heif_check(struct heif_error status, const char *format_name, GError **error)
{
    if (status.code == heif_error_Ok)
        return TRUE;
    if (status.subcode == heif_suberror_End_of_data)
        return kl_codec_fail_truncated(error);
    if (status.code == heif_error_Invalid_input || status.code == heif_error_Decoder_plugin_error)
        return kl_codec_fail_invalid(format_name, status.message, error);

    g_autofree char *text =
        g_strstrip(g_strdelimit(g_utf8_make_valid(status.message, -1), "\n", ' '));

    /* Translators: a file format such as HEIC, and the library's own words. */
    return kl_fail(error, KL_ERROR_FILE, _("libheif cannot handle this %s picture: %s"),
                   format_name, text);
}
