/* How the arguments of a .cl filter were understood. Choosing another role for one writes a bind
 * line into the filter's text, and opens that in the editor, where it can be undone or saved. */
#pragma once

#include "window/model/workbench.h"

#include <gtk/gtk.h>

#define KL_TYPE_ARGUMENT_PANEL (kl_argument_panel_get_type())
G_DECLARE_FINAL_TYPE(KlArgumentPanel, kl_argument_panel, KL, ARGUMENT_PANEL, GtkBox)

KlArgumentPanel *kl_argument_panel_new(KlWorkbench *workbench);

/* It hides itself for any other kind of filter. */
void kl_argument_panel_show(KlArgumentPanel *self, const KlStep *step);
