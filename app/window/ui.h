/* Small things that several widgets need. */
#pragma once

#include "base/rect.h"

#include <adwaita.h>

#define KL_UI_RESOURCE(name) "/org/kernlens/Kernlens/" name

/* Shows pixels of KL_FORMAT_DISPLAY without copying them. */
GdkTexture *kl_ui_texture_new(KlSize size, GBytes *pixels);

/* Such as "0.31 ms" or "12 s". Free with g_free(). */
char *kl_ui_format_duration(double ms);

void kl_ui_label_printf(GtkLabel *label, const char *format, ...) G_GNUC_PRINTF(2, 3);
void kl_ui_set_css_class(GtkWidget *widget, const char *name, gboolean set);
void kl_ui_set_accessible_name(GtkWidget *widget, const char *name);

/* Declares a signal of @type with at most one argument; G_TYPE_NONE for none. */
guint kl_ui_signal_new(GType type, const char *name, GType argument);

/* A dialog with @heading that shows @error. Silent if the user cancelled. */
void kl_ui_show_error(GtkWindow *parent, const char *heading, const GError *error);

/* The same for the file @name, which could not be opened. */
void kl_ui_show_open_error(GtkWindow *parent, const char *name, const GError *error);

/* @text is plain text. */
void kl_ui_toast(AdwToastOverlay *overlay, const char *text);

/* Shows a file chooser, which it takes. @chosen gets the file and @parent, unless the user cancels.
 */
void kl_ui_run_chooser(GtkFileChooserNative *chooser, void (*chosen)(GFile *file, void *parent));
