/* How the image view draws. All lengths here are in GTK's pixels. */
#pragma once

#include <gtk/gtk.h>

void kl_paint_checkerboard(GtkSnapshot *snapshot, const graphene_rect_t *bounds);

/* The line between before and after, at @x across @image, with its handle, which is from 0
 * to 1 of the way @down. */
void kl_paint_split_line(GtkSnapshot *snapshot, const graphene_rect_t *image, float x, float down);

/* A caption at the top of @side, at its right end or else its left; left out if it does not fit. */
void kl_paint_caption(GtkSnapshot *snapshot, GtkWidget *widget, const char *text,
                      const graphene_rect_t *side, gboolean at_right);

/* Fine lines that cut @bounds into so many cells. */
void kl_paint_grid(GtkSnapshot *snapshot, const graphene_rect_t *bounds, int columns, int rows);

/* Darkens what @image has outside @frame. */
void kl_paint_surround(GtkSnapshot *snapshot, const graphene_rect_t *image,
                       const graphene_rect_t *frame);

/* Strokes the path in white with a dark edge, which shows on any picture. */
void kl_paint_outlined(cairo_t *cr, double width);
