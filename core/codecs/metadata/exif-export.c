/* For a new file, chosen tags are written afresh. A file that is replaced keeps its very bytes,
 * with a few changed where they lie: maker notes are in private formats, with offsets that moving
 * them would break. */
#include "codecs/metadata/exif-export.h"

#include "codecs/metadata/embedded.h"

enum {
    TAG_RATING = 18246,
    TAG_RATING_PERCENT = 18249,
    TAG_OFFSET_TIME_DIGITIZED = 36882,
    TAG_WINDOWS_TITLE = 40091,
    TAG_WINDOWS_SUBJECT = 40095,
    TAG_METADATA_SOFTWARE = 42044,
    TAG_WINDOWS_PADDING = 59932,
    TAG_WINDOWS_OFFSET = 59933,
    TAG_RAW_CONVERTER_OWNER = 65000,
    TAG_RAW_CONVERTER_SERIAL = 65001,

    ENTRY_BYTES = 12 + 3, /* with the most padding that its values may need */
    MAX_BYTES = 65000,
    MAX_PADDING_BYTES = 4,
    /* Unknown values of more than this may be a picture in any form. */
    MAX_OPAQUE_BYTES = 64,
};

gboolean kl_exif_tag_is_descriptive(int tag)
{
    static const int ranges[][2] = {
        { TIFFTAG_DOCUMENTNAME, TIFFTAG_MODEL },
        { TIFFTAG_ORIENTATION, TIFFTAG_ORIENTATION },
        { TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION },
        { TIFFTAG_PAGENAME, TIFFTAG_YPOSITION },
        { TIFFTAG_RESOLUTIONUNIT, TIFFTAG_PAGENUMBER },
        { TIFFTAG_SOFTWARE, TIFFTAG_DATETIME },
        { TIFFTAG_ARTIST, TIFFTAG_HOSTCOMPUTER },
        { TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES },
        { TIFFTAG_YCBCRPOSITIONING, TIFFTAG_YCBCRPOSITIONING },
        { TAG_RATING, TAG_RATING_PERCENT },
        { TIFFTAG_COPYRIGHT, EXIFTAG_FNUMBER },
        { EXIFTAG_EXPOSUREPROGRAM, EXIFTAG_SPECTRALSENSITIVITY },
        { EXIFTAG_ISOSPEEDRATINGS, EXIFTAG_ISOSPEEDLATITUDEZZZ },
        { EXIFTAG_EXIFVERSION, TAG_OFFSET_TIME_DIGITIZED },
        { EXIFTAG_COMPONENTSCONFIGURATION, EXIFTAG_SUBJECTAREA },
        { EXIFTAG_USERCOMMENT, EXIFTAG_SUBSECTIMEDIGITIZED },
        { EXIFTAG_TEMPERATURE, EXIFTAG_CAMERAELEVATIONANGLE },
        { TAG_WINDOWS_TITLE, TAG_WINDOWS_SUBJECT },
        { EXIFTAG_FLASHPIXVERSION, EXIFTAG_RELATEDSOUNDFILE },
        { EXIFTAG_FLASHENERGY, TAG_METADATA_SOFTWARE },
        { EXIFTAG_COMPOSITEIMAGE, EXIFTAG_SOURCEEXPOSURETIMESOFCOMPOSITEIMAGE },
        { EXIFTAG_GAMMA, EXIFTAG_GAMMA },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(ranges); i++) {
        if (tag >= ranges[i][0] && tag <= ranges[i][1])
            return TRUE;
    }
    return FALSE;
}

gboolean kl_exif_describes_arrangement(const KlIfdEntry *entry)
{
    static const char *const starts[] = { "{\"shape\"", "shape=(", "ImageJ=", "<?xml" };

    for (gsize i = 0; entry->tag == TIFFTAG_IMAGEDESCRIPTION && i < G_N_ELEMENTS(starts); i++) {
        gsize length = strlen(starts[i]);

        if (entry->count >= length && memcmp(entry->values, starts[i], length) == 0)
            return TRUE;
    }
    return FALSE;
}

/* ---- For a new file ---- */

static guint private_part(int tag)
{
    switch (tag) {
    case EXIFTAG_BODYSERIALNUMBER:
    case EXIFTAG_LENSSERIALNUMBER:
    case EXIFTAG_IMAGEUNIQUEID:
    case TIFFTAG_CAMERASERIALNUMBER:
    case TAG_RAW_CONVERTER_SERIAL:
        return KL_PART_SERIALS;
    case EXIFTAG_CAMERAOWNERNAME:
    case TAG_RAW_CONVERTER_OWNER:
        return KL_PART_OWNER;
    case TIFFTAG_DOCUMENTNAME: /* a path, which has the user's name */
    case TIFFTAG_HOSTCOMPUTER:
        return KL_PART_OTHER_METADATA;
    default:
        return 0;
    }
}

/* They would be untrue of the export, and are not missed. */
static gboolean is_about_storage(const KlIfdEntry *entry, gboolean is_main)
{
    int tag = entry->tag;

    return tag == TAG_WINDOWS_PADDING || tag == TAG_WINDOWS_OFFSET ||
           kl_exif_describes_arrangement(entry) ||
           (is_main && tag < TIFFTAG_XMLPACKET && !kl_exif_tag_is_descriptive(tag));
}

/* The part that @entry of @ifd belongs to, if @keep leaves that out; or else 0. */
static guint judge(const KlExif *exif, const KlIfd *ifd, const KlIfdEntry *entry, KlKeep keep)
{
    gsize size_bytes = kl_ifd_entry_bytes(entry);

    if (entry->tag == EXIFTAG_MAKERNOTE)
        return KL_PART_MAKER_NOTES;
    if (kl_embedded_picture_in(entry->values, size_bytes))
        return KL_PART_PREVIEW;
    if (entry->type >= TIFF_IFD || entry->tag == TIFFTAG_XMLPACKET)
        return KL_PART_OTHER_METADATA;
    if (ifd == exif->gps)
        return keep < KL_KEEP_PRIVATE ? KL_PART_LOCATION : 0;
    if (private_part(entry->tag))
        return keep < KL_KEEP_PRIVATE ? private_part(entry->tag) : 0;
    if (ifd == exif->interop ? size_bytes <= 4 : kl_exif_tag_is_descriptive(entry->tag))
        return 0;

    /* A single long number may be an offset. */
    gboolean is_plain =
        entry->type == TIFF_ASCII || (entry->type != TIFF_LONG && size_bytes <= MAX_OPAQUE_BYTES);

    return is_plain && keep >= KL_KEEP_PRIVATE ? 0 : KL_PART_OTHER_METADATA;
}

static void select_tags(KlExif *exif, KlIfd *ifd, KlKeep keep, KlParts *left_out)
{
    for (guint i = ifd->len; i-- > 0;) {
        const KlIfdEntry *entry = &g_array_index(ifd, KlIfdEntry, i);
        gboolean is_storage = is_about_storage(entry, ifd == exif->main);
        guint part = is_storage ? 0 : judge(exif, ifd, entry, keep);

        /* Cameras with no fix write only the version of the GPS tags. */
        if (ifd != exif->gps || entry->tag != GPSTAG_VERSIONID)
            left_out->kinds |= part;
        if (is_storage || part)
            g_array_remove_index(ifd, i);
    }
}

/* The longest values go, until the rest fits. */
static void fit(KlIfd *const *ifds, gsize count, KlParts *left_out)
{
    for (;;) {
        const KlIfdEntry *longest = NULL;
        KlIfd *home = NULL;
        gsize total_bytes = 0;

        for (gsize d = 0; d < count; d++) {
            for (guint i = 0; i < ifds[d]->len; i++) {
                const KlIfdEntry *entry = &g_array_index(ifds[d], KlIfdEntry, i);

                total_bytes += ENTRY_BYTES + kl_ifd_entry_bytes(entry);
                if (!longest || kl_ifd_entry_bytes(entry) > kl_ifd_entry_bytes(longest)) {
                    longest = entry;
                    home = ifds[d];
                }
            }
        }
        if (!longest || total_bytes <= MAX_BYTES)
            return;
        kl_ifd_remove(home, longest->tag);
        left_out->kinds |= KL_PART_OTHER_METADATA;
    }
}

static void update_tag(KlIfd *ifd, int tag, TIFFDataType type, const void *value)
{
    if (kl_ifd_find(ifd, tag))
        kl_ifd_set(ifd, tag, type, 1, value);
}

static GBytes *write_afresh(const KlExifExport *export, KlParts *left_out)
{
    static const char srgb_index[] = "R98";
    g_autoptr(KlExif) exif = kl_exif_parse(export->keep == KL_KEEP_NOTHING ? NULL : export->exif);
    KlIfd *const ifds[] = { exif->main, exif->photo, exif->gps, exif->interop };
    guint16 orientation = export->orientation;

    for (gsize i = 0; i < G_N_ELEMENTS(ifds); i++)
        select_tags(exif, ifds[i], export->keep, left_out);
    fit(ifds, G_N_ELEMENTS(ifds), left_out);
    if (orientation != ORIENTATION_TOPLEFT || kl_ifd_find(exif->main, TIFFTAG_ORIENTATION))
        kl_ifd_set(exif->main, TIFFTAG_ORIENTATION, TIFF_SHORT, 1, &orientation);
    update_tag(exif->photo, EXIFTAG_PIXELXDIMENSION, TIFF_LONG, &export->size.width);
    update_tag(exif->photo, EXIFTAG_PIXELYDIMENSION, TIFF_LONG, &export->size.height);
    /* Something in the file overruled it, and might not in the export. */
    if (export->is_srgb && kl_exif_says_adobe_rgb(exif))
        kl_ifd_set(exif->interop, KL_EXIF_TAG_INTEROP_INDEX, TIFF_ASCII, sizeof srgb_index,
                   srgb_index);
    if (export->needs_resolution || kl_ifd_find(exif->main, TIFFTAG_XRESOLUTION))
        kl_exif_set_resolution(exif, export->resolution);
    return kl_exif_write(exif, FALSE);
}

/* ---- For the file itself ---- */

static gboolean has_values_in(const KlExif *exif, const guint8 *start, gsize size_bytes)
{
    const KlIfd *const ifds[] = { exif->main, exif->photo, exif->gps, exif->interop };

    for (gsize d = 0; d < G_N_ELEMENTS(ifds); d++) {
        for (guint i = 0; i < ifds[d]->len; i++) {
            const KlIfdEntry *entry = &g_array_index(ifds[d], KlIfdEntry, i);
            const guint8 *values = entry->values;

            if (values < start + size_bytes && start < values + kl_ifd_entry_bytes(entry))
                return TRUE;
        }
    }
    return FALSE;
}

/* Wipes the thumbnail's pixels and the way to them, and returns the length that is left. Careless
 * programs leave offsets that lead into other data, which is spared. */
static gsize remove_thumbnail(const KlIfdFile *file, const KlExif *exif, guint8 *data)
{
    static const int places[][2] = { { TIFFTAG_JPEGIFOFFSET, TIFFTAG_JPEGIFBYTECOUNT },
                                     { TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS } };
    g_autoptr(KlIfd) tags = kl_ifd_read(file, kl_ifd_next(file, file->first), NULL);
    gsize length = file->size_bytes;

    for (gsize p = 0; p < G_N_ELEMENTS(places); p++) {
        const KlIfdEntry *offsets = kl_ifd_find(tags, places[p][0]);
        const KlIfdEntry *sizes = kl_ifd_find(tags, places[p][1]);

        for (guint32 i = offsets ? MIN(offsets->count, G_MAXUINT8) : 0; i-- > 0;) {
            gsize start = (gsize)MIN(kl_ifd_entry_number(offsets, i), (double)length);
            gsize size_bytes = (gsize)MIN(kl_ifd_entry_number(sizes, i), (double)(length - start));

            if (start <= file->first || has_values_in(exif, data + start, size_bytes))
                continue;
            memset(data + start, 0, size_bytes);
            if (length - start - size_bytes < MAX_PADDING_BYTES &&
                !has_values_in(exif, data + start, length - start))
                length = start;
        }
    }
    if (kl_ifd_link(file, file->first))
        memset(data + kl_ifd_link(file, file->first), 0, file->wide ? 8 : 4);
    return length;
}

static void swap_values(const KlIfdEntry *a, const KlIfdEntry *b)
{
    if (!a || !b || a->type != b->type || a->count != b->count)
        return;
    for (gsize i = 0; i < kl_ifd_entry_bytes(a); i++) {
        guint8 byte = ((guint8 *)a->values)[i];

        ((guint8 *)a->values)[i] = ((guint8 *)b->values)[i];
        ((guint8 *)b->values)[i] = byte;
    }
}

static GBytes *change_in_place(const KlExifExport *export, KlParts *left_out)
{
    gsize size_bytes = g_bytes_get_size(export->exif);
    guint8 *data = g_memdup2(g_bytes_get_data(export->exif, NULL), size_bytes);
    KlIfdFile file = { 0 };

    kl_embedded_wipe(data, size_bytes);
    if (kl_ifd_file_init(&file, data, size_bytes)) {
        g_autoptr(KlExif) exif = kl_exif_read(&file, file.first);

        size_bytes = remove_thumbnail(&file, exif, data);
        kl_ifd_entry_overwrite(kl_ifd_find(exif->main, TIFFTAG_ORIENTATION), export->orientation);
        kl_ifd_entry_overwrite(kl_ifd_find(exif->main, TIFFTAG_IMAGEWIDTH), export->size.width);
        kl_ifd_entry_overwrite(kl_ifd_find(exif->main, TIFFTAG_IMAGELENGTH), export->size.height);
        kl_ifd_entry_overwrite(kl_ifd_find(exif->photo, EXIFTAG_PIXELXDIMENSION),
                               export->size.width);
        kl_ifd_entry_overwrite(kl_ifd_find(exif->photo, EXIFTAG_PIXELYDIMENSION),
                               export->size.height);
        if (export->transposed)
            swap_values(kl_ifd_find(exif->main, TIFFTAG_XRESOLUTION),
                        kl_ifd_find(exif->main, TIFFTAG_YRESOLUTION));
    }
    if (kl_embedded_picture_in(data, size_bytes))
        left_out->kinds |= KL_PART_PICTURES;
    return g_bytes_new_take(data, size_bytes);
}

static gboolean has_thumbnail(GBytes *exif)
{
    gsize size_bytes = 0;
    const guint8 *data = kl_bytes_data(exif, &size_bytes);
    KlIfdFile file;

    return kl_ifd_file_init(&file, data, size_bytes) && kl_ifd_next(&file, file.first) != 0;
}

GBytes *kl_exif_for_export(const KlExifExport *export, KlParts *left_out)
{
    if (has_thumbnail(export->exif))
        left_out->kinds |= KL_PART_PREVIEW;
    return export->exif && export->keep == KL_KEEP_ALL ? change_in_place(export, left_out)
                                                       : write_afresh(export, left_out);
}
