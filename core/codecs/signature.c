#include "codecs/signature.h"

#include "base/error.h"
#include "codecs/netpbm/netpbm-header.h"
#include "codecs/raw/raw-tags.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* A ? stands for any byte. */
#define STARTS(text) text, sizeof(text) - 1
#define ANY4 "\?\?\?\?"

enum {
    SEARCHED_BYTES = 4096
};

typedef struct {
    const char *pattern;
    gsize length;
    const char *foreign_name;
    const KlCodec *codec;
} Signature;

/* The first match counts. */
static const Signature signatures[] = {
    { STARTS("\x89PNG"), .codec = &kl_codec_png },
    { STARTS("\xff\xd8\xff"), .codec = &kl_codec_jpeg },
    { STARTS("RIFF" ANY4 "WEBP"), .codec = &kl_codec_webp },
    { STARTS("BM"), .codec = &kl_codec_bmp },

    { STARTS("II*\0" ANY4 "CR\x02"), .codec = &kl_codec_raw }, /* Canon */
    { STARTS("II*\0" ANY4 "IIII"), .codec = &kl_codec_raw },   /* Phase One */
    { STARTS("II*\0"), .codec = &kl_codec_tiff },
    { STARTS("MM\0*"), .codec = &kl_codec_tiff },
    { STARTS("II+\0"), .codec = &kl_codec_tiff }, /* BigTIFF */
    { STARTS("MM\0+"), .codec = &kl_codec_tiff },

    { STARTS(ANY4 "ftypcrx "), .codec = &kl_codec_raw }, /* Canon */
    { STARTS("II" ANY4 "HEAPCCDR"), .codec = &kl_codec_raw },
    { STARTS("IIRO"), .codec = &kl_codec_raw }, /* Olympus */
    { STARTS("IIRS"), .codec = &kl_codec_raw },
    { STARTS("MMOR"), .codec = &kl_codec_raw },
    { STARTS("IIU\0"), .codec = &kl_codec_raw }, /* Panasonic */
    { STARTS("FUJIFILM"), .codec = &kl_codec_raw },
    { STARTS("FOVb"), .codec = &kl_codec_raw },  /* Sigma */
    { STARTS("\0MRM"), .codec = &kl_codec_raw }, /* Minolta */

    /* A general brand may come first, and then the list of others tells. */
    { STARTS(ANY4 "ftypavi"), .codec = &kl_codec_avif },
    { STARTS(ANY4 "ftypm?f1" ANY4 "avi"), .codec = &kl_codec_avif },
    { STARTS(ANY4 "ftypm?f1" ANY4 ANY4 "avi"), .codec = &kl_codec_avif },
    { STARTS(ANY4 "ftyphe"), .codec = &kl_codec_heic },
    { STARTS(ANY4 "ftypm?f1"), .codec = &kl_codec_heic },
    { STARTS(ANY4 "ftypqt"), "QuickTime" },
    { STARTS(ANY4 "ftyp"), "MP4" },

    { STARTS("GIF8"), .codec = &kl_codec_gif },
    { STARTS("\xff\x0a"), .codec = &kl_codec_jxl },
    { STARTS("\0\0\0\x0cJXL "), .codec = &kl_codec_jxl },
    { STARTS("\0\0\0\x0cjP  "), "JPEG 2000" },
    { STARTS("\xff\x4f\xff\x51"), "JPEG 2000" },
    { STARTS("II\xbc"), "JPEG XR" },
    { STARTS("8BPS"), "Photoshop (PSD)" },
    { STARTS("gimp xcf"), "GIMP (XCF)" },
    { STARTS("%PDF"), "PDF" },
    { STARTS("%!PS"), "PostScript" },
    { STARTS("\xc5\xd0\xd3\xc6"), "PostScript" },
    { STARTS("v/1\x01"), "OpenEXR" },
    { STARTS("#?RADIANCE"), "Radiance HDR" },
    { STARTS("qoif"), "QOI" },
    { STARTS("DDS "), "DDS" },
    { STARTS("icns"), "ICNS" },
    { STARTS("\0\0\x01\0?\0"), "ICO" },
    { STARTS("SIMPLE  ="), "FITS" },
    { STARTS("PK\x03\x04"), "ZIP" },
};

static gboolean matches(const Signature *signature, const guint8 *data, gsize size_bytes)
{
    if (size_bytes < signature->length)
        return FALSE;
    for (gsize i = 0; i < signature->length; i++) {
        if (signature->pattern[i] != '?' && (guint8)signature->pattern[i] != data[i])
            return FALSE;
    }
    return TRUE;
}

/* The formats that start as text. A web page is what a failed download often leaves. */
static const char *text_format(const guint8 *data, gsize size_bytes)
{
    g_autofree char *text =
        g_ascii_strdown((const char *)data, (gssize)MIN(size_bytes, SEARCHED_BYTES));

    if (strstr(text, "<html") || strstr(text, "<!doctype html"))
        return "HTML";
    return strstr(text, "<svg") ? "SVG" : NULL;
}

static void fail_foreign(const char *name, GError **error)
{
    g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                /* Translators: %s is a file format, such as PDF. */
                _("%s files are not supported. Convert it to PNG, TIFF or JPEG first"), name);
}

const KlCodec *kl_signature_find_codec(const guint8 *data, gsize size_bytes, GError **error)
{
    if (size_bytes == 0) {
        g_set_error_literal(error, KL_ERROR, KL_ERROR_FILE, _("The file is empty"));
        return NULL;
    }
    for (const Signature *s = signatures; s < signatures + G_N_ELEMENTS(signatures); s++) {
        if (!matches(s, data, size_bytes))
            continue;
        if (!s->codec)
            fail_foreign(s->foreign_name, error);
        if (s->codec == &kl_codec_tiff && kl_raw_is_disguised_as_tiff(data, size_bytes))
            return &kl_codec_raw;
        return s->codec;
    }

    const KlCodec *netpbm = kl_netpbm_codec_of(data, size_bytes);
    const char *name = text_format(data, size_bytes);

    if (netpbm)
        return netpbm;
    if (name)
        fail_foreign(name, error);
    else
        g_set_error_literal(error, KL_ERROR, KL_ERROR_FILE,
                            _("Not a PNG, JPEG or other image that Kernlens reads"));
    return NULL;
}
