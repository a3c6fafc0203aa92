/* Shows frames, and lets the user zoom, pan and compare. It scales no pixels itself, except for the
 * moment until the frame for a new view arrives. Emits "view-changed" when it wants other frames.
 */
#pragma once

#include "engine/client/preview.h"
#include "window/model/document.h"

#include <gtk/gtk.h>

#define KL_TYPE_IMAGE_VIEW (kl_image_view_get_type())
G_DECLARE_FINAL_TYPE(KlImageView, kl_image_view, KL, IMAGE_VIEW, GtkWidget)

/* Once. From then on, the points among its parameters can be dragged on the image. */
void kl_image_view_set_document(KlImageView *self, KlDocument *document);

/* Its viewport is empty until the widget has a size. */
const KlView *kl_image_view_get_view(KlImageView *self);
gboolean kl_image_view_wants_before(KlImageView *self);

/* Forgets the frames of the last image, and fits the view. */
void kl_image_view_reset(KlImageView *self);
void kl_image_view_show_frame(KlImageView *self, const KlFrame *frame);

/* Shows the image without its filters in place of the first frame, marked as such. */
void kl_image_view_show_stand_in(KlImageView *self, GBytes *pixels, const KlFrameInfo *info);

/* Whether the last frame has all of the result, and no transparency. */
gboolean kl_image_view_shows_all_opaque(KlImageView *self);

/* Screen pixels for each pixel of the result; 0 before the first frame. */
double kl_image_view_get_zoom(KlImageView *self);

/* About the middle. A zoom at which all of the image would show, or KL_ZOOM_FIT, fits it. */
void kl_image_view_set_zoom(KlImageView *self, double zoom);

/* To the next round zoom above (@direction 1) or below (-1). */
void kl_image_view_step_zoom(KlImageView *self, int direction);

/* Shows the image without its filters left of a line that can be dragged. */
void kl_image_view_set_split(KlImageView *self, gboolean split);

/* Shows all of it without its filters. */
void kl_image_view_set_peeking(KlImageView *self, gboolean peeking);
