/* PNG, through libpng, but for the pixels that png-pixels.c writes. libpng reports errors by
 * longjmp(), so whatever needs freeing belongs to the caller of the function that calls setjmp().
 */
#include "base/error.h"
#include "base/file.h"
#include "image/codec-private.h"
#include "image/png-pixels.h"

#include <glib/gi18n-lib.h>
#include <png.h>
#include <string.h>

/* Deflate shrinks nothing by more than this. */
enum {
    MAX_DEFLATE_RATIO = 1032
};

typedef struct {
    const guint8 *data;
    gsize left_bytes;
    KlImage *image;
} Reader;

static void on_error(png_structp png, const char *message)
{
    g_set_error(png_get_error_ptr(png), KL_ERROR, KL_ERROR_FILE, _("Invalid PNG data (%s)"),
                message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    /* Warnings are about optional chunks, which libpng then leaves out. */
}

static void read_bytes(png_structp png, png_bytep out, size_t size)
{
    Reader *reader = png_get_io_ptr(png);

    if (size > reader->left_bytes) {
        kl_codec_fail_truncated(png_get_error_ptr(png));
        png_longjmp(png, 1);
    }
    memcpy(out, reader->data, size);
    reader->data += size;
    reader->left_bytes -= size;
}

static void read_metadata(png_structp png, png_infop info, KlImage *image)
{
    png_charp name = NULL;
    png_bytep data = NULL;
    png_uint_32 size = 0;
    int compression = 0;

    if (png_get_iCCP(png, info, &name, &compression, &data, &size))
        kl_codec_keep_profile(image, data, size);
    if (png_get_eXIf_1(png, info, &size, &data))
        image->metadata.exif = g_bytes_new(data, size);
}

static gboolean read_file(png_structp png, png_infop info, Reader *reader, GError **error)
{
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_read_fn(png, reader, read_bytes);
    png_read_info(png, info);

    int width = (int)png_get_image_width(png, info);
    int height = (int)png_get_image_height(png, info);
    gboolean opaque = !(png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) &&
                      !png_get_valid(png, info, PNG_INFO_tRNS);

    if (!kl_image_check_size(width, height, error))
        return FALSE;
    if (png_get_rowbytes(png, info) * height / MAX_DEFLATE_RATIO > reader->left_bytes)
        return kl_codec_fail_truncated(error);
    reader->image =
        kl_image_new(width, height, kl_format_for(png_get_bit_depth(png, info), opaque), error);
    if (!reader->image)
        return FALSE;

    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);

    int passes = png_set_interlace_handling(png);

    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < height; y++)
            png_read_row(png, kl_pixels_at(&reader->image->pixels, 0, y), NULL);
    }
    png_read_end(png, info);
    read_metadata(png, info, reader->image);
    return TRUE;
}

static KlImage *decode(const guint8 *data, gsize size_bytes, GError **error)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    Reader reader = { data, size_bytes };

    if (!read_file(png, info, &reader, error))
        g_clear_pointer(&reader.image, kl_image_unref);
    png_destroy_read_struct(&png, &info, NULL);
    return reader.image;
}

static KlPixels measure(const guint8 *data, gsize size_bytes)
{
    enum {
        WIDTH_OFFSET = 16,
        HEIGHT_OFFSET = 20,
        DEPTH_OFFSET = 24
    };

    if (size_bytes <= DEPTH_OFFSET)
        return (KlPixels){ 0 };
    return kl_codec_shape(png_get_uint_32(data + WIDTH_OFFSET),
                          png_get_uint_32(data + HEIGHT_OFFSET), data[DEPTH_OFFSET]);
}

static void write_bytes(png_structp png, png_bytep data, size_t size)
{
    if (fwrite(data, 1, size, png_get_io_ptr(png)) != size) {
        kl_file_fail_errno(png_get_error_ptr(png));
        png_longjmp(png, 1);
    }
}

static gboolean write_header(png_structp png, png_infop info, const KlEncoding *encoding)
{
    const KlPixels *pixels = &encoding->image->pixels;
    GBytes *profile = encoding->image->icc_profile;

    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_write_fn(png, encoding->stream, write_bytes, NULL);
    png_set_IHDR(png, info, pixels->rect.width, pixels->rect.height,
                 kl_format_depth(pixels->format),
                 kl_format_is_opaque(pixels->format) ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* libpng finds fault with some common profiles, which is no reason to lose an export. */
    png_set_benign_errors(png, TRUE);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    if (profile)
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                     g_bytes_get_data(profile, NULL), g_bytes_get_size(profile));
    if (encoding->exif)
        png_set_eXIf_1(png, info, g_bytes_get_size(encoding->exif),
                       (png_bytep)g_bytes_get_data(encoding->exif, NULL));
    png_write_info(png, info);
    return TRUE;
}

static gboolean encode(const KlEncoding *encoding, GError **error)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    gboolean written = write_header(png, info, encoding);

    png_destroy_write_struct(&png, &info);
    return written && kl_png_write_pixels(encoding, error);
}

const KlCodec kl_codec_png = {
    .name = "PNG",
    .mime_type = "image/png",
    .extensions = { "png" },
    .holds_alpha = TRUE,
    .holds_exif = TRUE,
    .max_depth = 16,
    .measure = measure,
    .decode = decode,
    .encode = encode,
};
