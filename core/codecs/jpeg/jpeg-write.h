/* Writing JPEG. */
#pragma once

#include "codecs/codec-private.h"

/* Compresses the pixels, on every core. */
gboolean kl_jpeg_write(const KlEncoding *encoding, GError **error);

/* Takes them from the image's file as they are. */
gboolean kl_jpeg_copy(const KlEncoding *encoding, GError **error);
