/* HEIC and AVIF, through libheif: the same container around HEVC or AV1. */
#include "base/error.h"
#include "base/parallel.h"
#include "codecs/heif/heif-library.h"
#include "codecs/heif/heif-plain.h"
#include "codecs/heif/heif-survey.h"
#include "codecs/heif/heif-write.h"
#include "codecs/metadata/exif.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_SIDE = 32768, /* libheif's */
};

typedef struct {
    KlDecoder decoder;
    const char *name;
    KlHeifItems *items;
    GBytes *plain;
    struct heif_context *context;
    struct heif_image_handle *primary, *thumbnail;
    KlHeifFraming framing;
    KlHeifGrey grey;
} Heif;

/* ---- The header ---- */

static void read_metadata(const Heif *self, KlImage *image)
{
    for (guint i = 0; i < self->items->all->len; i++) {
        const KlHeifItem *item = self->items->all->pdata[i];

        if (item->owner != self->items->primary || !(item->is_xmp || kl_heif_item_is(item, "Exif")))
            continue;

        gsize size_bytes = kl_heif.image_handle_get_metadata_size(self->primary, item->id);
        g_autofree guint8 *data = g_malloc(size_bytes);

        if (!data || kl_heif.image_handle_get_metadata(self->primary, item->id, data).code)
            image->metadata.unread.kinds |= KL_PART_UNREAD_METADATA;
        else if (item->is_xmp)
            kl_metadata_keep_block(&image->metadata, &image->metadata.xmp, data, size_bytes);
        else
            kl_exif_keep_boxed(image, data, size_bytes);
    }
}

static gboolean frame(Heif *self, const KlHeifItem *picture, GError **error)
{
    gboolean is_sound = kl_heif_framing(self->items, picture, &self->framing);
    KlSize coded = self->framing.coded;

    return kl_codec_check_loose_claim(coded.width, coded.height, self->decoder.size_bytes, error) &&
           (is_sound || kl_codec_fail_invalid(self->name, NULL, error));
}

static gboolean open_context(Heif *self, GError **error)
{
    self->plain = kl_heif_plain_copy(self->items);
    if (!self->plain)
        return kl_codec_fail_memory(error);
    self->context = kl_heif.context_alloc();
    kl_heif.context_set_max_decoding_threads(self->context, kl_parallel_threads());
    return kl_heif_check(kl_heif.context_read_from_memory_without_copy(
                             self->context, g_bytes_get_data(self->plain, NULL),
                             g_bytes_get_size(self->plain), NULL),
                         self->name, error) &&
           kl_heif_check(kl_heif.context_get_primary_image_handle(self->context, &self->primary),
                         self->name, error);
}

/* In case a photo has more that is new than the plain copy takes away. */
static gboolean blame_version(const Heif *self, GError **error)
{
    for (guint i = 0; !LIBHEIF_HAVE_VERSION(1, 18, 0) && i < self->items->all->len; i++) {
        if (kl_heif_item_is(self->items->all->pdata[i], "tmap")) {
            g_prefix_error(error, "%s. ",
                           _("HDR photos such as those of iOS 18 may need libheif 1.18 or later"));
            break;
        }
    }
    return FALSE;
}

static struct heif_image_handle *handle_of(const Heif *self)
{
    return self->thumbnail ? self->thumbnail : self->primary;
}

/* The thumbnail, if that will do. */
static const KlHeifItem *choose_picture(Heif *self)
{
    int side = self->decoder.enough_side;
    const KlHeifItem *small = side ? kl_heif_find_thumbnail(self->items, side) : NULL;

    if (!small || kl_heif.image_handle_has_alpha_channel(self->primary) ||
        kl_heif.image_handle_get_thumbnail(self->primary, small->id, &self->thumbnail).code)
        return self->items->primary;
    self->decoder.full_size = kl_heif_upright_size(&self->framing);
    return small;
}

static gboolean open_file(Heif *self, const KlCodec *codec, GError **error)
{
    KlDecoder *decoder = &self->decoder;

    self->name = codec->name;
    self->items = kl_heif_items_read(decoder->data, decoder->size_bytes, self->name, error);
    if (!self->items || !frame(self, self->items->primary, error) ||
        !kl_codec_check_size(codec, self->framing.coded, error) || !kl_heif_load(self->name, error))
        return FALSE;
    if (!open_context(self, error))
        return blame_version(self, error);

    const KlHeifItem *picture = choose_picture(self);
    int bits = kl_heif.image_handle_get_luma_bits_per_pixel(handle_of(self));
    gboolean has_alpha = kl_heif.image_handle_has_alpha_channel(handle_of(self));

    if (!frame(self, picture, error))
        return FALSE;

    KlImage *image = decoder->image =
        kl_image_new_header(self->framing.shown.width, self->framing.shown.height,
                            kl_format_for(bits > 8 ? 16 : 8, !has_alpha), NULL);

    image->metadata.orientation = kl_exif_orientation_tag(self->framing.orientation);
    image->metadata.sample_bits = MAX(bits, 8);
    self->grey = kl_heif_grey(self->items, picture);
    image->metadata.was_grey = self->grey != KL_HEIF_NOT_GREY;
    image->metadata.had_alpha = has_alpha;
    kl_heif_survey(self->items, picture, image);
    read_metadata(self, image);
    return TRUE;
}

static gboolean open_heic(KlDecoder *decoder, GError **error)
{
    return open_file((Heif *)decoder, &kl_codec_heic, error);
}

static gboolean open_avif(KlDecoder *decoder, GError **error)
{
    return open_file((Heif *)decoder, &kl_codec_avif, error);
}

static void close_file(KlDecoder *decoder)
{
    Heif *self = (Heif *)decoder;

    if (self->thumbnail)
        kl_heif.image_handle_release(self->thumbnail);
    if (self->primary)
        kl_heif.image_handle_release(self->primary);
    if (self->context)
        kl_heif.context_free(self->context);
    g_bytes_unref(self->plain);
    g_clear_pointer(&self->items, kl_heif_items_free);
}

/* ---- The pixels ---- */

typedef struct {
    const guint8 *data; /* NULL for no alpha */
    int stride_bytes;
    gboolean is_deep;
    guint black, white;
} Plane;

typedef struct {
    Plane planes[4];
    KlRect shown;
    gboolean is_premultiplied;
    const KlPixels *out;
} Planes;

static gboolean find_plane(const Heif *self, struct heif_image *decoded, enum heif_channel channel,
                           Plane *plane)
{
    int bits = kl_heif.image_get_bits_per_pixel_range(decoded, channel);
    gboolean is_narrow = channel == heif_channel_Y && self->grey == KL_HEIF_NARROW_GREY;

    if (bits < 8 || bits > 16)
        return FALSE;
    plane->data = kl_heif.image_get_plane(decoded, channel, &plane->stride_bytes);
    plane->is_deep = bits > 8;
    plane->black = is_narrow ? 16U << (bits - 8) : 0;
    plane->white = is_narrow ? 235U << (bits - 8) : (1U << bits) - 1;
    return plane->data &&
           kl_heif.image_get_width(decoded, channel) >= kl_rect_right(self->framing.shown) &&
           kl_heif.image_get_height(decoded, channel) >= kl_rect_bottom(self->framing.shown);
}

static void interleave_row(int y, void *data)
{
    const Planes *self = data;
    KlFormat format = self->out->format;
    guint max = kl_format_max(format);

    for (int x = 0; x < self->shown.width; x++) {
        void *pixel = kl_pixels_at(self->out, x, y);
        guint alpha = max;

        for (int c = 3; c >= 0; c--) {
            const Plane *plane = &self->planes[c];
            guint value = max;

            if (plane->data) {
                const void *row = plane->data + (gsize)(self->shown.y + y) * plane->stride_bytes;
                guint stored = plane->is_deep ? ((const guint16 *)row)[self->shown.x + x]
                                              : ((const guint8 *)row)[self->shown.x + x];

                value = kl_codec_rescale(CLAMP(stored, plane->black, plane->white) - plane->black,
                                         plane->white - plane->black, max);
            }
            if (c == 3)
                alpha = value;
            else if (self->is_premultiplied && alpha > 0)
                value = kl_codec_rescale(MIN(value, alpha), alpha, max);
            kl_pixel_set_channel(pixel, format, c, (int)value);
        }
    }
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *pixels, GError **error)
{
    static const enum heif_channel channels[] = { heif_channel_R, heif_channel_G, heif_channel_B,
                                                  heif_channel_Alpha };
    Heif *self = (Heif *)decoder;
    struct heif_image *decoded = NULL;
    Planes planes = { .shown = self->framing.shown,
                      .is_premultiplied =
                          kl_heif.image_handle_is_premultiplied_alpha(handle_of(self)),
                      .out = pixels };
    gboolean is_whole = TRUE;

    if (!kl_heif_check(
            kl_heif.decode_image(handle_of(self), &decoded,
                                 self->grey ? heif_colorspace_monochrome : heif_colorspace_RGB,
                                 self->grey ? heif_chroma_monochrome : heif_chroma_444, NULL),
            self->name, error))
        return FALSE;
    for (int c = 0; c < (decoder->image->metadata.had_alpha ? 4 : 3); c++)
        is_whole &= find_plane(self, decoded, self->grey && c < 3 ? heif_channel_Y : channels[c],
                               &planes.planes[c]);
    if (is_whole)
        kl_parallel_for(pixels->rect.height, interleave_row, &planes);
    kl_heif.image_release(decoded);
    return is_whole || kl_codec_fail_invalid(self->name, NULL, error);
}

const KlCodec kl_codec_heic = {
    .name = "HEIC",
    .mime_type = "image/heif",
    .extensions = { "heic", "heif", "hif" },
    .max_side = MAX_SIDE,
    .stand_in = &kl_codec_jpeg,
    .decoder_bytes = sizeof(Heif),
    .open = open_heic,
    .read = read_rows,
    .close = close_file,
};

const KlCodec kl_codec_avif = {
    .name = "AVIF",
    .mime_type = "image/avif",
    .extensions = { "avif" },
    .lossy = TRUE,
    .best_is_lossless = TRUE,
    .holds_alpha = TRUE,
    .holds_grey = TRUE,
    .holds_exif = TRUE,
    .max_depth = 16,
    .max_stored_bits = KL_AVIF_MAX_BITS,
    .max_side = MAX_SIDE,
    .max_profile_bytes = 4 << 20,
    .decoder_bytes = sizeof(Heif),
    .open = open_avif,
    .read = read_rows,
    .close = close_file,
    .read_bytes_per_pixel = 16,
    .write_bytes_per_pixel = 35,
    .write_ms_per_pixel = 5e-4,
    .encode = kl_avif_write,
};
