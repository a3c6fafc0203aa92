/* Shows the photo's frames, and lets the user zoom, pan and compare. It scales no pixels itself,
 * except for the moment until the frame for a new view arrives. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_IMAGE_VIEW (kl_image_view_get_type())
G_DECLARE_FINAL_TYPE(KlImageView, kl_image_view, KL, IMAGE_VIEW, GtkWidget)

/* Once. It has a layer for each way to set a step on the image; see image-layer.h. */
void kl_image_view_bind(KlImageView *self, const KlModels *models);

/* Screen pixels for each pixel of the result; 0 before the first frame. */
double kl_image_view_get_zoom(KlImageView *self);

/* About the middle. A zoom at which all of the image would show, or KL_ZOOM_FIT, fits it. */
void kl_image_view_set_zoom(KlImageView *self, double zoom);

/* To the next round zoom above (@direction 1) or below (-1). */
void kl_image_view_step_zoom(KlImageView *self, int direction);

/* Shows the image without its filters left of a line that can be dragged. */
void kl_image_view_set_split(KlImageView *self, gboolean split);

/* Paints the pixels that have lost their detail red and blue; only on the screen. */
void kl_image_view_set_marks_clipping(KlImageView *self, gboolean marks);

/* Shows all of it without its filters. */
void kl_image_view_set_peeking(KlImageView *self, gboolean peeking);
