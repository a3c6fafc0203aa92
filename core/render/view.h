/* Which part of a result is on screen, and how large. The window and the helper both work it out
 * from the same few numbers. Lengths are in pixels of the screen, not of GTK. */
#pragma once

#include "base/rect.h"

#define KL_ZOOM_FIT 0.0
#define KL_ZOOM_MAX 64.0

typedef struct {
    KlSize viewport;
    double zoom;               /* screen pixels for each pixel of the result, or KL_ZOOM_FIT */
    double centre_x, centre_y; /* the point in the middle, from 0 to 1 across the result */
    gboolean marks_clipping;   /* see kl_graph_mark_clipping() */
} KlView;

typedef struct {
    double zoom;
    KlRect placed;  /* the whole scaled result, relative to the viewport */
    KlRect visible; /* what can be seen, relative to the scaled result; never empty */
    gboolean marks_clipping;
} KlLayout;

/* The zoom at which all of @result shows. It is never above 1. */
double kl_view_fit_zoom(const KlView *self, KlSize result);

/* A result smaller than the viewport is centred, and a larger one leaves no gap. */
KlLayout kl_view_layout(const KlView *self, KlSize result);

gboolean kl_view_equal(const KlView *a, const KlView *b);

/* The screen's pixels that lie wholly within a widget. At a scale such as 1.25, the widget's own
 * corner may be in the middle of one. */
typedef struct {
    double scale;   /* pixels of the screen for each of the toolkit's */
    KlPoint corner; /* of the first, in the toolkit's pixels from the widget's corner */
    KlSize size;
} KlScreenGrid;

/* For a widget of @size at @origin of its window, both in the toolkit's pixels. */
KlScreenGrid kl_screen_grid_new(KlPoint origin, KlSize size, double scale);

/* From a place on the grid to one in the widget, and back. */
KlPoint kl_screen_grid_to_widget(const KlScreenGrid *self, KlPoint place);
KlPoint kl_screen_grid_from_widget(const KlScreenGrid *self, KlPoint place);
