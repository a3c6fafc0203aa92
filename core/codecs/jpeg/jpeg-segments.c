#include "codecs/jpeg/jpeg-segments.h"

#include "base/mapping.h"

#include <string.h>

/* Within the pixels, 0xff 0 stands for 0xff. And any number of 0xff may come before a marker. */
static gboolean starts_segment(int marker)
{
    return marker >= KL_JPEG_BASELINE && marker != 0xff &&
           (marker < KL_JPEG_RESTART || marker > KL_JPEG_START);
}

/* The offset of the next segment from @at on, or of the file's end. */
static gsize find_segment(const KlJpegSegment *self, gsize at)
{
    while (at + 1 < self->file_bytes) {
        const guint8 *found = memchr(self->file + at, 0xff, self->file_bytes - 1 - at);

        if (!found)
            break;
        kl_mapping_pass(self->file, at - 1, found - self->file);
        at = found - self->file;
        if (starts_segment(found[1]))
            return at;
        at++;
    }
    return self->file_bytes;
}

gboolean kl_jpeg_segment_next(KlJpegSegment *self)
{
    gsize start = find_segment(self, self->end);
    const guint8 *at = self->file + start;
    gsize left_bytes = self->file_bytes - start;

    if (left_bytes >= 2 && at[1] == KL_JPEG_END) {
        *self = (KlJpegSegment){ self->file, self->file_bytes, KL_JPEG_END, .start = start,
                                 .end = start + 2 };
        return FALSE;
    }
    if (left_bytes < 4)
        return FALSE;

    gsize length = MAX(2, at[2] << 8 | at[3]);

    if (2 + length > left_bytes)
        return FALSE;
    *self = (KlJpegSegment){ self->file, self->file_bytes,  at[1], at + 4, length - 2,
                             start,      start + 2 + length };
    if (self->marker == KL_JPEG_SCAN)
        self->end = find_segment(self, self->end);
    return TRUE;
}

gsize kl_jpeg_length(const guint8 *file, gsize size_bytes)
{
    KlJpegSegment segment = kl_jpeg_segments(file, size_bytes);

    while (kl_jpeg_segment_next(&segment))
        continue;
    return segment.marker == KL_JPEG_END ? segment.end : 0;
}
