/* The chunks of a PNG file that describe its pixels. libpng would judge them by rules of its own,
 * drop a good profile beside a bad gamma, and knows nothing of cICP. */
#pragma once

#include "image/codec-private.h"

/* The most that programs built on libpng read. */
#define KL_PNG_MAX_PROFILE_BYTES 8000000

/* Gives a new image what the whole file at @data says of its colours, camera and frames. */
void kl_png_read_chunks(KlImage *image, const guint8 *data, gsize size_bytes);

/* All that comes before the pixels. */
gboolean kl_png_write_header(const KlEncoding *encoding, GError **error);

gboolean kl_png_write_chunk(const KlEncoding *encoding, const char *type, const void *data,
                            gsize size_bytes, GError **error);
