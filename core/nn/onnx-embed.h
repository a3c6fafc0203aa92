/* A model's file and its external data as one piece. */
#pragma once

#include <glib.h>

/* The model in @bytes, with the data that it names in @folder made part of it. Without any such
 * data, or if it is no model at all, this is another reference to @bytes. */
GBytes *kl_onnx_embed(GBytes *bytes, const char *folder, GError **error);
