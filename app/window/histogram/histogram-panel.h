/* The histogram of the result, with a mark at each end where it is clipped. It folds up to its
 * heading, and then costs nothing. Its buttons are actions of the window. */
#pragma once

#include "window/model/probes.h"

#include <gtk/gtk.h>

#define KL_TYPE_HISTOGRAM_PANEL (kl_histogram_panel_get_type())
G_DECLARE_FINAL_TYPE(KlHistogramPanel, kl_histogram_panel, KL, HISTOGRAM_PANEL, GtkBox)

/* Once, before it shows. Borrows @probes. */
void kl_histogram_panel_bind(KlHistogramPanel *self, KlProbes *probes);
