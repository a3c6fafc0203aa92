/* Writing the chunks of a PNG file. */
#pragma once

#include "codecs/codec-private.h"

/* All that comes before the pixels. */
gboolean kl_png_write_header(const KlEncoding *encoding, GError **error);

gboolean kl_png_write_chunk(const KlEncoding *encoding, const char *type, const void *data,
                            gsize size_bytes, GError **error);
