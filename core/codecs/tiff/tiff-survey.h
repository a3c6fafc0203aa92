/* All of a TIFF file that is not the pixels of the page that we read. */
#pragma once

#include "codecs/tiff/tiff-layout.h"
#include "image/image.h"

/* Gives @metadata what the page at @offset says, and notes all else that is in the file. It looks
 * into 256 directories, and counts any further ones as pages. */
void kl_tiff_survey(KlMetadata *metadata, const KlIfdFile *file, guint64 offset,
                    const KlTiffLayout *layout);
