#include "nn/npy.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

#define MAGIC "\x93NUMPY"

enum {
    VERSION_AT = sizeof MAGIC - 1,
    LENGTH_AT = VERSION_AT + 2,
    DATA_ALIGNMENT = 64,
};

typedef struct {
    KlDataType type;
    KlShape shape;
    int byte_order;
    gboolean fortran_order;
    gsize size_bytes; /* from the start of the file to the elements */
} Header;

gboolean kl_npy_recognise(GBytes *bytes)
{
    return g_bytes_get_size(bytes) >= VERSION_AT &&
           memcmp(g_bytes_get_data(bytes, NULL), MAGIC, VERSION_AT) == 0;
}

static gboolean fail_damaged(GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, _("The .npy header is damaged"));
}

/* What follows the quoted @key and its colon; empty if there is no such key. */
static const char *find_value(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);

    if (!at)
        return "";
    at += strlen(key);
    return at + strspn(at, ": ");
}

/* Such as "(2, 3)", "(2,)" or "()". */
static gboolean parse_shape(KlShape *shape, const char *text, GError **error)
{
    gint64 dims[KL_MAX_RANK + 1];
    gsize rank = 0;

    if (*text++ != '(')
        return fail_damaged(error);
    while (*text != ')' && rank < G_N_ELEMENTS(dims)) {
        char *end = NULL;

        dims[rank++] = g_ascii_strtoll(text, &end, 10);
        if (end == text)
            return fail_damaged(error);
        text = end + strspn(end, ", ");
    }
    return kl_shape_init(shape, dims, rank, error);
}

/* Such as '<f4', with its quotes: the byte order, the kind, and the size. */
static gboolean parse_type(Header *header, const char *text, GError **error)
{
    gboolean has_order = text[0] == '\'' && text[1] && strchr("<>|", text[1]);
    g_autofree char *name = g_utf8_make_valid(text, (gssize)MIN(strcspn(text, ","), 16));

    for (KlDataType type = 0; has_order && type < KL_N_DATA_TYPES; type++) {
        const KlDataTypeInfo *info = kl_data_type_info(type);
        g_autofree char *code = g_strdup_printf("%c%d'", info->kind, info->size_bytes);

        if (info->inner || !g_str_has_prefix(text + 2, code))
            continue;
        header->type = type;
        header->byte_order = text[1] == '>' ? G_BIG_ENDIAN : G_LITTLE_ENDIAN;
        return TRUE;
    }
    return kl_fail_data_type(name, error);
}

static gboolean parse_header(Header *header, const guint8 *file, gsize size, GError **error)
{
    if (size < LENGTH_AT + 4 || file[VERSION_AT] < 1 || file[VERSION_AT] > 3)
        return fail_damaged(error);

    gsize start = LENGTH_AT + (file[VERSION_AT] == 1 ? 2 : 4);
    gsize length = 0;

    for (gsize i = start; i > LENGTH_AT; i--)
        length = length << 8 | file[i - 1];
    if (length > size - start)
        return fail_damaged(error);

    g_autofree char *dictionary = g_strndup((const char *)file + start, length);
    const char *type = find_value(dictionary, "'descr'");
    const char *order = find_value(dictionary, "'fortran_order'");

    header->size_bytes = start + length;
    header->fortran_order = g_str_has_prefix(order, "True");
    if (!*type || (!header->fortran_order && !g_str_has_prefix(order, "False")))
        return fail_damaged(error);
    return parse_type(header, type, error) &&
           parse_shape(&header->shape, find_value(dictionary, "'shape'"), error);
}

KlTensor *kl_npy_decode(GBytes *bytes, GError **error)
{
    gsize size = 0;
    const guint8 *file = g_bytes_get_data(bytes, &size);
    Header header = { 0 };

    if (!parse_header(&header, file, size, error))
        return NULL;
    if (size - header.size_bytes <
        (gsize)kl_shape_elements(header.shape) * kl_data_type_info(header.type)->size_bytes) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("The file ends before the tensor does"));
        return NULL;
    }

    KlShape stored = header.shape;
    int reversed[KL_MAX_RANK] = { 0 };

    for (int i = 0; header.fortran_order && i < stored.rank; i++) {
        reversed[i] = stored.rank - 1 - i;
        stored.dims[i] = header.shape.dims[reversed[i]];
    }

    g_autoptr(KlTensor) tensor = kl_tensor_new_stored(header.type, stored, file + header.size_bytes,
                                                      header.byte_order, error);

    if (tensor && header.fortran_order)
        return kl_tensor_transpose(tensor, reversed, error);
    return g_steal_pointer(&tensor);
}

GBytes *kl_npy_encode(const KlTensor *tensor)
{
    const KlDataTypeInfo *type = kl_data_type_info(tensor->data_type);
    GString *file = g_string_new_len(MAGIC "\1\0\0\0", LENGTH_AT + 2);

    g_string_append_printf(file, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                           type->size_bytes == 1 ? '|' : '<', type->kind, type->size_bytes);
    for (int i = 0; i < tensor->shape.rank; i++)
        g_string_append_printf(file, "%d, ", tensor->shape.dims[i]);
    g_string_append(file, ")}");
    while ((file->len + 1) % DATA_ALIGNMENT != 0)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');
    file->str[LENGTH_AT] = (char)(file->len - LENGTH_AT - 2); /* six axes need under 256 bytes */

    gsize header_bytes = file->len;

    g_string_set_size(file, header_bytes + kl_tensor_stored_bytes(tensor));
    kl_tensor_store(tensor, (guint8 *)file->str + header_bytes);
    return g_string_free_to_bytes(file);
}
