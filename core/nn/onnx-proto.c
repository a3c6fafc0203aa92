#include "nn/onnx-proto.h"

#include "base/error.h"
#include "base/file.h"
#include "nn/onnx-survey.h"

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

/* Before any weights are read, since a pointer's text is long enough to pass for the first few. */
static gboolean check_download(int fd, GError **error)
{
    char start[KL_DOWNLOAD_START_BYTES];
    gssize got = pread(fd, start, sizeof start, 0);

    return got <= 0 || kl_onnx_check_download(start, got, error);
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
        bytes = check_download(fd, error) ? read_range(fd, offset, size_bytes, error) : NULL;
        close(fd);
    }
    if (!bytes)
        kl_file_prefix_error(error, location);
    return bytes;
}

/* ---- Tensors ---- */

char *kl_onnx_type_name(gint64 number)
{
    /* In the order of their numbers. The onnx.proto that we build with may be older than these. */
    static const char *const names[] = {
        "undefined",      "float32",  "uint8",        "int8",           "uint16",
        "int16",          "int32",    "int64",        "string",         "bool",
        "float16",        "float64",  "uint32",       "uint64",         "complex64",
        "complex128",     "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
        "float8e5m2fnuz", "uint4",    "int4",         "float4e2m1",     "float8e8m0",
        "uint2",          "int2",     "float6e2m3",   "float6e3m2",
    };

    if ((guint64)number < G_N_ELEMENTS(names))
        return g_strdup(names[number]);
    return g_strdup_printf("%lld", (long long)number);
}

gboolean kl_onnx_read_type(gint64 number, KlDataType *type, GError **error)
{
    if (kl_data_type_from_onnx(number, type))
        return TRUE;

    g_autofree char *name = kl_onnx_type_name(number);

    return kl_fail_data_type(name, error);
}

gboolean kl_onnx_read_port_type(gint64 number, KlDataType *type, GError **error)
{
    return kl_onnx_read_type(number, type, error) &&
           (!kl_data_type_info(*type)->inner || kl_fail_data_type(kl_data_type_name(*type), error));
}

/* What a tensor's message says of its elements. */
typedef struct {
    KlDataType type;
    KlShape shape;
    gsize count, stored_bytes;
} Header;

static gboolean read_header(Header *header, const Onnx__TensorProto *proto, KlOnnxSource *source,
                            GError **error)
{
    if (!kl_onnx_read_type(proto->data_type, &header->type, error) ||
        !kl_shape_init(&header->shape, proto->dims, proto->n_dims, error))
        return FALSE;
    header->count = kl_shape_elements(header->shape);
    header->stored_bytes = header->count * kl_data_type_info(header->type)->size_bytes;
    source->used_bytes += header->count * kl_tensor_type_bytes(kl_data_type_held_as(header->type));
    return source->used_bytes <= MAX_WEIGHT_BYTES ||
           kl_fail(error, KL_ERROR_TOO_LARGE, _("The tensors take more than 2 GiB"));
}

static KlTensor *fail_count(GError **error)
{
    g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("A tensor’s data do not match its shape"));
    return NULL;
}

static KlTensor *from_stored(const Header *header, const void *stored, gsize size_bytes,
                             int byte_order, GError **error)
{
    if (size_bytes != header->stored_bytes)
        return fail_count(error);
    return kl_tensor_new_stored(header->type, header->shape, stored, byte_order, error);
}

/* The types that have no list of their own keep their bits in a wider one. */
static KlTensor *from_wider_list(const Header *header, const Onnx__TensorProto *proto,
                                 GError **error)
{
    gboolean widest = header->type == KL_DATA_UINT32;

    if ((widest ? proto->n_uint64_data : proto->n_int32_data) != header->count)
        return fail_count(error);

    KlTensor *tensor = kl_tensor_new_stored(header->type, header->shape, NULL, G_BYTE_ORDER, error);

    for (gsize i = 0; tensor && i < header->count; i++)
        kl_data_type_set_bits(header->type, tensor->data, i,
                              widest ? proto->uint64_data[i] : (guint32)proto->int32_data[i]);
    return tensor;
}

static KlTensor *from_list(const Header *header, const Onnx__TensorProto *proto, GError **error)
{
    switch (header->type) {
    case KL_DATA_FLOAT32:
        return from_stored(header, proto->float_data, proto->n_float_data * sizeof(float),
                           G_BYTE_ORDER, error);
    case KL_DATA_FLOAT64:
        return from_stored(header, proto->double_data, proto->n_double_data * sizeof(double),
                           G_BYTE_ORDER, error);
    case KL_DATA_INT64:
        return from_stored(header, proto->int64_data, proto->n_int64_data * sizeof(gint64),
                           G_BYTE_ORDER, error);
    default:
        return from_wider_list(header, proto, error);
    }
}

KlTensor *kl_onnx_read_tensor(const Onnx__TensorProto *proto, KlOnnxSource *source, GError **error)
{
    Header header = { 0 };

    if (!read_header(&header, proto, source, error))
        return NULL;
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL) {
        g_autoptr(GBytes) raw = read_external(proto, source->folder, header.stored_bytes, error);

        return raw ? from_stored(&header, g_bytes_get_data(raw, NULL), header.stored_bytes,
                                 G_LITTLE_ENDIAN, error)
                   : NULL;
    }
    if (!proto->has_raw_data)
        return from_list(&header, proto, error);
    return from_stored(&header, proto->raw_data.data, proto->raw_data.len, G_LITTLE_ENDIAN, error);
}

GBytes *kl_onnx_read_external(const Onnx__TensorProto *proto, KlOnnxSource *source, GError **error)
{
    Header header = { 0 };

    if (!read_header(&header, proto, source, error))
        return NULL;
    return read_external(proto, source->folder, header.stored_bytes, error);
}

GBytes *kl_onnx_pack_tensor(const KlTensor *tensor, const char *name)
{
    Onnx__TensorProto proto = ONNX__TENSOR_PROTO__INIT;
    g_autofree guint8 *stored = g_malloc(kl_tensor_stored_bytes(tensor) + 1);
    gint64 dims[KL_MAX_RANK];

    for (int i = 0; i < tensor->shape.rank; i++)
        dims[i] = tensor->shape.dims[i];
    kl_tensor_store(tensor, stored);
    proto.name = (char *)name;
    proto.n_dims = tensor->shape.rank;
    proto.dims = dims;
    proto.has_data_type = proto.has_raw_data = TRUE;
    proto.data_type = kl_data_type_info(tensor->data_type)->onnx;
    proto.raw_data = (ProtobufCBinaryData){ kl_tensor_stored_bytes(tensor), stored };

    guint8 *packed = g_malloc(onnx__tensor_proto__get_packed_size(&proto));

    return g_bytes_new_take(packed, onnx__tensor_proto__pack(&proto, packed));
}
