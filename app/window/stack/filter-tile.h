/* One filter or look in the selector: a picture or an icon, and a title. Emits "delete" when the
 * user wants a look gone. */
#pragma once

#include "recipe/search.h"
#include "window/stack/filter-folder.h"
#include "window/stack/look-entries.h"

#include <gtk/gtk.h>

/* In GTK's pixels. */
#define KL_THUMBNAIL_SIZE ((KlSize){ 108, 72 })

#define KL_TYPE_FILTER_TILE (kl_filter_tile_get_type())
G_DECLARE_FINAL_TYPE(KlFilterTile, kl_filter_tile, KL, FILTER_TILE, GtkFlowBoxChild)

/* These keep a reference to the filter. */
void kl_filter_tile_show_filter(KlFilterTile *self, const KlFilter *filter);
void kl_filter_tile_show_entry(KlFilterTile *self, const KlFolderEntry *entry);

void kl_filter_tile_show_look(KlFilterTile *self, const KlLookEntry *entry);

void kl_filter_tile_set_thumbnail(KlFilterTile *self, GdkTexture *texture);

/* NULL for a look, and for a file that does not compile. */
const KlFilter *kl_filter_tile_get_filter(KlFilterTile *self);

/* NULL unless it shows an entry. */
const char *kl_filter_tile_get_path(KlFilterTile *self);

KlMatch kl_filter_tile_match(KlFilterTile *self, const char *query);
