#include "image/exif.h"

#include "image/codec-private.h"
#include "image/orientation.h"
#include "image/profile.h"

#include <math.h>
#include <string.h>

#define INDEX_SRGB "R98"
#define INDEX_ADOBE_RGB "R03"

enum {
    TAG_INTEROP_INDEX = 1,
    TAG_RATING = 18246,
    TAG_RATING_PERCENT = 18249,
    TAG_WINDOWS_TITLE = 40091,
    TAG_WINDOWS_SUBJECT = 40095,
    TAG_WINDOWS_PADDING = 59932,

    ENTRY_BYTES = 12 + 3, /* with the most padding that its values may need */
    MAX_BYTES = 65000,
};

/* Scientific programs describe the arrangement of their pixels in place of the picture, and would
 * misread an export by that. */
static gboolean describes_storage(const KlIfdEntry *entry)
{
    static const char *const starts[] = { "{\"shape\"", "shape=(", "ImageJ=", "<?xml" };

    for (gsize i = 0; entry->tag == TIFFTAG_IMAGEDESCRIPTION && i < G_N_ELEMENTS(starts); i++) {
        gsize length = strlen(starts[i]);

        if (entry->count >= length && memcmp(entry->values, starts[i], length) == 0)
            return TRUE;
    }
    return FALSE;
}

/* The main directory of a TIFF file also says how its pixels are stored, and has previews within
 * XMP and Photoshop's data. So only text and known tags are taken from it. */
static gboolean is_descriptive(const KlIfdEntry *entry)
{
    static const int ranges[][2] = {
        { TIFFTAG_ORIENTATION, TIFFTAG_ORIENTATION },
        { TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION },
        { TIFFTAG_RESOLUTIONUNIT, TIFFTAG_RESOLUTIONUNIT },
        { TIFFTAG_YCBCRPOSITIONING, TIFFTAG_YCBCRPOSITIONING },
        { TAG_RATING, TAG_RATING_PERCENT },
        { EXIFTAG_EXPOSURETIME, EXIFTAG_FNUMBER },
        { EXIFTAG_ISOSPEEDRATINGS, EXIFTAG_SUBJECTAREA },
        { EXIFTAG_USERCOMMENT, EXIFTAG_USERCOMMENT },
        { TAG_WINDOWS_TITLE, TAG_WINDOWS_SUBJECT },
        { EXIFTAG_FLASHENERGY, EXIFTAG_LENSSERIALNUMBER },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(ranges); i++) {
        if (entry->tag >= ranges[i][0] && entry->tag <= ranges[i][1])
            return TRUE;
    }
    return entry->type == TIFF_ASCII && !describes_storage(entry);
}

/* A maker note is in a private format, often with a preview, and with offsets that moving it would
 * break. Offsets of our own are made anew. */
static gboolean is_portable(const KlIfdEntry *entry)
{
    static const int left_out[] = {
        EXIFTAG_MAKERNOTE, TAG_WINDOWS_PADDING, TIFFTAG_XMLPACKET,           TIFFTAG_INKNAMES,
        TIFFTAG_EXIFIFD,   TIFFTAG_GPSIFD,      TIFFTAG_INTEROPERABILITYIFD,
    };
    static const guint8 jpeg_start[] = { 0xff, 0xd8, 0xff };
    gboolean is_bytes = kl_ifd_entry_bytes(entry) == entry->count;

    for (gsize i = 0; i < G_N_ELEMENTS(left_out); i++) {
        if (entry->tag == left_out[i])
            return FALSE;
    }
    return entry->type < TIFF_IFD &&
           !(is_bytes && memmem(entry->values, entry->count, jpeg_start, sizeof jpeg_start));
}

static KlIfd *select_tags(const KlIfd *all, gboolean is_main, gsize *room_bytes)
{
    KlIfd *kept = kl_ifd_new();

    for (guint i = 0; i < all->len; i++) {
        const KlIfdEntry *entry = &g_array_index(all, KlIfdEntry, i);
        gsize size_bytes = ENTRY_BYTES + kl_ifd_entry_bytes(entry);

        if (size_bytes > *room_bytes || (is_main && !is_descriptive(entry)) || !is_portable(entry))
            continue;
        *room_bytes -= size_bytes;
        kl_ifd_put(kept, *entry);
    }
    return kept;
}

static KlIfd *read_child(const KlIfdFile *file, const KlIfd *parent, int tag)
{
    return kl_ifd_read(file, (guint64)kl_ifd_number(parent, tag), NULL);
}

/* The directory that follows the main one is the thumbnail's, and is never read. */
KlExif *kl_exif_read(const KlIfdFile *file, guint64 offset)
{
    g_autoptr(KlIfd) top = kl_ifd_read(file, offset, NULL);
    g_autoptr(KlIfd) photo = read_child(file, top, TIFFTAG_EXIFIFD);
    g_autoptr(KlIfd) gps = read_child(file, top, TIFFTAG_GPSIFD);
    g_autoptr(KlIfd) interop = read_child(file, photo, TIFFTAG_INTEROPERABILITYIFD);
    const KlIfdEntry *orientation = kl_ifd_find(top, TIFFTAG_ORIENTATION);
    gsize room_bytes = MAX_BYTES;
    KlExif *self = g_new0(KlExif, 1);

    self->big_endian = file->big_endian;
    self->gps = select_tags(gps, FALSE, &room_bytes);
    self->interop = select_tags(interop, FALSE, &room_bytes);
    self->photo = select_tags(photo, FALSE, &room_bytes);
    self->main = select_tags(top, TRUE, &room_bytes);
    if (orientation && orientation->count == 1) /* even if long texts left no room */
        kl_ifd_put(self->main, *orientation);
    return self;
}

KlExif *kl_exif_parse(GBytes *bytes)
{
    KlIfdFile file = { 0 };

    if (bytes)
        kl_ifd_file_init(&file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return kl_exif_read(&file, file.first);
}

void kl_exif_free(KlExif *self)
{
    g_array_unref(self->main);
    g_array_unref(self->photo);
    g_array_unref(self->gps);
    g_array_unref(self->interop);
    g_free(self);
}

static KlResolution get_resolution(const KlExif *self)
{
    double unit = kl_ifd_number(self->main, TIFFTAG_RESOLUTIONUNIT);
    double inches = unit == RESUNIT_CENTIMETER ? KL_INCHES_PER_METRE / 100 : 1;

    return kl_resolution_new(kl_ifd_number(self->main, TIFFTAG_XRESOLUTION),
                             kl_ifd_number(self->main, TIFFTAG_YRESOLUTION),
                             unit == RESUNIT_NONE ? 0 : inches);
}

static void set_fraction(KlExif *self, int tag, guint32 *fraction, double value)
{
    fraction[1] = value == round(value) || value > 1e6 ? 1 : 1000;
    fraction[0] = (guint32)lround(value * fraction[1]);
    kl_ifd_set(self->main, tag, TIFF_RATIONAL, 1, fraction);
}

void kl_exif_set_resolution(KlExif *self, KlResolution resolution)
{
    if (resolution.x == 0)
        return;
    self->unit = resolution.is_ratio ? RESUNIT_NONE : RESUNIT_INCH;
    kl_ifd_set(self->main, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, &self->unit);
    set_fraction(self, TIFFTAG_XRESOLUTION, self->fractions[0], resolution.x);
    set_fraction(self, TIFFTAG_YRESOLUTION, self->fractions[1], resolution.y);
}

GBytes *kl_exif_write(KlExif *self, gboolean wide)
{
    g_autoptr(KlIfd) top = g_array_copy(self->main);
    g_autoptr(KlIfd) photo = g_array_copy(self->photo);
    struct {
        KlIfd *ifd, *parent;
        int tag;
        guint32 offset;
    } children[] = {
        { self->interop, photo, TIFFTAG_INTEROPERABILITYIFD },
        { photo, top, TIFFTAG_EXIFIFD },
        { self->gps, top, TIFFTAG_GPSIFD },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(children); i++) {
        if (children[i].ifd->len > 0)
            kl_ifd_set(children[i].parent, children[i].tag, TIFF_LONG, 1, &children[i].offset);
    }
    if (top->len == 0)
        return NULL;

    KlIfdWriter writer = { g_byte_array_new(), self->big_endian, wide };

    /* The first pass finds the offsets. */
    for (int pass = 0; pass < 2; pass++) {
        kl_ifd_writer_start(&writer);
        kl_ifd_writer_add(&writer, top);
        for (gsize i = 0; i < G_N_ELEMENTS(children); i++) {
            if (children[i].ifd->len > 0)
                children[i].offset = kl_ifd_writer_add(&writer, children[i].ifd);
        }
    }
    return g_byte_array_free_to_bytes(writer.bytes);
}

void kl_exif_keep(KlImage *image, const guint8 *data, gsize size_bytes)
{
    gboolean prefixed = size_bytes >= KL_EXIF_PREFIX_BYTES &&
                        memcmp(data, KL_EXIF_PREFIX, KL_EXIF_PREFIX_BYTES) == 0;
    gsize skipped = prefixed ? KL_EXIF_PREFIX_BYTES : 0;

    if (!image->metadata.exif && size_bytes > skipped)
        image->metadata.exif = g_bytes_new(data + skipped, size_bytes - skipped);
}

static KlImage *turn_upright(KlImage *image, double tag, GError **error)
{
    static const KlOrientation by_tag[] = {
        [2] = { .mirror_x = TRUE },
        [3] = { .mirror_x = TRUE, .mirror_y = TRUE },
        [4] = { .mirror_y = TRUE },
        [5] = { .transpose = TRUE },
        [6] = { .transpose = TRUE, .mirror_y = TRUE },
        [7] = { .transpose = TRUE, .mirror_x = TRUE, .mirror_y = TRUE },
        [8] = { .transpose = TRUE, .mirror_x = TRUE },
    };

    if (tag < 2 || tag > 8)
        return kl_image_ref(image);

    KlOrientation orientation = by_tag[(int)tag];
    KlSize size = kl_orientation_output_size(orientation, kl_image_size(image));
    KlImage *upright = kl_image_new(size.width, size.height, image->pixels.format, error);

    if (!upright)
        return NULL;
    kl_orientation_apply(orientation, kl_image_size(image), &image->pixels, &upright->pixels,
                         upright->pixels.rect);
    kl_image_inherit_metadata(upright, image);
    upright->notice = g_strdup(image->notice);
    if (orientation.transpose) {
        upright->metadata.resolution.x = image->metadata.resolution.y;
        upright->metadata.resolution.y = image->metadata.resolution.x;
    }
    return upright;
}

/* A camera that is set to Adobe RGB embeds no profile, and only says this. */
static gboolean says_adobe_rgb(const KlExif *self)
{
    const KlIfdEntry *index = kl_ifd_find(self->interop, TAG_INTEROP_INDEX);

    return index && index->count >= 3 && memcmp(index->values, INDEX_ADOBE_RGB, 3) == 0;
}

KlImage *kl_exif_apply(KlImage *image, GError **error)
{
    KlMetadata *metadata = &image->metadata;
    g_autoptr(KlExif) exif = kl_exif_parse(metadata->exif);

    if (metadata->resolution.x == 0)
        metadata->resolution = get_resolution(exif);
    if (!image->icc_profile && !metadata->png_colour && says_adobe_rgb(exif))
        image->icc_profile = kl_profile_new_adobe_rgb();
    return turn_upright(image, kl_ifd_number(exif->main, TIFFTAG_ORIENTATION), error);
}

static void update_tag(KlIfd *ifd, int tag, TIFFDataType type, const void *value)
{
    if (kl_ifd_find(ifd, tag))
        kl_ifd_set(ifd, tag, type, 1, value);
}

GBytes *kl_exif_for_export(const KlImage *image)
{
    static const guint16 upright = ORIENTATION_TOPLEFT;
    g_autoptr(KlExif) exif = kl_exif_parse(image->metadata.exif);
    KlSize size = kl_image_size(image);

    update_tag(exif->main, TIFFTAG_ORIENTATION, TIFF_SHORT, &upright);
    update_tag(exif->photo, EXIFTAG_PIXELXDIMENSION, TIFF_LONG, &size.width);
    update_tag(exif->photo, EXIFTAG_PIXELYDIMENSION, TIFF_LONG, &size.height);
    /* Something in the file overruled it, and might not in the export. */
    if (!image->icc_profile && says_adobe_rgb(exif))
        kl_ifd_set(exif->interop, TAG_INTEROP_INDEX, TIFF_ASCII, sizeof INDEX_SRGB, INDEX_SRGB);
    if (kl_ifd_find(exif->main, TIFFTAG_XRESOLUTION))
        kl_exif_set_resolution(exif, image->metadata.resolution);
    return kl_exif_write(exif, FALSE);
}
