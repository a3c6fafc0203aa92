/* Encoding an image as strips of rows, on every core. The strips depend on the image alone, so a
 * file is the same on any number of cores. */
#pragma once

#include "codecs/codec-private.h"

typedef struct {
    int index;
    KlRect rect;
    gboolean is_last;

    /* What compress() leaves for write(). */
    guint8 *bytes; /* freed with g_free() */
    gsize size_bytes;
    guint32 checksum;
} KlStrip;

typedef struct {
    int rows; /* of every strip but the last */
    /* On any thread, in any order. */
    gboolean (*compress)(const KlEncoding *encoding, KlStrip *strip, GError **error);
    /* On the calling thread, from the top down. */
    gboolean (*write)(const KlEncoding *encoding, const KlStrip *strip, void *data, GError **error);
    void *data;
} KlStripEncoder;

/* Holds only a few strips for each core at once, and reports the encoding's progress. */
gboolean kl_strips_encode(const KlEncoding *encoding, const KlStripEncoder *encoder,
                          GError **error);
