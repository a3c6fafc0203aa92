/* A slider that suits its parameter: it marks zero, shows the parameter's colours, and gives short
 * lengths more room than long ones. Emits "edited" with no argument when the user moves it. */
#pragma once

#include "base/param.h"

#include <gtk/gtk.h>

#define KL_TYPE_SLIDER (kl_slider_get_type())
G_DECLARE_FINAL_TYPE(KlSlider, kl_slider, KL, SLIDER, GtkScale)

/* Its numbers are the values of @param times @scale, and a key changes them by @step. @param must
 * outlive it. */
KlSlider *kl_slider_new(const KlParam *param, double scale, double step);

/* Not rounded; but exactly an end's number at that end. */
double kl_slider_get_number(KlSlider *self);
void kl_slider_set_number(KlSlider *self, double number);
