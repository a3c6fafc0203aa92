/* Above the picture: how far the export has come. It shows only for one that takes a while, as the
 * picture has to make room. */
#pragma once

#include "window/model/exports.h"

#include <gtk/gtk.h>

#define KL_TYPE_TASK_BAR (kl_task_bar_get_type())
G_DECLARE_FINAL_TYPE(KlTaskBar, kl_task_bar, KL, TASK_BAR, GtkBox)

void kl_task_bar_bind(KlTaskBar *self, KlExports *exports);
