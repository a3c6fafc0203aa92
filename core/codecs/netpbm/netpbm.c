/* Netpbm: PBM, PGM and PPM, as text or in binary, and PAM. Each kind is a format of its own, since
 * a program that asks for one may read no other. */
#include "base/error.h"
#include "base/mapping.h"
#include "codecs/metadata/embedded.h"
#include "codecs/netpbm/netpbm-header.h"
#include "codecs/netpbm/netpbm-write.h"

#include <glib/gi18n-lib.h>

typedef struct {
    KlDecoder decoder;
    KlNetpbmHeader header;
    KlCursor samples;
    KlMetadata metadata; /* until there is an image */
} Netpbm;

/* The bits of a plain PBM need no space between them. */
static gint64 plain_sample(const KlNetpbmHeader *header, KlCursor *samples)
{
    return kl_netpbm_number(samples, header->is_bitmap ? 1 : G_MAXINT, NULL);
}

/* The first of the samples that are left; or in a binary PBM, that of column @x of their row. */
static gint64 next_sample(Netpbm *self, int x)
{
    const KlNetpbmHeader *header = &self->header;

    if (header->is_plain)
        return plain_sample(header, &self->samples);
    if (header->is_bitmap)
        return self->samples.data[x / 8] >> (7 - x % 8) & 1;
    return (gint64)kl_cursor_number(&self->samples, header->max_value > 255 ? 2 : 1);
}

static gboolean read_pixel(Netpbm *self, int x, KlFormat format, void *pixel, GError **error)
{
    const KlNetpbmHeader *header = &self->header;
    guint max = kl_format_max(format);
    guint values[4] = { 0 };

    for (int c = 0; c < header->channels; c++) {
        gint64 sample = next_sample(self, x);

        if (sample < 0)
            return kl_netpbm_fail(&self->samples, error);
        if (sample > header->max_value)
            return kl_fail(error, KL_ERROR_FILE, _("A value is above the file’s own maximum of %u"),
                           header->max_value);
        if (c < 4)
            values[c] = kl_codec_rescale(header->is_bitmap ? !sample : (guint)sample,
                                         header->max_value, max);
    }
    for (int c = 0; c < 3; c++)
        kl_pixel_set_channel(pixel, format, c, (int)values[header->colours == 3 ? c : 0]);
    kl_pixel_set_channel(pixel, format, 3,
                         (int)(header->has_alpha ? values[header->colours] : max));
    return TRUE;
}

/* The commonest kind by far, which needs no checks. */
static void copy_rgb_row(Netpbm *self, guint8 *out)
{
    const guint8 *in = self->samples.data;

    for (int x = 0; x < self->header.width; x++, in += 3, out += 4)
        memcpy(out, (guint8[]){ in[0], in[1], in[2], 255 }, 4);
    kl_cursor_skip(&self->samples, kl_netpbm_row_bytes(&self->header));
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *rows, GError **error)
{
    Netpbm *self = (Netpbm *)decoder;
    const KlNetpbmHeader *header = &self->header;

    for (int y = rows->rect.y; y < kl_rect_bottom(rows->rect); y++) {
        if (!header->is_plain && header->max_value == 255 && header->colours == 3 &&
            header->channels == 3) {
            copy_rgb_row(self, kl_pixels_at(rows, 0, y));
            continue;
        }
        for (int x = 0; x < header->width; x++) {
            if (!read_pixel(self, x, rows->format, kl_pixels_at(rows, x, y), error))
                return FALSE;
        }
        if (header->is_bitmap && !header->is_plain)
            kl_cursor_skip(&self->samples, kl_netpbm_row_bytes(header));
    }
    return TRUE;
}

/* Notes what follows the samples. In a plain file, only counting them shows where that is. */
static gboolean survey_rest(Netpbm *self, GError **error)
{
    const KlNetpbmHeader *header = &self->header;
    const guint8 *file = self->decoder.data;
    KlCursor rest = self->samples;

    if (!header->is_plain)
        kl_cursor_skip(&rest, kl_netpbm_row_bytes(header) * header->height);
    for (gint64 i = 0; header->is_plain && i < header->width * header->height * header->channels;
         i++) {
        gsize from = rest.data - file;

        if (plain_sample(header, &rest) < 0)
            return kl_netpbm_fail(&rest, error);
        kl_mapping_pass(file, from, rest.data - file);
    }
    kl_netpbm_skip_space(&rest, header->is_plain ? &self->metadata : NULL);
    if (kl_netpbm_codec_of(rest.data, rest.size_bytes))
        self->metadata.unread.kinds |= KL_PART_PAGES;
    else
        kl_parts_add_trailer(&self->metadata.unread, rest.data, rest.size_bytes);
    return TRUE;
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Netpbm *self = (Netpbm *)decoder;
    KlNetpbmHeader *header = &self->header;
    KlMetadata *metadata = &self->metadata;

    self->samples = (KlCursor){ decoder->data, decoder->size_bytes };
    if (!kl_netpbm_read_header(&self->samples, header, metadata, error) ||
        !kl_codec_check_claim(
            header->width, header->height,
            header->is_plain ? 0 : (double)kl_netpbm_row_bytes(header) * (double)header->height,
            self->samples.size_bytes, error) ||
        !survey_rest(self, error))
        return FALSE;
    metadata->was_grey = header->colours == 1;
    metadata->had_alpha = header->has_alpha;
    metadata->sample_bits = (int)g_bit_storage(header->max_value);
    if (metadata->was_grey &&
        (header->max_value == 1 || header->max_value == 3 || header->max_value == 15))
        metadata->index_bits = metadata->sample_bits;
    if (header->channels > header->colours + header->has_alpha)
        metadata->unread.kinds |= KL_PART_CHANNELS;
    decoder->block_rows = 1;
    decoder->image = kl_image_new_header(
        header->width, header->height,
        kl_format_for(header->max_value > 255 ? 16 : 8, !header->has_alpha), NULL);
    kl_metadata_copy(&decoder->image->metadata, metadata);
    return TRUE;
}

static void close_file(KlDecoder *decoder)
{
    kl_metadata_clear(&((Netpbm *)decoder)->metadata);
}

#define ANY_KIND                                                                                   \
    .max_depth = 16, .decoder_bytes = sizeof(Netpbm), .open = open_file, .read = read_rows,        \
    .close = close_file, .write_ms_per_pixel = 8e-6

const KlCodec kl_codec_pbm = {
    .name = "PBM",
    .mime_type = "image/x-portable-bitmap",
    .extensions = { "pbm" },
    .stand_in = &kl_codec_pnm,
    .encode = kl_netpbm_write_pbm,
    ANY_KIND,
};

const KlCodec kl_codec_pgm = {
    .name = "PGM",
    .mime_type = "image/x-portable-graymap",
    .extensions = { "pgm" },
    .stand_in = &kl_codec_pnm,
    .encode = kl_netpbm_write_pgm,
    ANY_KIND,
};

const KlCodec kl_codec_ppm = {
    .name = "PPM",
    .mime_type = "image/x-portable-pixmap",
    .extensions = { "ppm" },
    .encode = kl_netpbm_write_ppm,
    ANY_KIND,
};

const KlCodec kl_codec_pam = {
    .name = "PAM",
    .mime_type = "image/x-portable-arbitrarymap",
    .extensions = { "pam" },
    .holds_alpha = TRUE,
    .holds_grey = TRUE,
    .encode = kl_netpbm_write_pam,
    ANY_KIND,
};

const KlCodec kl_codec_pnm = {
    .name = "Netpbm",
    .mime_type = "image/x-portable-anymap",
    .extensions = { "pnm" },
    .holds_grey = TRUE,
    .encode = kl_netpbm_write_pnm,
    ANY_KIND,
};
