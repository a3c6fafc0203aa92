/* The directory comes first, with the EXIF data's tags among its own. It is written again at the
 * end, when the sizes of the strips are known. */
#include "codecs/tiff/tiff-write.h"

#include "codecs/deflate.h"
#include "codecs/metadata/exif.h"
#include "codecs/tiff/tiff-fax.h"

enum {
    STRIP_BYTES = 1 << 19
};

/* From here on, a file of incompressible pixels might outgrow offsets of 32 bits. */
#define MAX_CLASSIC_BYTES 4.2e9

typedef struct {
    KlExif *tags;
    gboolean wide;
    guint32 width, height, rows;
    guint16 bits[4], channels, photometric, compression;
    guint16 colour_map[3 * KL_PALETTE_MAX_COLOURS];
    int strips;
    guint32 *sizes, *offsets;
    guint64 *wide_offsets;
    guint64 end;
} Writer;

/* Each sample less the one to its left, which is TIFF's only predictor. */
static void subtract_left(const KlEncoding *encoding, gboolean big_endian, guint8 *row,
                          gsize row_bytes)
{
    gsize step = kl_encoding_pixel_bytes(encoding);

    if (kl_format_depth(encoding->image->pixels.format) == 8) {
        for (gsize i = row_bytes; i-- > step;)
            row[i] -= row[i - step];
        return;
    }

    guint16 *samples = (guint16 *)row;

    for (gsize i = row_bytes / 2; i-- > 0;) {
        guint16 difference = samples[i] - (2 * i >= step ? samples[i - step / 2] : 0);

        samples[i] = big_endian ? GUINT16_TO_BE(difference) : GUINT16_TO_LE(difference);
    }
}

/* The file has the byte order of its EXIF data. */
static gboolean is_big_endian(const KlEncoding *encoding)
{
    return encoding->exif && *(const char *)g_bytes_get_data(encoding->exif, NULL) == 'M';
}

static gboolean is_fax(const KlEncoding *encoding)
{
    return encoding->palette && encoding->grey && encoding->palette->bits == 1 &&
           encoding->image->metadata.was_fax;
}

/* Fax codes are short for long runs of zeros, so a picture of few greys keeps its way round. */
static int photometric_of(const KlEncoding *encoding)
{
    if (!encoding->grey)
        return encoding->palette ? PHOTOMETRIC_PALETTE : PHOTOMETRIC_RGB;
    return encoding->palette && encoding->image->metadata.white_was_zero ? PHOTOMETRIC_MINISWHITE
                                                                         : PHOTOMETRIC_MINISBLACK;
}

static gboolean compress_strip(const KlEncoding *encoding, KlStrip *strip, GError **error)
{
    gsize row_bytes = kl_encoding_row_bytes(encoding);
    gsize size_bytes = strip->rect.height * row_bytes;
    g_autofree guint8 *rows = g_malloc0(size_bytes + 1);

    for (int y = 0; y < strip->rect.height; y++) {
        guint8 *row = rows + y * row_bytes;

        kl_encoding_pack_row(encoding, strip->rect.y + y, G_BYTE_ORDER == G_BIG_ENDIAN, row);
        if (!encoding->palette)
            subtract_left(encoding, is_big_endian(encoding), row, row_bytes);
    }
    if (photometric_of(encoding) == PHOTOMETRIC_MINISWHITE) {
        for (gsize i = 0; i < size_bytes; i++)
            rows[i] ^= 0xff;
    }
    if (is_fax(encoding))
        return kl_fax_compress_strip(strip, rows, size_bytes, error);
    return kl_deflate_strip(encoding, strip, rows, size_bytes, FALSE, error);
}

static gboolean write_strip(const KlEncoding *encoding, const KlStrip *strip, void *data,
                            GError **error)
{
    Writer *self = data;

    self->sizes[strip->index] = strip->size_bytes;
    self->offsets[strip->index] = (guint32)self->end;
    self->wide_offsets[strip->index] = self->end;
    self->end += strip->size_bytes;
    return kl_encoding_put(encoding, strip->bytes, strip->size_bytes, error);
}

static void set_colour_map(Writer *self, const KlPalette *palette)
{
    int count = 1 << palette->bits;

    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < palette->count; i++)
            self->colour_map[c * count + i] = palette->colours[i][c] * 257;
    }
    kl_ifd_set(self->tags->main, TIFFTAG_COLORMAP, TIFF_SHORT, 3 * (gsize)count, self->colour_map);
}

static void set_block(KlIfd *tags, int tag, TIFFDataType type, GBytes *block)
{
    if (block)
        kl_ifd_set(tags, tag, type, g_bytes_get_size(block), g_bytes_get_data(block, NULL));
}

static void set_tags(Writer *self, const KlEncoding *encoding)
{
    static const guint16 predictor = PREDICTOR_HORIZONTAL;
    static const guint16 interleaved = PLANARCONFIG_CONTIG;
    static const guint16 straight_alpha = EXTRASAMPLE_UNASSALPHA;
    KlIfd *tags = self->tags->main;

    kl_ifd_set(tags, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, &self->width);
    kl_ifd_set(tags, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, &self->height);
    kl_ifd_set(tags, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, self->channels, self->bits);
    kl_ifd_set(tags, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, &self->channels);
    kl_ifd_set(tags, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, &self->photometric);
    kl_ifd_set(tags, TIFFTAG_PLANARCONFIG, TIFF_SHORT, 1, &interleaved);
    kl_ifd_set(tags, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, &self->compression);
    if (!encoding->palette)
        kl_ifd_set(tags, TIFFTAG_PREDICTOR, TIFF_SHORT, 1, &predictor);
    else if (!encoding->grey)
        set_colour_map(self, encoding->palette);
    kl_ifd_set(tags, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, &self->rows);
    kl_ifd_set(tags, TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, self->strips, self->sizes);
    if (self->wide)
        kl_ifd_set(tags, TIFFTAG_STRIPOFFSETS, TIFF_LONG8, self->strips, self->wide_offsets);
    else
        kl_ifd_set(tags, TIFFTAG_STRIPOFFSETS, TIFF_LONG, self->strips, self->offsets);
    if (encoding->alpha)
        kl_ifd_set(tags, TIFFTAG_EXTRASAMPLES, TIFF_SHORT, 1, &straight_alpha);
    set_block(tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, encoding->profile);
    set_block(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, encoding->xmp);
    set_block(tags, TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED, encoding->iptc);
    if (encoding->keep == KL_KEEP_ALL && encoding->image->metadata.photoshop)
        set_block(tags, TIFFTAG_PHOTOSHOP, TIFF_BYTE, encoding->photoshop);
    kl_exif_set_resolution(self->tags, encoding->resolution);
}

static gboolean write_header(Writer *self, const KlEncoding *encoding, GError **error)
{
    g_autoptr(GBytes) header = kl_exif_write(self->tags, self->wide);

    self->end = MAX(self->end, g_bytes_get_size(header));
    return kl_encoding_put(encoding, g_bytes_get_data(header, NULL), g_bytes_get_size(header),
                           error);
}

gboolean kl_tiff_write(const KlEncoding *encoding, GError **error)
{
    KlSize size = kl_image_size(encoding->image);
    guint16 bits = kl_encoding_channel_bits(encoding);
    int rows = MIN((int)(STRIP_BYTES / kl_encoding_row_bytes(encoding)) + 1, size.height);
    int strips = kl_ceil_div(size.height, rows);
    g_autoptr(KlExif) tags = kl_exif_parse(encoding->exif);
    g_autofree guint32 *sizes = g_new0(guint32, strips);
    g_autofree guint32 *offsets = g_new0(guint32, strips);
    g_autofree guint64 *wide_offsets = g_new0(guint64, strips);
    Writer self = {
        .tags = tags,
        .wide = (double)kl_encoding_row_bytes(encoding) * size.height > MAX_CLASSIC_BYTES,
        .width = size.width,
        .height = size.height,
        .rows = rows,
        .bits = { bits, bits, bits, bits },
        .channels = kl_encoding_channels(encoding),
        .photometric = photometric_of(encoding),
        .compression = is_fax(encoding) ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE,
        .strips = strips,
        .sizes = sizes,
        .offsets = offsets,
        .wide_offsets = wide_offsets,
    };
    KlStripEncoder encoder = { rows, compress_strip, write_strip, &self };

    set_tags(&self, encoding);
    return write_header(&self, encoding, error) && kl_strips_encode(encoding, &encoder, error) &&
           kl_encoding_seek(encoding, 0, error) && write_header(&self, encoding, error) &&
           kl_encoding_seek(encoding, self.end, error);
}
