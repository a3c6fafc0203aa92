/* The row that chooses how large an export is, and says about how large its file will be. */
#pragma once

#include "window/model/models.h"

#include <adwaita.h>

#define KL_TYPE_SIZE_ROW (kl_size_row_get_type())
G_DECLARE_FINAL_TYPE(KlSizeRow, kl_size_row, KL, SIZE_ROW, AdwActionRow)

/* For an export of @count photos, of which the open one is the measure. Borrows @models. It
 * estimates while it shows, and emits "changed" when the choice does. */
void kl_size_row_bind(KlSizeRow *self, const KlModels *models, guint count);
void kl_size_row_set_format(KlSizeRow *self, const KlCodec *codec, KlEncodeOptions options);

/* As for kl_recipe_shrunk_to(). */
int kl_size_row_get_long_side(KlSizeRow *self);

/* Of the open photo's export. */
KlSize kl_size_row_get_size(KlSizeRow *self);
