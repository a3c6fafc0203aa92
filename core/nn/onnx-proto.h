/* ONNX's protocol buffers, and the tensors in them. */
#pragma once

#include "nn/tensor.h"
#include "onnx.pb-c.h"

/* NULL if @bytes are no such message, or nest or expand more than any real file does. */
ProtobufCMessage *kl_onnx_unpack(const ProtobufCMessageDescriptor *descriptor, GBytes *bytes);
void kl_onnx_free(ProtobufCMessage *message);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProtobufCMessage, kl_onnx_free)

/* Fails, by its name, for a TensorProto.DataType other than our two. */
gboolean kl_onnx_read_type(int data_type, KlTensorType *type, GError **error);

/* Where one file's tensors come from. */
typedef struct {
    const char *folder; /* of external data, or NULL if there may be none */
    gsize used_bytes;   /* by the tensors so far */
} KlOnnxSource;

/* Exporters write some indices as int32 and flags as bool; these become int64. */
KlTensor *kl_onnx_read_tensor(const Onnx__TensorProto *proto, KlOnnxSource *source, GError **error);

/* Gives @proto the type and the elements of a host @tensor, which it borrows. */
void kl_onnx_lend_elements(Onnx__TensorProto *proto, const KlTensor *tensor);

GBytes *kl_onnx_pack_tensor(const KlTensor *tensor, const char *name);
