/* What cameras and phones put after the end of a JPEG picture. */
#pragma once

#include "image/metadata.h"

/* Notes what @trailer holds. @index is the file's Multi-Picture index, or NULL. */
void kl_jpeg_survey_trailer(KlMetadata *metadata, const guint8 *trailer, gsize size_bytes,
                            const guint8 *index, gsize index_bytes);
