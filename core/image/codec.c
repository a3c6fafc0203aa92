#include "image/codec-private.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "image/exif.h"
#include "image/profile.h"
#include "image/signature.h"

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

/* What came from a grey file is written as grey again, unless a filter has coloured it. */
static void choose_colours(KlEncoding *encoding, const KlCodec *codec)
{
    const KlImage *image = encoding->image;
    const KlMetadata *metadata = &image->metadata;
    /* Outside PNG, only an RGB profile can say what its chunks did. */
    gboolean needs_rgb = image->icc_profile && !metadata->profile &&
                         !(metadata->png_colour && codec == &kl_codec_png);

    encoding->grey =
        codec->holds_grey && metadata->was_grey && !needs_rgb && kl_pixels_are_grey(&image->pixels);
    encoding->profile = encoding->grey ? metadata->profile : image->icc_profile;
}

static int choose_quality(const KlImage *image, const KlCodec *codec, KlEncodeOptions options)
{
    if (options.quality)
        return options.quality;
    return codec->best_is_lossless && !image->metadata.was_lossy ? KL_BEST_QUALITY
                                                                 : KL_DEFAULT_QUALITY;
}

gboolean kl_image_encode(const KlImage *image, const KlCodec *codec, FILE *stream,
                         KlEncodeOptions options, const KlProgress *progress, GError **error)
{
    g_autoptr(GBytes) exif = options.strip_metadata ? NULL : kl_exif_for_export(image);
    KlEncoding encoding = {
        .image = image,
        .exif = exif,
        .resolution = options.strip_metadata ? (KlResolution){ 0 } : image->metadata.resolution,
        .quality = choose_quality(image, codec, options),
        .stream = stream,
        .progress = progress,
    };

    if (!kl_codec_check_size(codec, kl_image_size(image), error))
        return FALSE;
    choose_colours(&encoding, codec);

    gboolean fits =
        !encoding.profile || g_bytes_get_size(encoding.profile) <= codec->max_profile_bytes;

    if (!fits && !kl_profile_is_srgb(image->icc_profile)) {
        g_autoptr(KlImage) converted = kl_image_to_srgb(image, error);

        return converted && kl_image_encode(converted, codec, stream, options, progress, error);
    }
    encoding.profile = fits ? encoding.profile : NULL;
    return codec->encode(&encoding, error) && (fflush(stream) == 0 || kl_file_fail_errno(error));
}

gboolean kl_image_save(const KlImage *image, const char *path, KlEncodeOptions options,
                       const KlProgress *progress, GError **error)
{
    const KlCodec *codec = kl_codec_for_path(path, error);

    if (!codec)
        return FALSE;

    g_autoptr(KlNewFile) file = kl_new_file_open(path, error);

    if (file && kl_image_encode(image, codec, kl_new_file_stream(file), options, progress, error) &&
        kl_progress_update(progress, 1, error) && kl_new_file_commit(file, error))
        return TRUE;
    kl_file_prefix_error(error, path);
    return FALSE;
}
