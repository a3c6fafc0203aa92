#include "codecs/codec-private.h"

#include "base/error.h"
#include "base/file.h"
#include "base/param.h"
#include "base/path.h"

#include <glib/gi18n-lib.h>

const KlCodec *const kl_codecs[] = { &kl_codec_png,  &kl_codec_jpeg, &kl_codec_webp,
                                     &kl_codec_tiff, &kl_codec_bmp,  NULL };

const KlCodec *const kl_readable_codecs[] = { &kl_codec_png,  &kl_codec_jpeg, &kl_codec_webp,
                                              &kl_codec_tiff, &kl_codec_bmp,  NULL };

gboolean kl_codec_reads_path(const char *path)
{
    return kl_codec_for_path(path, NULL) != NULL;
}

const KlCodec *kl_codec_for_path(const char *path, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        for (const char *const *extension = (*codec)->extensions; *extension; extension++) {
            if (kl_path_has_extension(path, *extension))
                return *codec;
            g_string_append_printf(known, "%s.%s", known->len ? ", " : "", *extension);
        }
    }
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                _("The extension picks the format, and must be one of %s"), known->str);
    kl_file_prefix_error(error, path);
    return NULL;
}

gboolean kl_codec_check_size(const KlCodec *codec, KlSize size, GError **error)
{
    if (codec->max_side == 0 || MAX(size.width, size.height) <= codec->max_side)
        return TRUE;
    /* Translators: %s is a file format, such as JPEG. */
    return kl_fail(error, KL_ERROR_TOO_LARGE, _("%s holds at most %d pixels a side"), codec->name,
                   codec->max_side);
}

const KlCodec *kl_codec_find(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        for (const char *const *extension = (*codec)->extensions; *extension; extension++) {
            if (kl_name_matches(name + (*name == '.'), *extension))
                return *codec;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*codec)->name);
    }
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE, _("There is no format “%s”. Choose from: %s"),
                name, known->str);
    return NULL;
}

gboolean kl_codec_check_depth(const KlCodec *codec, int depth_bits, GError **error)
{
    return depth_bits <= codec->max_depth ||
           /* Translators: %s is a file format, such as JPEG. */
           kl_fail(error, KL_ERROR_USAGE, _("%s holds only 8 bits. For 16, choose PNG or TIFF"),
                   codec->name);
}
