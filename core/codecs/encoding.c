/* Decides how a picture is stored, and what of its file goes with it. */
#include "base/file.h"
#include "base/mapping.h"
#include "codecs/codec-private.h"
#include "codecs/metadata/exif-export.h"
#include "codecs/metadata/iptc.h"
#include "codecs/metadata/photoshop.h"
#include "codecs/metadata/xmp.h"
#include "image/profile.h"

#include <unistd.h>

enum {
    /* So much is looked at before the header is written. */
    FIRST_PIXELS = 4 << 20,
};

typedef struct {
    const KlCodec *codec;
    KlEncodeOptions options;
    gboolean copies; /* the compressed pixels */
    KlEncoding encoding;
    GPtrArray *more_xmp; /* borrowed packets, from extras that it does not take */
    GBytes *trailer;     /* borrowed */
    KlParts left_out;
} Export;

static void export_clear(Export *self)
{
    KlEncoding *encoding = &self->encoding;

    g_free(encoding->palette);
    g_bytes_unref(encoding->profile);
    g_bytes_unref(encoding->exif);
    g_bytes_unref(encoding->xmp);
    g_bytes_unref(encoding->iptc);
    g_bytes_unref(encoding->photoshop);
    g_clear_pointer(&encoding->extras, g_ptr_array_unref);
    g_clear_pointer(&self->more_xmp, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

int kl_codec_usual_quality(const KlCodec *codec, const KlMetadata *metadata)
{
    if (codec->best_is_lossless)
        return metadata->was_lossy ? KL_DEFAULT_QUALITY : KL_BEST_QUALITY;
    return MAX(KL_DEFAULT_QUALITY, metadata->quality);
}

static Export export_new(const KlImage *image, const KlCodec *codec, KlEncodeOptions options)
{
    const KlMetadata *metadata = &image->metadata;
    Export self = { codec, options, image->file && codec == metadata->codec && !options.quality,
                    .more_xmp = g_ptr_array_new(), .left_out = metadata->unread };
    gboolean keeps_all = options.replaces_source && options.keep != KL_KEEP_NOTHING;

    self.encoding = (KlEncoding){
        .image = image,
        .keep = keeps_all ? KL_KEEP_ALL : options.keep,
        .quality = options.quality ? options.quality : kl_codec_usual_quality(codec, metadata),
        .quality_was_chosen = options.quality != 0,
        .extras = g_ptr_array_new(),
    };
    if (self.copies)
        self.left_out.kinds &= ~KL_PART_INKS;
    return self;
}

/* ---- Colours ---- */

static gboolean has_colour_chunks(const Export *self)
{
    return self->codec == &kl_codec_png && self->encoding.image->metadata.png_colour;
}

/* A grey file cannot have an RGB profile, which a plain conversion and the file itself must keep.
 */
static gboolean can_be_grey(const Export *self)
{
    const KlImage *image = self->encoding.image;
    const KlMetadata *metadata = &image->metadata;
    gboolean has_rgb_profile = metadata->profile ? !kl_profile_is_grey(metadata->profile)
                                                 : image->icc_profile && !has_colour_chunks(self);

    if (self->copies)
        return metadata->was_grey;
    return !has_rgb_profile || (metadata->recoloured && !self->options.replaces_source);
}

/* A picture of few colours stays one, while they allow. */
static void choose_channels(Export *self)
{
    const KlCodec *codec = self->codec;
    KlEncoding *encoding = &self->encoding;
    const KlImage *image = encoding->image;
    const KlMetadata *metadata = &image->metadata;
    gboolean opaque = kl_format_is_opaque(image->pixels.format);
    gboolean grey = encoding->feed->grey;
    KlRows *rows = encoding->feed->rows;

    encoding->alpha =
        codec->holds_alpha && (!opaque || (self->options.replaces_source && metadata->had_alpha));
    encoding->grey = grey && codec->holds_grey;
    if (!codec->holds_palette || kl_format_depth(image->pixels.format) > 8 ||
        (encoding->alpha && !codec->holds_palette_alpha))
        return;
    if (metadata->index_bits && metadata->was_grey && grey && opaque) {
        encoding->palette = kl_palette_new_grey(rows, metadata->index_bits);
    } else if (metadata->index_bits && !(grey && kl_profile_is_grey(metadata->profile))) {
        encoding->palette = kl_palette_new(rows);
        encoding->grey &= !encoding->palette;
    }
    if (!encoding->palette && grey && !codec->holds_grey)
        encoding->palette = kl_palette_new_grey(rows, 8);
}

static GBytes *choose_profile(const Export *self)
{
    const KlImage *image = self->encoding.image;
    const KlMetadata *metadata = &image->metadata;
    gboolean grey = self->encoding.grey;
    GBytes *own = kl_profile_is_grey(metadata->profile) == grey ? metadata->profile : NULL;

    /* A profile that was only made from the chunks would add nothing to them. */
    if (has_colour_chunks(self) && (!metadata->profile || metadata->profile_overruled))
        return kl_bytes_ref(own);
    if (own && !metadata->profile_overruled)
        return g_bytes_ref(own);
    if (!grey || !image->icc_profile)
        return kl_bytes_ref(image->icc_profile);
    if (kl_profile_is_srgb(image->icc_profile) && !has_colour_chunks(self))
        return NULL;
    return kl_profile_new_grey(image->icc_profile);
}

static gboolean is_wholly_transparent(const KlPixels *part, void *unused)
{
    return kl_pixels_have_alpha(part, 0);
}

/* A BMP whose alpha is all zero is read as opaque. */
static void note_lost_channels(Export *self)
{
    KlFormat format = self->encoding.image->pixels.format;
    int own_bits = self->encoding.image->metadata.sample_bits;
    int stored_bits = self->codec->max_stored_bits;

    if (self->codec == &kl_codec_bmp
            ? kl_rows_all(self->encoding.feed->rows, is_wholly_transparent, NULL)
            : !kl_format_is_opaque(format) && !self->codec->holds_alpha)
        self->left_out.kinds |= KL_PART_ALPHA;
    if (kl_format_depth(format) > self->codec->max_depth &&
        !(self->left_out.kinds & KL_PART_FLOATS))
        self->left_out.kinds |= KL_PART_DEPTH;
    if (stored_bits && kl_format_depth(format) > stored_bits &&
        (!own_bits || own_bits > stored_bits))
        self->left_out.kinds |= KL_PART_DEPTH;
}

/* ---- Metadata ---- */

static void choose_extras(Export *self, KlParts *left_out)
{
    const KlMetadata *metadata = &self->encoding.image->metadata;

    for (guint i = 0; metadata->extras && i < metadata->extras->len; i++) {
        const KlExtra *extra = &g_array_index(metadata->extras, KlExtra, i);

        if (self->codec == metadata->codec && extra->needs <= self->encoding.keep)
            g_ptr_array_add(self->encoding.extras, extra->bytes);
        else if (extra->xmp && self->codec->holds_exif)
            g_ptr_array_add(self->more_xmp, extra->xmp);
        else
            left_out->kinds |= KL_PART_OTHER_METADATA;
    }
    if (self->encoding.keep == KL_KEEP_ALL)
        self->trailer = metadata->trailer;
    else if (metadata->trailer)
        left_out->kinds |= KL_PART_MAKER_NOTES;
}

/* A file that has IPTC data in an odd place keeps it there; a new one gets it as XMP. */
static void choose_texts(Export *self, KlSize size, int orientation, KlParts *left_out)
{
    KlEncoding *encoding = &self->encoding;
    const KlMetadata *metadata = &encoding->image->metadata;
    g_autoptr(GBytes) iptc = kl_iptc_for_export(metadata->iptc, encoding->keep, left_out);
    gboolean holds_iptc = self->codec->holds_iptc || encoding->keep == KL_KEEP_ALL;
    gsize max_bytes = self->codec->max_xmp_bytes ? self->codec->max_xmp_bytes : G_MAXSIZE;
    KlXmpExport xmp = {
        metadata->xmp, self->more_xmp, holds_iptc ? NULL : iptc, encoding->keep, size,
        orientation,   max_bytes,      metadata->reframed
    };

    encoding->xmp = kl_xmp_for_export(&xmp, left_out);
    encoding->iptc = holds_iptc ? g_steal_pointer(&iptc) : NULL;
    encoding->photoshop =
        kl_photoshop_for_export(metadata, encoding->iptc, encoding->keep, left_out);
}

static KlResolution choose_resolution(const Export *self)
{
    const KlMetadata *metadata = &self->encoding.image->metadata;
    KlResolution stored = metadata->resolution;

    if (self->encoding.keep == KL_KEEP_NOTHING)
        return (KlResolution){ 0 };
    if (metadata->transposed && !self->copies)
        return (KlResolution){ stored.y, stored.x, stored.is_ratio };
    return stored;
}

/* Copied pixels are as the file had them, so they go on needing its orientation. */
static void choose_metadata(Export *self)
{
    KlEncoding *encoding = &self->encoding;
    const KlMetadata *metadata = &encoding->image->metadata;
    KlSize size = kl_image_size(encoding->image);
    KlExifExport exif = {
        .exif = metadata->exif,
        .keep = encoding->keep,
        .size = self->copies && metadata->transposed ? (KlSize){ size.height, size.width } : size,
        .orientation = self->copies ? MAX(metadata->orientation, 1) : 1,
        .transposed = metadata->transposed && !self->copies,
        .is_srgb = !encoding->image->icc_profile,
        .resolution = choose_resolution(self),
        .needs_resolution = !self->codec->holds_resolution,
    };
    KlParts *left_out = &self->left_out;

    encoding->resolution = exif.resolution;
    choose_extras(self, left_out);
    if (self->codec->holds_exif) {
        encoding->exif = kl_exif_for_export(&exif, left_out);
        if (encoding->keep != KL_KEEP_NOTHING)
            choose_texts(self, exif.size, exif.orientation, left_out);
    } else if (metadata->exif || metadata->xmp || metadata->iptc || metadata->photoshop) {
        left_out->kinds = (left_out->kinds & KL_PARTS_OF_PICTURE) | KL_PART_ALL_METADATA;
    }
    if (encoding->keep == KL_KEEP_NOTHING)
        left_out->kinds &= KL_PARTS_OF_PICTURE;
}

/* ---- Writing ---- */

static gboolean check_nothing_is_lost(Export *self, GError **error)
{
    if (!self->options.replaces_source)
        return TRUE;
    self->left_out.kinds &= ~KL_PART_PREVIEW;
    return kl_parts_check_replace(&self->left_out, error);
}

/* A file that is copied is decoded all the same, in case it is cut short. */
static gboolean write_file(Export *self, GError **error)
{
    const KlEncoding *encoding = &self->encoding;
    int height = encoding->image->pixels.rect.height;

    if (self->copies && !kl_rows_get(encoding->feed->rows, height - 1, height, NULL, error))
        return FALSE;
    return (self->copies ? self->codec->copy : self->codec->encode)(encoding, error) &&
           (!self->trailer || kl_encoding_put_bytes(encoding, self->trailer, error)) &&
           (!self->copies ||
            kl_mapping_check(g_bytes_get_data(encoding->image->file, NULL), error)) &&
           (fflush(encoding->stream) == 0 || kl_file_fail_errno(error));
}

/* By what the feed has seen so far. */
static gboolean attempt(Export *self, KlParts *left_out, GError **error)
{
    KlEncoding *encoding = &self->encoding;

    choose_channels(self);
    encoding->profile = choose_profile(self);
    if (encoding->profile && g_bytes_get_size(encoding->profile) > self->codec->max_profile_bytes) {
        g_clear_pointer(&encoding->profile, g_bytes_unref);
        if (!kl_profile_is_srgb(encoding->image->icc_profile)) {
            g_autoptr(KlRows) converted = kl_rows_to_srgb(encoding->feed->rows);

            return kl_rows_encode(converted, self->codec, encoding->stream, self->options,
                                  encoding->progress, left_out, error);
        }
        if (self->options.replaces_source)
            self->left_out.kinds |= KL_PART_PROFILE;
    }
    note_lost_channels(self);
    choose_metadata(self);
    if (!check_nothing_is_lost(self, error) || !write_file(self, error))
        return FALSE;
    if (left_out)
        kl_parts_merge(left_out, &self->left_out);
    return TRUE;
}

static gboolean empty_stream(FILE *stream, GError **error)
{
    return (fseeko(stream, 0, SEEK_SET) == 0 && ftruncate(fileno(stream), 0) == 0) ||
           kl_file_fail_errno(error);
}

gboolean kl_rows_encode(KlRows *rows, const KlCodec *codec, FILE *stream, KlEncodeOptions options,
                        const KlProgress *progress, KlParts *left_out, GError **error)
{
    KlImage header = *kl_rows_header(rows);
    KlSize size = kl_image_size(&header);
    KlFeed feed = { rows, .grey = codec->holds_grey || codec->holds_palette,
                    .opaque = header.metadata.may_be_opaque };

    if (!kl_codec_check_size(codec, size, error))
        return FALSE;
    for (;;) {
        g_auto(Export) self = export_new(&header, codec, options);

        self.encoding.feed = &feed;
        self.encoding.stream = stream;
        self.encoding.progress = progress;
        feed.grey &= can_be_grey(&self);
        feed.disproved = FALSE;
        if (!kl_encoding_fetch(&self.encoding, 0, CLAMP(FIRST_PIXELS / size.width, 1, size.height),
                               error))
            return FALSE;
        header.pixels.format = feed.at_hand.format;
        if (attempt(&self, left_out, error))
            return TRUE;
        if (!feed.disproved || !empty_stream(stream, error))
            return FALSE;
    }
}

gboolean kl_rows_save(KlRows *rows, const KlCodec *codec, const char *path, KlEncodeOptions options,
                      const KlProgress *progress, KlParts *left_out, GError **error)
{
    g_autoptr(KlNewFile) file = kl_new_file_open(path, error);

    return file &&
           kl_rows_encode(rows, codec, kl_new_file_stream(file), options, progress, left_out,
                          error) &&
           kl_progress_update(progress, 1, error) && kl_new_file_commit(file, error);
}

const KlCodec *kl_codec_for_export(const KlImage *source, const char *path, KlEncodeOptions options,
                                   GError **error)
{
    const KlCodec *own = source->metadata.codec;

    if (own && options.replaces_source) {
        if (kl_codec_check_writable(own, error))
            return own;
        kl_file_prefix_error(error, path);
        return NULL;
    }
    if (own && !kl_codec_reads_path(path))
        return kl_codec_following(own);
    return kl_codec_for_path(path, error);
}

gboolean kl_codec_check_export(const KlCodec *codec, const KlImage *source, KlSize size,
                               KlEncodeOptions options, GError **error)
{
    g_auto(Export) self = export_new(source, codec, options);

    /* A filtered picture is never copied. */
    self.left_out = source->metadata.unread;
    if (options.replaces_source)
        choose_metadata(&self);
    return kl_codec_check_size(codec, size, error) && check_nothing_is_lost(&self, error);
}
