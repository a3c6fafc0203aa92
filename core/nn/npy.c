#include "nn/npy.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

#define MAGIC "\x93NUMPY"
#define HOST_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')

enum {
    VERSION_AT = sizeof MAGIC - 1,
    LENGTH_AT = VERSION_AT + 2,
    DATA_ALIGNMENT = 64,
};

typedef struct {
    KlTensorType type;
    KlShape shape;
    gboolean swapped, fortran_order;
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
    if (g_str_has_prefix(type, "'<f4'") || g_str_has_prefix(type, "'>f4'")) {
        header->type = KL_TENSOR_FLOAT;
    } else if (g_str_has_prefix(type, "'<i8'") || g_str_has_prefix(type, "'>i8'")) {
        header->type = KL_TENSOR_INT64;
    } else {
        g_autofree char *name = g_utf8_make_valid(type, (gssize)MIN(strcspn(type, ","), 16));

        return kl_fail(error, KL_ERROR_FILE,
                       _("The type %s is not supported, only float32 and int64"), name);
    }
    header->swapped = type[1] != HOST_ORDER;
    return parse_shape(&header->shape, find_value(dictionary, "'shape'"), error);
}

KlTensor *kl_npy_decode(GBytes *bytes, GError **error)
{
    gsize size = 0;
    const guint8 *file = g_bytes_get_data(bytes, &size);
    Header header = { 0 };

    if (!parse_header(&header, file, size, error))
        return NULL;
    if (size - header.size_bytes <
        kl_shape_elements(header.shape) * kl_tensor_type_bytes(header.type)) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("The file ends before the tensor does"));
        return NULL;
    }

    KlShape stored = header.shape;
    int reversed[KL_MAX_RANK] = { 0 };

    for (int i = 0; header.fortran_order && i < stored.rank; i++) {
        reversed[i] = stored.rank - 1 - i;
        stored.dims[i] = header.shape.dims[reversed[i]];
    }

    g_autoptr(KlTensor) tensor =
        kl_tensor_new_from(header.type, stored, file + header.size_bytes, error);

    if (tensor && header.swapped)
        kl_tensor_swap_bytes(tensor);
    if (tensor && header.fortran_order)
        return kl_tensor_transpose(tensor, reversed, error);
    return g_steal_pointer(&tensor);
}

GBytes *kl_npy_encode(const KlTensor *tensor)
{
    GString *file = g_string_new_len(MAGIC "\1\0\0\0", LENGTH_AT + 2);

    g_string_append_printf(file, "{'descr': '%c%s', 'fortran_order': False, 'shape': (", HOST_ORDER,
                           tensor->type == KL_TENSOR_INT64 ? "i8" : "f4");
    for (int i = 0; i < tensor->shape.rank; i++)
        g_string_append_printf(file, "%d, ", tensor->shape.dims[i]);
    g_string_append(file, ")}");
    while ((file->len + 1) % DATA_ALIGNMENT != 0)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');
    file->str[LENGTH_AT] = (char)(file->len - LENGTH_AT - 2); /* six axes need under 256 bytes */
    g_string_append_len(file, tensor->data, (gssize)kl_tensor_size_bytes(tensor));
    return g_string_free_to_bytes(file);
}
