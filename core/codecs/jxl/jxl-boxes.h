/* The container of a JPEG XL file. A file may also be a bare codestream, with no metadata. */
#pragma once

#include "codecs/codec-private.h"

/* Keeps the EXIF and XMP of the file, and notes its other boxes. A compressed box counts as damaged
 * beyond 32 MB. */
void kl_jxl_boxes_read(const guint8 *data, gsize size_bytes, KlImage *image);

/* Writes the codestream of the file at @data among the encoding's metadata. */
gboolean kl_jxl_boxes_write(const KlEncoding *encoding, const guint8 *data, gsize size_bytes,
                            GError **error);
