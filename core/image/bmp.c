/* Windows and OS/2 bitmaps: palettes, run lengths, bit fields, and both row orders. */
#include "base/error.h"
#include "image/codec-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* Sizes of headers. Each Windows version adds fields to the one before. */
enum {
    FILE_HEADER = 14,
    OS2_HEADER = 12,
    INFO_HEADER = 40,
    ALPHA_HEADER = 56,
    V5_HEADER = 124,
};

/* Offsets of fields from the start of the file. */
enum {
    AT_FILE_SIZE = 2,
    AT_PIXELS = 10,
    AT_HEADER_SIZE = 14,
    AT_WIDTH = 18,
    AT_OS2_HEIGHT = 20,
    AT_HEIGHT = 22,
    AT_OS2_BITS = 24,
    AT_PLANES = 26,
    AT_BITS = 28,
    AT_COMPRESSION = 30,
    AT_IMAGE_SIZE = 34,
    AT_X_PER_METRE = 38,
    AT_Y_PER_METRE = 42,
    AT_COLOURS = 46,
    AT_MASKS = 54,
    AT_COLOUR_SPACE = 70,
    AT_INTENT = 122,
    AT_PROFILE = 126,
    AT_PROFILE_SIZE = 130,
};

enum {
    PLAIN = 0,
    RLE8 = 1,
    RLE4 = 2,
    BIT_FIELDS = 3,
    ALPHA_BIT_FIELDS = 6
};
enum {
    SPACE_SRGB = 0x73524742,
    SPACE_EMBEDDED = 0x4d424544,
    INTENT_PERCEPTUAL = 4
};

typedef struct {
    const guint8 *data;
    gsize size_bytes;
    guint32 header_bytes, pixels_offset, compression;
    gint64 width, height;
    gboolean top_down;
    int bits;
    guint32 masks[4]; /* red, green, blue, alpha */
    guint8 palette[256][4];
} Bitmap;

/* A little-endian number. Past the end of the file, every byte is zero. */
static guint32 number_at(const Bitmap *bmp, gsize offset, int bytes)
{
    guint32 value = 0;

    for (int i = 0; i < bytes && offset + i < bmp->size_bytes; i++)
        value |= (guint32)bmp->data[offset + i] << (8 * i);
    return value;
}

static gsize stride_bytes(gint64 width, int bits)
{
    return (width * bits + 31) / 32 * 4;
}

static gboolean has_bit_fields(const Bitmap *bmp)
{
    return bmp->compression == BIT_FIELDS || bmp->compression == ALPHA_BIT_FIELDS;
}

static gboolean is_supported(const Bitmap *bmp)
{
    int bits = bmp->bits;

    if (bmp->header_bytes != OS2_HEADER && bmp->header_bytes < INFO_HEADER)
        return FALSE;
    if (bmp->compression == PLAIN)
        return bits == 1 || bits == 2 || bits == 4 || bits == 8 || bits == 16 || bits == 24 ||
               bits == 32;
    if (has_bit_fields(bmp))
        return bits == 16 || bits == 32;
    return (bmp->compression == RLE8 && bits == 8) || (bmp->compression == RLE4 && bits == 4);
}

static gboolean read_header(Bitmap *bmp, GError **error)
{
    bmp->pixels_offset = number_at(bmp, AT_PIXELS, 4);
    bmp->header_bytes = number_at(bmp, AT_HEADER_SIZE, 4);
    if (bmp->header_bytes == OS2_HEADER) {
        bmp->width = number_at(bmp, AT_WIDTH, 2);
        bmp->height = number_at(bmp, AT_OS2_HEIGHT, 2);
        bmp->bits = (int)number_at(bmp, AT_OS2_BITS, 2);
    } else {
        bmp->width = (gint32)number_at(bmp, AT_WIDTH, 4);
        bmp->height = (gint32)number_at(bmp, AT_HEIGHT, 4);
        bmp->bits = (int)number_at(bmp, AT_BITS, 2);
        bmp->compression = number_at(bmp, AT_COMPRESSION, 4);
    }
    bmp->top_down = bmp->height < 0;
    bmp->height = ABS(bmp->height);

    if (bmp->size_bytes <= MAX(bmp->pixels_offset, FILE_HEADER + (gsize)bmp->header_bytes))
        return kl_codec_fail_truncated(error);
    if (!is_supported(bmp))
        return kl_fail(error, KL_ERROR_FILE,
                       _("Unsupported kind of BMP (%d bits a pixel, compression %u)"), bmp->bits,
                       bmp->compression);
    if (!kl_image_check_size(bmp->width, bmp->height, error))
        return FALSE;

    /* Two bytes make a run of 255 pixels, and skips cover more. Some writers leave the last row
     * unpadded. */
    gsize plain_bytes =
        stride_bytes(bmp->width, bmp->bits) * (bmp->height - 1) + (bmp->width * bmp->bits + 7) / 8;
    double least_bytes = bmp->compression == RLE8 || bmp->compression == RLE4
                             ? ((double)(bmp->width * bmp->height) - KL_BELIEVED_PIXELS) / 128
                             : (double)plain_bytes;

    return kl_codec_check_claim(bmp->width, bmp->height, least_bytes,
                                bmp->size_bytes - bmp->pixels_offset, error);
}

static void read_masks(Bitmap *bmp)
{
    static const guint32 plain16[] = { 0x7c00, 0x03e0, 0x001f, 0 };
    static const guint32 plain24[] = { 0xff0000, 0x00ff00, 0x0000ff, 0 };
    gboolean alpha = bmp->header_bytes >= ALPHA_HEADER || bmp->compression == ALPHA_BIT_FIELDS;

    memcpy(bmp->masks, bmp->bits == 16 ? plain16 : plain24, sizeof bmp->masks);
    for (int c = 0; has_bit_fields(bmp) && c < (alpha ? 4 : 3); c++)
        bmp->masks[c] = number_at(bmp, AT_MASKS + 4 * c, 4);
}

static void read_palette(Bitmap *bmp)
{
    gboolean os2 = bmp->header_bytes == OS2_HEADER;
    guint32 count = os2 ? 0 : number_at(bmp, AT_COLOURS, 4);

    for (gsize i = 0; i < 256; i++) {
        gsize offset = FILE_HEADER + (gsize)bmp->header_bytes + i * (os2 ? 3 : 4);
        guint32 colour = count == 0 || i < count ? number_at(bmp, offset, 3) : 0;

        bmp->palette[i][0] = colour >> 16;
        bmp->palette[i][1] = colour >> 8;
        bmp->palette[i][2] = colour;
        bmp->palette[i][3] = 255;
    }
}

/* Entry @index of a row of palette indices, packed from the high bits down. */
static const guint8 *palette_colour(const Bitmap *bmp, gsize row_offset, int index)
{
    int bit = index * bmp->bits;
    guint32 byte = number_at(bmp, row_offset + bit / 8, 1);

    return bmp->palette[(byte >> (8 - bmp->bits - bit % 8)) & ((1U << bmp->bits) - 1)];
}

static guint8 *pixel_at(const Bitmap *bmp, KlImage *image, int x, int row)
{
    return kl_pixels_at(&image->pixels, x, bmp->top_down ? row : (int)bmp->height - 1 - row);
}

static guint8 field(guint32 value, guint32 mask, guint8 if_absent)
{
    if (mask == 0)
        return if_absent;
    if (mask >> __builtin_ctz(mask) == 255)
        return value >> __builtin_ctz(mask);
    return ((guint64)(value & mask) * 255 + mask / 2) / mask;
}

static void read_rows(const Bitmap *bmp, KlImage *image)
{
    int pixel_bytes = bmp->bits / 8;

    for (int row = 0; row < bmp->height; row++) {
        gsize offset = bmp->pixels_offset + row * stride_bytes(bmp->width, bmp->bits);
        guint8 *out = pixel_at(bmp, image, 0, row);

        for (int x = 0; x < bmp->width; x++, out += 4) {
            if (bmp->bits <= 8) {
                memcpy(out, palette_colour(bmp, offset, x), 4);
                continue;
            }

            guint32 value = number_at(bmp, offset + (gsize)x * pixel_bytes, pixel_bytes);

            for (int c = 0; c < 4; c++)
                out[c] = field(value, bmp->masks[c], c == 3 ? 255 : 0);
        }
    }
}

/* Pairs of (count, colour). A count of zero makes the second byte a command, or the length of a
 * literal stretch. Pixels that the commands skip stay transparent. */
static gboolean read_runs(const Bitmap *bmp, KlImage *image, GError **error)
{
    enum {
        END_OF_ROW,
        END_OF_IMAGE,
        SKIP
    };
    gsize at = bmp->pixels_offset;
    int x = 0;

    memset(image->pixels.data, 0, kl_pixels_size_bytes(&image->pixels));
    for (int row = 0; row < bmp->height;) {
        if (at + 2 > bmp->size_bytes)
            return kl_codec_fail_truncated(error);

        int count = bmp->data[at];
        int code = bmp->data[at + 1];

        at += 2;
        if (count > 0) {
            for (int i = 0; i < count && x < bmp->width; i++, x++)
                memcpy(pixel_at(bmp, image, x, row),
                       palette_colour(bmp, at - 1, i % (8 / bmp->bits)), 4);
        } else if (code == END_OF_ROW) {
            x = 0;
            row++;
        } else if (code == END_OF_IMAGE) {
            break;
        } else if (code == SKIP) {
            x = (int)MIN(x + number_at(bmp, at, 1), bmp->width);
            row += (int)number_at(bmp, at + 1, 1);
            at += 2;
        } else {
            for (int i = 0; i < code && x < bmp->width; i++, x++)
                memcpy(pixel_at(bmp, image, x, row), palette_colour(bmp, at, i), 4);
            at += (gsize)kl_ceil_div(code * bmp->bits, 16) * 2;
        }
    }
    return TRUE;
}

static void read_metadata(const Bitmap *bmp, KlImage *image)
{
    gsize offset = FILE_HEADER + (gsize)number_at(bmp, AT_PROFILE, 4);
    gsize size = number_at(bmp, AT_PROFILE_SIZE, 4);

    if (bmp->header_bytes >= V5_HEADER && number_at(bmp, AT_COLOUR_SPACE, 4) == SPACE_EMBEDDED &&
        offset + size <= bmp->size_bytes)
        image->metadata.profile = g_bytes_new(bmp->data + offset, size);
    if (bmp->header_bytes >= INFO_HEADER)
        image->metadata.resolution =
            kl_resolution_new(number_at(bmp, AT_X_PER_METRE, 4), number_at(bmp, AT_Y_PER_METRE, 4),
                              KL_INCHES_PER_METRE);
}

static KlImage *decode(const guint8 *data, gsize size_bytes, GError **error)
{
    Bitmap bmp = { data, size_bytes };

    if (!read_header(&bmp, error))
        return NULL;
    read_masks(&bmp);
    read_palette(&bmp);

    g_autoptr(KlImage) image = kl_image_new(bmp.width, bmp.height, KL_FORMAT_ALPHA8, error);

    if (!image)
        return NULL;
    if (bmp.compression != RLE8 && bmp.compression != RLE4)
        read_rows(&bmp, image);
    else if (!read_runs(&bmp, image, error))
        return NULL;
    read_metadata(&bmp, image);
    return g_steal_pointer(&image);
}

static KlPixels measure(const guint8 *data, gsize size_bytes)
{
    Bitmap bmp = { data, size_bytes };

    return read_header(&bmp, NULL) ? kl_codec_shape(bmp.width, bmp.height, 8) : (KlPixels){ 0 };
}

static void put_number(guint8 *header, int offset, guint32 value)
{
    value = GUINT32_TO_LE(value);
    memcpy(header + offset, &value, sizeof value);
}

/* The oldest header that can hold the image, as that is the one most programs read. */
static gboolean write_header(const KlEncoding *encoding, int bits, GError **error)
{
    static const guint32 masks[] = { 0x00ff0000, 0x0000ff00, 0x000000ff, 0xff000000 };
    KlSize size = kl_image_size(encoding->image);
    gsize image_bytes = stride_bytes(size.width, bits) * size.height;
    gsize offset = FILE_HEADER + (bits == 32 ? V5_HEADER : INFO_HEADER);
    guint8 header[FILE_HEADER + V5_HEADER] = "BM";

    put_number(header, AT_FILE_SIZE, offset + image_bytes);
    put_number(header, AT_PIXELS, offset);
    put_number(header, AT_HEADER_SIZE, offset - FILE_HEADER);
    put_number(header, AT_WIDTH, size.width);
    put_number(header, AT_HEIGHT, size.height);
    header[AT_PLANES] = 1;
    header[AT_BITS] = bits;
    put_number(header, AT_COMPRESSION, bits == 32 ? BIT_FIELDS : PLAIN);
    put_number(header, AT_IMAGE_SIZE, image_bytes);
    if (!encoding->resolution.is_ratio) {
        put_number(header, AT_X_PER_METRE, kl_resolution_per_metre(encoding->resolution.x));
        put_number(header, AT_Y_PER_METRE, kl_resolution_per_metre(encoding->resolution.y));
    }
    for (int c = 0; bits == 32 && c < 4; c++)
        put_number(header, AT_MASKS + 4 * c, masks[c]);
    put_number(header, AT_COLOUR_SPACE, SPACE_SRGB);
    put_number(header, AT_INTENT, INTENT_PERCEPTUAL);
    return kl_encoding_put(encoding, header, offset, error);
}

static gboolean encode(const KlEncoding *encoding, GError **error)
{
    static const int rgba_index[] = { 2, 1, 0, 3 };
    const KlImage *image = encoding->image;
    KlSize size = kl_image_size(image);
    int channels = kl_format_is_opaque(image->pixels.format) ? 3 : 4;
    gsize stride = stride_bytes(size.width, 8 * channels);
    g_autofree guint8 *scratch = g_malloc_n(size.width, 4);
    g_autofree guint8 *row = g_malloc0(stride);

    if (!write_header(encoding, 8 * channels, error))
        return FALSE;
    for (int i = 0; i < size.height; i++) {
        const guint8 *rgba = kl_codec_row8(image, size.height - 1 - i, FALSE, scratch);

        for (int x = 0; x < size.width; x++) {
            for (int c = 0; c < channels; c++)
                row[x * channels + c] = rgba[x * 4 + rgba_index[c]];
        }
        if (!kl_encoding_put(encoding, row, stride, error) ||
            !kl_progress_update(encoding->progress, (double)i / size.height, error))
            return FALSE;
    }
    return TRUE;
}

const KlCodec kl_codec_bmp = {
    .name = "BMP",
    .mime_type = "image/bmp",
    .extensions = { "bmp" },
    .holds_alpha = TRUE,
    .max_depth = 8,
    .max_profile_bytes = 0, /* the format has a place for one, but hardly any program looks there */
    .measure = measure,
    .decode = decode,
    .encode = encode,
};
