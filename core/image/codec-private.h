/* What the codecs share. */
#pragma once

#include "image/codec.h"

/* What a codec needs in order to write a file. */
struct KlEncoding {
    const KlImage *image;
    GBytes *exif; /* or NULL */
    int quality;
    FILE *stream;
    const KlProgress *progress;
};

/* For codecs: fails with the message for a file that is cut short. */
gboolean kl_codec_fail_truncated(GError **error);

/* For codecs: what measure() returns for such a header. */
KlPixels kl_codec_shape(gint64 width, gint64 height, int depth_bits);

/* For codecs: keeps a profile from a file if it describes RGB, as our pixels are. */
void kl_codec_keep_profile(KlImage *image, const guint8 *profile, gsize size_bytes);

/* For codecs of 8 bits: row @y as RGBA bytes, in the image itself or in @scratch. With @flatten,
 * transparent pixels are put on white. */
const guint8 *kl_codec_row8(const KlImage *image, int y, gboolean flatten, guint8 *scratch);
