/* Images, recipes, filters and models come in by dialog, argument, drop and paste. The window only
 * reads their bytes: images and models are decoded in a helper. */
#pragma once

#include "window/digits/digits-page.h"
#include "window/export/batch-flow.h"

#define KL_TYPE_OPENER (kl_opener_get_type())
G_DECLARE_FINAL_TYPE(KlOpener, kl_opener, KL, OPENER, GObject)

/* Borrows them all. */
KlOpener *kl_opener_new(GtkWindow *window, const KlModels *models, KlDigitsPage *digits,
                        KlBatchFlow *batch);
GtkWindow *kl_opener_get_window(KlOpener *self);

void kl_opener_choose_image(KlOpener *self);
void kl_opener_choose_recipe(KlOpener *self);
void kl_opener_choose_filter(KlOpener *self);
void kl_opener_choose_model(KlOpener *self);

/* Recipes, filters and models among @files are opened, and so is a lone image. Several images are
 * offered for export: at once if they were @dropped, and else beside the first of them. */
void kl_opener_open_files(KlOpener *self, const GPtrArray *files, gboolean dropped);
void kl_opener_open_address(KlOpener *self, GVariant *uri);

/* Adds it as step @index. If it does not compile, the editor opens on it first. */
void kl_opener_add_filter(KlOpener *self, const char *path, guint index);

/* An image that is in no file; or with @error, why it could not be had. */
void kl_opener_open_bytes(KlOpener *self, GBytes *bytes, const char *name, const GError *error);

/* Stops the last read of an image. The result is cancelled by the next, or when @self goes. */
GCancellable *kl_opener_start_reading(KlOpener *self);
