#include "nn/tensor-file.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "nn/npy.h"
#include "nn/onnx-proto.h"

#include <glib/gi18n-lib.h>

/* A message must stay below 2 GiB. */
#define MAX_PB_BYTES ((gsize)3 << 29)

/* The largest tensor, with room for its header. */
#define MAX_FILE_BYTES (KL_MAX_ELEMENTS * sizeof(gint64) + (1 << 20))

KlTensor *kl_tensor_decode(GBytes *bytes, GError **error)
{
    if (kl_npy_recognise(bytes))
        return kl_npy_decode(bytes, error);

    g_autoptr(ProtobufCMessage) message = kl_onnx_unpack(&onnx__tensor_proto__descriptor, bytes);
    const Onnx__TensorProto *proto = (Onnx__TensorProto *)message;
    KlDataType type;

    if (!proto || !proto->has_data_type) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("This is not a .npy file or an ONNX tensor"));
        return NULL;
    }
    if (!kl_onnx_read_port_type(proto->data_type, &type, error))
        return NULL;
    return kl_onnx_read_tensor(proto, &(KlOnnxSource){ 0 }, error);
}

KlTensor *kl_tensor_load(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read(path, MAX_FILE_BYTES, error);
    KlTensor *self = bytes ? kl_tensor_decode(bytes, error) : NULL;

    if (!self)
        kl_file_prefix_error(error, path);
    return self;
}

gboolean kl_tensor_check_extension(const char *path, GError **error)
{
    if (kl_path_has_extension(path, "npy") || kl_path_has_extension(path, "pb"))
        return TRUE;
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE, _("The name must end in .npy or .pb"));
    kl_file_prefix_error(error, path);
    return FALSE;
}

gboolean kl_tensor_save(const KlTensor *self, const char *name, const char *path, GError **error)
{
    if (!kl_tensor_check_extension(path, error))
        return FALSE;

    if (kl_path_has_extension(path, "pb") && kl_tensor_stored_bytes(self) > MAX_PB_BYTES)
        return kl_fail(error, KL_ERROR_TOO_LARGE, _("This tensor is too large for .pb; use .npy"));

    g_autoptr(GBytes) bytes =
        kl_path_has_extension(path, "npy") ? kl_npy_encode(self) : kl_onnx_pack_tensor(self, name);

    return kl_file_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}
