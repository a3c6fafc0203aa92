#include "digits/data-file.h"

#include "base/error.h"
#include "base/file.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

enum {
    CHUNK_BYTES = 1 << 16
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static gboolean append(GByteArray *contents, const guint8 *chunk, gsize size_bytes, gsize max_bytes,
                       GError **error)
{
    if (contents->len + size_bytes > max_bytes) {
        g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);

        return kl_fail(error, KL_ERROR_TOO_LARGE, _("It holds more than %s of data"), limit);
    }
    g_byte_array_append(contents, chunk, size_bytes);
    return TRUE;
}

static gboolean read_all(const char *path, GByteArray *contents, gsize max_bytes, GError **error)
{
    g_autofree guint8 *chunk = g_malloc(CHUNK_BYTES);
    g_autoptr(FILE) stream = fopen(path, "rbe");

    if (!stream)
        return kl_file_fail_errno(error);
    while (!feof(stream)) {
        gsize size_bytes = fread(chunk, 1, CHUNK_BYTES, stream);

        if (ferror(stream))
            return kl_file_fail_errno(error);
        if (!append(contents, chunk, size_bytes, max_bytes, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean gzip_starts_at(const GByteArray *contents, gsize at)
{
    return contents->len >= at + 2 && contents->data[at] == 0x1f && contents->data[at + 1] == 0x8b;
}

/* Gzip files that were joined end to end unpack as one. */
static gboolean unpack(const GByteArray *packed, GByteArray *contents, gsize max_bytes,
                       GError **error)
{
    g_autoptr(GConverter) gzip =
        G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    g_autofree guint8 *chunk = g_malloc(CHUNK_BYTES);

    for (gsize at = 0;;) {
        gsize taken = 0, made = 0;
        GConverterResult result =
            g_converter_convert(gzip, packed->data + at, packed->len - at, chunk, CHUNK_BYTES,
                                G_CONVERTER_INPUT_AT_END, &taken, &made, NULL);

        if (result == G_CONVERTER_ERROR)
            return kl_fail(error, KL_ERROR_FILE, _("The compressed data are damaged or cut short"));
        if (!append(contents, chunk, made, max_bytes, error))
            return FALSE;
        at += taken;
        if (result == G_CONVERTER_FINISHED && !gzip_starts_at(packed, at))
            return TRUE;
        if (result == G_CONVERTER_FINISHED)
            g_converter_reset(gzip);
    }
}

GBytes *kl_data_file_read(const char *path, gsize max_bytes, GError **error)
{
    g_autoptr(GByteArray) contents = g_byte_array_new();
    gboolean ok = read_all(path, contents, max_bytes, error);

    if (ok && gzip_starts_at(contents, 0)) {
        g_autoptr(GByteArray) packed = g_steal_pointer(&contents);

        contents = g_byte_array_new();
        ok = unpack(packed, contents, max_bytes, error);
    }
    if (!ok) {
        kl_file_prefix_error(error, path);
        return NULL;
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&contents));
}
