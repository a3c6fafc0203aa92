/* Code that the user did not choose just now runs only with their consent: the OpenCL filters that
 * a recipe names, and the text that a killed window left behind. */
#pragma once

#include "window/model/workbench.h"

#include <gtk/gtk.h>

/* About the steps that await consent. Returns the dialog, or NULL if there are none. */
GtkWidget *kl_consent_ask_to_run(GtkWindow *window, KlDocument *document);
void kl_consent_ask_to_switch_on(GtkWindow *window, KlDocument *document, guint index);

/* The same about those of @steps that would run, which need not be the document's. The response
 * "run" is the consent. */
GtkWidget *kl_consent_ask_to_export(GtkWindow *window, KlDocument *document, const KlRecipe *steps);

/* About the steps that await consent, and then about text that was left behind. */
void kl_consent_ask_at_start(GtkWindow *window, KlDocument *document, KlWorkbench *workbench);
