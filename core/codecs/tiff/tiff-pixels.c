/* A block is a tile, a strip, or one row of a strip that is too large to hold. Each of its rows is
 * widened to 16 bits, turned into RGB, and stored at the image's depth. */
#include "codecs/tiff/tiff-pixels.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "image/profile.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PLANES = 5, /* CMYK and alpha */
    MAX_STRIP_BYTES = 16 << 20,
    BAND_PIXELS = 1 << 15,
    CHUNK_PIXELS = 512,
    WHITE = G_MAXUINT16,
};

typedef struct {
    KlTiffFile *file;
    gboolean owns_file;
    int sample;
    guint8 *block;
} Plane;

struct KlTiffPixels {
    KlTiffFile *file;
    const KlTiffLayout *layout;
    const KlPixels *pixels; /* that are being read */
    KlConverter *converter;
    guint16 *palette[3];
    int palette_scale;

    gboolean by_rows;
    KlSize block_size;
    gsize block_bytes, row_bytes;
    Plane planes[MAX_PLANES];
    int n_planes;

    KlRect area; /* of the blocks in the planes */
    int bands;
};

/* ---- From samples to pixels ---- */

static double half_float(guint16 bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);

    if (exponent == 31 && fraction != 0)
        return NAN;
    return bits >> 15 ? -size : size;
}

static guint16 float_sample(const void *row, gsize index, int bits)
{
    double value = bits == 16   ? half_float(((const guint16 *)row)[index])
                   : bits == 32 ? ((const float *)row)[index]
                                : ((const double *)row)[index];

    return value > 0 ? lround(MIN(value, 1) * WHITE) : 0;
}

/* Samples that are not whole bytes are packed from the high bits down. */
static guint32 packed_sample(const guint8 *row, gsize index, int bits)
{
    gsize end = (index + 1) * bits;
    guint32 value = 0;

    for (gsize byte = index * bits / 8; byte < (end + 7) / 8; byte++)
        value = value << 8 | row[byte];
    return value >> (-end % 8) & ((1U << bits) - 1);
}

/* Sets every fourth number of @out, to 16 bits, from every @step-th sample from @index on. */
static void widen(const KlTiffLayout *layout, const void *row, gsize index, int step, int count,
                  guint16 *out)
{
    int bits = layout->bits;
    const guint16 *end = out + 4 * count;

    if (layout->is_float) {
        for (; out < end; out += 4, index += step)
            *out = float_sample(row, index, bits);
    } else if (bits == 8) {
        for (; out < end; out += 4, index += step)
            *out = ((const guint8 *)row)[index] * 257;
    } else if (bits == 16) {
        for (; out < end; out += 4, index += step)
            *out = ((const guint16 *)row)[index];
    } else if (bits == 32) {
        for (; out < end; out += 4, index += step)
            *out = ((const guint32 *)row)[index] >> 16;
    } else {
        guint32 max = (1U << bits) - 1;

        for (; out < end; out += 4, index += step)
            *out = (packed_sample(row, index, bits) * WHITE + max / 2) / max;
    }
}

/* Channel @channel counts the colours and then alpha. @x and @y are within the block. */
static void read_channel(const KlTiffPixels *self, int channel, int x, int y, int count,
                         guint16 *out)
{
    const KlTiffLayout *layout = self->layout;
    const guint8 *row = self->planes[layout->planar ? channel : 0].block + y * self->row_bytes;
    int sample = channel < layout->colours ? channel : layout->alpha;

    if (layout->planar)
        widen(layout, row, x, 1, count, out);
    else
        widen(layout, row, (gsize)x * layout->samples + sample, layout->samples, count, out);
}

static void unpremultiply(guint16 *pixel, int colours, guint32 alpha)
{
    for (int c = 0; c < colours; c++)
        pixel[c] = alpha ? MIN(((guint32)pixel[c] * WHITE + alpha / 2) / alpha, WHITE) : 0;
}

/* The repeated high bits of a widened index are dropped again. A small palette's entries are 8 bits
 * with anything below them. */
static void look_up(const KlTiffPixels *self, guint16 *pixel)
{
    int bits = self->layout->bits;
    int index = pixel[0] >> (16 - bits);

    for (int c = 0; c < 3; c++) {
        int value = self->palette[c][index] * self->palette_scale;

        pixel[c] = bits > 8 ? value : (value >> 8) * 257;
    }
}

/* In CIELab, a and b have signs, where ICC's have an offset. */
static void unsign_lab(guint16 *pixel, int bits)
{
    for (int c = 1; c < 3; c++) {
        int offset = bits == 8 ? (pixel[c] & 0xff00) ^ 0x8000 : pixel[c] ^ 0x8000;

        pixel[c] = MIN(offset * 257 / 256, WHITE);
    }
}

static void convert_to_rgb(const KlTiffPixels *self, guint16 *pixels, int count)
{
    int photometric = self->layout->photometric;

    if (self->layout->colours == 3 && !self->converter)
        return;
    for (guint16 *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        if (photometric == PHOTOMETRIC_MINISBLACK)
            pixel[1] = pixel[2] = pixel[0];
        else if (photometric == PHOTOMETRIC_MINISWHITE)
            pixel[0] = pixel[1] = pixel[2] = WHITE - pixel[0];
        else if (photometric == PHOTOMETRIC_PALETTE)
            look_up(self, pixel);
        else if (photometric == PHOTOMETRIC_CIELAB)
            unsign_lab(pixel, self->layout->bits);
    }
    if (self->converter)
        kl_converter_run(self->converter, pixels, count);
}

static void convert_chunk(const KlTiffPixels *self, int x, int y, int count)
{
    const KlTiffLayout *layout = self->layout;
    guint16 pixels[4 * CHUNK_PIXELS];
    guint16 alphas[4 * CHUNK_PIXELS];
    guint8 *out = kl_pixels_at(self->pixels, self->area.x + x, self->area.y + y);

    memset(pixels, 0, sizeof pixels);
    for (int c = 0; c < layout->colours; c++)
        read_channel(self, c, x, y, count, pixels + c);
    if (layout->alpha)
        read_channel(self, layout->colours, x, y, count, alphas);
    for (int i = 0; layout->alpha && layout->premultiplied && i < 4 * count; i += 4)
        unpremultiply(pixels + i, layout->colours, alphas[i]);
    convert_to_rgb(self, pixels, count);
    for (int i = 0; i < 4 * count; i += 4)
        pixels[i + 3] = layout->alpha ? alphas[i] : WHITE;
    if (kl_format_depth(self->pixels->format) == 16)
        memcpy(out, pixels, count * kl_format_pixel_bytes(self->pixels->format));
    else
        kl_codec_narrow(out, pixels, count);
}

static void convert_band(int index, void *data)
{
    const KlTiffPixels *self = data;
    KlRect band = kl_rect_band(kl_rect_of(kl_rect_size(self->area)), index, self->bands);

    for (int y = band.y; y < kl_rect_bottom(band); y++) {
        for (int x = 0; x < band.width; x += CHUNK_PIXELS)
            convert_chunk(self, x, y, MIN(CHUNK_PIXELS, band.width - x));
    }
}

/* ---- Blocks ---- */

static gboolean read_block(const KlTiffPixels *self, Plane *plane, GError **error)
{
    TIFF *tiff = plane->file->tiff;
    KlRect area = self->area;
    tmsize_t result = 0;

    if (!plane->block && !(plane->block = kl_memory_new(self->block_bytes, error)))
        return FALSE;
    memset(plane->block, 0, self->block_bytes); /* fax data may end early */
    if (TIFFIsTiled(tiff))
        result = TIFFReadTile(tiff, plane->block, area.x, area.y, 0, plane->sample);
    else if (self->by_rows)
        result = TIFFReadScanline(tiff, plane->block, area.y, plane->sample);
    else
        result = TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, area.y, plane->sample),
                                      plane->block, (tmsize_t)self->block_bytes);
    return (result > 0 && !plane->file->invented_rows) || kl_tiff_file_fail(plane->file, error);
}

static gboolean read_blocks(KlTiffPixels *self, GError **error)
{
    KlRect whole = self->pixels->rect;
    KlSize size = self->block_size;

    for (int y = whole.y; y < kl_rect_bottom(whole); y += size.height) {
        for (int x = 0; x < whole.width; x += size.width) {
            self->area = kl_rect_intersect((KlRect){ x, y, size.width, size.height }, whole);
            self->bands =
                (int)CLAMP(kl_rect_pixels(self->area) / BAND_PIXELS, 1, self->area.height);
            for (int i = 0; i < self->n_planes; i++) {
                if (!read_block(self, &self->planes[i], error))
                    return FALSE;
            }
            kl_parallel_for(self->bands, convert_band, self);
        }
    }
    return TRUE;
}

static void choose_blocks(KlTiffPixels *self, TIFF *tiff, KlSize whole)
{
    guint32 width = whole.width;
    guint32 height = 1;

    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &height);
        self->row_bytes = TIFFTileRowSize(tiff);
        self->block_bytes = TIFFTileSize(tiff);
    } else {
        self->by_rows = TIFFStripSize(tiff) > MAX_STRIP_BYTES;
        if (!self->by_rows)
            TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &height);
        self->row_bytes = TIFFScanlineSize(tiff);
        self->block_bytes = self->by_rows ? TIFFScanlineSize(tiff) : TIFFStripSize(tiff);
    }
    self->block_size =
        (KlSize){ (int)MIN(width, (guint32)whole.width), (int)MIN(height, (guint32)whole.height) };
}

/* We find samples by our own arithmetic, so libtiff's sizes must agree with it. */
static gboolean blocks_are_sound(const KlTiffPixels *self)
{
    const KlTiffLayout *layout = self->layout;
    gsize row_bits =
        (gsize)self->block_size.width * layout->bits * (layout->planar ? 1 : layout->samples);

    return row_bits > 0 && self->block_size.height > 0 && self->row_bytes >= (row_bits + 7) / 8 &&
           self->block_bytes / self->block_size.height >= self->row_bytes;
}

static gboolean open_planes(KlTiffPixels *self, KlTiffFile *file, GError **error)
{
    const KlTiffLayout *layout = self->layout;

    if (!blocks_are_sound(self))
        return kl_tiff_file_fail(file, error);
    self->n_planes = layout->planar ? layout->colours + (layout->alpha > 0) : 1;
    for (int i = 0; i < self->n_planes; i++) {
        Plane *plane = &self->planes[i];

        plane->sample = i < layout->colours ? i : layout->alpha;
        /* A strip can only be read from its start, so each plane needs to keep its own place. */
        plane->owns_file = self->by_rows && i > 0;
        plane->file = plane->owns_file ? kl_tiff_file_open(&file->bytes, error) : file;
        if (!plane->file ||
            (plane->owns_file &&
             !kl_tiff_file_select(plane->file, TIFFCurrentDirOffset(file->tiff), error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_palette(KlTiffPixels *self, const KlTiffFile *file, GError **error)
{
    guint16 **palette = self->palette;
    int all_bits = 0;

    if (!TIFFGetField(file->tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return kl_tiff_file_fail(file, error);
    for (int i = 0; i < 1 << self->layout->bits; i++)
        all_bits |= palette[0][i] | palette[1][i] | palette[2][i];
    self->palette_scale = all_bits > 255 ? 1 : 257; /* old programs wrote 8 bits */
    return TRUE;
}

/* Programs widen 8 bits with zeros or with the same bits. Anything else below them is lost. */
static void keep_palette(const KlTiffPixels *self, KlMetadata *metadata)
{
    gsize count = (gsize)1 << self->layout->bits;
    guint8 *colours = g_malloc_n(count, 4);

    for (gsize i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++) {
            int value = self->palette[c][i] * self->palette_scale;

            colours[4 * i + c] = value >> 8;
            if (value % 256 != 0 && value % 257 != 0)
                metadata->unread.kinds |= KL_PART_DEPTH;
        }
        colours[4 * i + 3] = 255;
    }
    metadata->palette = g_bytes_new_take(colours, 4 * count);
    metadata->index_bits = self->layout->bits;
}

void kl_tiff_pixels_free(KlTiffPixels *self)
{
    g_clear_pointer(&self->converter, kl_converter_free);
    for (int i = 0; i < self->n_planes; i++) {
        g_aligned_free(self->planes[i].block);
        if (self->planes[i].owns_file)
            g_clear_pointer(&self->planes[i].file, kl_tiff_file_free);
    }
    g_free(self);
}

/* For YCbCr outside JPEG, and the logarithmic kinds. */
static gboolean read_through_libtiff(KlTiffFile *file, const KlPixels *pixels, GError **error)
{
    guint32 *values = (guint32 *)pixels->data;
    int as_stored = kl_tiff_file_short(file, TIFFTAG_ORIENTATION);

    if (!TIFFReadRGBAImageOriented(file->tiff, pixels->rect.width, pixels->rect.height, values,
                                   as_stored, TRUE) ||
        file->invented_rows)
        return kl_tiff_file_fail(file, error);
    for (gint64 i = 0; i < (gint64)kl_rect_pixels(pixels->rect); i++)
        values[i] = GUINT32_TO_LE(values[i]);
    return TRUE;
}

KlTiffPixels *kl_tiff_pixels_new(KlTiffFile *file, const KlTiffLayout *layout, KlDecoder *decoder,
                                 GError **error)
{
    g_autoptr(KlTiffPixels) self = g_new0(KlTiffPixels, 1);
    KlImage *image = decoder->image;
    int photometric = layout->photometric;

    *self = (KlTiffPixels){ file, layout };
    if (layout->colours == 0)
        return g_steal_pointer(&self);
    if (photometric == PHOTOMETRIC_PALETTE && !read_palette(self, file, error))
        return NULL;
    if (photometric == PHOTOMETRIC_PALETTE && layout->bits <= 8)
        keep_palette(self, &image->metadata);
    if (photometric == PHOTOMETRIC_SEPARATED)
        self->converter = kl_converter_new_cmyk(image);
    else if (photometric == PHOTOMETRIC_CIELAB || photometric == PHOTOMETRIC_ICCLAB)
        self->converter = kl_converter_new_lab(image);
    choose_blocks(self, file->tiff, kl_image_size(image));
    decoder->block_rows = self->block_size.height;
    return open_planes(self, file, error) ? g_steal_pointer(&self) : NULL;
}

gboolean kl_tiff_pixels_read(KlTiffPixels *self, const KlPixels *rows, GError **error)
{
    self->pixels = rows;
    return self->layout->colours == 0 ? read_through_libtiff(self->file, rows, error)
                                      : read_blocks(self, error);
}
