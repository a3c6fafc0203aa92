/* The strip along the bottom that says what the last frame cost, and opens into the comparison. */
#pragma once

#include "window/timings/comparison-view.h"

#define KL_TYPE_STATUS_PANEL (kl_status_panel_get_type())
G_DECLARE_FINAL_TYPE(KlStatusPanel, kl_status_panel, KL, STATUS_PANEL, GtkBox)

/* One of these, once. The first makes it follow the photo. The second is for the digits, whose
 * figures come by the functions below. */
void kl_status_panel_bind(KlStatusPanel *self, const KlModels *models);
void kl_status_panel_bind_digits(KlStatusPanel *self, KlBackendChoice *backend);

/* What the last result took, and where. */
void kl_status_panel_show_cost(KlStatusPanel *self, const KlDeviceLabel *device,
                               const KlCost *cost);

/* Replaces the last frame's figures, which no longer describe the view, with @state. */
void kl_status_panel_show_state(KlStatusPanel *self, const char *state);

/* Points to the advice on drivers, which the comparison shows. */
void kl_status_panel_show_gpu_missing(KlStatusPanel *self);

void kl_status_panel_toggle(KlStatusPanel *self);

KlComparisonView *kl_status_panel_get_comparison(KlStatusPanel *self);
