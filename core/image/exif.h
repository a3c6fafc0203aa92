/* Camera data, on its way from the opened file to the exported one. */
#pragma once

#include "image/image.h"

/* What stands before the TIFF structure in a JPEG file. */
#define KL_EXIF_PREFIX "Exif\0\0"
#define KL_EXIF_PREFIX_BYTES 6

/* Returns @image as its EXIF orientation says that it should be shown: a new reference. */
KlImage *kl_exif_turn_upright(KlImage *image, GError **error);

/* The EXIF data to store with @image, without the prefix, or NULL for none. It says that the
 * pixels are upright, gives their size, and has no thumbnail, which would show the original. */
GBytes *kl_exif_for_export(const KlImage *image);
