/* The pixels of a PNG file, compressed on every core. */
#pragma once

#include "codecs/codec-private.h"

/* Writes the IDAT chunks and IEND. */
gboolean kl_png_write_pixels(const KlEncoding *encoding, GError **error);
