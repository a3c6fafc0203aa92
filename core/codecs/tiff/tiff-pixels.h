/* The many ways in which a TIFF file stores pixels. */
#pragma once

#include "codecs/codec-private.h"
#include "codecs/tiff/tiff-layout.h"

typedef struct KlTiffPixels KlTiffPixels;

/* For a @decoder whose image has its metadata, and 16 bits if the file has more than 8. It sets the
 * height of a block, and borrows all three. */
KlTiffPixels *kl_tiff_pixels_new(KlTiffFile *file, const KlTiffLayout *layout, KlDecoder *decoder,
                                 GError **error);
void kl_tiff_pixels_free(KlTiffPixels *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlTiffPixels, kl_tiff_pixels_free)

gboolean kl_tiff_pixels_read(KlTiffPixels *self, const KlPixels *rows, GError **error);
