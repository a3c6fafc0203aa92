/* A sheet to write a number on with mouse, finger, stylus or keys. It keeps strokes, not pixels; or
 * it shows a picture instead. Emits "changed" at every new point. A click in a digit's box, or Page
 * Up and Page Down, choose that place. */
#pragma once

#include "engine/protocol/shared-memory.h"
#include "window/digits/findings.h"

#include <gtk/gtk.h>

#define KL_TYPE_DIGIT_CANVAS (kl_digit_canvas_get_type())
G_DECLARE_FINAL_TYPE(KlDigitCanvas, kl_digit_canvas, KL, DIGIT_CANVAS, GtkWidget)

/* Once. Borrows @findings. */
void kl_digit_canvas_bind(KlDigitCanvas *self, KlFindings *findings);

const KlStrokes *kl_digit_canvas_get_strokes(KlDigitCanvas *self);

/* The bytes of the image file that it shows, or NULL. */
KlSharedMemory *kl_digit_canvas_get_picture(KlDigitCanvas *self);

gboolean kl_digit_canvas_is_empty(KlDigitCanvas *self);

/* Each stroke, each picture and each clearing is one step of the history. */
void kl_digit_canvas_clear(KlDigitCanvas *self);
void kl_digit_canvas_set_picture(KlDigitCanvas *self, KlSharedMemory *picture);

/* Says what @picture looks like; or, with no @texture, takes it out of the history. */
void kl_digit_canvas_resolve_picture(KlDigitCanvas *self, KlSharedMemory *picture,
                                     GdkTexture *texture);

/* @direction is -1 to undo and 1 to redo. */
gboolean kl_digit_canvas_can_step(KlDigitCanvas *self, int direction);
void kl_digit_canvas_step(KlDigitCanvas *self, int direction);
