/* All of a JPEG file that is not its pixels. */
#pragma once

#include "codecs/codec-private.h"

#define KL_JPEG_MAX_PROFILE_BYTES ((gsize)255 * 65519)
#define KL_JPEG_MAX_XMP_BYTES 65502

/* Gives a new image the metadata of the whole file at @data, and notes all else that is in it. */
void kl_jpeg_read_metadata(KlImage *image, const guint8 *data, gsize size_bytes);

/* All that comes before the tables. If the pixels are to be those of the file @copied, it says of
 * their colours what that did. */
gboolean kl_jpeg_write_header(const KlEncoding *encoding, GBytes *copied, GError **error);
