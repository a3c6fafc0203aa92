/* Reading Windows and OS/2 bitmaps: palettes, run lengths, bit fields, and both row orders. */
#include "base/error.h"
#include "base/mapping.h"
#include "codecs/bmp/bmp-format.h"
#include "codecs/metadata/embedded.h"

#include <glib/gi18n-lib.h>
#include <string.h>

typedef struct {
    KlDecoder file;
    guint32 header_bytes, pixels_offset, compression;
    gint64 width, height;
    gboolean top_down;
    int bits;
    guint32 masks[4]; /* red, green, blue, alpha */
    guint8 palette[256][4];
    gsize end; /* of the pixels */
} Bitmap;

/* A little-endian number. Past the end of the file, every byte is zero. */
static guint32 number_at(const Bitmap *bmp, gsize offset, int bytes)
{
    guint32 value = 0;

    for (int i = 0; i < bytes && offset + i < bmp->file.size_bytes; i++)
        value |= (guint32)bmp->file.data[offset + i] << (8 * i);
    return value;
}

static gboolean has_bit_fields(const Bitmap *bmp)
{
    return bmp->compression == BIT_FIELDS || bmp->compression == ALPHA_BIT_FIELDS;
}

static gboolean has_runs(const Bitmap *bmp)
{
    return bmp->compression == RLE8 || bmp->compression == RLE4;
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

    if (bmp->file.size_bytes <= MAX(bmp->pixels_offset, FILE_HEADER + (gsize)bmp->header_bytes))
        return kl_codec_fail_truncated(error);
    if (!is_supported(bmp))
        return kl_fail(error, KL_ERROR_FILE,
                       _("Unsupported kind of BMP (%d bits a pixel, compression %u)"), bmp->bits,
                       bmp->compression);
    if (!kl_image_check_size(bmp->width, bmp->height, error))
        return FALSE;

    /* Two bytes make a run of 255 pixels, and skips cover more. Some writers leave the last row
     * unpadded. */
    gsize plain_bytes = kl_bmp_stride_bytes(bmp->width, bmp->bits) * (bmp->height - 1) +
                        (bmp->width * bmp->bits + 7) / 8;
    double least_bytes = has_runs(bmp)
                             ? ((double)(bmp->width * bmp->height) - KL_BELIEVED_PIXELS) / 128
                             : (double)plain_bytes;

    return kl_codec_check_claim(bmp->width, bmp->height, least_bytes,
                                bmp->file.size_bytes - bmp->pixels_offset, error);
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

/* From a row of the file to that of the picture, and back. */
static int other_row(const Bitmap *bmp, int row)
{
    return bmp->top_down ? row : (int)bmp->height - 1 - row;
}

static guint8 field(guint32 value, guint32 mask, guint8 if_absent)
{
    if (mask == 0)
        return if_absent;
    if (mask >> __builtin_ctz(mask) == 255)
        return value >> __builtin_ctz(mask);
    return ((guint64)(value & mask) * 255 + mask / 2) / mask;
}

static gsize row_offset(const Bitmap *bmp, int row)
{
    return bmp->pixels_offset + row * kl_bmp_stride_bytes(bmp->width, bmp->bits);
}

static void read_plain_row(const Bitmap *bmp, gsize offset, guint8 *out)
{
    int pixel_bytes = bmp->bits / 8;

    if (bmp->bits == 24) { /* by far the commonest */
        const guint8 *in = bmp->file.data + offset;

        for (int x = 0; x < bmp->width; x++, in += 3, out += 4)
            memcpy(out, (guint8[]){ in[2], in[1], in[0], 255 }, 4);
        return;
    }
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

/* Whether the bits of @mask are other than @usual in some pixel of 16 or 32 bits. */
static gboolean varies(const Bitmap *bmp, guint32 mask, guint32 usual)
{
    int pixel_bytes = bmp->bits / 8;

    for (int row = 0; mask && row < bmp->height; row++) {
        gsize offset = row_offset(bmp, row);

        for (int x = 0; x < bmp->width; x++) {
            if ((number_at(bmp, offset + (gsize)x * pixel_bytes, pixel_bytes) & mask) != usual)
                return TRUE;
        }
        kl_mapping_pass(bmp->file.data, offset, row_offset(bmp, row + 1));
    }
    return FALSE;
}

/* A byte beside the colours that is not the same everywhere is some program's alpha. */
static gboolean has_fourth_channel(const Bitmap *bmp)
{
    guint32 unused = ~(bmp->masks[0] | bmp->masks[1] | bmp->masks[2] | bmp->masks[3]);

    return bmp->bits == 32 && varies(bmp, unused, number_at(bmp, bmp->pixels_offset, 4) & unused);
}

static void paint(const Bitmap *bmp, const KlPixels *pixels, int x, int row, const guint8 *colour)
{
    if (pixels)
        memcpy(kl_pixels_at(pixels, x, other_row(bmp, row)), colour, 4);
}

/* Pairs of (count, colour). A count of zero makes the second byte a command, or the length of a
 * literal stretch. Pixels that the commands skip stay transparent. With no @pixels, it only finds
 * their end. */
static gboolean read_runs(Bitmap *bmp, const KlPixels *pixels, GError **error)
{
    enum {
        END_OF_ROW,
        END_OF_IMAGE,
        SKIP
    };
    gsize at = bmp->pixels_offset;
    int x = 0;

    if (pixels)
        memset(pixels->data, 0, kl_pixels_size_bytes(pixels));
    for (int row = 0; row < bmp->height && (row < bmp->height - 1 || x < bmp->width);) {
        if (at + 2 > bmp->file.size_bytes)
            return kl_codec_fail_truncated(error);

        int count = bmp->file.data[at];
        int code = bmp->file.data[at + 1];

        at += 2;
        if (count > 0) {
            for (int i = 0; i < count && x < bmp->width; i++, x++)
                paint(bmp, pixels, x, row, palette_colour(bmp, at - 1, i % (8 / bmp->bits)));
        } else if (code == END_OF_ROW) {
            x = 0;
            row++;
        } else if (code == END_OF_IMAGE) {
            break;
        } else if (code == SKIP) {
            x = (int)MIN(x + number_at(bmp, at, 1), bmp->width);
            row += (int)number_at(bmp, at + 1, 1);
            at += 2;
        } else if (at + kl_ceil_div(code * bmp->bits, 8) > bmp->file.size_bytes) {
            return kl_codec_fail_truncated(error);
        } else {
            for (int i = 0; i < code && x < bmp->width; i++, x++)
                paint(bmp, pixels, x, row, palette_colour(bmp, at, i));
            at += (gsize)kl_ceil_div(code * bmp->bits, 16) * 2;
        }
    }
    bmp->end = at + 4; /* with the commands that end the last row and the image */
    return TRUE;
}

/* A palette of all the greys, in their order, is how BMP stores a grey picture. */
static void keep_palette(const Bitmap *bmp, KlMetadata *metadata)
{
    int count = 1 << bmp->bits;
    guint32 used = bmp->header_bytes == OS2_HEADER ? 0 : number_at(bmp, AT_COLOURS, 4);

    metadata->was_grey = TRUE;
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++)
            metadata->was_grey &= bmp->palette[i][c] == i * 255 / (count - 1);
    }
    if (!metadata->was_grey)
        metadata->palette = g_bytes_new(
            bmp->palette, 4 * (gsize)(used ? MIN(used, (guint32)count) : (guint32)count));
    if (!metadata->was_grey || bmp->bits < 8)
        metadata->index_bits = bmp->bits;
}

/* Returns where the profile ends, or 0. */
static gsize read_colour_space(const Bitmap *bmp, KlMetadata *metadata)
{
    guint32 space =
        bmp->header_bytes >= V4_HEADER ? number_at(bmp, AT_COLOUR_SPACE, 4) : SPACE_SRGB;
    gsize offset = FILE_HEADER + (gsize)number_at(bmp, AT_PROFILE, 4);
    gsize size = number_at(bmp, AT_PROFILE_SIZE, 4);

    if (space == SPACE_CALIBRATED && number_at(bmp, AT_RED_GAMMA, 4) != 0)
        metadata->unread.kinds |= KL_PART_PROFILE;
    if (bmp->header_bytes < V5_HEADER || (space != SPACE_EMBEDDED && space != SPACE_LINKED))
        return 0;
    if (space == SPACE_EMBEDDED && offset + size <= bmp->file.size_bytes)
        metadata->profile = g_bytes_new(bmp->file.data + offset, size);
    else
        metadata->unread.kinds |= space == SPACE_LINKED ? KL_PART_PROFILE : KL_PART_BAD_PROFILE;
    return offset + size;
}

static void read_metadata(const Bitmap *bmp, KlMetadata *metadata)
{
    gsize profile_end = read_colour_space(bmp, metadata);
    gsize end = MIN(MAX(bmp->end, profile_end), bmp->file.size_bytes);

    if (bmp->header_bytes >= INFO_HEADER)
        metadata->resolution =
            kl_resolution_new(number_at(bmp, AT_X_PER_METRE, 4), number_at(bmp, AT_Y_PER_METRE, 4),
                              KL_INCHES_PER_METRE);
    if (bmp->bits <= 8)
        keep_palette(bmp, metadata);
    for (int c = 0; c < 4; c++) {
        if (__builtin_popcount(bmp->masks[c]) > 8)
            metadata->unread.kinds |= KL_PART_DEPTH;
    }
    if (has_fourth_channel(bmp))
        metadata->unread.kinds |= KL_PART_CHANNELS;
    metadata->had_alpha = bmp->masks[3] != 0;
    kl_parts_add_trailer(&metadata->unread, bmp->file.data + end, bmp->file.size_bytes - end);
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Bitmap *bmp = (Bitmap *)decoder;

    if (!read_header(bmp, error))
        return FALSE;
    read_masks(bmp);
    read_palette(bmp);
    /* Programs declare an alpha channel and leave it empty, and browsers then show the picture. */
    if (!varies(bmp, bmp->masks[3], 0))
        bmp->masks[3] = 0;
    bmp->end = row_offset(bmp, (int)bmp->height);
    if (has_runs(bmp) && !read_runs(bmp, NULL, error))
        return FALSE;
    decoder->image = kl_image_new_header(bmp->width, bmp->height,
                                         kl_format_for(8, !has_runs(bmp) && !bmp->masks[3]), NULL);
    decoder->block_rows = !has_runs(bmp);
    read_metadata(bmp, &decoder->image->metadata);
    return TRUE;
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *rows, GError **error)
{
    Bitmap *bmp = (Bitmap *)decoder;

    if (has_runs(bmp))
        return read_runs(bmp, rows, error);
    for (int y = rows->rect.y; y < kl_rect_bottom(rows->rect); y++)
        read_plain_row(bmp, row_offset(bmp, other_row(bmp, y)), kl_pixels_at(rows, 0, y));
    return TRUE;
}

const KlCodec kl_codec_bmp = {
    .name = "BMP",
    .mime_type = "image/bmp",
    .extensions = { "bmp" },
    .holds_alpha = TRUE,
    .holds_palette = TRUE,
    .holds_resolution = TRUE,
    .max_depth = 8,
    .max_profile_bytes = 0, /* the format has a place for one, but hardly any program looks there */
    .decoder_bytes = sizeof(Bitmap),
    .open = open_file,
    .read = read_rows,
    .write_ms_per_pixel = 3e-6,
    .encode = kl_bmp_write,
};
