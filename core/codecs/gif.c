/* The first frame of a GIF, through giflib. */
#include "codecs/codec-private.h"
#include "codecs/metadata/embedded.h"

#include <gif_lib.h>

enum {
    /* A code of 12 bits stands for no more than 4096 pixels. */
    MAX_LZW_RATIO = 2731,
    APPLICATION_ID_BYTES = 11,
    /* XMP is not cut into blocks. These bytes after it lead any reader of blocks to its end. */
    XMP_RAMP_BYTES = 258,
};

typedef struct {
    KlDecoder decoder;
    GifFileType *file;
    gsize at;
    gboolean ran_out;

    /* Of the first frame. */
    KlRect frame;
    int transparent_index;
    guint8 colours[KL_PALETTE_MAX_COLOURS][4];
    int n_colours;

    KlMetadata metadata; /* until there is an image */
} Gif;

static int supply(GifFileType *file, GifByteType *out, int wanted)
{
    Gif *self = file->UserData;
    gsize count = MIN((gsize)wanted, self->decoder.size_bytes - self->at);

    memcpy(out, self->decoder.data + self->at, count);
    self->at += count;
    self->ran_out |= count < (gsize)wanted;
    return (int)count;
}

static gboolean fail(const Gif *self, int code, GError **error)
{
    return self->ran_out ? kl_codec_fail_truncated(error)
                         : kl_codec_fail_invalid("GIF", GifErrorString(code), error);
}

static gboolean rewind_file(Gif *self, GError **error)
{
    int code = 0;

    if (self->file)
        DGifCloseFile(self->file, NULL);
    self->at = 0;
    self->ran_out = FALSE;
    self->file = DGifOpen(self, supply, &code);
    return self->file || fail(self, code, error);
}

/* ---- Beside the pixels ---- */

/* The remaining blocks of an extension, joined in the optional @joined. */
static gboolean read_blocks(Gif *self, GifByteType *block, GByteArray *joined)
{
    while (block) {
        if (!DGifGetExtensionNext(self->file, &block))
            return FALSE;
        if (block && joined)
            g_byte_array_append(joined, block + 1, block[0]);
    }
    return TRUE;
}

static gboolean read_application(Gif *self, GifByteType *block)
{
    KlMetadata *metadata = &self->metadata;
    g_autofree char *id = g_strndup((char *)block + 1, MIN(block[0], APPLICATION_ID_BYTES));
    g_autoptr(GByteArray) data = g_byte_array_new();
    gsize start = self->at;

    if (!read_blocks(self, block, data))
        return FALSE;
    if (g_str_equal(id, "XMP DataXMP") && self->at - start > XMP_RAMP_BYTES)
        kl_metadata_keep_block(metadata, &metadata->xmp, self->decoder.data + start,
                               self->at - start - XMP_RAMP_BYTES);
    else if (g_str_equal(id, "ICCRGBG1012") && !metadata->profile)
        metadata->profile = g_bytes_new(data->data, data->len);
    else if (!g_str_equal(id, "NETSCAPE2.0") && !g_str_equal(id, "ANIMEXTS1.0")) /* they loop */
        kl_parts_add_unknown(&metadata->unread, "%s", id);
    return TRUE;
}

static gboolean read_extension(Gif *self, gboolean is_before_frame)
{
    GraphicsControlBlock control;
    GifByteType *block = NULL;
    int code = 0;

    if (!DGifGetExtension(self->file, &code, &block))
        return FALSE;
    if (block && code == APPLICATION_EXT_FUNC_CODE)
        return read_application(self, block);
    if (code == COMMENT_EXT_FUNC_CODE)
        self->metadata.unread.kinds |= KL_PART_OTHER_METADATA;
    else if (code != GRAPHICS_EXT_FUNC_CODE)
        kl_parts_add_unknown(&self->metadata.unread, "extension %d", code);
    else if (block && is_before_frame && DGifExtensionToGCB(block[0], block + 1, &control))
        self->transparent_index = control.TransparentColor;
    return read_blocks(self, block, NULL);
}

/* An index beyond the palette is black. */
static void note_frame(Gif *self)
{
    const GifImageDesc *frame = &self->file->Image;
    const ColorMapObject *map = frame->ColorMap ? frame->ColorMap : self->file->SColorMap;

    self->frame = (KlRect){ frame->Left, frame->Top, frame->Width, frame->Height };
    self->n_colours = map ? map->ColorCount : 0;
    for (int i = 0; i < KL_PALETTE_MAX_COLOURS; i++) {
        GifColorType colour = i < self->n_colours ? map->Colors[i] : (GifColorType){ 0 };
        guint8 alpha = i == self->transparent_index ? 0 : 255;

        memcpy(self->colours[i], (guint8[]){ colour.Red, colour.Green, colour.Blue, alpha }, 4);
    }
}

static gboolean pass_frame(Gif *self, gboolean is_first)
{
    GifByteType *block = NULL;

    if (!is_first)
        self->metadata.unread.kinds |= KL_PART_FRAMES;
    if (!DGifGetImageHeader(self->file))
        return FALSE;
    if (is_first)
        note_frame(self);
    do {
        if (!DGifGetCodeNext(self->file, &block))
            return FALSE;
    } while (block);
    return TRUE;
}

/* Goes through the whole file without unpacking it. It may be cut short after its first frame. */
static gboolean survey(Gif *self, GError **error)
{
    gboolean has_frame = FALSE;
    GifRecordType type = UNDEFINED_RECORD_TYPE;
    gsize end = self->at;

    while (type != TERMINATE_RECORD_TYPE && DGifGetRecordType(self->file, &type)) {
        if ((type == EXTENSION_RECORD_TYPE && !read_extension(self, !has_frame)) ||
            (type == IMAGE_DESC_RECORD_TYPE && !pass_frame(self, !has_frame)))
            break;
        has_frame |= type == IMAGE_DESC_RECORD_TYPE;
        end = self->at;
    }
    kl_parts_add_trailer(&self->metadata.unread, self->decoder.data + end,
                         self->decoder.size_bytes - end);
    if (!has_frame || kl_rect_pixels(self->frame) == 0)
        return fail(self, self->file->Error ? self->file->Error : D_GIF_ERR_NO_IMAG_DSCR, error);
    return self->n_colours > 0 || fail(self, D_GIF_ERR_NO_COLOR_MAP, error);
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Gif *self = (Gif *)decoder;

    self->transparent_index = NO_TRANSPARENT_COLOR;
    if (!rewind_file(self, error) || !survey(self, error))
        return FALSE;

    /* As in browsers, the canvas grows to hold the first frame. */
    gint64 width = MAX(self->file->SWidth, kl_rect_right(self->frame));
    gint64 height = MAX(self->file->SHeight, kl_rect_bottom(self->frame));
    double covered = (double)kl_rect_pixels(self->frame);
    double uncovered = (double)(width * height) - covered;

    if (!kl_codec_check_claim(width, height,
                              MAX(covered / MAX_LZW_RATIO, uncovered - KL_BELIEVED_PIXELS),
                              decoder->size_bytes, error))
        return FALSE;
    self->metadata.palette = g_bytes_new(self->colours, self->n_colours * sizeof *self->colours);
    self->metadata.index_bits = 1;
    while (1 << self->metadata.index_bits < self->n_colours)
        self->metadata.index_bits *= 2;
    decoder->image = kl_image_new_header(width, height, KL_FORMAT_ALPHA8, NULL);
    kl_metadata_copy(&decoder->image->metadata, &self->metadata);
    return TRUE;
}

/* ---- The pixels ---- */

static gboolean find_frame(Gif *self)
{
    GifRecordType type = UNDEFINED_RECORD_TYPE;
    GifByteType *block = NULL;
    int code = 0;

    while (DGifGetRecordType(self->file, &type) && type == EXTENSION_RECORD_TYPE) {
        if (!DGifGetExtension(self->file, &code, &block) || !read_blocks(self, block, NULL))
            return FALSE;
    }
    return type == IMAGE_DESC_RECORD_TYPE && DGifGetImageHeader(self->file);
}

/* Every @step rows of the frame, from @first on. */
static gboolean read_pass(Gif *self, const KlPixels *pixels, int first, int step)
{
    KlRect frame = self->frame;
    g_autofree GifPixelType *indices = g_malloc(frame.width);

    for (int y = first; y < frame.height; y += step) {
        guint8 *out = kl_pixels_at(pixels, frame.x, frame.y + y);

        if (!DGifGetLine(self->file, indices, frame.width))
            return FALSE;
        for (int x = 0; x < frame.width; x++, out += 4)
            memcpy(out, self->colours[indices[x]], 4);
    }
    return TRUE;
}

static gboolean read_frame(Gif *self, const KlPixels *pixels)
{
    if (!self->file->Image.Interlace)
        return read_pass(self, pixels, 0, 1);
    return read_pass(self, pixels, 0, 8) && read_pass(self, pixels, 4, 8) &&
           read_pass(self, pixels, 2, 4) && read_pass(self, pixels, 1, 2);
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *pixels, GError **error)
{
    Gif *self = (Gif *)decoder;

    if (kl_rect_pixels(self->frame) < kl_rect_pixels(pixels->rect))
        memset(pixels->data, 0, kl_pixels_size_bytes(pixels));
    return rewind_file(self, error) &&
           ((find_frame(self) && read_frame(self, pixels)) || fail(self, self->file->Error, error));
}

static void close_file(KlDecoder *decoder)
{
    Gif *self = (Gif *)decoder;

    if (self->file)
        DGifCloseFile(self->file, NULL);
    kl_metadata_clear(&self->metadata);
}

const KlCodec kl_codec_gif = {
    .name = "GIF",
    .mime_type = "image/gif",
    .extensions = { "gif" },
    .stand_in = &kl_codec_png,
    .decoder_bytes = sizeof(Gif),
    .open = open_file,
    .read = read_rows,
    .close = close_file,
};
