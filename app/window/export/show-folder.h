/* From the news of an export to its files. */
#pragma once

#include <gtk/gtk.h>

/* A toast with a button that shows @folder. @detail may be NULL. */
void kl_export_tell(GtkWindow *window, const char *text, const char *detail, const char *folder);

/* That button's action, "win.show-folder". */
void kl_export_show_folder(GtkWindow *window, GVariant *address);
