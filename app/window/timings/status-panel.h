/* The strip along the bottom that says what the last frame cost, and opens into the comparison. */
#pragma once

#include "engine/client/preview.h"
#include "window/timings/comparison-view.h"

#define KL_TYPE_STATUS_PANEL (kl_status_panel_get_type())
G_DECLARE_FINAL_TYPE(KlStatusPanel, kl_status_panel, KL, STATUS_PANEL, GtkBox)

/* Once, for a panel that shows frames. Keeps a reference. */
void kl_status_panel_set_document(KlStatusPanel *self, KlDocument *document);

/* What the last result took, and where. A frame also has a state: draft or exact; and the
 * times of its kernels. */
void kl_status_panel_show_cost(KlStatusPanel *self, const KlDeviceLabel *device,
                               const KlCost *cost);
void kl_status_panel_show_frame(KlStatusPanel *self, const KlFrame *frame);

/* Replaces the last frame's figures, which no longer describe the view, with @state. */
void kl_status_panel_show_state(KlStatusPanel *self, const char *state);

/* The same for a frame that is overdue, with a spinner until its progress is known. */
void kl_status_panel_show_working(KlStatusPanel *self);

/* Of a frame that takes long, beside whatever else is shown. Hiding it hides the spinner too. */
void kl_status_panel_show_progress(KlStatusPanel *self, double fraction);
void kl_status_panel_hide_progress(KlStatusPanel *self);

/* Points to the advice on drivers, which the comparison shows. */
void kl_status_panel_show_gpu_missing(KlStatusPanel *self);

/* Keeps the @notice of why the CPU has taken over within reach, until OpenCL works again or this is
 * called with NULL. */
void kl_status_panel_show_fallback(KlStatusPanel *self, const char *notice);

void kl_status_panel_toggle(KlStatusPanel *self);

KlComparisonView *kl_status_panel_get_comparison(KlStatusPanel *self);
