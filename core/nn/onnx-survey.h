/* Why a file cannot be loaded, told so that its user need not find the reasons one by one. */
#pragma once

#include "nn/onnx-proto.h"

/* Of ONNX's own operators; 0 if @model does not name one. */
gint64 kl_onnx_opset(const Onnx__ModelProto *model);

/* Fails with all the operators, types and attributes of @model that we lack. It has a graph. */
gboolean kl_onnx_survey(const Onnx__ModelProto *model, GError **error);

#define KL_DOWNLOAD_START_BYTES 4096 /* that tell what a file is */

/* Fails if a file that starts with @text is what a download often gives instead of the real one: a
 * Git LFS pointer, or a web page. */
gboolean kl_onnx_check_download(const char *text, gsize size_bytes, GError **error);
