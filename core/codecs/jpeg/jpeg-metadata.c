/* Each application segment starts with a name that says what it is. */
#include "codecs/jpeg/jpeg-metadata.h"

#include "codecs/jpeg/jpeg-segments.h"
#include "codecs/jpeg/jpeg-trailer.h"
#include "codecs/metadata/embedded.h"
#include "codecs/metadata/exif.h"
#include "codecs/metadata/photoshop.h"

#include <math.h>

typedef struct {
    int marker;
    const char *name;
    gsize name_bytes;
} Kind;

/* With the zero that ends it. */
#define NAMED(text) text, sizeof(text)

static const Kind jfif = { KL_JPEG_APP0, NAMED("JFIF") };
static const Kind jfif_thumbnail = { KL_JPEG_APP0, NAMED("JFXX") };
static const Kind exif = { KL_JPEG_APP0 + 1, KL_EXIF_PREFIX, KL_EXIF_PREFIX_BYTES };
static const Kind xmp = { KL_JPEG_APP0 + 1, NAMED("http://ns.adobe.com/xap/1.0/") };
static const Kind more_xmp = { KL_JPEG_APP0 + 1, NAMED("http://ns.adobe.com/xmp/extension/") };
static const Kind profile = { KL_JPEG_APP0 + 2, NAMED("ICC_PROFILE") };
static const Kind pictures = { KL_JPEG_APP0 + 2, NAMED("MPF") };
static const Kind flashpix = { KL_JPEG_APP0 + 2, NAMED("FPXR") };
static const Kind gain_map = { KL_JPEG_APP0 + 2, NAMED("urn:iso:std:iso:ts:21496:-1") };
static const Kind thermal = { KL_JPEG_APP0 + 1, NAMED("FLIR") };
static const Kind boxes = { KL_JPEG_APP0 + 11, "JP", 2 };
static const Kind photoshop = { KL_JPEG_APP0 + 13, NAMED("Photoshop 3.0") };
static const Kind adobe = { KL_JPEG_APP0 + 14, "Adobe", 5 };

enum {
    UNIT_NONE,
    UNIT_INCH,
    UNIT_CENTIMETRE,

    /* After the name: a version, the unit, two densities, and the size of a thumbnail. */
    JFIF_BYTES = 9,
    /* After the name: a version, two words of flags, and how the colours were transformed. */
    ADOBE_BYTES = 7,
    /* After the name: the piece's number from 1, and the count. */
    PIECE_HEADER_BYTES = 2,
    MAX_PIECES = 255,
    /* After the name: two numbers, and the box's length and type. */
    BOX_HEADER_BYTES = 14,
};

typedef struct {
    const guint8 *data;
    gsize size_bytes;
} Span;

typedef struct {
    KlImage *image;
    GByteArray *exif, *resources;
    Span pieces[MAX_PIECES + 1]; /* of the profile; the first has any that make no sense */
    int n_pieces;
    Span index; /* of the pictures that follow */
} Reader;

/* If @segment is of that @kind, gives what follows the name. */
static gboolean is(const KlJpegSegment *segment, const Kind *kind, Span *rest)
{
    if (segment->marker != kind->marker || segment->size_bytes < kind->name_bytes ||
        memcmp(segment->data, kind->name, kind->name_bytes) != 0)
        return FALSE;
    *rest = (Span){ segment->data + kind->name_bytes, segment->size_bytes - kind->name_bytes };
    return TRUE;
}

/* ---- Reading ---- */

static void read_jfif(KlMetadata *metadata, Span fields)
{
    static const double inches[] = {
        [UNIT_INCH] = 1, [UNIT_CENTIMETRE] = KL_INCHES_PER_METRE / 100
    };
    const guint8 *at = fields.data;

    if (fields.size_bytes >= JFIF_BYTES && at[2] < G_N_ELEMENTS(inches))
        metadata->resolution =
            kl_resolution_new(at[3] << 8 | at[4], at[5] << 8 | at[6], inches[at[2]]);
    if (fields.size_bytes > JFIF_BYTES && at[7] > 0)
        metadata->unread.kinds |= KL_PART_PREVIEW;
}

static void note_piece(Reader *self, Span piece)
{
    if (piece.size_bytes < PIECE_HEADER_BYTES || self->pieces[piece.data[0]].data) {
        self->pieces[0] = piece;
        return;
    }
    self->n_pieces = MAX(self->n_pieces, MAX(piece.data[0], piece.data[1]));
    self->pieces[piece.data[0]] =
        (Span){ piece.data + PIECE_HEADER_BYTES, piece.size_bytes - PIECE_HEADER_BYTES };
}

/* NULL if there is none, and empty if a piece is missing. */
static GBytes *join_profile(const Reader *self)
{
    if (self->n_pieces == 0 && !self->pieces[0].data)
        return NULL;

    g_autoptr(GByteArray) whole = g_byte_array_new();

    for (int i = 1; i <= self->n_pieces; i++) {
        if (!self->pieces[i].data)
            return g_bytes_new(NULL, 0);
        g_byte_array_append(whole, self->pieces[i].data, self->pieces[i].size_bytes);
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&whole));
}

/* It can go back into its own file as it is, unless it holds pixels or vouches for them. */
static void read_other(KlMetadata *metadata, const KlJpegSegment *segment)
{
    gboolean has_picture = kl_embedded_picture_in(segment->data, segment->size_bytes);
    gboolean is_comment = segment->marker == KL_JPEG_COMMENT;
    Span rest;
    g_autoptr(GBytes) packet =
        is(segment, &xmp, &rest) ? g_bytes_new(rest.data, rest.size_bytes) : NULL;

    if (is(segment, &jfif_thumbnail, &rest) ||
        (is(segment, &flashpix, &rest) && !kl_bytes_contain(rest.data, rest.size_bytes, "WAVEfmt")))
        metadata->unread.kinds |= KL_PART_PREVIEW;
    else if (is(segment, &gain_map, &rest))
        metadata->unread.kinds |= KL_PART_GAIN_MAP;
    else if (is(segment, &thermal, &rest) ||
             (has_picture && (is_comment || is(segment, &more_xmp, &rest))))
        metadata->unread.kinds |= KL_PART_PICTURES;
    else if (is(segment, &boxes, &rest) &&
             kl_bytes_contain(rest.data, MIN(rest.size_bytes, BOX_HEADER_BYTES), "jumb"))
        metadata->unread.kinds |= KL_PART_CREDENTIALS;
    else if (has_picture || is(segment, &boxes, &rest) || is(segment, &flashpix, &rest))
        kl_parts_add_unknown(&metadata->unread, "APP%d", segment->marker - KL_JPEG_APP0);
    else
        kl_metadata_add_extra(metadata, segment->file + segment->start,
                              segment->end - segment->start,
                              is_comment ? KL_KEEP_PRIVATE : KL_KEEP_ALL, packet);
}

/* ExifTool goes on in more segments where one is too small. */
static void read_exif(Reader *self, Span piece)
{
    KlIfdFile file;

    if (kl_ifd_file_init(&file, piece.data, piece.size_bytes)) {
        kl_exif_keep(self->image, self->exif->data, self->exif->len);
        g_byte_array_set_size(self->exif, 0);
    }
    g_byte_array_append(self->exif, piece.data, piece.size_bytes);
}

static void read_segment(Reader *self, const KlJpegSegment *segment)
{
    KlMetadata *metadata = &self->image->metadata;
    Span rest;

    if (is(segment, &jfif, &rest))
        read_jfif(metadata, rest);
    else if (is(segment, &exif, &rest))
        read_exif(self, rest);
    else if (is(segment, &xmp, &rest) && !metadata->xmp)
        metadata->xmp = g_bytes_new(rest.data, rest.size_bytes);
    else if (is(segment, &profile, &rest))
        note_piece(self, rest);
    else if (is(segment, &photoshop, &rest))
        g_byte_array_append(self->resources, rest.data, rest.size_bytes);
    else if (is(segment, &pictures, &rest))
        self->index = rest;
    else if (!is(segment, &adobe, &rest))
        read_other(metadata, segment);
}

void kl_jpeg_read_metadata(KlImage *image, const guint8 *data, gsize size_bytes)
{
    g_autoptr(GByteArray) resources = g_byte_array_new();
    g_autoptr(GByteArray) exif_pieces = g_byte_array_new();
    Reader self = { image, exif_pieces, resources };
    KlJpegSegment segment = kl_jpeg_segments(data, size_bytes);

    while (kl_jpeg_segment_next(&segment)) {
        if (kl_jpeg_marker_is_metadata(segment.marker))
            read_segment(&self, &segment);
    }
    kl_exif_keep(image, exif_pieces->data, exif_pieces->len);
    image->metadata.profile = join_profile(&self);
    kl_photoshop_keep(&image->metadata, resources->data, resources->len);
    kl_jpeg_survey_trailer(&image->metadata, data + segment.end, size_bytes - segment.end,
                           self.index.data, self.index.size_bytes);
}

/* ---- Writing ---- */

static void append_segment(GByteArray *header, const Kind *kind, Span first, Span second)
{
    gsize length = 2 + kind->name_bytes + first.size_bytes + second.size_bytes;

    g_byte_array_append(header, (guint8[]){ 0xff, kind->marker, length >> 8, length & 0xff }, 4);
    g_byte_array_append(header, (const guint8 *)kind->name, kind->name_bytes);
    g_byte_array_append(header, first.data, first.size_bytes);
    g_byte_array_append(header, second.data, second.size_bytes);
}

/* In as many segments as it takes. Those of a profile are numbered. */
static void append_block(GByteArray *header, const Kind *kind, GBytes *block)
{
    gsize size_bytes = 0;
    const guint8 *data = kl_bytes_data(block, &size_bytes);
    gsize number_bytes = kind == &profile ? PIECE_HEADER_BYTES : 0;
    gsize room_bytes = KL_JPEG_MAX_DATA_BYTES - kind->name_bytes - number_bytes;
    gsize count = (size_bytes + room_bytes - 1) / room_bytes;

    for (gsize i = 0; i < count; i++)
        append_segment(
            header, kind, (Span){ (guint8[]){ i + 1, count }, number_bytes },
            (Span){ data + i * room_bytes, MIN(room_bytes, size_bytes - i * room_bytes) });
}

static void append_jfif(GByteArray *header, KlResolution resolution)
{
    if (MIN(resolution.x, resolution.y) < 1 || MAX(resolution.x, resolution.y) > G_MAXUINT16)
        resolution = (KlResolution){ 1, 1, TRUE };

    long x = lround(resolution.x);
    long y = lround(resolution.y);
    guint8 fields[JFIF_BYTES] = { 1,       1,        resolution.is_ratio ? UNIT_NONE : UNIT_INCH,
                                  x >> 8,  x & 0xff, y >> 8,
                                  y & 0xff };

    append_segment(header, &jfif, (Span){ fields, sizeof fields }, (Span){ 0 });
}

/* Decoders tell the colour space by which of JFIF's and Adobe's segments there are. An image does
 * not keep the profile of inks. */
static gboolean append_colours_of(GByteArray *header, GBytes *file, gboolean with_profile)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(file, &size_bytes);
    KlJpegSegment segment = kl_jpeg_segments(data, size_bytes);
    gboolean has_jfif = FALSE;
    Span rest;

    while (kl_jpeg_segment_next(&segment) && segment.marker != KL_JPEG_SCAN) {
        has_jfif |= is(&segment, &jfif, &rest) && rest.size_bytes >= JFIF_BYTES;
        if (is(&segment, &adobe, &rest) && rest.size_bytes >= ADOBE_BYTES)
            append_segment(header, &adobe, (Span){ rest.data, ADOBE_BYTES }, (Span){ 0 });
        if (with_profile && is(&segment, &profile, &rest))
            append_segment(header, &profile, rest, (Span){ 0 });
    }
    return has_jfif;
}

gboolean kl_jpeg_write_header(const KlEncoding *encoding, GBytes *copied, GError **error)
{
    guint unread = encoding->image->metadata.unread.kinds;
    gboolean has_sound_inks = (unread & (KL_PART_INKS | KL_PART_BAD_PROFILE)) == KL_PART_INKS;
    g_autoptr(GByteArray) header = g_byte_array_new();
    g_autoptr(GByteArray) colours = g_byte_array_new();

    g_byte_array_append(header, (guint8[]){ 0xff, KL_JPEG_START }, 2);
    if (!copied || append_colours_of(colours, copied, has_sound_inks))
        append_jfif(header, encoding->resolution);
    append_block(header, &exif, encoding->exif);
    append_block(header, &xmp, encoding->xmp);
    if (!copied || !(unread & KL_PART_INKS))
        append_block(header, &profile, encoding->profile);
    append_block(header, &photoshop, encoding->photoshop);
    g_byte_array_append(header, colours->data, colours->len);
    return kl_encoding_put(encoding, header->data, header->len, error) &&
           kl_encoding_put_extras(encoding, error);
}
