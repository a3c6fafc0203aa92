#include "window/ui.h"
#include "window/window-private.h"

#include <glib/gi18n.h>

/* After so long without a frame, the status panel no longer vouches for the picture. */
enum {
    OVERDUE_MS = 500
};

G_DEFINE_FINAL_TYPE(KlWindow, kl_window, ADW_TYPE_APPLICATION_WINDOW)

gboolean kl_window_shows_digits(KlWindow *self)
{
    return adw_view_stack_get_visible_child(self->pages) == GTK_WIDGET(self->digits_page);
}

void kl_window_toast(KlWindow *self, const char *text)
{
    if (kl_window_shows_digits(self))
        kl_digits_page_toast(self->digits_page, text);
    else
        kl_ui_toast(self->toasts, text);
}

static KlComparisonView *comparison_of(KlWindow *self)
{
    return kl_status_panel_get_comparison(self->status_panel);
}

/* ---- To the preview and back ---- */

static void on_overdue(void *data)
{
    KlWindow *self = data;

    self->overdue_timer = 0;
    kl_status_panel_show_working(self->status_panel);
}

static void set_frame_due(KlWindow *self, gboolean due)
{
    self->frame_due = due;
    if (!due)
        g_clear_handle_id(&self->overdue_timer, g_source_remove);
    else if (!self->overdue_timer)
        self->overdue_timer = g_timeout_add_once(OVERDUE_MS, on_overdue, self);
}

void kl_window_request_frames(KlWindow *self)
{
    const KlView *view = kl_image_view_get_view(self->image_view);

    if (!self->preview || view->viewport.width == 0 || view->viewport.height == 0)
        return;

    g_autoptr(KlRecipe) recipe =
        kl_preview_plan_apply(self->plan, kl_document_recipe(self->document));
    gboolean is_new = !self->requested || !kl_recipe_equal(recipe, self->requested);

    if (is_new && self->shape.rect.width > 0)
        set_frame_due(self, TRUE);
    kl_comparison_view_give_way(comparison_of(self));
    kl_preview_request(self->preview, recipe, view, kl_image_view_wants_before(self->image_view));
    g_clear_pointer(&self->requested, g_array_unref);
    self->requested = g_steal_pointer(&recipe);
}

static void on_document_changed(KlWindow *self)
{
    kl_window_update_actions(self);
    kl_window_update_editor(self);
    kl_window_request_frames(self);
}

/* An outdated picture stays, but dimmed, so that nobody takes it for the result. */
static void show_problem(KlWindow *self, const char *message)
{
    gtk_label_set_text(self->problem, message ? message : "");
    gtk_widget_set_visible(GTK_WIDGET(self->problem), message != NULL);
    gtk_widget_set_opacity(GTK_WIDGET(self->image_view), message ? 0.3 : 1);
}

static void show_heading(KlWindow *self, KlSize result)
{
    KlSize size = kl_rect_size(self->shape.rect);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%d × %d", size.width, size.height);
    if (!kl_size_equal(size, result))
        g_string_append_printf(text, " → %d × %d", result.width, result.height);
    if (kl_format_depth(self->shape.format) == 16)
        g_string_append_printf(text, " · %s", _("16 bits"));
    adw_window_title_set_title(self->heading, self->origin.name);
    adw_window_title_set_subtitle(self->heading, text->str);
}

static void on_opened(const KlPixels *shape, const GError *error, void *data)
{
    KlWindow *self = data;
    gboolean was_sample = self->origin.name && !self->origin.file && !self->origin.pasted;

    if (!kl_window_finish_open(self, error))
        return;
    /* The sample shows off the split; the user's first image starts without it. */
    if (was_sample || !kl_preview_source(self->preview))
        gtk_toggle_button_set_active(self->split_button, !was_sample);

    g_autofree char *title = g_strdup_printf("%s – Kernlens", self->origin.name);

    self->shape = *shape;
    self->has_thumbnails = FALSE;
    gtk_window_set_title(GTK_WINDOW(self), title);
    show_heading(self, kl_rect_size(shape->rect));
    kl_window_update_actions(self);
    kl_status_panel_hide_progress(self->status_panel);
    set_frame_due(self, self->requested != NULL);
    kl_image_view_reset(self->image_view);
    kl_comparison_view_set_source(comparison_of(self), kl_preview_source(self->preview));
    kl_window_retry_filters(self);
}

static void show_zoom(KlWindow *self)
{
    double percent = 100 * kl_image_view_get_zoom(self->image_view);
    g_autofree char *zoom = g_strdup_printf("%.*f%%", percent < 10 ? 1 : 0, percent);

    if (g_strcmp0(zoom, gtk_button_get_label(self->zoom_button)) != 0)
        gtk_button_set_label(self->zoom_button, zoom);
}

static void on_stand_in(GBytes *pixels, const KlFrameInfo *info, void *data)
{
    KlWindow *self = data;

    kl_image_view_show_stand_in(self->image_view, pixels, info);
    kl_status_panel_show_working(self->status_panel);
    show_zoom(self);
    show_heading(self, info->result);
    show_problem(self, NULL);
}

static void on_frame(const KlFrame *frame, void *data)
{
    KlWindow *self = data;

    kl_image_view_show_frame(self->image_view, frame);
    kl_comparison_view_give_way(comparison_of(self));
    if (!frame->before || !self->frame_due)
        kl_status_panel_hide_progress(self->status_panel);
    if (frame->before)
        return;
    show_zoom(self);
    set_frame_due(self, FALSE);
    if (!frame->settled && !frame->info.draft) /* it is of an older request */
        set_frame_due(self, TRUE);
    kl_status_panel_show_frame(self->status_panel, frame);
    show_heading(self, frame->info.result);
    show_problem(self, NULL);
}

static void on_progress(double fraction, void *data)
{
    kl_status_panel_show_progress(((KlWindow *)data)->status_panel, fraction);
}

static void on_failed(const GError *error, void *data)
{
    KlWindow *self = data;

    set_frame_due(self, FALSE);
    show_problem(self, error->message);
    kl_status_panel_hide_progress(self->status_panel);
    kl_status_panel_show_state(self->status_panel, _("Failed"));
}

static void on_notice(const char *text, void *data)
{
    kl_window_toast(data, text);
}

static void on_fell_back(const char *notice, void *data)
{
    KlWindow *self = data;

    /* The Digits page must not meet the same fault again. */
    kl_digits_page_fall_back(self->digits_page, notice);
    kl_status_panel_show_state(self->status_panel, _("Switching…"));
    kl_status_panel_show_fallback(self->status_panel, notice);
    kl_comparison_view_set_backend(comparison_of(self), kl_preview_backend(self->preview));
    kl_window_toast(self, notice);
}

static void on_gpu_missing(void *data)
{
    kl_status_panel_show_gpu_missing(KL_WINDOW(data)->status_panel);
}

static void on_thumbnail(int index, KlSize size, GBytes *pixels, void *data)
{
    g_autoptr(GdkTexture) texture = kl_ui_texture_new(size, pixels);

    kl_filter_selector_set_thumbnail(kl_stack_panel_get_selector(KL_WINDOW(data)->stack_panel),
                                     index, texture);
}

static void on_selector_shown(KlWindow *self)
{
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));

    if (!self->has_thumbnails)
        kl_preview_request_thumbnails(self->preview, (KlSize){ KL_THUMBNAIL_SIZE.width * scale,
                                                               KL_THUMBNAIL_SIZE.height * scale });
    self->has_thumbnails = TRUE;
}

void kl_window_use_backend(KlWindow *self, const KlBackend *backend)
{
    kl_status_panel_show_state(self->status_panel, _("Switching…"));
    kl_status_panel_show_fallback(self->status_panel, NULL);
    kl_comparison_view_give_way(comparison_of(self));
    kl_preview_set_backend(self->preview, *backend);
    kl_comparison_view_set_backend(comparison_of(self), *backend);
    kl_digits_page_set_backend(self->digits_page, *backend);
    kl_workbench_set_backend(self->workbench, *backend);
    kl_window_retry_filters(self);
}

static void on_backend_chosen(KlWindow *self, const KlBackend *backend, KlComparisonView *view)
{
    kl_window_remember_backend(self, backend, view);
    kl_window_use_backend(self, backend);
}

static void on_split_toggled(KlWindow *self)
{
    kl_image_view_set_split(self->image_view, gtk_toggle_button_get_active(self->split_button));
}

/* ---- The widget ---- */

static KlWindow *window_new(GtkApplication *application, const KlStartup *startup)
{
    static const KlPreviewCallbacks callbacks = { on_opened,
                                                  on_frame,
                                                  on_failed,
                                                  on_notice,
                                                  on_gpu_missing,
                                                  on_thumbnail,
                                                  kl_window_filter_failed,
                                                  on_fell_back,
                                                  on_progress,
                                                  on_stand_in };
    KlWindow *self = g_object_new(KL_TYPE_WINDOW, "application", application, NULL);
    KlDigitCanvas *canvas = kl_digits_page_get_canvas(self->digits_page);

    adw_view_stack_set_visible_child_name(self->pages, startup->page);

    KlBackend backend = startup->has_backend ? startup->backend : kl_window_recall_backend(self);

    self->document = kl_document_new(startup->recipe);
    kl_window_editor_init(self, startup->n_foreign, backend);
    self->preview = kl_preview_new(backend, &callbacks, self);
    kl_digits_page_set_backend(self->digits_page, backend);
    kl_window_open_files(self, startup->files, FALSE);
    kl_stack_panel_set_document(self->stack_panel, self->document);
    kl_status_panel_set_document(self->status_panel, self->document);
    kl_image_view_set_document(self->image_view, self->document);
    kl_comparison_view_set_backend(comparison_of(self), backend);
    g_signal_connect_swapped(self->document, "changed", G_CALLBACK(on_document_changed), self);
    g_signal_connect_swapped(self->pages, "notify::visible-child",
                             G_CALLBACK(kl_window_update_actions), self);
    g_signal_connect_swapped(canvas, "changed", G_CALLBACK(kl_window_update_actions), self);
    gtk_window_set_focus(GTK_WINDOW(self), kl_window_shows_digits(self)
                                               ? GTK_WIDGET(canvas)
                                               : GTK_WIDGET(self->image_view));
    kl_window_update_actions(self);
    return self;
}

void kl_window_start(GtkApplication *application, const KlStartup *startup)
{
    KlWindow *self = window_new(application, startup);

    gtk_window_set_icon_name(GTK_WINDOW(self), KL_APP_ID);
    gtk_window_present(GTK_WINDOW(self));
    if (startup->broken_path)
        kl_window_add_filter_file(self, startup->broken_path, startup->broken_index);

    GtkWidget *question = kl_window_ask_to_run(self);

    if (question)
        g_signal_connect_swapped(question, "response", G_CALLBACK(kl_window_offer_backup), self);
    else
        kl_window_offer_backup(self);
}

static void kl_window_dispose(GObject *object)
{
    KlWindow *self = KL_WINDOW(object);

    kl_window_open_dispose(self);
    kl_window_export_dispose(self);
    g_clear_pointer(&self->device_search, kl_helper_free);
    g_clear_pointer(&self->preview, kl_preview_free);
    kl_window_editor_dispose(self);
    set_frame_due(self, FALSE);
    g_clear_pointer(&self->requested, g_array_unref);
    if (self->document) {
        g_signal_handlers_disconnect_by_data(self->document, self);
        g_signal_handlers_disconnect_by_data(self->pages, self);
    }
    g_clear_object(&self->document);
    G_OBJECT_CLASS(kl_window_parent_class)->dispose(object);
}

static void kl_window_class_init(KlWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_window_dispose;
    kl_window_install_actions(widget_class);
    g_type_ensure(KL_TYPE_BREAKPOINT);
    g_type_ensure(KL_TYPE_DIGITS_PAGE);
    g_type_ensure(KL_TYPE_EDITOR_PANE);
    g_type_ensure(KL_TYPE_IMAGE_VIEW);
    g_type_ensure(KL_TYPE_RECENT_LIST);
    g_type_ensure(KL_TYPE_STACK_PANEL);
    g_type_ensure(KL_TYPE_STATUS_PANEL);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("window.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlWindow, breakpoint);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, switcher);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, panes);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, recent_menu);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, welcome);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, heading);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, export_button);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, digits_page);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, image_view);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, problem);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, split_button);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, zoom_button);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, task);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, task_label);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, task_progress);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, stack_panel);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, status_panel);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, editor);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, notice);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, notice_label);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, notice_button);
    gtk_widget_class_bind_template_callback(widget_class, kl_window_confirm_close);
    gtk_widget_class_bind_template_callback(widget_class, kl_recent_list_refresh);
    gtk_widget_class_bind_template_callback(widget_class, kl_window_change_form);
    gtk_widget_class_bind_template_callback(widget_class, on_split_toggled);
    gtk_widget_class_bind_template_callback(widget_class, kl_window_request_frames);
}

static void kl_window_init(KlWindow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_window_add_shortcuts(self);
    self->lifetime = g_cancellable_new();
    kl_window_accept_drops(self);
    kl_window_peek_init(self);
    kl_window_keep_size(self);
    kl_ui_set_accessible_name(gtk_widget_get_parent(GTK_WIDGET(self->recent_menu)),
                              _("Recent Images"));
    g_signal_connect_swapped(kl_stack_panel_get_selector(self->stack_panel), "show",
                             G_CALLBACK(on_selector_shown), self);
    g_signal_connect_swapped(comparison_of(self), "backend-chosen", G_CALLBACK(on_backend_chosen),
                             self);
    g_signal_connect_swapped(
        kl_status_panel_get_comparison(kl_digits_page_get_status(self->digits_page)),
        "backend-chosen", G_CALLBACK(on_backend_chosen), self);
}
