/* NumPy's file format: a Python dictionary in text, and then the elements. */
#pragma once

#include "nn/tensor.h"

gboolean kl_npy_recognise(GBytes *bytes);

/* Reads float32 and int64, in either byte order, and in C's or Fortran's order of axes. */
KlTensor *kl_npy_decode(GBytes *bytes, GError **error);

GBytes *kl_npy_encode(const KlTensor *tensor);
