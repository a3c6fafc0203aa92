/* The source of a filter that is an ONNX model. It has no text, and two files. */
#pragma once

#include "scripts/source.h"

#define KL_MODEL_FILE "model"     /* with its external data made part of it */
#define KL_OUTLINE_FILE "outline" /* a KlOutline */

#define KL_MAX_MODEL_BYTES ((gsize)1 << 30)

/* Loads the model in @bytes and works out its outline, which may take long. @path is where it lies,
 * and its external data beside it. */
KlFilterSource *kl_model_filter_source_new(const char *path, GBytes *bytes, GError **error);
