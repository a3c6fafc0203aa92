/* A bar for the score of each digit, at the place that is shown; dimmed if that is no digit. Each
 * is a button that chooses its digit for the heat map. */
#pragma once

#include "window/digits/findings.h"

#include <gtk/gtk.h>

#define KL_TYPE_SCORE_BARS (kl_score_bars_get_type())
G_DECLARE_FINAL_TYPE(KlScoreBars, kl_score_bars, KL, SCORE_BARS, GtkBox)

/* Once. Borrows @findings. */
void kl_score_bars_bind(KlScoreBars *self, KlFindings *findings);
