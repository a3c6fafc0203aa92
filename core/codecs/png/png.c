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
    KlDecoder decoder;
    png_structp png;
    png_infop info;
    gsize read_bytes;
    int passes;
} Png;

static void on_error(png_structp png, const char *message)
{
    kl_codec_fail_invalid("PNG", message, png_get_error_ptr(png));
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    /* Warnings are about optional chunks, which libpng then leaves out. */
}

static void read_bytes(png_structp png, png_bytep out, size_t size)
{
    Png *self = png_get_io_ptr(png);

    if (size > self->decoder.size_bytes - self->read_bytes) {
        kl_codec_fail_truncated(png_get_error_ptr(png));
        png_longjmp(png, 1);
    }
    memcpy(out, self->decoder.data + self->read_bytes, size);
    self->read_bytes += size;
}

/* Apple's tools mark their own variant with a chunk before the header. */
static gboolean check_kind(const guint8 *data, gsize size_bytes, GError **error)
{
    return size_bytes < 16 || memcmp(data + 12, "CgBI", 4) != 0 ||
           kl_fail(error, KL_ERROR_FILE, _("Unsupported kind of PNG (%s)"), "Apple CgBI");
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Png *self = (Png *)decoder;

    if (!check_kind(decoder->data, decoder->size_bytes, error))
        return FALSE;

    png_structp png = self->png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = self->info = png_create_info_struct(png);

    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_read_fn(png, self, read_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* all but the pixels' */
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);         /* we have our own */
    png_read_info(png, info);

    int width = (int)png_get_image_width(png, info);
    int height = (int)png_get_image_height(png, info);
    gboolean opaque = !(png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) &&
                      !png_get_valid(png, info, PNG_INFO_tRNS);
    double least_bytes = (double)png_get_rowbytes(png, info) * height / KL_MAX_DEFLATE_RATIO;

    if (!kl_codec_check_claim(width, height, least_bytes, decoder->size_bytes - self->read_bytes,
                              error))
        return FALSE;
    decoder->image = kl_image_new_header(width, height,
                                         kl_format_for(png_get_bit_depth(png, info), opaque), NULL);
    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    self->passes = png_set_interlace_handling(png);
    decoder->block_rows = self->passes == 1;
    png_read_update_info(png, info);
    kl_png_read_chunks(decoder->image, decoder->data, decoder->size_bytes);
    return TRUE;
}

/* The last row checks the sums, and the picture needs nothing after it. */
static gboolean read_rows(KlDecoder *decoder, const KlPixels *rows, GError **error)
{
    Png *self = (Png *)decoder;

    png_set_error_fn(self->png, error, on_error, on_warning);
    if (setjmp(png_jmpbuf(self->png)))
        return FALSE;
    /* Each pass has twice the pixels of the one before. */
    for (int pass = 1; pass <= self->passes; pass++) {
        for (int y = rows->rect.y; y < kl_rect_bottom(rows->rect); y++)
            png_read_row(self->png, kl_pixels_at(rows, 0, y), NULL);
        if (!kl_progress_update(decoder->progress, 1.0 / (1 << (self->passes - pass)), error))
            return FALSE;
    }
    return TRUE;
}

static void close_file(KlDecoder *decoder)
{
    Png *self = (Png *)decoder;

    png_destroy_read_struct(&self->png, &self->info, NULL);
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
    .decoder_bytes = sizeof(Png),
    .open = open_file,
    .read = read_rows,
    .close = close_file,
    .write_ms_per_pixel = 2e-5,
    .encode = encode,
};
