#include "codecs/tiff/tiff-survey.h"

#include "codecs/metadata/embedded.h"
#include "codecs/metadata/exif-export.h"
#include "codecs/metadata/photoshop.h"

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_INTERGRAPH_MATRIX = 33920,
    TAG_TIE_POINTS = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_GEO_KEYS = 34735,
    TAG_GEO_TEXT = 34737,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NO_DATA = 42113,
    TAG_PRINT_MATCHING = 50341,
    TAG_SKETCHBOOK_LAYERS = 50784,
    TAG_RPC_COEFFICIENTS = 50844,
    TAG_CREDENTIALS = 52545,
    TAG_WINDOWS_PADDING = 59932,

    MAX_DIRECTORIES = 256,
    /* Of a file, so that tags which all lead to the same bytes cannot multiply them. */
    MAX_TAG_BYTES = 16 << 20,
};

/* ---- The page's own tags ---- */

static gboolean is_within(int tag, const int (*ranges)[2], gsize count)
{
    for (gsize i = 0; i < count; i++) {
        if (tag >= ranges[i][0] && tag <= ranges[i][1])
            return TRUE;
    }
    return FALSE;
}

/* What has served its purpose once the pixels are read, or is kept elsewhere. */
static gboolean is_used_up(int tag)
{
    static const int ranges[][2] = {
        { TIFFTAG_SUBFILETYPE, TIFFTAG_FILLORDER },
        { TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPOFFSETS },
        { TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_MAXSAMPLEVALUE },
        { TIFFTAG_PLANARCONFIG, TIFFTAG_PLANARCONFIG },
        { TIFFTAG_FREEOFFSETS, TIFFTAG_GRAYRESPONSEUNIT },
        { TIFFTAG_GROUP3OPTIONS, TIFFTAG_GROUP4OPTIONS },
        { TIFFTAG_PREDICTOR, TIFFTAG_PREDICTOR },
        { TIFFTAG_COLORMAP, TIFFTAG_COLORMAP },
        { TIFFTAG_TILEWIDTH, TIFFTAG_DOTRANGE },
        { TIFFTAG_EXTRASAMPLES, TIFFTAG_SMAXSAMPLEVALUE },
        { TIFFTAG_INDEXED, TIFFTAG_JPEGTABLES },
        { TIFFTAG_JPEGPROC, TIFFTAG_REFERENCEBLACKWHITE },
        { TIFFTAG_XMLPACKET, TIFFTAG_XMLPACKET },
        { TIFFTAG_MATTEING, TIFFTAG_TILEDEPTH },
        { TIFFTAG_RICHTIFFIPTC, TIFFTAG_RICHTIFFIPTC },
        { TIFFTAG_PHOTOSHOP, TIFFTAG_PHOTOSHOP },
        { TIFFTAG_ICCPROFILE, TIFFTAG_ICCPROFILE },
        { TAG_WINDOWS_PADDING, TAG_WINDOWS_PADDING },
    };

    return is_within(tag, ranges, G_N_ELEMENTS(ranges));
}

static gboolean is_georeference(int tag)
{
    static const int ranges[][2] = {
        { TAG_PIXEL_SCALE, TAG_PIXEL_SCALE },       { TAG_INTERGRAPH_MATRIX, TAG_TIE_POINTS },
        { TAG_TRANSFORMATION, TAG_TRANSFORMATION }, { TAG_GEO_KEYS, TAG_GEO_TEXT },
        { TAG_GDAL_METADATA, TAG_GDAL_NO_DATA },    { TAG_RPC_COEFFICIENTS, TAG_RPC_COEFFICIENTS },
    };

    return is_within(tag, ranges, G_N_ELEMENTS(ranges));
}

/* Python's tifffile notes the array's shape in every file, and may add what its user likes. */
static gboolean has_only_shape(const KlIfdEntry *description)
{
    const char *text = description->values;

    return (text[0] == '{' || text[0] == 's') && !kl_bytes_contain(text, description->count, "], ");
}

/* Whether @entry can be written back as it is. Numbers of unknown meaning may be offsets, or depend
 * on the pixels. */
static gboolean sort_main_tag(const KlIfdEntry *entry, KlParts *unread)
{
    int tag = entry->tag;

    if (is_used_up(tag) || (kl_exif_describes_arrangement(entry) && has_only_shape(entry)))
        return FALSE;
    if (is_georeference(tag))
        unread->kinds |= KL_PART_GEOREFERENCE;
    else if (tag == TIFFTAG_IMAGESOURCEDATA || tag == TAG_SKETCHBOOK_LAYERS)
        unread->kinds |= KL_PART_LAYERS;
    else if (tag == TAG_CREDENTIALS)
        unread->kinds |= KL_PART_CREDENTIALS;
    else if (kl_exif_describes_arrangement(entry))
        unread->kinds |= KL_PART_OTHER_METADATA;
    else if (kl_exif_tag_is_descriptive(tag) || tag == TAG_PRINT_MATCHING ||
             entry->type == TIFF_ASCII)
        return TRUE;
    else
        kl_parts_add_unknown(unread, "tag %d", tag);
    return FALSE;
}

/* A maker note has offsets from the start of the file, which moving it would break. */
static void keep_portable(KlIfd *ifd, gboolean is_main, gsize *room_bytes, KlParts *unread)
{
    for (guint i = ifd->len; i-- > 0;) {
        const KlIfdEntry *entry = &g_array_index(ifd, KlIfdEntry, i);
        gboolean stays = FALSE;

        if (entry->tag == EXIFTAG_MAKERNOTE)
            unread->kinds |= KL_PART_MAKER_NOTES;
        else
            stays = !is_main || sort_main_tag(entry, unread);
        if (stays && (entry->type >= TIFF_IFD || kl_ifd_entry_bytes(entry) > *room_bytes)) {
            unread->kinds |= KL_PART_OTHER_METADATA;
            stays = FALSE;
        }
        if (stays)
            *room_bytes -= kl_ifd_entry_bytes(entry);
        else
            g_array_remove_index(ifd, i);
    }
}

static GBytes *bytes_of(const KlIfd *tags, int tag)
{
    const KlIfdEntry *entry = kl_ifd_find(tags, tag);

    return entry && entry->count ? g_bytes_new(entry->values, kl_ifd_entry_bytes(entry)) : NULL;
}

static void read_tags(KlMetadata *metadata, const KlIfdFile *file, guint64 offset)
{
    g_autoptr(KlExif) exif = kl_exif_read(file, offset);
    const KlIfdEntry *resources = kl_ifd_find(exif->main, TIFFTAG_PHOTOSHOP);
    KlIfd *const ifds[] = { exif->main, exif->photo, exif->gps, exif->interop };
    gsize room_bytes = MAX_TAG_BYTES;

    metadata->profile = bytes_of(exif->main, TIFFTAG_ICCPROFILE);
    metadata->xmp = bytes_of(exif->main, TIFFTAG_XMLPACKET);
    metadata->iptc = bytes_of(exif->main, TIFFTAG_RICHTIFFIPTC);
    if (resources)
        kl_photoshop_keep(metadata, resources->values, kl_ifd_entry_bytes(resources));
    if (kl_ifd_number(exif->main, TIFFTAG_IMAGEDEPTH) > 1)
        metadata->unread.kinds |= KL_PART_PAGES;
    for (gsize i = 0; i < G_N_ELEMENTS(ifds); i++)
        keep_portable(ifds[i], ifds[i] == exif->main, &room_bytes, &metadata->unread);
    metadata->exif = kl_exif_write(exif, FALSE);
}

/* ---- The rest of the file ---- */

typedef struct {
    const KlIfdFile *file;
    guint64 page;
    KlParts *unread;
    guint64 seen[MAX_DIRECTORIES];
    int n_seen;
    double end; /* of all that any directory leads to */
} Walk;

static void note_blocks(Walk *self, const KlIfd *tags, int offsets_tag, int sizes_tag)
{
    const KlIfdEntry *offsets = kl_ifd_find(tags, offsets_tag);
    const KlIfdEntry *sizes = kl_ifd_find(tags, sizes_tag);

    for (guint32 i = 0; offsets && i < offsets->count; i++) {
        /* With no size, libtiff takes the rest of the file. */
        double size_bytes = sizes ? kl_ifd_entry_number(sizes, i) : (double)self->file->size_bytes;

        self->end = MAX(self->end, kl_ifd_entry_number(offsets, i) + size_bytes);
    }
}

static void note_extent(Walk *self, guint64 offset, const KlIfd *tags)
{
    self->end =
        MAX(self->end, (double)kl_ifd_link(self->file, offset) + (self->file->wide ? 8 : 4));
    for (guint i = 0; i < tags->len; i++) {
        const KlIfdEntry *entry = &g_array_index(tags, KlIfdEntry, i);
        gsize start = (const guint8 *)entry->values - self->file->data;

        self->end = MAX(self->end, (double)(start + kl_ifd_entry_bytes(entry)));
    }
    note_blocks(self, tags, TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS);
    note_blocks(self, tags, TIFFTAG_TILEOFFSETS, TIFFTAG_TILEBYTECOUNTS);
    note_blocks(self, tags, TIFFTAG_JPEGIFOFFSET, TIFFTAG_JPEGIFBYTECOUNT);
}

/* Returns FALSE if the directory is not to be read: it has been, or too many have. */
static gboolean enter(Walk *self, guint64 offset)
{
    for (int i = 0; i < self->n_seen; i++) {
        if (self->seen[i] == offset)
            return FALSE;
    }
    if (self->n_seen == MAX_DIRECTORIES) {
        self->unread->kinds |= KL_PART_PAGES;
        self->end = (double)self->file->size_bytes;
        return FALSE;
    }
    self->seen[self->n_seen++] = offset;
    return TRUE;
}

/* The chain of directories from @offset, each of which is the part @kind unless it says otherwise.
 */
static void walk(Walk *self, guint64 offset, guint kind)
{
    static const int links[] = { TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD, TIFFTAG_INTEROPERABILITYIFD };

    for (; offset && enter(self, offset); offset = kind ? kl_ifd_next(self->file, offset) : 0) {
        g_autoptr(KlIfd) tags = kl_ifd_read(self->file, offset, NULL);
        const KlIfdEntry *children = kl_ifd_find(tags, TIFFTAG_SUBIFD);
        guint64 type = (guint64)kl_ifd_number(tags, TIFFTAG_SUBFILETYPE);

        note_extent(self, offset, tags);
        if (kind && offset != self->page && tags->len > 0)
            self->unread->kinds |= type & FILETYPE_REDUCEDIMAGE ? KL_PART_PREVIEW
                                   : type & FILETYPE_MASK       ? KL_PART_CHANNELS
                                                                : kind;
        for (gsize i = 0; i < G_N_ELEMENTS(links); i++)
            walk(self, (guint64)kl_ifd_number(tags, links[i]), 0);
        for (guint32 i = 0; children && i < MIN(children->count, MAX_DIRECTORIES); i++)
            walk(self, (guint64)kl_ifd_entry_number(children, i), KL_PART_PICTURES);
    }
}

static void note_samples(KlMetadata *metadata, const KlTiffLayout *layout)
{
    int compression = layout->compression;
    gboolean is_logarithmic =
        layout->photometric == PHOTOMETRIC_LOGL || layout->photometric == PHOTOMETRIC_LOGLUV;
    int read_samples = layout->colours ? layout->colours + (layout->alpha ? 1 : 0) : 3;

    metadata->was_grey = layout->colours == 1 && layout->photometric != PHOTOMETRIC_PALETTE;
    metadata->was_lossy = compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
    metadata->was_fax = compression == COMPRESSION_CCITTRLE ||
                        compression == COMPRESSION_CCITTFAX3 ||
                        compression == COMPRESSION_CCITTFAX4;
    metadata->white_was_zero = layout->photometric == PHOTOMETRIC_MINISWHITE;
    metadata->had_alpha = layout->alpha != 0;
    if (metadata->was_grey && (layout->bits == 1 || layout->bits == 2 || layout->bits == 4))
        metadata->index_bits = layout->bits;
    if (layout->samples > read_samples)
        metadata->unread.kinds |= KL_PART_CHANNELS;
    if (is_logarithmic || layout->is_float)
        metadata->unread.kinds |= KL_PART_FLOATS;
    else if (layout->bits > (layout->colours ? 16 : 8))
        metadata->unread.kinds |= KL_PART_DEPTH;
}

void kl_tiff_survey(KlMetadata *metadata, const KlIfdFile *file, guint64 offset,
                    const KlTiffLayout *layout)
{
    Walk rest = { file, offset, &metadata->unread };

    note_samples(metadata, layout);
    read_tags(metadata, file, offset);
    walk(&rest, file->first, KL_PART_PAGES);
    if (rest.end < (double)file->size_bytes)
        kl_parts_add_trailer(&metadata->unread, file->data + (gsize)rest.end,
                             file->size_bytes - (gsize)rest.end);
}
