/* The main window. */
#pragma once

#include "pipeline/recipe.h"

#include <adwaita.h>

#define KL_TYPE_WINDOW (kl_window_get_type())
G_DECLARE_FINAL_TYPE(KlWindow, kl_window, KL, WINDOW, AdwApplicationWindow)

/* @page is "filters" or "digits", and is where @file opens. The filters have the sample otherwise.
 */
KlWindow *kl_window_new(GtkApplication *application, GFile *file, const KlRecipe *recipe,
                        KlBackend backend, const char *page);
