/* The album as a row of pictures, and which of them are selected. Selecting just one opens it. It
 * shows only while there is an album. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_FILMSTRIP (kl_filmstrip_get_type())
G_DECLARE_FINAL_TYPE(KlFilmstrip, kl_filmstrip, KL, FILMSTRIP, GtkBox)

/* Borrows @models. */
void kl_filmstrip_bind(KlFilmstrip *self, const KlModels *models);

void kl_filmstrip_select_all(KlFilmstrip *self);
gboolean kl_filmstrip_has_several_selected(KlFilmstrip *self);

/* An array of the KlOriginal of those, or else of all. */
GPtrArray *kl_filmstrip_list_chosen(KlFilmstrip *self);
