/* libtiff only compresses into files of its own, so the strip is taken out of one in memory. */
#include "codecs/tiff/tiff-fax.h"

#include "base/file.h"

#include <sys/mman.h>
#include <tiffio.h>
#include <unistd.h>

gboolean kl_fax_compress_strip(KlStrip *strip, guint8 *rows, gsize size_bytes, GError **error)
{
    int fd = memfd_create("strip", MFD_CLOEXEC);
    TIFF *tiff = fd >= 0 ? TIFFFdOpen(fd, "strip", "w") : NULL;

    if (!tiff) {
        kl_file_fail_errno(error);
        if (fd >= 0)
            close(fd);
        return FALSE;
    }
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, strip->rect.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, strip->rect.height);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip->rect.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);

    gboolean done = TIFFWriteEncodedStrip(tiff, 0, rows, (tmsize_t)size_bytes) >= 0;

    if (done) {
        strip->size_bytes = TIFFGetStrileByteCount(tiff, 0);
        strip->bytes = g_malloc(strip->size_bytes);
        done = pread(fd, strip->bytes, strip->size_bytes, (off_t)TIFFGetStrileOffset(tiff, 0)) ==
               (ssize_t)strip->size_bytes;
    }
    if (!done)
        kl_file_fail_errno(error);
    TIFFClose(tiff);
    return done;
}
