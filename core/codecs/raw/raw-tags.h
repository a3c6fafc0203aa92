/* The tags of camera raw files, most of which are built as a TIFF is. */
#pragma once

#include "image/metadata.h"

/* For a file that starts as a TIFF. Its first page would be a thumbnail, or the bare mosaic. */
gboolean kl_raw_is_disguised_as_tiff(const guint8 *data, gsize size_bytes);

/* Gives @metadata the EXIF and IPTC data that are also true of the developed picture. */
void kl_raw_read_tags(const guint8 *data, gsize size_bytes, KlMetadata *metadata);
