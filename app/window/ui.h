/* Small things that several widgets need. */
#pragma once

#include "recipe/recipe.h"
#include "window/model/object.h"

#include <adwaita.h>

#define KL_UI_RESOURCE(name) "/org/kernlens/Kernlens/" name

/* Shows pixels of KL_FORMAT_DISPLAY without copying them. */
GdkTexture *kl_ui_texture_new(KlSize size, GBytes *pixels);

/* Such as "0.31 ms" or "12 s". Free with g_free(). */
char *kl_ui_format_duration(double ms);

void kl_ui_label_printf(GtkLabel *label, const char *format, ...) G_GNUC_PRINTF(2, 3);
void kl_ui_set_css_class(GtkWidget *widget, const char *name, gboolean set);
void kl_ui_set_accessible_name(GtkWidget *widget, const char *name);

/* For a button that shows only its icon for now. @label is ours, and may have a mnemonic. */
void kl_ui_name_by_label(GtkWidget *button, const char *label);

gboolean kl_ui_has_focus_within(GtkWidget *widget);

/* Whether the keys of @widget's window go to a widget of @type that shows, or into one. */
gboolean kl_ui_focus_is_in(GtkWidget *widget, GType type);

/* The child of @parent that follows @child, or its first for NULL. */
GtkWidget *kl_ui_child_after(GtkWidget *parent, GtkWidget *child);

/* Gives @child exactly @rect of its parent. */
void kl_ui_allocate(GtkWidget *child, KlRect rect);

/* For users' text, of any length: it stays on one line and ends in an ellipsis where it must, and
 * then a tooltip has all of it. For a list, call this before it has items. */
void kl_ui_label_cut_to_fit(GtkLabel *label);
void kl_ui_drop_down_cut_to_fit(GtkDropDown *list);

/* A title, summary or label of @filter, translated unless a user wrote it. Either may be NULL. */
const char *kl_ui_filter_text(const KlFilter *filter, const char *text);

/* Such as "Sharpen: Amount". Free with g_free(). */
char *kl_ui_name_param(const KlFilter *filter, int index);

/* A number for kl_document_set_step() that no other drag has had. */
guint kl_ui_new_gesture(void);

/* The name of @file, and the whole name of @folder with "~" for the home, for people. Free with
 * g_free(). */
char *kl_ui_file_name(GFile *file);
char *kl_ui_folder_name(GFile *folder);

/* Both show a dialog, and return it. The second has the responses "cancel" and "replace". */
AdwMessageDialog *kl_ui_show_message(GtkWindow *parent, const char *heading, const char *body);
AdwMessageDialog *kl_ui_ask_to_replace(GtkWindow *parent, const char *heading, const char *body);

/* A dialog with @heading that shows @error. Silent if the user cancelled. */
void kl_ui_show_error(GtkWindow *parent, const char *heading, const GError *error);

/* The same for the file @name, which could not be opened. */
void kl_ui_show_open_error(GtkWindow *parent, const char *name, const GError *error);

/* A toast on the page that @window shows. @text is plain text, and @detail may be NULL. */
void kl_ui_tell(GtkWindow *window, const char *text);
void kl_ui_tell_with_detail(GtkWindow *window, const char *text, const char *detail);

/* The same with a button. @action is a detailed name, which has the target too. */
void kl_ui_tell_with_button(GtkWindow *window, const char *text, const char *detail,
                            const char *label, const char *action);

/* Shows by the pointer that the window is at work. */
void kl_ui_set_busy(GtkWindow *window, gboolean busy);

/* For an action that has no target. */
void kl_ui_activate(GtkWindow *window, const char *action);

/* Both are plain text, and @detail may be empty. */
AdwToast *kl_ui_toast_new(const char *text, const char *detail);

/* Shows such a @toast, and takes it. */
void kl_ui_toast_add(AdwToastOverlay *overlay, AdwToast *toast);
