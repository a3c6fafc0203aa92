/* How the canvas looks: the drawing or the picture, its heat map, and a box round each place. */
#pragma once

#include "window/digits/findings.h"

#include <gtk/gtk.h>

typedef struct {
    GtkWidget *widget;
    const KlStrokes *strokes;
    GdkTexture *texture; /* shown instead, if there is one */
    KlFindings *findings;

    /* From the unit of the strokes, or the pixels of the texture, to the widget. */
    double scale, left, top;
    double pen_width; /* in the widget */
} KlCanvasScene;

void kl_canvas_paint(const KlCanvasScene *scene, GtkSnapshot *snapshot);

/* The pen that the keys move: a ring while it is lifted, and a dot while it draws. */
void kl_canvas_paint_pen(const KlCanvasScene *scene, GtkSnapshot *snapshot, double x, double y,
                         gboolean is_down);

/* The place whose box has that point of the widget, or -1. */
int kl_canvas_place_at(const KlCanvasScene *scene, double x, double y);
