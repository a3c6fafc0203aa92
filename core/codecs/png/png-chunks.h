/* The chunks of a PNG file other than its pixels. libpng would judge them by rules of its own, drop
 * a good profile beside a bad gamma, and knows nothing of cICP. */
#pragma once

#include "codecs/codec-private.h"

/* The most that programs built on libpng read. */
#define KL_PNG_MAX_PROFILE_BYTES 8000000

#define KL_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

/* A chunk is the length of its data, four letters, the data, and a checksum of the last two. */
enum {
    KL_PNG_SIGNATURE_BYTES = 8,
    KL_PNG_FRAMING_BYTES = 12,
    KL_PNG_RESOLUTION_BYTES = 9,
};

/* Within a file. */
typedef struct {
    char type[5];
    const guint8 *data;
    gsize size_bytes;
} KlPngChunk;

guint32 kl_png_checksum(const char *type, const void *data, gsize size_bytes);

/* Keeps @chunk as it is, for exports that keep as much as it @needs. */
void kl_png_keep_chunk(KlMetadata *metadata, const KlPngChunk *chunk, KlKeep needs, GBytes *xmp);

/* Gives a new image the metadata of the whole file at @data, and notes all else that is in it. */
void kl_png_read_chunks(KlImage *image, const guint8 *data, gsize size_bytes);
