/* The winning digit, large, over a bar for the score of each. */
#pragma once

#include "digits/classifier.h"

#include <gtk/gtk.h>

#define KL_TYPE_SCORE_BARS (kl_score_bars_get_type())
G_DECLARE_FINAL_TYPE(KlScoreBars, kl_score_bars, KL, SCORE_BARS, GtkBox)

void kl_score_bars_show(KlScoreBars *self, const KlPrediction *prediction);
