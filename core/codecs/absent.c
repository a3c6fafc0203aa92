/* The formats whose library this build was made without. Their files are refused by name. */
#include "base/error.h"
#include "codecs/codec-private.h"

#include <glib/gi18n-lib.h>

G_GNUC_UNUSED static gboolean refuse(const KlCodec *codec, const char *library, GError **error)
{
    return kl_fail(error, KL_ERROR_FILE,
                   /* Translators: a file format such as HEIC, and a library such as libheif. */
                   _("%s files are not supported, as this Kernlens was built without %s"),
                   _(codec->name), library);
}

#define ABSENT(codec, format_name, library)                                                        \
    static gboolean open_##codec(KlDecoder *decoder, GError **error)                               \
    {                                                                                              \
        return refuse(&(codec), library, error);                                                   \
    }                                                                                              \
    const KlCodec codec = { format_name, .decoder_bytes = sizeof(KlDecoder), .open = open_##codec }

#ifndef KL_HAVE_HEIF
ABSENT(kl_codec_heic, "HEIC", "libheif");
ABSENT(kl_codec_avif, "AVIF", "libheif");
#endif

#ifndef KL_HAVE_JXL
ABSENT(kl_codec_jxl, "JPEG XL", "libjxl");
#endif

#ifndef KL_HAVE_RAW
ABSENT(kl_codec_raw, N_("Camera raw"), "LibRaw");
#endif
