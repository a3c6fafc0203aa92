/* The colours of a picture that has few, for files that store an index for each pixel. */
#pragma once

#include "image/rows.h"

enum {
    KL_PALETTE_MAX_COLOURS = 256,
    KL_PALETTE_SLOTS = 4 * KL_PALETTE_MAX_COLOURS,
};

typedef struct {
    int count;
    int bits; /* of an index: 1, 2, 4 or 8 */
    guint8 colours[KL_PALETTE_MAX_COLOURS][4];
    guint16 slots[KL_PALETTE_SLOTS]; /* a hash table of indices plus one */
} KlPalette;

/* These two take pixels of 8 bits, and give NULL if the colours do not fit. Free with g_free(). */

/* The greys that @bits can count, from black up. With 8, the rows are taken to be grey. */
KlPalette *kl_palette_new_grey(KlRows *rows, int bits);

/* Each colour keeps the index that it had in the image's file, as long as no filter has changed the
 * colours: games and data sets give the indices a meaning. */
KlPalette *kl_palette_new(KlRows *rows);

/* The indices of row @y, of @bits each, packed from the high bits down. */
void kl_palette_pack_row(const KlPalette *self, const KlPixels *pixels, int y, int bits,
                         guint8 *out);
