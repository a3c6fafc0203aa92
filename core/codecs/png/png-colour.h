/* What PNG's chunks other than iCCP say about colour. */
#pragma once

#include "image/image.h"

/* The data of each chunk, or NULL. */
typedef struct {
    const guint8 *cicp, *srgb, *gamma, *chromaticities;
} KlPngColour;

/* Notes a chunk, which it borrows, if that is one of these and has the right size. */
gboolean kl_png_colour_take(KlPngColour *self, const char *type, const guint8 *data,
                            gsize size_bytes);

/* Gives a new @image the RGB profile that says the same, unless that is sRGB. */
void kl_png_colour_apply(const KlPngColour *self, KlImage *image);
