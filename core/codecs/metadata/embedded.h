/* Pictures within metadata. One that got into an export would show what a filter was meant to
 * hide. */
#pragma once

#include "image/parts.h"

#include <string.h>

static inline gboolean kl_bytes_contain(const void *data, gsize size_bytes, const char *text)
{
    return size_bytes > 0 && memmem(data, size_bytes, text, strlen(text)) != NULL;
}

/* Whether a JPEG, PNG or WebP file starts anywhere in these bytes, as it is or in Base64. */
gboolean kl_embedded_picture_in(const void *data, gsize size_bytes);

/* Overwrites every whole JPEG file within these bytes with zeros. */
void kl_embedded_wipe(guint8 *data, gsize size_bytes);

/* Notes what follows the end of the picture in a file. */
void kl_parts_add_trailer(KlParts *self, const guint8 *data, gsize size_bytes);
