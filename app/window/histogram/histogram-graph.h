/* The three channels of a histogram, as lights that add up. */
#pragma once

#include "jobs/probe.h"

#include <gtk/gtk.h>

#define KL_TYPE_HISTOGRAM_GRAPH (kl_histogram_graph_get_type())
G_DECLARE_FINAL_TYPE(KlHistogramGraph, kl_histogram_graph, KL, HISTOGRAM_GRAPH, GtkWidget)

/* With no @probe, it is empty. */
void kl_histogram_graph_show(KlHistogramGraph *self, const KlProbe *probe);
