/* Writing AVIF: lossy, or lossless at the best quality; always with colour at full resolution. */
#pragma once

#include "codecs/codec-private.h"

#define KL_AVIF_MAX_BITS 12

gboolean kl_avif_write(const KlEncoding *encoding, GError **error);
