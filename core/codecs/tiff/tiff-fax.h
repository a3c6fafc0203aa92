/* Group 4 compression, which suits a scanned page several times better than Deflate. */
#pragma once

#include "codecs/strips.h"

/* Sets the bytes of @strip from its @rows, of one bit a pixel. */
gboolean kl_fax_compress_strip(KlStrip *strip, guint8 *rows, gsize size_bytes, GError **error);
