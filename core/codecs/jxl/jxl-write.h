/* Writing JPEG XL: lossy, or lossless at the best quality. */
#pragma once

#include "codecs/codec-private.h"

gboolean kl_jxl_write(const KlEncoding *encoding, GError **error);
