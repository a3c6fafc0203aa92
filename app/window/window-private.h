/* What the parts of the main window share. window.c shows the picture, and each window-*.c has one
 * other job, which its first lines name. */
#pragma once

#include "engine/client/batch-export.h"
#include "engine/client/export.h"
#include "window/breakpoint.h"
#include "window/digits/digits-page.h"
#include "window/editor/editor-pane.h"
#include "window/export/export-dialog.h"
#include "window/model/preview-plan.h"
#include "window/model/workbench.h"
#include "window/open/recent-list.h"
#include "window/stack/stack-panel.h"
#include "window/timings/status-panel.h"
#include "window/view/image-view.h"
#include "window/window.h"

/* Where an image came from. */
typedef struct {
    GFile *file; /* or NULL */
    char *name;  /* for people */
    gboolean pasted;
} KlOrigin;

/* A filter to save, and the action that waits for that. */
typedef struct {
    KlEditSession *session;
    const char *action; /* or NULL */
    GVariant *target;
} KlErrand;

struct _KlWindow {
    AdwApplicationWindow parent;
    KlBreakpoint *breakpoint;
    AdwViewSwitcher *switcher;
    GtkPaned *panes;
    GtkPopover *recent_menu;
    GtkWidget *welcome;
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
    KlEditorPane *editor;
    GtkWidget *notice;
    GtkLabel *notice_label;
    GtkButton *notice_button;

    KlDocument *document;
    KlPreview *preview;
    KlRecipe *requested; /* of the preview, last */
    gboolean frame_due;
    guint overdue_timer;
    KlOrigin origin, next_origin;
    KlPixels shape; /* of the open image; empty before the first */
    gboolean has_thumbnails, peeking;
    GCancellable *reading;  /* of the newest image */
    GCancellable *lifetime; /* set when the window goes */

    KlHelper *device_search; /* for the remembered one */

    KlWorkbench *workbench;
    KlPreviewPlan *plan;
    KlErrand errand;

    KlExportDialog *export_dialog;
    KlExport *export;
    KlBatchExport *batch;
    gboolean batch_stopping;
    KlRecipe *export_recipe; /* if the open image is being exported */
    char *export_path;       /* NULL for a copy to the clipboard */
    gboolean close_after_export;
};

/* window.c */

/* @text is plain text. */
void kl_window_toast(KlWindow *self, const char *text);
gboolean kl_window_shows_digits(KlWindow *self);
void kl_window_request_frames(KlWindow *self);
void kl_window_use_backend(KlWindow *self, const KlBackend *backend);

/* window-layout.c */

void kl_window_change_form(KlWindow *self);
void kl_window_update_welcome(KlWindow *self);

/* window-peek.c */

void kl_window_peek_init(KlWindow *self);

/* window-settings.c */

void kl_window_keep_size(KlWindow *self);
void kl_window_remember_backend(KlWindow *self, const KlBackend *backend, KlComparisonView *view);

/* The backend to start on. For an OpenCL device that is auto, until a helper has found it. */
KlBackend kl_window_recall_backend(KlWindow *self);

/* window-help.c */

void kl_window_show_shortcuts(KlWindow *self);
void kl_window_show_about(KlWindow *self);

/* window-actions.c */

void kl_window_install_actions(GtkWidgetClass *class);
void kl_window_add_shortcuts(KlWindow *self);
void kl_window_update_actions(KlWindow *self);

/* window-open.c */

void kl_window_open_dispose(KlWindow *self);

/* The preview's answer to an open. Returns whether there is a new image. */
gboolean kl_window_finish_open(KlWindow *self, const GError *error);

void kl_window_choose_image(KlWindow *self);
void kl_window_choose_recipe(KlWindow *self);
void kl_window_choose_filter(KlWindow *self);
void kl_window_choose_model(KlWindow *self);

/* Recipes, filters and models among @files are opened, and so is a lone image. Several images are
 * offered for export: at once if they were @dropped, and else beside the first of them. */
void kl_window_open_files(KlWindow *self, const GPtrArray *files, gboolean dropped);
void kl_window_open_address(KlWindow *self, GVariant *uri);

/* An image that is in no file; or with @error, why it could not be had. */
void kl_window_open_bytes(KlWindow *self, GBytes *bytes, const char *name, const GError *error);

/* Stops the last read of an image. Its callback sees that, and leaves the window alone. */
GCancellable *kl_window_start_reading(KlWindow *self);

/* These make @chooser show only that kind of file. */
void kl_window_filter_images(GtkFileChooserNative *chooser);
void kl_window_filter_recipes(GtkFileChooserNative *chooser);

/* window-transfer.c */

void kl_window_accept_drops(KlWindow *self);
void kl_window_paste(KlWindow *self);

/* window-export.c */

void kl_window_export_dispose(KlWindow *self);
void kl_window_export(KlWindow *self);
void kl_window_cancel_export(KlWindow *self);
void kl_window_copy_result(KlWindow *self);
void kl_window_copy_command(KlWindow *self);
void kl_window_save_recipe(KlWindow *self);

/* The bar over the picture, for the export that has just started. */
/* @text, and below it what the export lacks. */
void kl_window_toast_export(KlWindow *self, const char *text, const KlParts *left_out);
void kl_window_show_task(KlWindow *self, const char *text);
void kl_window_show_progress(double fraction, void *window);
void kl_window_end_export(KlWindow *self, gboolean succeeded);

/* window-batch.c */

void kl_window_choose_photos(KlWindow *self);
void kl_window_stop_batch(KlWindow *self);

/* Both ask how, and then export: an array of paths, or of GFile. */
void kl_window_export_photos(KlWindow *self, GVariant *paths);
void kl_window_export_files(const GPtrArray *files, void *window);

/* The same for later, by a button over the picture. */
void kl_window_offer_export(KlWindow *self, const GPtrArray *files);

/* window-close.c */

/* Asks first if work would be lost. Returns whether the window must stay for now. */
gboolean kl_window_confirm_close(KlWindow *self);

/* window-editor.c */

/* The first @n_foreign steps of the document came from a recipe. */
void kl_window_editor_init(KlWindow *self, guint n_foreign, KlBackend backend);
void kl_window_editor_dispose(KlWindow *self);

/* Brings the notice over the picture, and the editor's bar, up to date. */
void kl_window_update_editor(KlWindow *self);
void kl_window_filter_failed(const KlFilter *filter, const GError *error, void *data);

/* A filter that had to be stopped may do better with another image, device or tensor. */
void kl_window_retry_filters(KlWindow *self);

/* NULL while the editor is closed. */
KlEditSession *kl_window_edited(KlWindow *self);
gboolean kl_window_editor_has_focus(KlWindow *self);

/* Shows @session in the editor, without a question, and sees that it is in the stack. */
void kl_window_edit(KlWindow *self, KlEditSession *session);

/* Adds it as step @index. If it does not compile, the editor opens on it first. */
void kl_window_add_filter_file(KlWindow *self, const char *path, guint index);

void kl_window_new_filter(KlWindow *self, GVariant *kind);
void kl_window_edit_filter(KlWindow *self, GVariant *step_index);
void kl_window_edit_file(KlWindow *self, GVariant *path);
void kl_window_edit_last_filter(KlWindow *self);
void kl_window_close_editor(KlWindow *self);

/* window-save-filter.c */

void kl_window_save_filter(KlWindow *self);
void kl_window_save_filter_as(KlWindow *self);
void kl_window_forget_errand(KlWindow *self);

/* These return whether they had to ask. @action, a static string, is then activated again once the
 * user has settled the matter. */

/* About unsaved text in the editor. */
gboolean kl_window_ask_about_text(KlWindow *self, const char *action, GVariant *target);

/* About a filter in the stack that is not what its file holds. */
gboolean kl_window_ask_about_files(KlWindow *self, const char *action, gboolean enabled_only);

/* window-consent.c */

/* About the steps that await consent. Returns the dialog, or NULL if there are none. */
GtkWidget *kl_window_ask_to_run(KlWindow *self);
void kl_window_ask_to_switch_on(KlWindow *self, guint index);
void kl_window_offer_backup(KlWindow *self);
