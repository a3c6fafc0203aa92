/* Compute time against a slider's range, one curve for each backend, on a logarithmic scale. */
#pragma once

#include "engine/comparison.h"

#include <gtk/gtk.h>

#define KL_TYPE_TIMING_PLOT (kl_timing_plot_get_type())
G_DECLARE_FINAL_TYPE(KlTimingPlot, kl_timing_plot, KL, TIMING_PLOT, GtkWidget)

/* Keeps a reference to @rows, of KlComparisonRow, and marks where the slider is now. With no
 * @param it shows nothing. */
void kl_timing_plot_show(KlTimingPlot *self, const GArray *rows, const KlParam *param,
                         double value);
