#include "codecs/signature.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define CAMERA_RAW N_("Camera raw")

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

    { STARTS("II*\0" ANY4 "CR\x02"), CAMERA_RAW }, /* Canon */
    { STARTS("II*\0" ANY4 "IIII"), CAMERA_RAW },   /* Phase One */
    { STARTS("II*\0"), .codec = &kl_codec_tiff },
    { STARTS("MM\0*"), .codec = &kl_codec_tiff },
    { STARTS("II+\0"), .codec = &kl_codec_tiff }, /* BigTIFF */
    { STARTS("MM\0+"), .codec = &kl_codec_tiff },

    { STARTS(ANY4 "ftypcrx "), CAMERA_RAW }, /* Canon */
    { STARTS("II" ANY4 "HEAPCCDR"), CAMERA_RAW },
    { STARTS("IIRO"), CAMERA_RAW }, /* Olympus */
    { STARTS("IIRS"), CAMERA_RAW },
    { STARTS("MMOR"), CAMERA_RAW },
    { STARTS("IIU\0"), CAMERA_RAW }, /* Panasonic */
    { STARTS("FUJIFILM"), CAMERA_RAW },
    { STARTS("FOVb"), CAMERA_RAW },  /* Sigma */
    { STARTS("\0MRM"), CAMERA_RAW }, /* Minolta */

    /* A general brand may come first, and then the list of others tells. */
    { STARTS(ANY4 "ftypavi"), "AVIF" },
    { STARTS(ANY4 "ftypm?f1" ANY4 "avi"), "AVIF" },
    { STARTS(ANY4 "ftypm?f1" ANY4 ANY4 "avi"), "AVIF" },
    { STARTS(ANY4 "ftyphe"), "HEIC" },
    { STARTS(ANY4 "ftypm?f1"), "HEIC (HEIF)" },
    { STARTS(ANY4 "ftypqt"), "QuickTime" },
    { STARTS(ANY4 "ftyp"), "MP4" },

    { STARTS("GIF8"), "GIF" },
    { STARTS("\xff\x0a"), "JPEG XL" },
    { STARTS("\0\0\0\x0cJXL "), "JPEG XL" },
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

    if (text[0] == 'p' && text[1] >= '1' && text[1] <= '7' && g_ascii_isspace(text[2]))
        return "Netpbm (PBM, PGM, PPM)";
    if (strstr(text, "<html") || strstr(text, "<!doctype html"))
        return "HTML";
    return strstr(text, "<svg") ? "SVG" : NULL;
}

static gboolean fail_foreign(const char *name, GError **error)
{
    /* Translators: %s is a file format, such as HEIC. */
    return kl_fail(error, KL_ERROR_FILE,
                   _("%s files are not supported. Kernlens reads PNG, JPEG, WebP, TIFF and BMP"),
                   _(name));
}

gboolean kl_signature_fail_camera_raw(GError **error)
{
    return fail_foreign(CAMERA_RAW, error);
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
        return s->codec;
    }

    const char *name = text_format(data, size_bytes);

    if (name)
        fail_foreign(name, error);
    else
        g_set_error_literal(error, KL_ERROR, KL_ERROR_FILE,
                            _("Not a PNG, JPEG, WebP, TIFF or BMP image"));
    return NULL;
}
