/* What each filter of the stack took, on one line. Where they do not all fit, the quickest are left
 * to a tooltip. It asks for next to no room, so it never changes the size of the window. */
#pragma once

#include "engine/client/preview.h"

#include <gtk/gtk.h>

#define KL_TYPE_FILTER_TIMES (kl_filter_times_get_type())
G_DECLARE_FINAL_TYPE(KlFilterTimes, kl_filter_times, KL, FILTER_TIMES, GtkWidget)

/* A step that @frame took from the cache keeps the time that it last had. */
void kl_filter_times_show(KlFilterTimes *self, const KlFrame *frame);
