/* What the codecs share.
 *
 * A decoder gives the pixels as they are stored, as RGBA, and fills the image's metadata.
 * kl_image_decode() then judges the profile and turns the picture upright. */
#pragma once

#include "codecs/codec.h"
#include "codecs/palette.h"

/* Deflate shrinks nothing by more than this. */
#define KL_MAX_DEFLATE_RATIO 1032

/* Some codings describe a blank of any size in a few bytes. They are believed this far. */
#define KL_BELIEVED_PIXELS 64e6

#define KL_INCHES_PER_METRE (1 / 0.0254)

/* What a codec needs in order to write a file. */
struct KlEncoding {
    const KlImage *image;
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

/* What measure() returns for such a header. */
KlPixels kl_codec_shape(gint64 width, gint64 height, int depth_bits);

/* Rounds @count pixels of 16 bits to 8. */
void kl_codec_narrow(guint8 *out, const guint16 *pixels, int count);

/* Unknown unless both numbers make sense. @inches is the length of their unit, or 0 for none. */
KlResolution kl_resolution_new(double x, double y, double inches);

/* ---- Writing ---- */

/* To the encoding's stream. */
gboolean kl_encoding_put(const KlEncoding *self, const void *bytes, gsize size_bytes,
                         GError **error);
gboolean kl_encoding_put_bytes(const KlEncoding *self, GBytes *bytes, GError **error);
gboolean kl_encoding_put_extras(const KlEncoding *self, GError **error);

/* One of the resolution's numbers for a file that counts whole pixels a metre. */
guint32 kl_resolution_per_metre(double per_inch);

/* For codecs of 8 bits: row @y as RGBA bytes, in the image itself or in @scratch. With @flatten,
 * transparent pixels are put on white. */
const guint8 *kl_codec_row8(const KlImage *image, int y, gboolean flatten, guint8 *scratch);

/* For codecs that keep the depth: an index, grey or RGB, and perhaps alpha. */
int kl_encoding_channels(const KlEncoding *self);
int kl_encoding_channel_bits(const KlEncoding *self);
gsize kl_encoding_row_bytes(const KlEncoding *self);

/* Without a palette. */
int kl_encoding_pixel_bytes(const KlEncoding *self);

/* Row @y in those channels. It may write a byte past the row's end. */
void kl_encoding_pack_row(const KlEncoding *self, int y, gboolean big_endian, guint8 *out);
