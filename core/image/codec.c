#include "image/codec-private.h"

#include "base/error.h"
#include "base/file.h"
#include "image/exif.h"

#include <glib/gi18n-lib.h>
#include <string.h>

const KlCodec *const kl_codecs[] = { &kl_codec_png, &kl_codec_jpeg, &kl_codec_bmp, NULL };

const KlCodec *kl_codec_for_path(const char *path, GError **error)
{
    const char *dot = strrchr(path, '.');
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        for (const char *const *extension = (*codec)->extensions; *extension; extension++) {
            if (dot && g_ascii_strcasecmp(dot + 1, *extension) == 0)
                return *codec;
            g_string_append_printf(known, "%s.%s", known->len ? ", " : "", *extension);
        }
    }
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                _("The extension picks the format, and must be one of %s"), known->str);
    kl_file_prefix_error(error, path);
    return NULL;
}

static const KlCodec *codec_for_content(const guint8 *data, gsize size_bytes)
{
    static const char *const magics[] = { "\x89PNG", "\xff\xd8\xff", "BM" };

    for (gsize i = 0; i < G_N_ELEMENTS(magics); i++) {
        if (size_bytes >= strlen(magics[i]) && memcmp(data, magics[i], strlen(magics[i])) == 0)
            return kl_codecs[i];
    }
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
    const KlCodec *codec = codec_for_content(data, size);

    return codec ? codec->measure(data, size) : (KlPixels){ 0 };
}

KlImage *kl_image_decode(GBytes *bytes, GError **error)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    const KlCodec *codec = codec_for_content(data, size);

    if (!codec) {
        g_set_error_literal(error, KL_ERROR, KL_ERROR_FILE,
                            size == 0 ? _("The file is empty") : _("Not a PNG, JPEG or BMP image"));
        return NULL;
    }

    g_autoptr(KlImage) image = codec->decode(data, size, error);

    if (!image)
        return NULL;
    kl_image_detect_opaque(image);
    return kl_exif_turn_upright(image, error);
}

KlImage *kl_image_load(const char *path, GError **error)
{
    char *contents = NULL;
    gsize size = 0;

    if (!g_file_get_contents(path, &contents, &size, error))
        return NULL;

    g_autoptr(GBytes) bytes = g_bytes_new_take(contents, size);
    KlImage *image = kl_image_decode(bytes, error);

    if (!image)
        kl_file_prefix_error(error, path);
    return image;
}

gboolean kl_image_encode(const KlImage *image, const KlCodec *codec, FILE *stream,
                         KlEncodeOptions options, const KlProgress *progress, GError **error)
{
    g_autoptr(GBytes) exif = options.strip_metadata ? NULL : kl_exif_for_export(image);
    KlEncoding encoding = {
        .image = image,
        .exif = exif,
        .quality = options.quality ? options.quality : KL_DEFAULT_QUALITY,
        .stream = stream,
        .progress = progress,
    };

    return kl_codec_check_size(codec, kl_image_size(image), error) &&
           codec->encode(&encoding, error) && (fflush(stream) == 0 || kl_file_fail_errno(error));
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

gboolean kl_codec_fail_truncated(GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, _("The file ends before the image does"));
}

KlPixels kl_codec_shape(gint64 width, gint64 height, int depth_bits)
{
    if (!kl_image_check_size(width, height, NULL))
        return (KlPixels){ 0 };
    return (KlPixels){ NULL, { 0, 0, (int)width, (int)height }, kl_format_for(depth_bits, FALSE) };
}

void kl_codec_keep_profile(KlImage *image, const guint8 *profile, gsize size_bytes)
{
    enum {
        HEADER_BYTES = 128,
        COLOUR_SPACE_OFFSET = 16
    };

    if (size_bytes >= HEADER_BYTES && memcmp(profile + COLOUR_SPACE_OFFSET, "RGB ", 4) == 0)
        image->icc_profile = g_bytes_new(profile, size_bytes);
}

const guint8 *kl_codec_row8(const KlImage *image, int y, gboolean flatten, guint8 *scratch)
{
    const KlPixels *pixels = &image->pixels;
    KlFormat format = pixels->format;
    float max = (float)kl_format_max(format);

    if (format == KL_FORMAT_OPAQUE8 || (format == KL_FORMAT_ALPHA8 && !flatten))
        return kl_pixels_at(pixels, 0, y);
    for (int x = 0; x < pixels->rect.width; x++) {
        const void *pixel = kl_pixels_at(pixels, x, y);
        float cover = flatten ? (float)kl_pixel_channel(pixel, format, 3) / max : 1;

        for (int c = 0; c < 4; c++) {
            float value = (float)kl_pixel_channel(pixel, format, c) / max;

            scratch[4 * x + c] = (guint8)((value * cover + 1 - cover) * 255 + 0.5f);
        }
    }
    return scratch;
}
