/* Gives the slides that show, and their neighbours, a picture of their result. Those far away lose
 * theirs, so memory does not grow with the album. */
#pragma once

#include "window/model/album.h"
#include "window/model/archive.h"

#define KL_TYPE_SLIDE_PICTURES (kl_slide_pictures_get_type())
G_DECLARE_FINAL_TYPE(KlSlidePictures, kl_slide_pictures, KL, SLIDE_PICTURES, GObject)

/* Borrows both. */
KlSlidePictures *kl_slide_pictures_new(KlAlbum *album, KlArchive *archive);

/* The slides from @first to @last show, each within so many pixels. */
void kl_slide_pictures_set_view(KlSlidePictures *self, int first, int last, KlSize bounds);
