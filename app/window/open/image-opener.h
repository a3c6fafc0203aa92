/* Reads the bytes of images, for the keeper or for the Digits page. Several, or a folder, fill the
 * album. Emits "ended" when a photo has opened, or has failed to. */
#pragma once

#include "window/digits/digits-page.h"
#include "window/model/models.h"

#define KL_TYPE_IMAGE_OPENER (kl_image_opener_get_type())
G_DECLARE_FINAL_TYPE(KlImageOpener, kl_image_opener, KL, IMAGE_OPENER, GObject)

/* Borrows them all. */
KlImageOpener *kl_image_opener_new(GtkWindow *window, const KlModels *models, KlDigitsPage *digits);

void kl_image_opener_choose_folder(KlImageOpener *self);
void kl_image_opener_open_pasted(KlImageOpener *self);

/* @files is an array of GFile, with at least one. It must not change. */
void kl_image_opener_open(KlImageOpener *self, GPtrArray *files);

/* An image that is in no file; or with @error, why it could not be had. */
void kl_image_opener_open_bytes(KlImageOpener *self, GBytes *bytes, const char *name,
                                const GError *error);

/* Shows why @name could not be opened, and then does the next. */
void kl_image_opener_report(KlImageOpener *self, const char *name, const GError *error);

/* Opens the sample, unless a photo is open or on its way. */
void kl_image_opener_fill_void(KlImageOpener *self);

/* Stops the last read of an image. The result is cancelled by the next, or when @self goes. */
GCancellable *kl_image_opener_start_reading(KlImageOpener *self);
