#include "codecs/tiff/tiff-file.h"

#include "codecs/codec-private.h"

#include <stdio.h>
#include <string.h>

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t wanted)
{
    KlTiffFile *self = handle;
    guint64 start = MIN(self->position, self->bytes.size_bytes);
    gsize size_bytes = MIN((gsize)wanted, self->bytes.size_bytes - start);

    memcpy(out, self->bytes.data + start, size_bytes);
    self->position += size_bytes;
    return (tmsize_t)size_bytes;
}

static tmsize_t write_nothing(thandle_t handle, void *data, tmsize_t size_bytes)
{
    return -1;
}

static toff_t get_size(thandle_t handle)
{
    return ((KlTiffFile *)handle)->bytes.size_bytes;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    KlTiffFile *self = handle;

    if (whence != SEEK_CUR)
        self->position = whence == SEEK_END ? get_size(self) : 0;
    return self->position += offset;
}

static int close_nothing(thandle_t handle)
{
    return 0;
}

/* With this, libtiff decodes from our bytes without copying them. */
static int map(thandle_t handle, void **data, toff_t *size_bytes)
{
    *data = (void *)((KlTiffFile *)handle)->bytes.data;
    *size_bytes = get_size(handle);
    return TRUE;
}

G_GNUC_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *data, const char *module, const char *format, va_list args)
{
    KlTiffFile *self = data;
    g_autofree char *message = g_strdup_vprintf(format, args);

    if (!self->complaint)
        self->complaint = g_utf8_make_valid(message, -1);
    return TRUE;
}

/* Most warnings are about tags that we do not need. These come from fax and JPEG data. */
G_GNUC_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *data, const char *module, const char *format, va_list args)
{
    KlTiffFile *self = data;
    g_autofree char *message = g_strdup_vprintf(format, args);

    if (strstr(message, "Premature EOF") || strstr(message, "remature end") ||
        strstr(message, "Improper JPEG strip")) {
        self->invented_rows = TRUE;
        g_free(self->complaint);
        self->complaint = g_steal_pointer(&message);
    }
    return TRUE;
}

/* A few of libtiff's messages belong to no file, and would be printed. */
static void silence_library(void)
{
    static gsize done;

    if (g_once_init_enter(&done)) {
        TIFFSetErrorHandler(NULL);
        TIFFSetWarningHandler(NULL);
        g_once_init_leave(&done, 1);
    }
}

KlTiffFile *kl_tiff_file_open(const KlIfdFile *bytes, GError **error)
{
    g_autoptr(KlTiffFile) self = g_new0(KlTiffFile, 1);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();

    silence_library();
    self->bytes = *bytes;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, self);
    self->tiff = TIFFClientOpenExt("TIFF", "r", self, read_bytes, write_nothing, seek,
                                   close_nothing, get_size, map, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!self->tiff) {
        kl_tiff_file_fail(self, error);
        return NULL;
    }
    return g_steal_pointer(&self);
}

void kl_tiff_file_free(KlTiffFile *self)
{
    g_clear_pointer(&self->tiff, TIFFClose);
    g_free(self->complaint);
    g_free(self);
}

gboolean kl_tiff_file_select(KlTiffFile *self, guint64 offset, GError **error)
{
    if (!TIFFSetSubDirectory(self->tiff, offset))
        return kl_tiff_file_fail(self, error);
    if (kl_tiff_file_short(self, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
        TIFFSetField(self->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    g_clear_pointer(&self->complaint, g_free);
    return TRUE;
}

int kl_tiff_file_short(const KlTiffFile *self, int tag)
{
    guint16 value = 0;

    TIFFGetFieldDefaulted(self->tiff, tag, &value);
    return value;
}

gboolean kl_tiff_file_fail(const KlTiffFile *self, GError **error)
{
    return kl_codec_fail_invalid("TIFF", self->complaint, error);
}
