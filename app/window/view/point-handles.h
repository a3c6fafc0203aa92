/* A layer over the image with a ring to drag for each point of the document's enabled steps. */
#pragma once

#include "window/model/document.h"

#include <gtk/gtk.h>

#define KL_TYPE_POINT_HANDLES (kl_point_handles_get_type())
G_DECLARE_FINAL_TYPE(KlPointHandles, kl_point_handles, KL, POINT_HANDLES, GtkWidget)

/* Once. Keeps a reference. */
void kl_point_handles_set_document(KlPointHandles *self, KlDocument *document);

gboolean kl_point_handles_is_empty(KlPointHandles *self);

/* Where the whole result is, in pixels of the screen from the layer's corner; empty for nowhere. */
void kl_point_handles_place(KlPointHandles *self, KlRect image);
