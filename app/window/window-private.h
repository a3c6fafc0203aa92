/* What the parts of the main window share: window.c shows the picture, window-actions.c has the
 * commands, window-open.c brings files in, and window-export.c takes them out. */
#pragma once

#include "engine/export.h"
#include "window/digits-page.h"
#include "window/export-dialog.h"
#include "window/image-view.h"
#include "window/stack-panel.h"
#include "window/status-panel.h"
#include "window/window.h"

/* Where an image came from. */
typedef struct {
    GFile *file; /* or NULL */
    char *name;  /* for people */
    gboolean pasted;
} KlOrigin;

struct _KlWindow {
    AdwApplicationWindow parent;
    AdwWindowTitle *heading;
    GtkWidget *export_button;
    AdwViewStack *pages;
    KlDigitsPage *digits_page;
    AdwToastOverlay *toasts;
    KlImageView *image_view;
    GtkButton *zoom_button;
    GtkToggleButton *split_button;
    GtkLabel *problem, *task_label;
    GtkRevealer *task;
    GtkProgressBar *task_progress;
    KlStackPanel *stack_panel;
    KlStatusPanel *status_panel;

    KlDocument *document;
    KlPreview *preview;
    KlOrigin origin, next_origin;
    KlPixels shape; /* of the open image; empty before the first */
    gboolean has_thumbnails, peeking;
    GCancellable *reading;  /* of the newest image */
    GCancellable *lifetime; /* set when the window goes */

    KlExportDialog *export_dialog;
    KlExport *export;
    KlRecipe *export_recipe;
    char *export_path; /* NULL for a copy to the clipboard */
    gboolean close_after_export;
};

/* window.c */

/* @text is plain text. */
void kl_window_toast(KlWindow *self, const char *text);
gboolean kl_window_shows_digits(KlWindow *self);

/* window-actions.c */

void kl_window_install_actions(GtkWidgetClass *class);
void kl_window_add_shortcuts(KlWindow *self);
void kl_window_update_actions(KlWindow *self);

/* window-open.c */

void kl_window_open_init(KlWindow *self);
void kl_window_open_dispose(KlWindow *self);

/* A recipe, a digit model, or an image for the page that is showing; or the sample, for NULL. */
void kl_window_open_file(KlWindow *self, GFile *file);

/* The preview's answer to an open. Returns whether there is a new image. */
gboolean kl_window_finish_open(KlWindow *self, const GError *error);

void kl_window_choose_image(KlWindow *self);
void kl_window_choose_recipe(KlWindow *self);
void kl_window_choose_model(KlWindow *self);
void kl_window_paste(KlWindow *self);

/* Makes @chooser show only recipes. */
void kl_window_filter_recipes(GtkFileChooserNative *chooser);

/* window-export.c */

void kl_window_export_dispose(KlWindow *self);
void kl_window_export(KlWindow *self);
void kl_window_cancel_export(KlWindow *self);
void kl_window_copy_result(KlWindow *self);
void kl_window_copy_command(KlWindow *self);
void kl_window_save_recipe(KlWindow *self);

/* Asks first if work would be lost. Returns whether the window must stay for now. */
gboolean kl_window_confirm_close(KlWindow *self);
