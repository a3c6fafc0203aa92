/* The layout of a BMP file, which its reader and its writer share. */
#pragma once

#include "codecs/codec-private.h"

/* Sizes of headers. Each Windows version adds fields to the one before. */
enum {
    FILE_HEADER = 14,
    OS2_HEADER = 12,
    INFO_HEADER = 40,
    ALPHA_HEADER = 56,
    V4_HEADER = 108,
    V5_HEADER = 124,
};

/* Offsets of fields from the start of the file. */
enum {
    AT_FILE_SIZE = 2,
    AT_PIXELS = 10,
    AT_HEADER_SIZE = 14,
    AT_WIDTH = 18,
    AT_OS2_HEIGHT = 20,
    AT_HEIGHT = 22,
    AT_OS2_BITS = 24,
    AT_PLANES = 26,
    AT_BITS = 28,
    AT_COMPRESSION = 30,
    AT_IMAGE_SIZE = 34,
    AT_X_PER_METRE = 38,
    AT_Y_PER_METRE = 42,
    AT_COLOURS = 46,
    AT_MASKS = 54,
    AT_COLOUR_SPACE = 70,
    AT_RED_GAMMA = 110,
    AT_INTENT = 122,
    AT_PROFILE = 126,
    AT_PROFILE_SIZE = 130,
};

enum {
    PLAIN = 0,
    RLE8 = 1,
    RLE4 = 2,
    BIT_FIELDS = 3,
    ALPHA_BIT_FIELDS = 6
};
enum {
    SPACE_CALIBRATED = 0,
    SPACE_LINKED = 0x4c494e4b,
    SPACE_SRGB = 0x73524742,
    SPACE_EMBEDDED = 0x4d424544,
    INTENT_PERCEPTUAL = 4
};

static inline gsize kl_bmp_stride_bytes(gint64 width, int bits)
{
    return (width * bits + 31) / 32 * 4;
}

gboolean kl_bmp_write(const KlEncoding *encoding, GError **error);
