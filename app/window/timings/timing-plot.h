/* Compute time against a slider's range or a batch's size, one curve for each backend, on a
 * logarithmic scale. */
#pragma once

#include "engine/client/comparison.h"

#include <gtk/gtk.h>

#define KL_TYPE_TIMING_PLOT (kl_timing_plot_get_type())
G_DECLARE_FINAL_TYPE(KlTimingPlot, kl_timing_plot, KL, TIMING_PLOT, GtkWidget)

/* Keeps a reference to @rows, of KlComparisonRow. The KL_SWEEP_POINTS values of @sweep rise in
 * equal steps, or if it @multiplies by equal factors; and a line marks @value among them. */
void kl_timing_plot_show(KlTimingPlot *self, const GArray *rows, const double *sweep,
                         gboolean multiplies, double value);
