#include "nn/onnx-proto.h"

#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_WEIGHT_BYTES ((gsize)2 << 30)

enum {
    MAX_STACK_BYTES = 64 << 10,
    MAX_EXPANSION = 16, /* unpacked bytes for each packed one, beyond the allowance */
    ALLOWANCE_BYTES = 64 << 20,
};

/* ---- Messages ---- */

typedef struct {
    gintptr stack_start;
    gsize left_bytes;
} Limits;

/* protobuf-c recurses for each nested message with no limit. It also allocates for each, so
 * refusing memory when the stack is deep is how we set one. */
static void *limited_alloc(void *data, size_t size)
{
    Limits *limits = data;
    gintptr stack_bytes = limits->stack_start - (gintptr)__builtin_frame_address(0);

    if (ABS(stack_bytes) > MAX_STACK_BYTES || size > limits->left_bytes)
        return NULL;
    limits->left_bytes -= size;
    return malloc(size);
}

static void limited_free(void *data, void *memory)
{
    free(memory);
}

ProtobufCMessage *kl_onnx_unpack(const ProtobufCMessageDescriptor *descriptor, GBytes *bytes)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    Limits limits = { (gintptr)__builtin_frame_address(0), size * MAX_EXPANSION + ALLOWANCE_BYTES };
    ProtobufCAllocator allocator = { limited_alloc, limited_free, &limits };

    if (size == 0 || size > G_MAXINT32) /* the format's own limit */
        return NULL;
    return protobuf_c_message_unpack(descriptor, &allocator, size, data);
}

void kl_onnx_free(ProtobufCMessage *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

/* ---- External data ---- */

static const char *external_field(const Onnx__TensorProto *proto, const char *key,
                                  const char *fallback)
{
    for (gsize i = 0; i < proto->n_external_data; i++) {
        const Onnx__StringStringEntryProto *entry = proto->external_data[i];

        if (g_strcmp0(entry->key, key) == 0 && entry->value)
            return entry->value;
    }
    return fallback;
}

/* Links are resolved first, so that neither they nor ".." lead out of @folder. */
static gboolean open_within(const char *folder, const char *location, int *fd, GError **error)
{
    g_autofree char *joined = g_build_filename(folder, location, NULL);
    g_autofree char *root = realpath(folder, NULL);
    g_autofree char *path = root ? realpath(joined, NULL) : NULL;

    if (!path && !g_path_is_absolute(location))
        return kl_file_fail_errno(error);

    g_autofree char *prefix = g_build_filename(root, "/", NULL);

    if (!path || g_path_is_absolute(location) || !g_str_has_prefix(path, prefix))
        return kl_fail(error, KL_ERROR_FILE, _("External data must be inside the model’s folder"));
    /* Opening a named pipe would otherwise wait for ever. */
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    return *fd >= 0 || kl_file_fail_errno(error);
}

static GBytes *read_range(int fd, guint64 offset, gsize size_bytes, GError **error)
{
    struct stat info;
    gboolean present = fstat(fd, &info) == 0 && S_ISREG(info.st_mode) &&
                       offset + size_bytes <= (guint64)info.st_size;
    g_autofree char *data = present ? g_try_malloc(size_bytes + 1) : NULL;
    gsize done = 0;

    while (data && done < size_bytes) {
        gssize got = pread(fd, data + done, size_bytes - done, (off_t)(offset + done));

        if (got <= 0)
            break;
        done += got;
    }
    if (data && done == size_bytes)
        return g_bytes_new_take(g_steal_pointer(&data), size_bytes);
    g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("The external data cannot be read in full"));
    return NULL;
}

static GBytes *read_external(const Onnx__TensorProto *proto, const char *folder, gsize size_bytes,
                             GError **error)
{
    const char *location = external_field(proto, "location", "");
    const char *length_text = external_field(proto, "length", NULL);
    guint64 offset = 0;
    GBytes *bytes = NULL;
    int fd = -1;

    if (!folder) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                    _("External data can be read only beside a model’s file"));
    } else if (!g_ascii_string_to_unsigned(external_field(proto, "offset", "0"), 10, 0, G_MAXINT64,
                                           &offset, NULL) ||
               (length_text &&
                !g_ascii_string_to_unsigned(length_text, 10, size_bytes, size_bytes, NULL, NULL))) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                    _("The offset or length of the external data is wrong"));
    } else if (open_within(folder, location, &fd, error)) {
        bytes = read_range(fd, offset, size_bytes, error);
        close(fd);
    }
    if (!bytes)
        kl_file_prefix_error(error, location);
    return bytes;
}

/* ---- Tensors ---- */

gboolean kl_onnx_read_type(int data_type, KlTensorType *type, GError **error)
{
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value(&onnx__tensor_proto__data_type__descriptor, data_type);

    *type = data_type == ONNX__TENSOR_PROTO__DATA_TYPE__INT64 ? KL_TENSOR_INT64 : KL_TENSOR_FLOAT;
    if (*type == KL_TENSOR_INT64 || data_type == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT)
        return TRUE;

    g_autofree char *name =
        known ? g_ascii_strdown(known->name, -1) : g_strdup_printf("%d", data_type);

    return kl_fail(error, KL_ERROR_FILE, _("The type %s is not supported, only float32 and int64"),
                   name);
}

/* The size in raw data of the types that we widen to int64; 0 for the others. */
static gsize narrow_bytes(const Onnx__TensorProto *proto)
{
    if (proto->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__INT32)
        return sizeof(gint32);
    return proto->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__BOOL ? 1 : 0;
}

static KlTensor *fail_count(GError **error)
{
    g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("A tensor’s data do not match its shape"));
    return NULL;
}

/* Raw data are little-endian. */
static KlTensor *from_raw(KlTensorType type, KlShape shape, const guint8 *raw, gsize narrow,
                          GError **error)
{
    KlTensor *tensor = narrow ? kl_tensor_new(NULL, type, shape, error)
                              : kl_tensor_new_from(type, shape, raw, error);

    if (tensor && !narrow && G_BYTE_ORDER == G_BIG_ENDIAN)
        kl_tensor_swap_bytes(tensor);
    for (int i = 0; tensor && narrow && i < kl_shape_elements(shape); i++) {
        guint32 word = 0;

        memcpy(&word, raw + i * narrow, narrow);
        ((gint64 *)tensor->data)[i] = (gint32)GUINT32_FROM_LE(word);
    }
    return tensor;
}

static KlTensor *from_list(KlTensorType type, KlShape shape, const Onnx__TensorProto *proto,
                           GError **error)
{
    gsize count = kl_shape_elements(shape);

    if (type == KL_TENSOR_FLOAT && proto->n_float_data == count)
        return kl_tensor_new_from(type, shape, proto->float_data, error);
    if (type == KL_TENSOR_INT64 && proto->n_int64_data == count)
        return kl_tensor_new_from(type, shape, proto->int64_data, error);
    if (!narrow_bytes(proto) || proto->n_int32_data != count)
        return fail_count(error);

    KlTensor *tensor = kl_tensor_new(NULL, type, shape, error);

    for (gsize i = 0; tensor && i < count; i++)
        ((gint64 *)tensor->data)[i] = proto->int32_data[i];
    return tensor;
}

KlTensor *kl_onnx_read_tensor(const Onnx__TensorProto *proto, KlOnnxSource *source, GError **error)
{
    gsize narrow = narrow_bytes(proto);
    KlTensorType type = KL_TENSOR_INT64;
    KlShape shape;

    if ((!narrow && !kl_onnx_read_type(proto->data_type, &type, error)) ||
        !kl_shape_init(&shape, proto->dims, proto->n_dims, error))
        return NULL;

    gsize size_bytes = kl_shape_elements(shape) * kl_tensor_type_bytes(type);
    gsize raw_bytes = narrow ? kl_shape_elements(shape) * narrow : size_bytes;

    source->used_bytes += size_bytes;
    if (source->used_bytes > MAX_WEIGHT_BYTES) {
        g_set_error(error, KL_ERROR, KL_ERROR_TOO_LARGE, _("The tensors take more than 2 GiB"));
        return NULL;
    }
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL) {
        g_autoptr(GBytes) raw = read_external(proto, source->folder, raw_bytes, error);

        return raw ? from_raw(type, shape, g_bytes_get_data(raw, NULL), narrow, error) : NULL;
    }
    if (!proto->has_raw_data)
        return from_list(type, shape, proto, error);
    if (proto->raw_data.len != raw_bytes)
        return fail_count(error);
    return from_raw(type, shape, proto->raw_data.data, narrow, error);
}

void kl_onnx_lend_elements(Onnx__TensorProto *proto, const KlTensor *tensor)
{
    proto->has_data_type = TRUE;
    if (tensor->type == KL_TENSOR_INT64) {
        proto->data_type = ONNX__TENSOR_PROTO__DATA_TYPE__INT64;
        proto->n_int64_data = kl_shape_elements(tensor->shape);
        proto->int64_data = tensor->data;
    } else {
        proto->data_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
        proto->n_float_data = kl_shape_elements(tensor->shape);
        proto->float_data = tensor->data;
    }
}

GBytes *kl_onnx_pack_tensor(const KlTensor *tensor, const char *name)
{
    Onnx__TensorProto proto = ONNX__TENSOR_PROTO__INIT;
    gint64 dims[KL_MAX_RANK];

    for (int i = 0; i < tensor->shape.rank; i++)
        dims[i] = tensor->shape.dims[i];
    proto.name = (char *)name;
    proto.n_dims = tensor->shape.rank;
    proto.dims = dims;
    kl_onnx_lend_elements(&proto, tensor);

    guint8 *packed = g_malloc(onnx__tensor_proto__get_packed_size(&proto));

    return g_bytes_new_take(packed, onnx__tensor_proto__pack(&proto, packed));
}
