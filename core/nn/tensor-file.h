/* Tensors in files: NumPy's .npy, and ONNX's TensorProto as .pb. All are host tensors. */
#pragma once

#include "nn/tensor.h"

/* The contents tell the format. Errors name the file. */
KlTensor *kl_tensor_load(const char *path, GError **error);
KlTensor *kl_tensor_decode(GBytes *bytes, GError **error);

/* Fails with KL_ERROR_USAGE unless @path ends in .npy or .pb. */
gboolean kl_tensor_check_extension(const char *path, GError **error);

/* The extension picks the format. Only a .pb file keeps @name. */
gboolean kl_tensor_save(const KlTensor *self, const char *name, const char *path, GError **error);
