/* Holds a layout that has a wide form and a narrow one, and says in its property "narrow" which is
 * due: the narrow one below "least-wide" pixels, or where longer text makes the wide one too wide.
 * So the wide form never keeps the window from shrinking. For three forms, put one inside
 * another that has a smaller "least-wide". */
#pragma once

#include <adwaita.h>

#define KL_TYPE_BREAKPOINT (kl_breakpoint_get_type())
G_DECLARE_FINAL_TYPE(KlBreakpoint, kl_breakpoint, KL, BREAKPOINT, AdwBin)

gboolean kl_breakpoint_is_narrow(KlBreakpoint *self);

/* A handler for "notify::narrow": makes @row, a box or a pane, a column while the form is narrow;
 * and turns its separators with it. */
void kl_breakpoint_turn(KlBreakpoint *self, GParamSpec *spec, GtkWidget *row);
