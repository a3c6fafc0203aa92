#include "nn/tensor-file.h"

#include "base/error.h"
#include "base/file.h"
#include "nn/npy.h"
#include "nn/onnx-proto.h"

#include <glib/gi18n-lib.h>

/* A message must stay below 2 GiB, and an int64 can take ten bytes in it. */
#define MAX_PB_BYTES ((gsize)3 << 29)

KlTensor *kl_tensor_decode(GBytes *bytes, GError **error)
{
    if (kl_npy_recognise(bytes))
        return kl_npy_decode(bytes, error);

    g_autoptr(ProtobufCMessage) message = kl_onnx_unpack(&onnx__tensor_proto__descriptor, bytes);
    const Onnx__TensorProto *proto = (Onnx__TensorProto *)message;
    KlTensorType type;

    if (!proto || !proto->has_data_type) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("This is not a .npy file or an ONNX tensor"));
        return NULL;
    }
    if (!kl_onnx_read_type(proto->data_type, &type, error))
        return NULL;
    return kl_onnx_read_tensor(proto, &(KlOnnxSource){ 0 }, error);
}

KlTensor *kl_tensor_load(const char *path, GError **error)
{
    char *contents = NULL;
    gsize size = 0;

    if (!g_file_get_contents(path, &contents, &size, error))
        return NULL;

    g_autoptr(GBytes) bytes = g_bytes_new_take(contents, size);
    KlTensor *self = kl_tensor_decode(bytes, error);

    if (!self)
        kl_file_prefix_error(error, path);
    return self;
}

gboolean kl_tensor_check_extension(const char *path, GError **error)
{
    if (g_str_has_suffix(path, ".npy") || g_str_has_suffix(path, ".pb"))
        return TRUE;
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE, _("The name must end in .npy or .pb"));
    kl_file_prefix_error(error, path);
    return FALSE;
}

static gboolean write_file(const char *path, GBytes *bytes, GError **error)
{
    g_autoptr(KlNewFile) file = kl_new_file_open(path, error);
    gsize size = 0;
    const void *contents = g_bytes_get_data(bytes, &size);

    if (!file)
        return FALSE;
    if (fwrite(contents, 1, size, kl_new_file_stream(file)) != size)
        return kl_file_fail_errno(error);
    return kl_new_file_commit(file, error);
}

gboolean kl_tensor_save(const KlTensor *self, const char *name, const char *path, GError **error)
{
    if (!kl_tensor_check_extension(path, error))
        return FALSE;

    if (g_str_has_suffix(path, ".pb") && kl_tensor_size_bytes(self) > MAX_PB_BYTES)
        return kl_fail(error, KL_ERROR_TOO_LARGE, _("This tensor is too large for .pb; use .npy"));

    g_autoptr(GBytes) bytes =
        g_str_has_suffix(path, ".npy") ? kl_npy_encode(self) : kl_onnx_pack_tensor(self, name);

    if (write_file(path, bytes, error))
        return TRUE;
    kl_file_prefix_error(error, path);
    return FALSE;
}
