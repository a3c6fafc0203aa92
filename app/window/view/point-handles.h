/* While no tool is in use: a ring to drag for each point of the document's enabled steps. */
#pragma once

#include "window/view/image-layer.h"

#define KL_TYPE_POINT_HANDLES (kl_point_handles_get_type())
G_DECLARE_FINAL_TYPE(KlPointHandles, kl_point_handles, KL, POINT_HANDLES, KlImageLayer)

gboolean kl_point_handles_is_empty(KlPointHandles *self);
