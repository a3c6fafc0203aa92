/* The many ways in which a TIFF file stores pixels. */
#pragma once

#include "codecs/codec-private.h"
#include "codecs/tiff/tiff-layout.h"

/* Fills a new image that has its metadata, and 16 bits if the file has more than 8. */
gboolean kl_tiff_read_pixels(KlTiffFile *file, const KlTiffLayout *layout, KlImage *image,
                             GError **error);
