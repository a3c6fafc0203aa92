/* PNG. libpng reads the pixels. It reports errors by longjmp(), so whatever needs freeing belongs
 * to the caller of the function that calls setjmp(). */
#include "base/error.h"
#include "codecs/png/png-chunks.h"
#include "codecs/png/png-header.h"
#include "codecs/png/png-pixels.h"

#include <glib/gi18n-lib.h>
#include <png.h>
#include <string.h>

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

static gboolean read_file(png_structp png, png_infop info, Reader *reader, GError **error)
{
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_read_fn(png, reader, read_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* all but the pixels' */
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);         /* we have our own */
    png_read_info(png, info);

    int width = (int)png_get_image_width(png, info);
    int height = (int)png_get_image_height(png, info);
    gboolean opaque = !(png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) &&
                      !png_get_valid(png, info, PNG_INFO_tRNS);
    double least_bytes = (double)png_get_rowbytes(png, info) * height / KL_MAX_DEFLATE_RATIO;

    if (!kl_codec_check_claim(width, height, least_bytes, reader->left_bytes, error))
        return FALSE;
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
    return TRUE; /* the last row has checked the sums, and the picture needs nothing after it */
}

/* Apple's tools mark their own variant with a chunk before the header. */
static gboolean check_kind(const guint8 *data, gsize size_bytes, GError **error)
{
    return size_bytes < 16 || memcmp(data + 12, "CgBI", 4) != 0 ||
           kl_fail(error, KL_ERROR_FILE, _("Unsupported kind of PNG (%s)"), "Apple CgBI");
}

static KlImage *decode(const guint8 *data, gsize size_bytes, GError **error)
{
    if (!check_kind(data, size_bytes, error))
        return NULL;

    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    Reader reader = { data, size_bytes };

    if (!read_file(png, info, &reader, error))
        g_clear_pointer(&reader.image, kl_image_unref);
    png_destroy_read_struct(&png, &info, NULL);
    if (reader.image)
        kl_png_read_chunks(reader.image, data, size_bytes);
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

static gboolean encode(const KlEncoding *encoding, GError **error)
{
    return kl_png_write_header(encoding, error) && kl_png_write_pixels(encoding, error);
}

const KlCodec kl_codec_png = {
    .name = "PNG",
    .mime_type = "image/png",
    .extensions = { "png" },
    .holds_alpha = TRUE,
    .holds_exif = TRUE,
    .holds_resolution = TRUE,
    .holds_grey = TRUE,
    .holds_palette = TRUE,
    .holds_palette_alpha = TRUE,
    .max_depth = 16,
    .max_profile_bytes = KL_PNG_MAX_PROFILE_BYTES,
    .measure = measure,
    .decode = decode,
    .encode = encode,
};
