/* Deflating a strip: of indices, or of pixels from which their neighbours have been subtracted. */
#pragma once

#include "codecs/strips.h"

/* Sets the bytes of @strip. With @joined they are a piece of one bare stream that all the strips
 * make together; otherwise a whole zlib stream. */
gboolean kl_deflate_strip(const KlEncoding *encoding, KlStrip *strip, const guint8 *data,
                          gsize size_bytes, gboolean joined, GError **error);
