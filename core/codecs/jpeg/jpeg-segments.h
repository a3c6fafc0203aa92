/* The structure of a JPEG file. A segment is 0xff, a marker, a length that counts itself, and data.
 * The compressed pixels follow each segment that starts a scan. */
#pragma once

#include <glib.h>

enum {
    KL_JPEG_BASELINE = 0xc0,
    KL_JPEG_HUFFMAN = 0xc4,
    KL_JPEG_RESTART = 0xd0,
    KL_JPEG_START = 0xd8,
    KL_JPEG_END = 0xd9,
    KL_JPEG_SCAN = 0xda,
    KL_JPEG_QUANTISATION = 0xdb,
    KL_JPEG_APP0 = 0xe0,
    KL_JPEG_APP15 = 0xef,
    KL_JPEG_COMMENT = 0xfe,

    KL_JPEG_RESTART_MARKERS = 8,
    KL_JPEG_MAX_DATA_BYTES = 65533,
};

/* A place in a file, whose bytes it borrows. */
typedef struct {
    const guint8 *file;
    gsize file_bytes;

    int marker;
    const guint8 *data;
    gsize size_bytes;
    gsize start, end; /* of the whole segment; a scan includes its pixels */
} KlJpegSegment;

static inline KlJpegSegment kl_jpeg_segments(const guint8 *file, gsize size_bytes)
{
    return (KlJpegSegment){ file, size_bytes, KL_JPEG_START, .end = 2 };
}

/* Goes on to the next segment. Returns FALSE where the file is cut short, and at the end marker,
 * which @self then describes. */
gboolean kl_jpeg_segment_next(KlJpegSegment *self);

/* Up to and with the end marker, or 0 if there is none. */
gsize kl_jpeg_length(const guint8 *file, gsize size_bytes);

static inline gboolean kl_jpeg_marker_is_metadata(int marker)
{
    return (marker >= KL_JPEG_APP0 && marker <= KL_JPEG_APP15) || marker == KL_JPEG_COMMENT;
}
