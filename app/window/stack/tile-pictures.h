/* The selector's thumbnails: of kl_offers(), and then of the looks. They are made again only when
 * what they show has changed. Emits "changed" with the index of one that has come or gone. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_TILE_PICTURES (kl_tile_pictures_get_type())
G_DECLARE_FINAL_TYPE(KlTilePictures, kl_tile_pictures, KL, TILE_PICTURES, GObject)

/* Borrows @models. */
KlTilePictures *kl_tile_pictures_new(const KlModels *models);

/* For the recipes in @looks, but without the steps that would run a user's code or model. */
void kl_tile_pictures_update(KlTilePictures *self, const GPtrArray *looks, KlSize bounds);

/* Borrowed; or NULL. */
GdkTexture *kl_tile_pictures_get(KlTilePictures *self, guint index);
