/* ONNX's protocol buffers, and the tensors in them. */
#pragma once

#include "nn/tensor.h"
#include "onnx.pb-c.h"

/* NULL if @bytes are no such message, or nest or expand more than any real file does. */
ProtobufCMessage *kl_onnx_unpack(const ProtobufCMessageDescriptor *descriptor, GBytes *bytes);
void kl_onnx_free(ProtobufCMessage *message);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProtobufCMessage, kl_onnx_free)

/* The name of a TensorProto.DataType, even one that we lack. Free with g_free(). */
char *kl_onnx_type_name(gint64 number);

/* These fail, by its name, for a type that we lack; the second also for an inner one. */
gboolean kl_onnx_read_type(gint64 number, KlDataType *type, GError **error);
gboolean kl_onnx_read_port_type(gint64 number, KlDataType *type, GError **error);

/* Where one file's tensors come from. */
typedef struct {
    const char *folder; /* of external data, or NULL if there may be none */
    gsize used_bytes;   /* by the tensors so far */
} KlOnnxSource;

KlTensor *kl_onnx_read_tensor(const Onnx__TensorProto *proto, KlOnnxSource *source, GError **error);

/* The elements of a tensor with external data, as that file stores them. */
GBytes *kl_onnx_read_external(const Onnx__TensorProto *proto, KlOnnxSource *source, GError **error);

GBytes *kl_onnx_pack_tensor(const KlTensor *tensor, const char *name);
