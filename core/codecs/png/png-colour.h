/* What PNG's chunks other than iCCP say about colour. */
#pragma once

#include <glib.h>

/* The data of each chunk, or NULL. */
typedef struct {
    const guint8 *cicp, *srgb, *gamma, *chromaticities;
} KlPngColour;

/* Notes a chunk, which it borrows, if that is one of these and has the right size. */
gboolean kl_png_colour_take(KlPngColour *self, const char *type, const guint8 *data,
                            gsize size_bytes);

/* Whether there is a cICP chunk that we understand. */
gboolean kl_png_colour_is_coded(const KlPngColour *self);

/* An RGB profile that says the same, or NULL for sRGB. */
GBytes *kl_png_colour_profile(const KlPngColour *self);
