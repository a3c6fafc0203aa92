/* The image view, with the bars above it, and the toasts and controls below. None covers it. */
#pragma once

#include "window/view/image-view.h"

#include <adwaita.h>

#define KL_TYPE_PICTURE_AREA (kl_picture_area_get_type())
G_DECLARE_FINAL_TYPE(KlPictureArea, kl_picture_area, KL, PICTURE_AREA, GtkBox)

void kl_picture_area_bind(KlPictureArea *self, const KlModels *models);
KlImageView *kl_picture_area_get_view(KlPictureArea *self);
void kl_picture_area_toggle_split(KlPictureArea *self);

/* Takes @toast. */
void kl_picture_area_add_toast(KlPictureArea *self, AdwToast *toast);

/* A narrow one has no room for the recent images. */
void kl_picture_area_set_narrow(KlPictureArea *self, gboolean narrow);
