/* TIFF: choosing the page, and judging what it claims. libtiff decompresses its pixels. */
#include "codecs/tiff/tiff-pixels.h"
#include "codecs/tiff/tiff-survey.h"
#include "codecs/tiff/tiff-write.h"

enum {
    MAX_CHECKED_PAGES = 100,
};

/* The page to read. */
typedef struct {
    KlDecoder decoder;
    KlTiffPixels *pixels;
    KlTiffFile *file;
    guint64 offset;
    KlIfd *tags;
    KlTiffLayout layout;
    guint32 width, height;
    int count;    /* of all pages, without previews and masks */
    gboolean cut; /* some page goes on beyond the file */
} Page;

static void close_file(KlDecoder *decoder)
{
    Page *self = (Page *)decoder;

    g_clear_pointer(&self->pixels, kl_tiff_pixels_free);
    g_clear_pointer(&self->file, kl_tiff_file_free);
    g_clear_pointer(&self->tags, g_array_unref);
}

static gboolean is_preview_or_mask(const KlIfd *tags)
{
    guint64 kind = (guint64)kl_ifd_number(tags, TIFFTAG_SUBFILETYPE);

    return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

/* Whether the file has all the strips or tiles that libtiff's page lists. */
static gboolean has_all_blocks(const KlTiffFile *file)
{
    TIFF *tiff = file->tiff;
    guint32 count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);

    for (guint32 i = 0; i < count; i++) {
        guint64 offset = TIFFGetStrileOffset(tiff, i);
        guint64 size_bytes = TIFFGetStrileByteCount(tiff, i);

        if (size_bytes == 0) /* the list ends early, which the decoder reports */
            break;
        if (offset > file->bytes.size_bytes || size_bytes > file->bytes.size_bytes - offset)
            return FALSE;
    }
    return TRUE;
}

/* Takes the first page that is a picture in its own right, or else the very first. */
static gboolean find_page(Page *self, GError **error)
{
    KlTiffFile *file = self->file;
    int checked = 0;

    self->offset = file->bytes.first;
    do {
        guint64 offset = TIFFCurrentDirOffset(file->tiff);
        g_autoptr(KlIfd) tags = kl_ifd_read(&file->bytes, offset, &self->cut);

        self->cut |= !has_all_blocks(file);
        if (!is_preview_or_mask(tags) && self->count++ == 0)
            self->offset = offset;
        /* libtiff would just stop at a next directory that is cut short. */
        g_array_unref(kl_ifd_read(&file->bytes, kl_ifd_next(&file->bytes, offset), &self->cut));
    } while (!self->cut && ++checked < MAX_CHECKED_PAGES && TIFFReadDirectory(file->tiff));
    return kl_tiff_file_select(file, self->offset, error);
}

/* How many bytes of samples one byte of the file can stand for. */
static double best_ratio(int compression)
{
    switch (compression) {
    case COMPRESSION_NONE:
        return 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return KL_MAX_DEFLATE_RATIO;
    case COMPRESSION_LZW:
    case COMPRESSION_JPEG:
    case COMPRESSION_OJPEG:
        return 4096;
    default: /* fax, Zstandard, WebP and others need a few bits for a blank row */
        return 1 << 17;
    }
}

static gboolean check_claim(const Page *self, GError **error)
{
    TIFF *tiff = self->file->tiff;
    double planes = self->layout.planar ? self->layout.samples : 1;
    double stored_bytes = TIFFIsTiled(tiff)
                              ? (double)TIFFTileSize64(tiff) * TIFFNumberOfTiles(tiff)
                              : (double)TIFFScanlineSize64(tiff) * self->height * planes;

    if (!kl_codec_check_claim(self->width, self->height,
                              stored_bytes / best_ratio(self->layout.compression),
                              self->file->bytes.size_bytes, error))
        return FALSE;
    /* A tile is held whole, and may claim to be far larger than its image. */
    if (TIFFIsTiled(tiff) &&
        (double)TIFFTileSize64(tiff) > KL_BELIEVED_PIXELS + 16.0 * self->width * self->height)
        return kl_tiff_file_fail(self->file, error);
    return TRUE;
}

static gboolean open_page(Page *self, const guint8 *data, gsize size_bytes, GError **error)
{
    KlIfdFile bytes;

    if (!kl_ifd_file_init(&bytes, data, size_bytes))
        return kl_codec_fail_truncated(error);
    g_array_unref(kl_ifd_read(&bytes, bytes.first, &self->cut));
    if (self->cut)
        return kl_codec_fail_truncated(error);
    self->file = kl_tiff_file_open(&bytes, error);
    if (!self->file || !find_page(self, error))
        return FALSE;
    self->tags = kl_ifd_read(&bytes, self->offset, NULL);
    TIFFGetField(self->file->tiff, TIFFTAG_IMAGEWIDTH, &self->width);
    TIFFGetField(self->file->tiff, TIFFTAG_IMAGELENGTH, &self->height);
    return kl_tiff_layout_init(&self->layout, self->file, self->tags, error) &&
           check_claim(self, error) && (!self->cut || kl_codec_fail_truncated(error));
}

static int image_depth(const KlTiffLayout *layout)
{
    return layout->bits > 8 && layout->colours > 0 ? 16 : 8;
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Page *page = (Page *)decoder;
    const KlTiffLayout *layout = &page->layout;

    if (!open_page(page, decoder->data, decoder->size_bytes, error))
        return FALSE;

    KlFormat format = kl_format_for(image_depth(layout), layout->colours > 0 && !layout->alpha);

    decoder->image = kl_image_new_header(page->width, page->height, format, NULL);
    kl_tiff_survey(&decoder->image->metadata, &page->file->bytes, page->offset, layout);
    page->pixels = kl_tiff_pixels_new(page->file, layout, decoder, error);
    return page->pixels != NULL;
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *rows, GError **error)
{
    return kl_tiff_pixels_read(((Page *)decoder)->pixels, rows, error);
}

const KlCodec kl_codec_tiff = {
    .name = "TIFF",
    .mime_type = "image/tiff",
    .extensions = { "tif", "tiff" },
    .holds_alpha = TRUE,
    .holds_exif = TRUE,
    .holds_iptc = TRUE,
    .holds_resolution = TRUE,
    .holds_grey = TRUE,
    .holds_palette = TRUE,
    .max_depth = 16,
    .max_profile_bytes = G_MAXSIZE,
    .decoder_bytes = sizeof(Page),
    .open = open_file,
    .read = read_rows,
    .close = close_file,
    .write_ms_per_pixel = 2e-5,
    .encode = kl_tiff_write,
};
