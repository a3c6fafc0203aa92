#include "codecs/codec-private.h"

#include "base/error.h"
#include "base/file.h"
#include "base/param.h"
#include "base/path.h"

#include <glib/gi18n-lib.h>

const KlCodec *const kl_codecs[] = {
    &kl_codec_png,  &kl_codec_jpeg, &kl_codec_webp,
#ifdef KL_HAVE_HEIF
    &kl_codec_avif,
#endif
#ifdef KL_HAVE_JXL
    &kl_codec_jxl,
#endif
    &kl_codec_tiff, &kl_codec_bmp,  &kl_codec_ppm,  NULL,
};

const KlCodec *const kl_readable_codecs[] = {
    &kl_codec_png,  &kl_codec_jpeg, &kl_codec_webp, &kl_codec_tiff, &kl_codec_bmp,
#ifdef KL_HAVE_HEIF
    &kl_codec_heic, &kl_codec_avif,
#endif
#ifdef KL_HAVE_JXL
    &kl_codec_jxl,
#endif
#ifdef KL_HAVE_RAW
    &kl_codec_raw,
#endif
    &kl_codec_gif,  &kl_codec_ppm,  &kl_codec_pgm,  &kl_codec_pbm,  &kl_codec_pam,
    &kl_codec_pnm,  NULL,
};

const KlCodec *kl_codec_read_from(const char *path)
{
    for (const KlCodec *const *codec = kl_readable_codecs; *codec; codec++) {
        for (const char *const *extension = (*codec)->extensions; *extension; extension++) {
            if (kl_path_has_extension(path, *extension))
                return *codec;
        }
    }
    return NULL;
}

gboolean kl_codec_reads_path(const char *path)
{
    return kl_codec_read_from(path) != NULL;
}

gboolean kl_codec_check_writable(const KlCodec *codec, GError **error)
{
    return codec->encode ||
           kl_fail(error, KL_ERROR_USAGE,
                   /* Translators: both are file formats, such as HEIC and JPEG. */
                   _("%s files can be read but not written. Write a new file, such as a %s"),
                   _(codec->name), codec->stand_in->name);
}

const KlCodec *kl_codec_following(const KlCodec *codec)
{
    return codec && codec->stand_in ? codec->stand_in : codec;
}

static void fail_extension(GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlCodec *const *codec = kl_readable_codecs; *codec; codec++) {
        for (const char *const *name = (*codec)->extensions; (*codec)->encode && *name; name++)
            g_string_append_printf(known, "%s.%s", known->len ? ", " : "", *name);
    }
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                _("The extension picks the format, and must be one of %s"), known->str);
}

const KlCodec *kl_codec_for_path(const char *path, GError **error)
{
    const KlCodec *codec = kl_codec_read_from(path);

    if (codec && kl_codec_check_writable(codec, error))
        return codec;
    if (!codec)
        fail_extension(error);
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

static gboolean is_called(const KlCodec *codec, const char *name)
{
    for (const char *const *extension = codec->extensions; *extension; extension++) {
        if (kl_name_matches(name + (*name == '.'), *extension))
            return TRUE;
    }
    return kl_name_matches(name, codec->name);
}

const KlCodec *kl_codec_find(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlCodec *const *codec = kl_readable_codecs; *codec; codec++) {
        if (is_called(*codec, name))
            return kl_codec_check_writable(*codec, error) ? *codec : NULL;
        if ((*codec)->encode)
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
