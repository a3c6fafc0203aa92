/* Time against the number of items in a work-group, with a curve for each kernel. */
#pragma once

#include "jobs/lap.h"

#include <gtk/gtk.h>

#define KL_TYPE_GROUP_PLOT (kl_group_plot_get_type())
G_DECLARE_FINAL_TYPE(KlGroupPlot, kl_group_plot, KL, GROUP_PLOT, GtkWidget)

typedef struct {
    const char *kernel; /* the plot does not use it */
    /* For each of kl_usual_groups: the time, and the shape that it had; zeros if it had another. */
    double ms[KL_N_USUAL_GROUPS];
    KlSize groups[KL_N_USUAL_GROUPS];
} KlGroupCurve;

/* Copies the @curves, an array of those. */
void kl_group_plot_show(KlGroupPlot *self, GArray *curves);

/* Such as "#3584e4". */
const char *kl_group_plot_colour(guint curve);
