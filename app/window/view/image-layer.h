/* A layer over the image view, which shows while its tool is in use, and knows where the points of
 * a step's input are on the screen. Places on it are in GTK's pixels. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_IMAGE_LAYER (kl_image_layer_get_type())
G_DECLARE_DERIVABLE_TYPE(KlImageLayer, kl_image_layer, KL, IMAGE_LAYER, GtkWidget)

/* All the functions are optional. */
struct _KlImageLayerClass {
    GtkWidgetClass parent;
    KlTool tool, other_tool; /* the second may be none */
    const char *cursor;

    void (*update)(KlImageLayer *self); /* the document has changed */
    /* Returns whether it takes the drag, which is otherwise left to the image view. */
    gboolean (*begin_drag)(KlImageLayer *self, KlPoint start);
    void (*drag)(KlImageLayer *self, KlPoint start, KlPoint now);
    void (*end_drag)(KlImageLayer *self, KlPoint start, KlPoint end);
    /* An arrow key asks for this @move. Returns whether something took it. */
    gboolean (*nudge)(KlImageLayer *self, KlPoint move);
};

/* Once. */
void kl_image_layer_bind(KlImageLayer *self, const KlModels *models);
const KlModels *kl_image_layer_models(KlImageLayer *self);

/* Where the whole result is, from the layer's corner; empty for nowhere. */
void kl_image_layer_place(KlImageLayer *self, graphene_rect_t image);
graphene_rect_t kl_image_layer_bounds(KlImageLayer *self);

/* From a point of the input of step @index, from 0 to 1, through all that follows; and back. */
KlPoint kl_image_layer_to_screen(KlImageLayer *self, guint index, KlPoint point);
KlPoint kl_image_layer_from_screen(KlImageLayer *self, guint index, KlPoint place);

/* The step that the tool is for, and the size of its input. */
guint kl_image_layer_index(KlImageLayer *self);
KlSize kl_image_layer_input_size(KlImageLayer *self);

/* From the screen to the pixels of that input. */
KlPoint kl_image_layer_to_input(KlImageLayer *self, KlPoint place);

/* That step itself, or its mask if the tool is for that. */
KlStep kl_image_layer_step(KlImageLayer *self);

/* From the pixels of that input to the screen, as it is around @place of them. */
cairo_matrix_t kl_image_layer_matrix(KlImageLayer *self, KlPoint place);

/* A new child to take hold of. The caller places it, and unparents it. */
GtkWidget *kl_image_layer_add_ring(KlImageLayer *self);

/* What a drag is being told of just now. */
GdkEvent *kl_image_layer_event(KlImageLayer *self);

/* Set step @index, or what kl_image_layer_step() gives. All that one drag or one held key sets is
 * undone together. */
void kl_image_layer_set_step(KlImageLayer *self, guint index, const KlStep *step);
void kl_image_layer_set_own_step(KlImageLayer *self, const KlStep *step);
