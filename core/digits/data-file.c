#include "digits/data-file.h"

#include "base/error.h"
#include "base/file.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

enum {
    CHUNK_BYTES = 1 << 16
};

static gboolean gzip_starts_at(GBytes *file, gsize at)
{
    const guint8 *magic = g_bytes_get_region(file, 1, at, 2);

    return magic && magic[0] == 0x1f && magic[1] == 0x8b;
}

/* Gzip files that were joined end to end unpack as one. */
static gboolean unpack(GBytes *file, GByteArray *contents, gsize max_bytes, GError **error)
{
    g_autoptr(GConverter) gzip =
        G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    g_autofree guint8 *chunk = g_malloc(CHUNK_BYTES);
    gsize packed_bytes = 0;
    const guint8 *packed = g_bytes_get_data(file, &packed_bytes);

    for (gsize at = 0;;) {
        gsize taken = 0, made = 0;
        GConverterResult result =
            g_converter_convert(gzip, packed + at, packed_bytes - at, chunk, CHUNK_BYTES,
                                G_CONVERTER_INPUT_AT_END, &taken, &made, NULL);

        if (result == G_CONVERTER_ERROR)
            return kl_fail(error, KL_ERROR_FILE, _("The compressed data are damaged or cut short"));
        if (contents->len + made > max_bytes) {
            g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);

            return kl_fail(error, KL_ERROR_TOO_LARGE, _("It holds more than %s of data"), limit);
        }
        g_byte_array_append(contents, chunk, made);
        at += taken;
        if (result == G_CONVERTER_FINISHED && !gzip_starts_at(file, at))
            return TRUE;
        if (result == G_CONVERTER_FINISHED)
            g_converter_reset(gzip);
    }
}

GBytes *kl_data_file_read(const char *path, gsize max_bytes, GError **error)
{
    g_autoptr(GBytes) file = kl_file_read(path, max_bytes, error);
    g_autoptr(GByteArray) contents = g_byte_array_new();

    if (file && !gzip_starts_at(file, 0))
        return g_steal_pointer(&file);
    if (file && unpack(file, contents, max_bytes, error))
        return g_byte_array_free_to_bytes(g_steal_pointer(&contents));
    kl_file_prefix_error(error, path);
    return NULL;
}
