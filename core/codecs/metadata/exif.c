#include "codecs/metadata/exif.h"

#include "codecs/boxes.h"
#include "codecs/codec-private.h"
#include "image/profile.h"

#include <math.h>
#include <string.h>

static KlIfd *take_child(const KlIfdFile *file, KlIfd *parent, int tag)
{
    KlIfd *child = kl_ifd_read(file, (guint64)kl_ifd_number(parent, tag), NULL);

    kl_ifd_remove(parent, tag);
    return child;
}

/* The directory that follows the main one is the thumbnail's, and is never read. */
KlExif *kl_exif_read(const KlIfdFile *file, guint64 offset)
{
    KlExif *self = g_new0(KlExif, 1);

    self->big_endian = file->big_endian;
    self->main = kl_ifd_read(file, offset, NULL);
    self->photo = take_child(file, self->main, TIFFTAG_EXIFIFD);
    self->gps = take_child(file, self->main, TIFFTAG_GPSIFD);
    self->interop = take_child(file, self->photo, TIFFTAG_INTEROPERABILITYIFD);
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

    if (size_bytes > skipped)
        kl_metadata_keep_block(&image->metadata, &image->metadata.exif, data + skipped,
                               size_bytes - skipped);
}

void kl_exif_keep_boxed(KlImage *image, const guint8 *data, gsize size_bytes)
{
    KlCursor block = { data, size_bytes };

    kl_cursor_skip(&block, kl_cursor_number(&block, 4));
    if (block.is_overrun)
        image->metadata.unread.kinds |= KL_PART_UNREAD_METADATA;
    else
        kl_exif_keep(image, block.data, block.size_bytes);
}

void kl_exif_read_orientation(KlImage *image)
{
    if (image->metadata.orientation)
        return;

    g_autoptr(KlExif) exif = kl_exif_parse(image->metadata.exif);
    double orientation = kl_ifd_number(exif->main, TIFFTAG_ORIENTATION);

    image->metadata.orientation =
        orientation >= 0 && orientation <= ORIENTATION_LEFTBOT ? (int)orientation : 0;
}

static const KlOrientation by_tag[] = {
    [2] = { .mirror_x = TRUE },
    [3] = { .mirror_x = TRUE, .mirror_y = TRUE },
    [4] = { .mirror_y = TRUE },
    [5] = { .transpose = TRUE },
    [6] = { .transpose = TRUE, .mirror_y = TRUE },
    [7] = { .transpose = TRUE, .mirror_x = TRUE, .mirror_y = TRUE },
    [8] = { .transpose = TRUE, .mirror_x = TRUE },
};

KlOrientation kl_exif_orientation(const KlImage *image)
{
    return by_tag[image->metadata.orientation];
}

int kl_exif_orientation_tag(KlOrientation orientation)
{
    int tag = ORIENTATION_LEFTBOT;

    while (tag > ORIENTATION_TOPLEFT && memcmp(&by_tag[tag], &orientation, sizeof orientation) != 0)
        tag--;
    return tag;
}

gboolean kl_exif_says_adobe_rgb(const KlExif *self)
{
    const KlIfdEntry *index = kl_ifd_find(self->interop, KL_EXIF_TAG_INTEROP_INDEX);

    return index && index->count >= 3 && memcmp(index->values, "R03", 3) == 0;
}

/* What programs write when they know no better. */
static gboolean is_placeholder(KlResolution resolution)
{
    return resolution.x == 0 ||
           (resolution.x == resolution.y && (resolution.x == 72 || resolution.x == 96));
}

void kl_exif_apply(KlImage *image)
{
    KlMetadata *metadata = &image->metadata;
    g_autoptr(KlExif) exif = kl_exif_parse(metadata->exif);
    KlResolution resolution = get_resolution(exif);

    if (metadata->resolution.x == 0 ||
        (is_placeholder(metadata->resolution) && !is_placeholder(resolution)))
        metadata->resolution = resolution;
    if (!image->icc_profile && !metadata->png_colour && kl_exif_says_adobe_rgb(exif))
        image->icc_profile = kl_profile_new_adobe_rgb();
}
