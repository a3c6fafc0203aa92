/* JPEG, through libjpeg-turbo. It reports errors by longjmp(), so whatever needs freeing belongs
 * to the caller of the function that calls setjmp(). */
#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "image/exif.h"
#include "image/profile.h"
#include "image/strips.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    MARKER_EXIF = JPEG_APP0 + 1,
    MARKER_PROFILE = JPEG_APP0 + 2,
    MARKER_FRAME = 0xc0,
    MARKER_SCAN = 0xda,
    RESTART_MARKERS = 8,
    MAX_MARKER_BYTES = 65533,
    MAX_PROFILE_BYTES = 255 * (MAX_MARKER_BYTES - 14),
    /* Real files have about ten. Each takes a few bytes, and a pass over the whole image. */
    MAX_SCANS = 100,
    UNIT_NONE = 0,
    UNIT_INCH = 1,
    UNIT_CENTIMETRE = 2,
    STRIP_PIXELS = 1 << 19,
    /* From this quality on, colour is stored at full resolution. */
    FULL_CHROMA_QUALITY = 95,
};

typedef struct {
    struct jpeg_error_mgr manager;
    struct jpeg_progress_mgr monitor;
    jmp_buf escape;
    GError **error;
} Errors;

static void on_error(j_common_ptr jpeg)
{
    Errors *errors = (Errors *)jpeg->err;
    char message[JMSG_LENGTH_MAX];

    if (jpeg->err->msg_code == JERR_FILE_WRITE) {
        kl_file_fail_errno(errors->error);
    } else if (jpeg->err->msg_code == JWRN_JPEG_EOF) {
        kl_codec_fail_truncated(errors->error);
    } else {
        jpeg->err->format_message(jpeg, message);
        g_set_error(errors->error, KL_ERROR, KL_ERROR_FILE, _("Invalid JPEG data (%s)"), message);
    }
    longjmp(errors->escape, 1);
}

/* libjpeg only warns when it has to make pixels up. To us that is an error. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;

    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC)
        on_error(jpeg);
}

static struct jpeg_error_mgr *errors_init(Errors *errors, GError **error)
{
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    errors->error = error;
    return &errors->manager;
}

static void read_metadata(j_decompress_ptr jpeg, KlImage *image)
{
    static const double inches[] = {
        [UNIT_INCH] = 1, [UNIT_CENTIMETRE] = KL_INCHES_PER_METRE / 100
    };
    KlMetadata *metadata = &image->metadata;
    JOCTET *profile = NULL;
    unsigned profile_size = 0;

    metadata->was_lossy = TRUE;
    metadata->was_grey = jpeg->num_components == 1;
    if (jpeg->density_unit < G_N_ELEMENTS(inches))
        metadata->resolution =
            kl_resolution_new(jpeg->X_density, jpeg->Y_density, inches[jpeg->density_unit]);
    if (jpeg_read_icc_profile(jpeg, &profile, &profile_size))
        metadata->profile = g_bytes_new_with_free_func(profile, profile_size, free, profile);
    for (jpeg_saved_marker_ptr m = jpeg->marker_list; m; m = m->next) {
        if (m->marker == MARKER_EXIF && m->data_length > KL_EXIF_PREFIX_BYTES &&
            memcmp(m->data, KL_EXIF_PREFIX, KL_EXIF_PREFIX_BYTES) == 0)
            kl_exif_keep(image, m->data, m->data_length);
    }
}

typedef struct {
    const KlPixels *pixels;
    const KlConverter *converter;
    gboolean inverted;
} Inks;

static void convert_ink_row(int y, void *data)
{
    const Inks *inks = data;
    int width = inks->pixels->rect.width;
    guint8 *row = kl_pixels_at(inks->pixels, 0, y);
    g_autofree guint16 *wide = g_new(guint16, 4 * width);

    for (int i = 0; i < 4 * width; i++)
        wide[i] = (inks->inverted ? 255 - row[i] : row[i]) * 257;
    kl_converter_run(inks->converter, wide, width);
    for (int x = 0; x < width; x++)
        wide[4 * x + 3] = G_MAXUINT16;
    kl_codec_narrow(row, wide, width);
}

/* Adobe's programs store the light that an ink lets through, and mark their files. */
static void convert_inks(j_decompress_ptr jpeg, KlImage *image)
{
    g_autoptr(KlConverter) converter = kl_converter_new_cmyk(image);
    Inks inks = { &image->pixels, converter, jpeg->saw_Adobe_marker };

    kl_parallel_for(image->pixels.rect.height, convert_ink_row, &inks);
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

static void limit_scans(j_common_ptr jpeg)
{
    Errors *errors = (Errors *)jpeg->err;

    if (((j_decompress_ptr)jpeg)->input_scan_number <= MAX_SCANS)
        return;
    g_set_error(errors->error, KL_ERROR, KL_ERROR_FILE, _("Invalid JPEG data (too many scans)"));
    longjmp(errors->escape, 1);
}

static gboolean read_file(j_decompress_ptr jpeg, const guint8 *data, gsize size_bytes,
                          KlImage **image)
{
    Errors *errors = (Errors *)jpeg->err;

    errors->monitor = (struct jpeg_progress_mgr){ limit_scans };
    if (setjmp(errors->escape))
        return FALSE;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, data, size_bytes);
    jpeg->progress = &errors->monitor;
    jpeg_save_markers(jpeg, MARKER_EXIF, MAX_MARKER_BYTES);
    jpeg_save_markers(jpeg, MARKER_PROFILE, MAX_MARKER_BYTES);
    jpeg_read_header(jpeg, TRUE);
    if (!check_claim(jpeg, size_bytes, errors->error))
        return FALSE;
    *image = kl_image_new(jpeg->image_width, jpeg->image_height, KL_FORMAT_OPAQUE8, errors->error);
    if (!*image)
        return FALSE;
    read_metadata(jpeg, *image);
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = kl_pixels_at(&(*image)->pixels, 0, (int)jpeg->output_scanline);

        jpeg_read_scanlines(jpeg, &row, 1);
    }
    if (jpeg->out_color_space == JCS_CMYK)
        convert_inks(jpeg, *image);
    return TRUE;
}

static KlImage *decode(const guint8 *data, gsize size_bytes, GError **error)
{
    Errors errors;
    struct jpeg_decompress_struct jpeg = { .err = errors_init(&errors, error) };
    KlImage *image = NULL;

    if (!read_file(&jpeg, data, size_bytes, &image))
        g_clear_pointer(&image, kl_image_unref);
    jpeg_destroy_decompress(&jpeg);
    return image;
}

static gboolean read_header(j_decompress_ptr jpeg, const guint8 *data, gsize size_bytes)
{
    if (setjmp(((Errors *)jpeg->err)->escape))
        return FALSE;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, data, size_bytes);
    jpeg_read_header(jpeg, TRUE);
    return TRUE;
}

static KlPixels measure(const guint8 *data, gsize size_bytes)
{
    Errors errors;
    struct jpeg_decompress_struct jpeg = { .err = errors_init(&errors, NULL) };
    KlPixels shape = { 0 };

    if (read_header(&jpeg, data, size_bytes))
        shape = kl_codec_shape(jpeg.image_width, jpeg.image_height, 8);
    jpeg_destroy_decompress(&jpeg);
    return shape;
}

static void set_resolution(j_compress_ptr jpeg, KlResolution resolution)
{
    if (MIN(resolution.x, resolution.y) < 1 || MAX(resolution.x, resolution.y) > G_MAXUINT16)
        return;
    jpeg->density_unit = resolution.is_ratio ? UNIT_NONE : UNIT_INCH;
    jpeg->X_density = lround(resolution.x);
    jpeg->Y_density = lround(resolution.y);
}

static void write_metadata(j_compress_ptr jpeg, const KlEncoding *encoding)
{
    GBytes *profile = encoding->profile;
    gsize size = 0;
    const guint8 *exif = encoding->exif ? g_bytes_get_data(encoding->exif, &size) : NULL;

    if (exif && size + KL_EXIF_PREFIX_BYTES <= MAX_MARKER_BYTES) {
        jpeg_write_m_header(jpeg, MARKER_EXIF, size + KL_EXIF_PREFIX_BYTES);
        for (int i = 0; i < KL_EXIF_PREFIX_BYTES; i++)
            jpeg_write_m_byte(jpeg, KL_EXIF_PREFIX[i]);
        for (gsize i = 0; i < size; i++)
            jpeg_write_m_byte(jpeg, exif[i]);
    }
    if (profile)
        jpeg_write_icc_profile(jpeg, g_bytes_get_data(profile, NULL), g_bytes_get_size(profile));
}

/* Every core compresses strips as files of their own. A restart marker tells a decoder to begin
 * afresh, just as each of those does; so their data, with such markers between them and the header
 * of the first, are one file with the very same pixels as if it had been written in one go. */

/* The side of the squares that are coded as one. */
static int unit_side(const KlEncoding *encoding)
{
    return encoding->grey || encoding->quality >= FULL_CHROMA_QUALITY ? DCTSIZE : 2 * DCTSIZE;
}

static int strip_rows(const KlEncoding *encoding)
{
    int side = unit_side(encoding);

    return kl_round_up(STRIP_PIXELS / kl_round_up(encoding->image->pixels.rect.width, side), side);
}

static gboolean write_file(j_compress_ptr jpeg, const KlEncoding *encoding, KlRect rect,
                           FILE *stream, guint8 *scratch)
{
    if (setjmp(((Errors *)jpeg->err)->escape))
        return FALSE;

    int side = unit_side(encoding);

    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, stream);
    jpeg->image_width = rect.width;
    jpeg->image_height = rect.height;
    jpeg->input_components = 4;
    jpeg->in_color_space = JCS_EXT_RGBX;
    jpeg_set_defaults(jpeg);
    if (encoding->grey)
        jpeg_set_colorspace(jpeg, JCS_GRAYSCALE);
    set_resolution(jpeg, encoding->resolution);
    jpeg_set_quality(jpeg, encoding->quality, TRUE);
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = side / DCTSIZE;
    if (rect.y == 0 && rect.height < encoding->image->pixels.rect.height)
        jpeg->restart_in_rows = rect.height / side;
    jpeg_start_compress(jpeg, TRUE);
    if (rect.y == 0)
        write_metadata(jpeg, encoding);
    for (int y = rect.y; y < kl_rect_bottom(rect); y++) {
        JSAMPROW row = (JSAMPROW)kl_codec_row8(encoding->image, y, TRUE, scratch);

        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return TRUE;
}

static gboolean compress_strip(const KlEncoding *encoding, KlStrip *strip, GError **error)
{
    FILE *stream = open_memstream((char **)&strip->bytes, &strip->size_bytes);

    if (!stream)
        return kl_file_fail_errno(error);

    Errors errors;
    struct jpeg_compress_struct jpeg = { .err = errors_init(&errors, error) };
    g_autofree guint8 *scratch = g_malloc_n(strip->rect.width, 4);
    gboolean written = write_file(&jpeg, encoding, strip->rect, stream, scratch);

    jpeg_destroy_compress(&jpeg);
    fclose(stream);
    return written;
}

/* A segment of a header is 0xff, its marker, and a length that counts itself. */
static guint8 *skip_segment(guint8 *segment)
{
    return segment + 2 + (segment[2] << 8 | segment[3]);
}

static guint8 *find_segment(guint8 *file, int marker)
{
    guint8 *segment = file + 2;

    while (segment[1] != marker)
        segment = skip_segment(segment);
    return segment;
}

static gboolean write_strip(const KlEncoding *encoding, const KlStrip *strip, void *unused,
                            GError **error)
{
    guint8 *start = strip->bytes;
    guint8 *end = start + strip->size_bytes;
    guint16 height = GUINT16_TO_BE(encoding->image->pixels.rect.height);

    if (strip->index == 0) /* the height follows the marker, the length and the depth */
        memcpy(find_segment(start, MARKER_FRAME) + 5, &height, sizeof height);
    else
        start = skip_segment(find_segment(start, MARKER_SCAN));
    if (!strip->is_last) /* in place of the marker for the end of the image */
        end[-1] = JPEG_RST0 + strip->index % RESTART_MARKERS;
    return kl_encoding_put(encoding, start, end - start, error);
}

static gboolean encode(const KlEncoding *encoding, GError **error)
{
    KlStripEncoder encoder = { strip_rows(encoding), compress_strip, write_strip };

    return kl_strips_encode(encoding, &encoder, error);
}

const KlCodec kl_codec_jpeg = {
    .name = "JPEG",
    .mime_type = "image/jpeg",
    .extensions = { "jpg", "jpeg" },
    .lossy = TRUE,
    .holds_exif = TRUE,
    .holds_grey = TRUE,
    .max_depth = 8,
    .max_side = JPEG_MAX_DIMENSION,
    .max_profile_bytes = MAX_PROFILE_BYTES,
    .measure = measure,
    .decode = decode,
    .encode = encode,
};
