#include "codecs/codec-private.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "codecs/metadata/exif.h"
#include "codecs/signature.h"
#include "image/profile.h"

#include <glib/gi18n-lib.h>

const KlCodec *const kl_codecs[] = { &kl_codec_png,  &kl_codec_jpeg, &kl_codec_webp,
                                     &kl_codec_tiff, &kl_codec_bmp,  NULL };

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

KlPixels kl_image_measure(GBytes *bytes)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    const KlCodec *codec = kl_signature_find_codec(data, size, NULL);

    return codec ? codec->measure(data, size) : (KlPixels){ 0 };
}

KlImage *kl_image_decode(GBytes *bytes, GError **error)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    const KlCodec *codec = kl_signature_find_codec(data, size, error);
    g_autoptr(KlImage) image = codec ? codec->decode(data, size, error) : NULL;

    if (!image)
        return NULL;
    image->metadata.codec = codec;
    if (image->metadata.can_copy)
        image->file = g_bytes_ref(bytes);
    kl_image_detect_opaque(image);
    kl_profile_adopt(image);
    return kl_exif_apply(image, error);
}

KlImage *kl_image_load(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read(path, G_MAXSSIZE, error);
    KlImage *image = bytes ? kl_image_decode(bytes, error) : NULL;

    if (!image)
        kl_file_prefix_error(error, path);
    return image;
}
