/* A direction, to drag round or to turn with the arrow keys. Emits "edited" when the user does. */
#pragma once

#include <gtk/gtk.h>

#define KL_TYPE_DIAL (kl_dial_get_type())
G_DECLARE_FINAL_TYPE(KlDial, kl_dial, KL, DIAL, GtkWidget)

/* In radians from -π to π: 0 points right, and more turns clockwise. */
double kl_dial_get_angle(KlDial *self);
void kl_dial_set_angle(KlDial *self, double angle);
