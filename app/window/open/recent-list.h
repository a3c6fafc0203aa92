/* The images that were opened last, as buttons for the action "win.open-address". One that is
 * missing, such as on a card that is not plugged in, is left out for as long as that lasts. The
 * list is invisible while it has nothing to offer. */
#pragma once

#include <gtk/gtk.h>

#define KL_TYPE_RECENT_LIST (kl_recent_list_get_type())
G_DECLARE_FINAL_TYPE(KlRecentList, kl_recent_list, KL, RECENT_LIST, GtkBox)

/* Looks again which of the files are there. */
void kl_recent_list_refresh(KlRecentList *self);

/* Puts @file first in every list, unless the desktop's file history is switched off. */
void kl_recent_add(GFile *file);
void kl_recent_clear(void);
