/* One photo of the filmstrip. */
#pragma once

#include "window/model/album.h"

#include <gtk/gtk.h>

/* Its picture is within the first. The second is the room that it takes, as style.css has it. */
#define KL_SLIDE_PICTURE ((KlSize){ 96, 72 })
#define KL_SLIDE_WIDTH 108

#define KL_TYPE_SLIDE_VIEW (kl_slide_view_get_type())
G_DECLARE_FINAL_TYPE(KlSlideView, kl_slide_view, KL, SLIDE_VIEW, GtkWidget)

/* @slide may be NULL. */
void kl_slide_view_show(KlSlideView *self, KlSlide *slide);
