/* Images, recipes, filters and models come in by dialog, argument, drop and paste. The window only
 * reads their bytes: images and models are decoded in a helper. */
#pragma once

#include "window/open/image-opener.h"

#define KL_TYPE_OPENER (kl_opener_get_type())
G_DECLARE_FINAL_TYPE(KlOpener, kl_opener, KL, OPENER, GObject)

/* Borrows them all. */
KlOpener *kl_opener_new(GtkWindow *window, const KlModels *models, KlDigitsPage *digits);
GtkWindow *kl_opener_get_window(KlOpener *self);
KlImageOpener *kl_opener_get_images(KlOpener *self);

void kl_opener_choose_image(KlOpener *self);
void kl_opener_choose_recipe(KlOpener *self);
void kl_opener_choose_filter(KlOpener *self);
void kl_opener_choose_model(KlOpener *self);

/* Recipes and filters among @files are for the photo that opens with them, if there is one. */
void kl_opener_open_files(KlOpener *self, const GPtrArray *files);
void kl_opener_open_address(KlOpener *self, GVariant *uri);

/* Adds it as step @index. If it does not compile, the editor opens on it first. */
void kl_opener_add_filter(KlOpener *self, const char *path, guint index);
