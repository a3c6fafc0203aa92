#include "image/exif.h"

#include "image/orientation.h"

#include <libexif/exif-data.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExifData, exif_data_unref)

static ExifData *parse(GBytes *tiff)
{
    g_autoptr(GByteArray) block = g_byte_array_new();
    ExifData *exif = exif_data_new();

    g_byte_array_append(block, (const guint8 *)KL_EXIF_PREFIX, KL_EXIF_PREFIX_BYTES);
    g_byte_array_append(block, g_bytes_get_data(tiff, NULL), g_bytes_get_size(tiff));
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION); /* invent no tags */
    exif_data_load_data(exif, block->data, block->len);
    return exif;
}

static int orientation_tag(const KlImage *image)
{
    if (!image->metadata.exif)
        return 1;

    g_autoptr(ExifData) exif = parse(image->metadata.exif);
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);

    if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2)
        return 1;
    return exif_get_short(entry->data, exif_data_get_byte_order(exif));
}

KlImage *kl_exif_turn_upright(KlImage *image, GError **error)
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
    int tag = orientation_tag(image);

    if (tag < 2 || tag > 8)
        return kl_image_ref(image);

    KlSize size = kl_orientation_output_size(by_tag[tag], kl_image_size(image));
    KlImage *upright = kl_image_new(size.width, size.height, image->pixels.format, error);

    if (!upright)
        return NULL;
    kl_orientation_apply(by_tag[tag], kl_image_size(image), &image->pixels, &upright->pixels,
                         upright->pixels.rect);
    kl_image_inherit_metadata(upright, image);
    return upright;
}

/* Changes a number, if the tag is there. */
static void update_tag(ExifData *exif, ExifIfd ifd, ExifTag tag, int value)
{
    ExifEntry *entry = exif_content_get_entry(exif->ifd[ifd], tag);

    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        exif_set_short(entry->data, exif_data_get_byte_order(exif), value);
    else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
        exif_set_long(entry->data, exif_data_get_byte_order(exif), value);
}

static void drop_thumbnail(ExifData *exif)
{
    ExifContent *tags = exif->ifd[EXIF_IFD_1];

    while (tags->count > 0)
        exif_content_remove_entry(tags, tags->entries[0]);
    g_clear_pointer(&exif->data, free);
    exif->size = 0;
}

GBytes *kl_exif_for_export(const KlImage *image)
{
    if (!image->metadata.exif)
        return NULL;

    g_autoptr(ExifData) exif = parse(image->metadata.exif);
    g_autofree unsigned char *block = NULL;
    unsigned size = 0;

    update_tag(exif, EXIF_IFD_0, EXIF_TAG_ORIENTATION, 1);
    update_tag(exif, EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION, image->pixels.rect.width);
    update_tag(exif, EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION, image->pixels.rect.height);
    drop_thumbnail(exif);
    exif_data_save_data(exif, &block, &size);
    if (size <= KL_EXIF_PREFIX_BYTES)
        return NULL;
    return g_bytes_new(block + KL_EXIF_PREFIX_BYTES, size - KL_EXIF_PREFIX_BYTES);
}
