/* What the codecs share. */
#pragma once

#include "codecs/codec.h"
#include "codecs/palette.h"

/* Deflate shrinks nothing by more than this. */
#define KL_MAX_DEFLATE_RATIO 1032

/* Some codings describe a blank of any size in a few bytes. They are believed this far. */
#define KL_BELIEVED_PIXELS 64e6

#define KL_INCHES_PER_METRE (1 / 0.0254)

/* The start of each codec's own struct, which begins as zeros.
 *
 * open() judges the header, and makes the image, with all its metadata and no pixels. read() then
 * gets each run of whole rows in turn, from the top, and fills it with RGBA as it is stored.
 * reader.c judges the profile, and turns the picture upright. */
struct KlDecoder {
    const guint8 *data;
    gsize size_bytes;
    /* Unless this is 0, the image may be smaller if that is quicker, down to this long side. The
     * decoder then gives the real picture's size too, either way up. */
    int enough_side;
    KlSize full_size;
    KlImage *image;
    int block_rows;             /* a run is a multiple of this; or with 0, all rows */
    const KlProgress *progress; /* of a run; only a slow one need report */
};

/* Where an encoder's rows come from. A header says whether a picture is grey or opaque before its
 * last row is known. So it goes by the rows so far, and if a later one proves it wrong, the file is
 * begun again. */
typedef struct {
    KlRows *rows;
    KlPixels at_hand;
    gboolean grey, opaque; /* as far as they are checked, and if that matters */
    int checked_rows;
    gboolean disproved;
} KlFeed;

/* What a codec needs in order to write a file. */
struct KlEncoding {
    const KlImage *image; /* only its header counts */
    KlFeed *feed;
    gboolean grey;      /* store one colour channel, as all three are equal */
    gboolean alpha;     /* store that too */
    KlPalette *palette; /* or NULL; store its indices instead, which with @grey are the greys */
    int quality;
    gboolean quality_was_chosen;

    KlKeep keep;
    GBytes *profile; /* for those channels; this and the next four may be NULL */
    GBytes *exif, *xmp, *iptc;
    GBytes *photoshop; /* with the IPTC data among its resources */
    GPtrArray *extras; /* of GBytes; see KlExtra */
    KlResolution resolution;

    FILE *stream;
    const KlProgress *progress;
};

/* ---- Reading ---- */

/* Fails with the message for a file that is cut short. */
gboolean kl_codec_fail_truncated(GError **error);

/* Judges a header before any memory is spent on it: its size must be within our limits, and the
 * file must have the @least_bytes that the best compression would need. */
gboolean kl_codec_check_claim(gint64 width, gint64 height, double least_bytes, gsize file_bytes,
                              GError **error);

/* The same for a coding that has no best ratio worth the name. */
gboolean kl_codec_check_loose_claim(gint64 width, gint64 height, gsize file_bytes, GError **error);

/* Fails with the message for a damaged file. @detail is its library's, or NULL. */
gboolean kl_codec_fail_invalid(const char *format_name, const char *detail, GError **error);

gboolean kl_codec_fail_memory(GError **error);

/* A @value of 0 to @from_max on the scale of 0 to @to_max. Neither is above 65535. */
static inline guint kl_codec_rescale(guint value, guint from_max, guint to_max)
{
    return from_max == to_max ? value : (value * to_max + from_max / 2) / from_max;
}

/* Rounds @count pixels of 16 bits to 8. */
void kl_codec_narrow(guint8 *out, const guint16 *pixels, int count);

/* Unknown unless both numbers make sense. @inches is the length of their unit, or 0 for none. */
KlResolution kl_resolution_new(double x, double y, double inches);

/* ---- Writing ---- */

/* Gets the rows from @top to before @bottom, for the functions that pack them on any thread. If
 * they disprove the header, it fails with no @error. */
gboolean kl_encoding_fetch(const KlEncoding *self, int top, int bottom, GError **error);

/* To the encoding's stream. */
gboolean kl_encoding_put(const KlEncoding *self, const void *bytes, gsize size_bytes,
                         GError **error);
gboolean kl_encoding_put_bytes(const KlEncoding *self, GBytes *bytes, GError **error);
gboolean kl_encoding_put_extras(const KlEncoding *self, GError **error);
gboolean kl_encoding_seek(const KlEncoding *self, guint64 offset, GError **error);

/* One of the resolution's numbers for a file that counts whole pixels a metre. */
guint32 kl_resolution_per_metre(double per_inch);

/* For codecs of 8 bits: row @y as RGBA bytes, where it lies or in @scratch. With @flatten,
 * transparent pixels are put on white. */
const guint8 *kl_encoding_row8(const KlEncoding *self, int y, gboolean flatten, guint8 *scratch);

/* For codecs that keep the depth: an index, grey or RGB, and perhaps alpha. */
int kl_encoding_channels(const KlEncoding *self);
int kl_encoding_channel_bits(const KlEncoding *self);
gsize kl_encoding_row_bytes(const KlEncoding *self);

/* Without a palette. */
int kl_encoding_pixel_bytes(const KlEncoding *self);

/* Row @y in those channels. It may write a byte past the row's end. */
void kl_encoding_pack_row(const KlEncoding *self, int y, gboolean big_endian, guint8 *out);
