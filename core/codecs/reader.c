/* From a file to its rows, in the same way for every format. */
#include "base/file.h"
#include "base/mapping.h"
#include "base/memory.h"
#include "codecs/codec-private.h"
#include "codecs/metadata/exif.h"
#include "codecs/signature.h"
#include "image/profile.h"

enum {
    /* Up to here, holding a picture is better than decoding it twice. */
    SMALL_PICTURE_BYTES = 128 << 20,
};

struct KlReader {
    GBytes *file;
    const KlCodec *codec;
    int enough_side; /* see KlDecoder */
    KlImage *header;
    KlDecoder *decoder; /* or NULL */
    int next_row, step_rows;
    const KlProgress *progress;
};

static void close_decoder(KlReader *self)
{
    if (!self->decoder)
        return;
    if (self->codec->close)
        self->codec->close(self->decoder);
    g_clear_pointer(&self->decoder->image, kl_image_unref);
    g_clear_pointer(&self->decoder, g_free);
}

/* A file that could not be read looks damaged to its decoder, which is then not the cause. */
static gboolean settle(const KlReader *self, GError *cause, GError **error)
{
    const void *data = g_bytes_get_data(self->file, NULL);

    kl_mapping_spare(data);
    if (!kl_mapping_check(data, error)) {
        g_clear_error(&cause);
        return FALSE;
    }
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

static gboolean open_decoder(KlReader *self, GError **error)
{
    GError *cause = NULL;

    close_decoder(self);
    self->next_row = 0;
    self->decoder = g_malloc0(self->codec->decoder_bytes);
    self->decoder->data = g_bytes_get_data(self->file, &self->decoder->size_bytes);
    self->decoder->enough_side = self->enough_side;
    self->codec->open(self->decoder, &cause);
    return settle(self, cause, error);
}

static KlReader *new_reader(GBytes *file, int enough_side, GError **error)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(file, &size_bytes);
    g_autoptr(KlReader) self = g_new0(KlReader, 1);

    self->file = g_bytes_ref(file);
    self->enough_side = enough_side;
    self->codec = kl_signature_find_codec(data, size_bytes, error);
    if (!self->codec || !open_decoder(self, error))
        return NULL;
    self->header = kl_image_ref(self->decoder->image);
    self->header->metadata.codec = self->codec;
    self->header->file = self->header->metadata.can_copy ? g_bytes_ref(file) : NULL;
    kl_exif_read_orientation(self->header);

    int block_rows = self->decoder->block_rows;

    self->step_rows = block_rows ? kl_round_up(kl_rows_usual_step(self->header), block_rows)
                                 : self->header->pixels.rect.height;
    return g_steal_pointer(&self);
}

KlReader *kl_reader_new(GBytes *file, GError **error)
{
    return new_reader(file, 0, error);
}

void kl_reader_free(KlReader *self)
{
    close_decoder(self);
    g_clear_pointer(&self->header, kl_image_unref);
    g_bytes_unref(self->file);
    g_free(self);
}

const KlImage *kl_reader_header(const KlReader *self)
{
    return self->header;
}

KlPixels kl_reader_shape(const KlReader *self)
{
    KlSize size =
        kl_orientation_output_size(kl_exif_orientation(self->header), kl_image_size(self->header));

    return (KlPixels){ NULL, kl_rect_of(size), self->header->pixels.format };
}

static gboolean read_step(KlReader *self, const KlPixels *rows, GError **error)
{
    double height = self->header->pixels.rect.height;
    KlProgress part = kl_progress_part(self->progress, rows->rect.y / height,
                                       kl_rect_bottom(rows->rect) / height);
    GError *cause = NULL;

    self->decoder->progress = &part;
    self->codec->read(self->decoder, rows, &cause);
    self->next_row = kl_rect_bottom(rows->rect);
    return settle(self, cause, error) && kl_progress_update(&part, 1, error);
}

/* A decoder only goes on. Rows that nobody wants are decoded all the same. */
static gboolean fill(const KlPixels *rows, void *data, GError **error)
{
    KlReader *self = data;

    if (rows->rect.y < self->next_row && !open_decoder(self, error))
        return FALSE;
    if (!kl_size_equal(kl_image_size(self->decoder->image), kl_image_size(self->header)) ||
        kl_format_depth(self->decoder->image->pixels.format) != kl_format_depth(rows->format))
        return kl_codec_fail_truncated(error); /* another program has written over the file */
    while (self->next_row < rows->rect.y) {
        g_autoptr(KlImage) unwanted =
            kl_image_new(rows->rect.width, self->step_rows, rows->format, error);

        if (!unwanted)
            return FALSE;
        unwanted->pixels.rect.y = self->next_row;
        if (!read_step(self, &unwanted->pixels, error))
            return FALSE;
    }
    if (!read_step(self, rows, error))
        return FALSE;
    if (self->next_row == self->header->pixels.rect.height)
        close_decoder(self); /* which may hold as much as the picture */
    return TRUE;
}

/* ---- Upright ---- */

static gboolean turn_rows(const KlPixels *rows, void *stored, GError **error)
{
    const KlImage *header = kl_rows_header(stored);
    KlPixels whole;

    if (!kl_rows_get(stored, 0, header->pixels.rect.height, &whole, error))
        return FALSE;
    kl_orientation_apply(kl_exif_orientation(header), kl_image_size(header), &whole, rows,
                         rows->rect);
    return TRUE;
}

static KlRows *turn_upright(KlRows *stored)
{
    const KlImage *header = kl_rows_header(stored);
    KlOrientation orientation = kl_exif_orientation(header);
    KlSize size = kl_orientation_output_size(orientation, kl_image_size(header));
    g_autoptr(KlImage) upright =
        kl_image_new_header(size.width, size.height, header->pixels.format, NULL);

    kl_image_inherit_metadata(upright, header);
    upright->file = kl_bytes_ref(header->file);
    upright->metadata.transposed = orientation.transpose;
    return kl_rows_new(upright,
                       (KlRowMaker){ turn_rows, kl_rows_ref(stored), (GDestroyNotify)kl_rows_unref,
                                     kl_rows_usual_step(upright) });
}

static gboolean is_opaque(const KlPixels *part, void *unused)
{
    return kl_pixels_have_alpha(part, kl_format_max(part->format));
}

KlRows *kl_reader_start(KlReader *self, gboolean keeps_all, const KlProgress *progress,
                        GError **error)
{
    KlImage *header = self->header;
    KlFormat format = header->pixels.format;
    gboolean turns = kl_orientation_turns(kl_exif_orientation(header));
    g_autoptr(KlRows) stored = kl_rows_new(
        header, (KlRowMaker){ fill, self, (GDestroyNotify)kl_reader_free, self->step_rows });

    self->progress = progress;
    keeps_all |= turns || (!kl_format_is_opaque(format) &&
                           kl_pixels_size_bytes(&header->pixels) <= SMALL_PICTURE_BYTES);
    if (keeps_all && !kl_rows_get(stored, 0, header->pixels.rect.height, NULL, error))
        return NULL;
    if (!kl_format_is_opaque(format) && kl_rows_all(stored, is_opaque, NULL))
        header->pixels.format = kl_format_for(kl_format_depth(format), TRUE);
    kl_profile_adopt(stored);
    kl_exif_apply(header);
    if (kl_rows_have_failed(stored) && !kl_rows_get(stored, 0, 1, NULL, error))
        return NULL;
    return turns ? turn_upright(stored) : g_steal_pointer(&stored);
}

/* Takes @reader, which is NULL after a failure. */
static KlImage *read_all(KlReader *reader, GError **error)
{
    g_autoptr(KlRows) rows = reader ? kl_reader_start(reader, TRUE, NULL, error) : NULL;

    return rows ? kl_rows_load(rows, error) : NULL;
}

KlImage *kl_image_decode(GBytes *file, GError **error)
{
    return read_all(kl_reader_new(file, error), error);
}

KlPixels kl_image_measure(GBytes *file)
{
    g_autoptr(KlReader) reader = kl_reader_new(file, NULL);

    return reader ? kl_reader_shape(reader) : (KlPixels){ 0 };
}

static KlSize upright_full_size(const KlReader *self)
{
    KlSize shown = kl_rect_size(kl_reader_shape(self).rect);
    KlSize full = self->decoder->full_size.width ? self->decoder->full_size : shown;

    return (full.width > full.height) == (shown.width > shown.height)
               ? full
               : (KlSize){ full.height, full.width };
}

KlImage *kl_image_load_small(const char *path, int long_side, KlSize *full_size, GError **error)
{
    g_autoptr(GBytes) file = kl_mapping_open(path, error);
    KlReader *reader = file ? new_reader(file, long_side, error) : NULL;

    if (reader)
        *full_size = upright_full_size(reader);

    KlImage *image = read_all(reader, error);

    if (!image)
        kl_file_prefix_error(error, path);
    return image;
}

KlImage *kl_image_load(const char *path, GError **error)
{
    return kl_image_load_small(path, 0, &(KlSize){ 0 }, error);
}
