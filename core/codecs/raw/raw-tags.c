#include "codecs/raw/raw-tags.h"

#include "codecs/metadata/exif-export.h"

#include <string.h>

enum {
    PHOTOMETRIC_LINEAR_RAW = 34892,
    MAX_CHECKED_CHILDREN = 8,
    /* A file that is not a TIFF has its tags within so many bytes of its start. */
    SEARCHED_BYTES = 1 << 20,
    MAX_VALUE_BYTES = 1 << 16,
    MAX_TAGS = 256,
};

static gboolean has_sensor_data(const KlIfd *tags)
{
    double photometric = kl_ifd_number(tags, TIFFTAG_PHOTOMETRIC);

    return photometric == PHOTOMETRIC_CFA || photometric == PHOTOMETRIC_LINEAR_RAW;
}

gboolean kl_raw_is_disguised_as_tiff(const guint8 *data, gsize size_bytes)
{
    KlIfdFile file;

    if (!kl_ifd_file_init(&file, data, size_bytes))
        return FALSE;

    g_autoptr(KlIfd) first = kl_ifd_read(&file, file.first, NULL);
    const KlIfdEntry *children = kl_ifd_find(first, TIFFTAG_SUBIFD);
    guint64 kind = (guint64)kl_ifd_number(first, TIFFTAG_SUBFILETYPE);

    if (kl_ifd_find(first, TIFFTAG_DNGVERSION) || has_sensor_data(first) ||
        (children && kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK) &&
         kl_ifd_find(first, TIFFTAG_MAKE)))
        return TRUE;
    for (guint32 i = 0; children && i < MIN(children->count, MAX_CHECKED_CHILDREN); i++) {
        g_autoptr(KlIfd) child =
            kl_ifd_read(&file, (guint64)kl_ifd_entry_number(children, i), NULL);

        if (has_sensor_data(child))
            return TRUE;
    }
    return FALSE;
}

/* The TIFF structure that follows these bytes. If there is none, it has no directory. */
static KlIfdFile structure_after(const guint8 *data, gsize size_bytes, const char *mark,
                                 gsize mark_bytes)
{
    const guint8 *found = memmem(data, MIN(size_bytes, SEARCHED_BYTES), mark, mark_bytes);
    KlIfdFile file = { 0 };

    if (found)
        kl_ifd_file_init(&file, found + mark_bytes, size_bytes - (found - data) - mark_bytes);
    return file;
}

static void replace_directory(KlIfd **ifd, KlIfdFile file)
{
    g_array_unref(*ifd);
    *ifd = kl_ifd_read(&file, file.first, NULL);
}

static KlExif *find_exif(const guint8 *data, gsize size_bytes)
{
    KlIfdFile file = { 0 };

    if (kl_ifd_file_init(&file, data, size_bytes))
        return kl_exif_read(&file, file.first);

    /* Canon's CR3 has a box for each directory. */
    file = structure_after(data, size_bytes, "CMT1", 4);
    if (file.first) {
        KlExif *exif = kl_exif_read(&file, file.first);

        replace_directory(&exif->photo, structure_after(data, size_bytes, "CMT2", 4));
        replace_directory(&exif->gps, structure_after(data, size_bytes, "CMT4", 4));
        return exif;
    }

    /* Fujifilm's tags are in the JPEG preview. */
    file = structure_after(data, size_bytes, KL_EXIF_PREFIX, KL_EXIF_PREFIX_BYTES);
    return kl_exif_read(&file, file.first);
}

/* The rest of the main directory says how to develop the picture. A colour space that the camera
 * names is that of its own previews. */
static gboolean stays_true(int tag, gboolean is_main)
{
    if (tag == EXIFTAG_COLORSPACE || tag == EXIFTAG_GAMMA || tag == TIFFTAG_WHITEPOINT ||
        tag == TIFFTAG_PRIMARYCHROMATICITIES)
        return FALSE;
    return !is_main || kl_exif_tag_is_descriptive(tag) || tag == TIFFTAG_CAMERASERIALNUMBER;
}

static void select_tags(KlIfd *ifd, gboolean is_main, KlParts *unread)
{
    for (guint i = ifd->len; i-- > 0;) {
        const KlIfdEntry *entry = &g_array_index(ifd, KlIfdEntry, i);
        gboolean is_notes = entry->tag == EXIFTAG_MAKERNOTE || entry->tag == TIFFTAG_DNGPRIVATEDATA;
        gboolean is_wanted = !is_notes && stays_true(entry->tag, is_main);
        gboolean fits =
            i < MAX_TAGS && entry->type < TIFF_IFD && kl_ifd_entry_bytes(entry) <= MAX_VALUE_BYTES;

        unread->kinds |= is_notes             ? KL_PART_MAKER_NOTES
                         : is_wanted && !fits ? KL_PART_OTHER_METADATA
                                              : 0;
        if (!is_wanted || !fits)
            g_array_remove_index(ifd, i);
    }
}

void kl_raw_read_tags(const guint8 *data, gsize size_bytes, KlMetadata *metadata)
{
    g_autoptr(KlExif) exif = find_exif(data, size_bytes);
    const KlIfdEntry *iptc = kl_ifd_find(exif->main, TIFFTAG_RICHTIFFIPTC);

    if (iptc)
        kl_metadata_keep_block(metadata, &metadata->iptc, iptc->values, kl_ifd_entry_bytes(iptc));
    select_tags(exif->main, TRUE, &metadata->unread);
    select_tags(exif->photo, FALSE, &metadata->unread);
    select_tags(exif->gps, FALSE, &metadata->unread);
    g_array_set_size(exif->interop, 0); /* it too names a colour space */
    metadata->exif = kl_exif_write(exif, FALSE);
    if (!metadata->exif)
        metadata->unread.kinds |= KL_PART_OTHER_METADATA; /* it is in a form of the maker's own */
}
