/* The screen's own pixels under a widget, also at a display scale such as 125%. */
#pragma once

#include "render/view.h"

#include <gtk/gtk.h>

/* For a @widget that is in a window, and has been given its size. */
KlScreenGrid kl_screen_grid_of(GtkWidget *widget);

/* Has @widget allocated anew whenever the scale changes. Once, before it is realized. */
void kl_screen_follow_scale(GtkWidget *widget);
