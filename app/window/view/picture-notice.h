/* The notice above a picture that is not simply the stack's result. It hides itself otherwise. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_PICTURE_NOTICE (kl_picture_notice_get_type())
G_DECLARE_FINAL_TYPE(KlPictureNotice, kl_picture_notice, KL, PICTURE_NOTICE, GtkBox)

void kl_picture_notice_bind(KlPictureNotice *self, const KlModels *models);
