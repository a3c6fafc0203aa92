#include "codecs/heif/heif-survey.h"

#include "codecs/codec-private.h"
#include "codecs/metadata/embedded.h"

#include <math.h>

enum {
    MATRIX_NONE = 0, /* the planes are green, blue and red */
    FLAG_FULL_RANGE = 0x80,

    /* In the settings of the two decoders. */
    AV1_AT_CHROMA = 2,
    AV1_FLAG_GREY = 0x10,
    HEVC_AT_CHROMA = 16,
    HEVC_CHROMA_BITS = 3,
};

/* ---- Cropping and turning ---- */

/* Of the picture as it is turned so far. */
static void mirror(KlOrientation *self, gboolean left_and_right)
{
    if (left_and_right != self->transpose)
        self->mirror_x = !self->mirror_x;
    else
        self->mirror_y = !self->mirror_y;
}

static void turn_anticlockwise(KlOrientation *self, guint64 quarters)
{
    for (; quarters > 0; quarters--) {
        self->transpose = !self->transpose;
        mirror(self, FALSE);
    }
}

static double take_fraction(KlCursor *numbers)
{
    double numerator = (gint32)kl_cursor_number(numbers, 4);
    double denominator = (double)kl_cursor_number(numbers, 4);

    return denominator > 0 ? numerator / denominator : NAN;
}

/* A clean aperture is a size, and how far its middle is from that of the picture. */
static gboolean crop(KlHeifFraming *self, KlCursor aperture)
{
    KlSize whole = kl_heif_upright_size(self);
    double width = round(take_fraction(&aperture));
    double height = round(take_fraction(&aperture));
    double x = floor(take_fraction(&aperture) + (whole.width - width) / 2);
    double y = floor(take_fraction(&aperture) + (whole.height - height) / 2);

    if (!(x >= 0 && y >= 0 && width >= 1 && height >= 1 && x + width <= whole.width &&
          y + height <= whole.height))
        return FALSE;

    KlRect kept = kl_orientation_input_rect(self->orientation, kl_rect_size(self->shown),
                                            (KlRect){ (int)x, (int)y, (int)width, (int)height });

    self->shown =
        (KlRect){ self->shown.x + kept.x, self->shown.y + kept.y, kept.width, kept.height };
    return TRUE;
}

gboolean kl_heif_framing(const KlHeifItems *items, const KlHeifItem *picture,
                         KlHeifFraming *framing)
{
    KlCursor size = kl_heif_find_property(items, picture, "ispe").contents;

    kl_cursor_skip(&size, 4);

    guint64 width = kl_cursor_number(&size, 4);
    guint64 height = kl_cursor_number(&size, 4);
    KlSize coded = { (int)MIN(width, G_MAXINT), (int)MIN(height, G_MAXINT) };

    *framing = (KlHeifFraming){ coded, kl_rect_of(coded) };
    for (int i = 0; i < kl_heif_item_count_properties(picture); i++) {
        KlBox property = kl_heif_property(items, picture, i);

        if (kl_box_is(&property, "irot"))
            turn_anticlockwise(&framing->orientation, kl_cursor_number(&property.contents, 1) & 3);
        else if (kl_box_is(&property, "imir"))
            mirror(&framing->orientation, (kl_cursor_number(&property.contents, 1) & 1) != 0);
        else if (kl_box_is(&property, "clap") && !crop(framing, property.contents))
            return FALSE;
    }
    return width > 0 && height > 0;
}

const KlHeifItem *kl_heif_find_thumbnail(const KlHeifItems *items, int long_side)
{
    KlHeifFraming framing;

    if (!kl_heif_framing(items, items->primary, &framing))
        return NULL;

    KlSize full = kl_heif_upright_size(&framing);

    for (guint i = 0; i < items->all->len; i++) {
        const KlHeifItem *item = items->all->pdata[i];

        if (item->owner != items->primary || !kl_heif_item_serves_as(item, "thmb") ||
            !kl_heif_framing(items, item, &framing))
            continue;

        KlSize size = kl_heif_upright_size(&framing);

        if (MAX(size.width, size.height) >= long_side &&
            fabs((double)size.width * full.height / full.width - size.height) <= 2)
            return item;
    }
    return NULL;
}

/* ---- Colour ---- */

typedef struct {
    KlCursor profile;
    KlCicp cicp;
    gboolean has_codes, is_rgb;
    gboolean is_narrow; /* of luma and chroma, not of the RGB that they become */
} Colour;

/* Fills in what @self lacks. */
static void gather_colour(const KlHeifItems *items, const KlHeifItem *item, Colour *self)
{
    for (int i = 0; item && i < kl_heif_item_count_properties(item); i++) {
        KlBox property = kl_heif_property(items, item, i);
        KlCursor *data = &property.contents;

        if (!kl_box_is(&property, "colr") || data->size_bytes < 4)
            continue;

        gboolean is_coded = memcmp(data->data, "nclx", 4) == 0;

        kl_cursor_skip(data, 4);
        if (!is_coded && !self->profile.data) {
            self->profile = *data;
        } else if (is_coded && !self->has_codes) {
            self->has_codes = TRUE;
            self->cicp.primaries = (int)kl_cursor_number(data, 2);
            self->cicp.transfer = (int)kl_cursor_number(data, 2);
            self->is_rgb = kl_cursor_number(data, 2) == MATRIX_NONE;
            self->is_narrow = !(kl_cursor_number(data, 1) & FLAG_FULL_RANGE);
        }
    }
}

/* A profile prevails over the codes. A grid may leave both to its tiles. */
static void read_colour(const KlHeifItems *items, const KlHeifItem *picture, KlImage *image)
{
    Colour colour = { .cicp = KL_CICP_SRGB };

    gather_colour(items, picture, &colour);
    gather_colour(items, picture->first_part, &colour);
    if (colour.cicp.primaries == KL_CICP_UNSPECIFIED)
        colour.cicp.primaries = KL_PRIMARIES_BT709;
    if (colour.cicp.transfer == KL_CICP_UNSPECIFIED)
        colour.cicp.transfer = KL_TRANSFER_SRGB;
    if (colour.profile.data)
        image->metadata.profile = g_bytes_new(colour.profile.data, colour.profile.size_bytes);
    else if (!kl_image_set_cicp(image, colour.cicp))
        image->metadata.unread.kinds |= KL_PART_BAD_PROFILE;
    /* Only an encoder that is to lose nothing does without a matrix. */
    image->metadata.was_lossy = !colour.is_rgb;
}

KlHeifGrey kl_heif_grey(const KlHeifItems *items, const KlHeifItem *picture)
{
    KlCursor av1 = kl_heif_find_property(items, picture, "av1C").contents;
    KlCursor hevc = kl_heif_find_property(items, picture, "hvcC").contents;
    Colour colour = { 0 };

    if (!(av1.size_bytes > AV1_AT_CHROMA && av1.data[AV1_AT_CHROMA] & AV1_FLAG_GREY) &&
        !(hevc.size_bytes > HEVC_AT_CHROMA && !(hevc.data[HEVC_AT_CHROMA] & HEVC_CHROMA_BITS)))
        return KL_HEIF_NOT_GREY;
    gather_colour(items, picture, &colour);
    return colour.is_narrow ? KL_HEIF_NARROW_GREY : KL_HEIF_FULL_GREY;
}

/* ---- All else ---- */

static void note_properties(const KlHeifItems *items, KlMetadata *metadata)
{
    for (int i = 0; i < kl_heif_item_count_properties(items->primary); i++) {
        KlBox property = kl_heif_property(items, items->primary, i);

        if (kl_box_is(&property, "pasp")) {
            double width = (double)kl_cursor_number(&property.contents, 4);
            double height = (double)kl_cursor_number(&property.contents, 4);

            metadata->resolution = kl_resolution_new(height, width, 0);
        } else if (kl_box_type_is_among(property.type, "clli mdcv amve udes altt crtt mdft")) {
            metadata->unread.kinds |=
                KL_PART_OTHER_METADATA; /* of HDR's brightness; texts; dates */
        } else if (property.start &&
                   !kl_box_type_is_among(
                       property.type, "ispe pixi av1C hvcC colr irot imir clap a1op a1lx lsel")) {
            kl_parts_add_unknown(&metadata->unread, "%s", property.type);
        }
    }
}

static guint auxiliary_part(const KlHeifItems *items, const KlHeifItem *item)
{
    KlCursor kind = kl_heif_find_property(items, item, "auxC").contents;

    if (kl_bytes_contain(kind.data, kind.size_bytes, "auxiliary:alpha") ||
        kl_bytes_contain(kind.data, kind.size_bytes, "2015:auxid:1"))
        return 0;
    return kl_bytes_contain(kind.data, kind.size_bytes, "gainmap") ? KL_PART_GAIN_MAP
                                                                   : KL_PART_CHANNELS;
}

/* 0 if @item is read, or is accounted for by the one that it belongs to. */
static guint part_of(const KlHeifItems *items, const KlHeifItem *item)
{
    gboolean is_known_metadata = item->is_xmp || kl_heif_item_is(item, "Exif");

    if (item == items->primary || item->is_part || (item->owner && item->owner != items->primary))
        return 0;
    if (kl_heif_item_is(item, "tmap"))
        return KL_PART_GAIN_MAP;
    if (kl_heif_item_serves_as(item, "thmb"))
        return KL_PART_PREVIEW;
    if (kl_heif_item_serves_as(item, "auxl"))
        return auxiliary_part(items, item);
    if (is_known_metadata)
        return item->owner ? 0 : KL_PART_UNREAD_METADATA;
    return item->owner || kl_box_type_is_among(item->type, "mime uri ") ? KL_PART_OTHER_METADATA
                                                                        : KL_PART_PICTURES;
}

void kl_heif_survey(const KlHeifItems *items, const KlHeifItem *picture, KlImage *image)
{
    KlParts *unread = &image->metadata.unread;

    kl_parts_merge(unread, &items->beside);
    for (guint i = 0; i < items->all->len; i++)
        unread->kinds |= part_of(items, items->all->pdata[i]);
    if (kl_heif_item_is(items->primary, "iovl"))
        unread->kinds |= KL_PART_LAYERS;
    note_properties(items, &image->metadata);
    read_colour(items, picture, image);
}
