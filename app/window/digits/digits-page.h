/* Write a number, and see how it is read. It starts its helper when it is first shown.
 * Its buttons use the actions win.open-model and win.clear. */
#pragma once

#include "window/digits/digit-canvas.h"
#include "window/timings/status-panel.h"

#include <adwaita.h>

#define KL_TYPE_DIGITS_PAGE (kl_digits_page_get_type())
G_DECLARE_FINAL_TYPE(KlDigitsPage, kl_digits_page, KL, DIGITS_PAGE, GtkBox)

KlDigitCanvas *kl_digits_page_get_canvas(KlDigitsPage *self);
KlStatusPanel *kl_digits_page_get_status(KlDigitsPage *self);

/* Once. Borrows @backend. */
void kl_digits_page_bind(KlDigitsPage *self, KlBackendChoice *backend);

/* Whether it is the page that its AdwViewStack shows. */
gboolean kl_digits_page_is_shown(KlDigitsPage *self);

/* These take the bytes of a file, and its @name for people. */
void kl_digits_page_open_picture(KlDigitsPage *self, KlSharedMemory *file, const char *name);
void kl_digits_page_open_model(KlDigitsPage *self, KlSharedMemory *file, const char *folder,
                               const char *name);

/* Takes @toast. */
void kl_digits_page_add_toast(KlDigitsPage *self, AdwToast *toast);
