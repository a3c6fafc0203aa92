/* Saving a filter, and the questions that keep its text from being lost or left out. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_FILTER_SAVER (kl_filter_saver_get_type())
G_DECLARE_FINAL_TYPE(KlFilterSaver, kl_filter_saver, KL, FILTER_SAVER, GObject)

/* Borrows both. */
KlFilterSaver *kl_filter_saver_new(GtkWindow *window, const KlModels *models);

/* The filter in the editor. */
void kl_filter_saver_save(KlFilterSaver *self);
void kl_filter_saver_save_as(KlFilterSaver *self);

/* These return whether they had to ask. @action, a static string, is then activated again once the
 * user has settled the matter. */

/* About unsaved text in the editor. */
gboolean kl_filter_saver_ask_about_text(KlFilterSaver *self, const char *action, GVariant *target);

/* About a filter in the stack that is not what its file holds. */
gboolean kl_filter_saver_ask_about_files(KlFilterSaver *self, const char *action,
                                         gboolean enabled_only);
