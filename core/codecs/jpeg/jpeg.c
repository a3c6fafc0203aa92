/* JPEG. libjpeg-turbo reads the pixels. */
#include "base/error.h"
#include "base/parallel.h"
#include "codecs/jpeg/jpeg-errors.h"
#include "codecs/jpeg/jpeg-metadata.h"
#include "codecs/jpeg/jpeg-segments.h"
#include "codecs/jpeg/jpeg-write.h"
#include "image/profile.h"

#include <glib/gi18n-lib.h>

enum {
    /* Real files have about ten. Each takes a few bytes, and a pass over the whole image. */
    MAX_SCANS = 100,
    MARKER_JPEG_LS = 0xf7,
};

typedef struct {
    KlDecoder decoder;
    struct jpeg_decompress_struct jpeg;
    KlJpegErrors errors;
    struct jpeg_progress_mgr monitor;
    KlConverter *converter; /* of inks */
} Jpeg;

/* libjpeg would call these invalid, which they are not. */
static gboolean check_kind(const guint8 *data, gsize size_bytes, GError **error)
{
    KlJpegSegment segment = kl_jpeg_segments(data, size_bytes);
    const char *kind = NULL;

    while (!kind && kl_jpeg_segment_next(&segment) && segment.marker != KL_JPEG_SCAN) {
        /* The low bits of a frame's marker say how it is coded. Every fourth is something else. */
        int coding = segment.marker - KL_JPEG_BASELINE;

        if (segment.marker == MARKER_JPEG_LS)
            kind = "JPEG-LS";
        else if (coding > 15 || (coding > 0 && coding % 4 == 0) || segment.size_bytes < 6)
            continue;
        else if (coding & 4)
            kind = C_("kind of JPEG", "hierarchical");
        else if (coding % 4 == 3)
            kind = C_("kind of JPEG", "lossless");
        else if (segment.data[0] == 12)
            kind = C_("kind of JPEG", "12 bits");
        else if (segment.data[1] == 0 && segment.data[2] == 0)
            kind = C_("kind of JPEG", "with its height after its pixels");
    }
    return !kind || kl_fail(error, KL_ERROR_FILE, _("Unsupported kind of JPEG (%s)"), kind);
}

static int sum_steps(const JQUANT_TBL *table)
{
    int sum = 0;

    for (int i = 0; table && i < DCTSIZE2; i++)
        sum += table->quantval[i];
    return sum;
}

/* The least quality whose steps of brightness are on the whole as fine as those of @table. */
static int match_quality(const JQUANT_TBL *table)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct trial = { .err = jpeg_std_error(&errors) };
    int quality = 1;

    jpeg_create_compress(&trial);
    for (; quality < KL_BEST_QUALITY; quality++) {
        jpeg_set_quality(&trial, quality, TRUE);
        if (sum_steps(trial.quant_tbl_ptrs[0]) <= sum_steps(table))
            break;
    }
    jpeg_destroy_compress(&trial);
    return quality;
}

static void note_coding(j_decompress_ptr jpeg, KlMetadata *metadata)
{
    const jpeg_component_info *components = jpeg->comp_info;
    guint number = components[0].quant_tbl_no;
    const JQUANT_TBL *steps = number < NUM_QUANT_TBLS ? jpeg->quant_tbl_ptrs[number] : NULL;

    metadata->was_lossy = metadata->can_copy = TRUE;
    metadata->was_grey = jpeg->num_components == 1;
    metadata->quality = steps ? match_quality(steps) : 0;
    if (jpeg->num_components < 3)
        return;
    metadata->chroma_step[0] =
        jpeg->max_h_samp_factor / MAX(components[1].h_samp_factor, components[2].h_samp_factor);
    metadata->chroma_step[1] =
        jpeg->max_v_samp_factor / MAX(components[1].v_samp_factor, components[2].v_samp_factor);
}

/* For a file that ran out with no pixel made up, but perhaps between two scans. Arithmetic coding
 * takes the end for zeros, so there it cannot be known. */
static gboolean has_every_pixel(j_decompress_ptr jpeg)
{
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table) /* which its first scan sets */
            return FALSE;
        for (int i = 0; jpeg->progressive_mode && i < DCTSIZE2; i++) {
            if (jpeg->coef_bits[c][i] != 0)
                return FALSE;
        }
    }
    return !jpeg->arith_code;
}

typedef struct {
    const KlPixels *pixels;
    const KlConverter *converter;
    gboolean inverted;
} Inks;

static void convert_ink_row(int index, void *data)
{
    const Inks *inks = data;
    int width = inks->pixels->rect.width;
    guint8 *row = kl_pixels_at(inks->pixels, 0, inks->pixels->rect.y + index);
    g_autofree guint16 *wide = g_new(guint16, 4 * width);

    for (int i = 0; i < 4 * width; i++)
        wide[i] = (inks->inverted ? 255 - row[i] : row[i]) * 257;
    kl_converter_run(inks->converter, wide, width);
    for (int x = 0; x < width; x++)
        wide[4 * x + 3] = G_MAXUINT16;
    kl_codec_narrow(row, wide, width);
}

/* Huffman's coding spends at least a bit on each block; arithmetic coding may spend nothing. */
static gboolean check_claim(j_decompress_ptr jpeg, gsize size_bytes, GError **error)
{
    double blocks = jpeg->arith_code ? -KL_BELIEVED_PIXELS / DCTSIZE2 * jpeg->num_components : 0;

    for (int c = 0; c < jpeg->num_components; c++)
        blocks += (double)jpeg->comp_info[c].width_in_blocks * jpeg->comp_info[c].height_in_blocks;
    return kl_codec_check_claim(jpeg->image_width, jpeg->image_height, blocks / 8, size_bytes,
                                error);
}

/* A file of several scans is read whole before its first row comes out, and until then the bytes
 * show how far that is. */
static void watch_scans(j_common_ptr common)
{
    Jpeg *self = common->client_data;
    double left = (double)self->jpeg.src->bytes_in_buffer / (double)self->decoder.size_bytes;

    if (self->jpeg.input_scan_number > MAX_SCANS)
        g_set_error(self->errors.error, KL_ERROR, KL_ERROR_FILE,
                    _("Invalid JPEG data (too many scans)"));
    else if (self->jpeg.output_scanline > 0 ||
             kl_progress_update(self->decoder.progress, 1 - left, self->errors.error))
        return;
    longjmp(self->errors.escape, 1);
}

/* A block of 8 x 8 can come out as 4 x 4, 2 x 2 or one pixel, for much less work. */
static void choose_scale(j_decompress_ptr jpeg, KlDecoder *decoder)
{
    int long_side = (int)MAX(jpeg->image_width, jpeg->image_height);
    int divisor = decoder->enough_side ? DCTSIZE : 1;

    while (divisor > 1 && long_side / divisor < decoder->enough_side)
        divisor /= 2;
    jpeg->scale_denom = divisor;
    jpeg_calc_output_dimensions(jpeg);
    decoder->full_size = (KlSize){ (int)jpeg->image_width, (int)jpeg->image_height };
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Jpeg *self = (Jpeg *)decoder;
    j_decompress_ptr jpeg = &self->jpeg;

    jpeg->err = kl_jpeg_errors_init(&self->errors, error);
    if (!check_kind(decoder->data, decoder->size_bytes, error))
        return FALSE;
    if (setjmp(self->errors.escape))
        return FALSE;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, decoder->data, decoder->size_bytes);
    self->monitor.progress_monitor = watch_scans;
    jpeg->progress = &self->monitor;
    jpeg->client_data = self;
    jpeg_read_header(jpeg, TRUE);
    if (!check_claim(jpeg, decoder->size_bytes, error))
        return FALSE;
    choose_scale(jpeg, decoder);
    decoder->image =
        kl_image_new_header(jpeg->output_width, jpeg->output_height, KL_FORMAT_OPAQUE8, NULL);
    decoder->block_rows = 1;
    kl_jpeg_read_metadata(decoder->image, decoder->data, decoder->size_bytes);
    note_coding(jpeg, &decoder->image->metadata);
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_EXT_RGBA;
    if (jpeg->out_color_space == JCS_CMYK)
        self->converter = kl_converter_new_cmyk(decoder->image);
    return TRUE;
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *rows, GError **error)
{
    Jpeg *self = (Jpeg *)decoder;
    j_decompress_ptr jpeg = &self->jpeg;

    self->errors.error = error;
    if (setjmp(self->errors.escape))
        return FALSE;
    if (rows->rect.y == 0)
        jpeg_start_decompress(jpeg);
    while ((int)jpeg->output_scanline < kl_rect_bottom(rows->rect)) {
        JSAMPROW row = kl_pixels_at(rows, 0, (int)jpeg->output_scanline);

        jpeg_read_scanlines(jpeg, &row, 1);
    }
    if (self->errors.ran_out && !has_every_pixel(jpeg))
        return kl_codec_fail_truncated(error);
    /* Adobe's programs store the light that an ink lets through, and mark their files. */
    if (self->converter)
        kl_parallel_for(rows->rect.height, convert_ink_row,
                        &(Inks){ rows, self->converter, jpeg->saw_Adobe_marker });
    return TRUE;
}

static void close_file(KlDecoder *decoder)
{
    Jpeg *self = (Jpeg *)decoder;

    jpeg_destroy_decompress(&self->jpeg);
    g_clear_pointer(&self->converter, kl_converter_free);
}

const KlCodec kl_codec_jpeg = {
    .name = "JPEG",
    .mime_type = "image/jpeg",
    .extensions = { "jpg", "jpeg", "jpe", "jfif" },
    .lossy = TRUE,
    .holds_exif = TRUE,
    .holds_iptc = TRUE,
    .holds_resolution = TRUE,
    .holds_grey = TRUE,
    .max_depth = 8,
    .max_side = JPEG_MAX_DIMENSION,
    .max_profile_bytes = KL_JPEG_MAX_PROFILE_BYTES,
    .max_xmp_bytes = KL_JPEG_MAX_XMP_BYTES,
    .decoder_bytes = sizeof(Jpeg),
    .open = open_file,
    .read = read_rows,
    .close = close_file,
    .write_ms_per_pixel = 3e-6,
    .encode = kl_jpeg_write,
    .copy = kl_jpeg_copy,
};
