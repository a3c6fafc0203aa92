/* What the compiler did to each kernel of an MFG filter, in plain words. */
#pragma once

#include "filter/filter.h"

#include <gtk/gtk.h>

#define KL_TYPE_REPORT_VIEW (kl_report_view_get_type())
G_DECLARE_FINAL_TYPE(KlReportView, kl_report_view, KL, REPORT_VIEW, GtkTextView)

/* Keeps a reference to @filter, which may be NULL. The compiler is asked only once the view shows.
 */
void kl_report_view_set_filter(KlReportView *self, const KlFilter *filter);
