#include "window/window.h"

#include "window/actions/actions.h"
#include "window/breakpoint.h"
#include "window/editor/consent.h"
#include "window/histogram/histogram-panel.h"
#include "window/model/settings.h"
#include "window/open/recent-list.h"
#include "window/open/transfer.h"
#include "window/ui.h"

#include <glib/gi18n.h>

enum {
    EDITOR_WIDTH = 480
};

struct _KlWindow {
    AdwApplicationWindow parent;
    KlBreakpoint *breakpoint, *phone;
    AdwViewSwitcher *switcher;
    AdwWindowTitle *heading;
    GtkWidget *open_button, *redo_button, *export_button;
    GMenu *main_menu, *phone_menu;
    GtkWidget *desk, *strip_place;
    GtkPaned *panes;
    KlHistogramPanel *histogram;
    KlActionTargets parts;
    KlActions *actions;
    KlModels models;
};

G_DEFINE_FINAL_TYPE(KlWindow, kl_window, ADW_TYPE_APPLICATION_WINDOW)

/* ---- Layout ---- */

/* In a narrow window the editor lies above the picture instead of beside it. */
static void change_form(KlWindow *self)
{
    gboolean narrow = kl_breakpoint_is_narrow(self->breakpoint);

    adw_view_switcher_set_policy(self->switcher, narrow ? ADW_VIEW_SWITCHER_POLICY_NARROW
                                                        : ADW_VIEW_SWITCHER_POLICY_WIDE);
    kl_breakpoint_turn(self->breakpoint, NULL, GTK_WIDGET(self->panes));
    gtk_paned_set_resize_start_child(self->panes, narrow);
    gtk_paned_set_position(self->panes,
                           narrow ? gtk_widget_get_height(GTK_WIDGET(self)) / 2 : EDITOR_WIDTH);
    kl_picture_area_set_narrow(self->parts.picture, narrow);
}

static void dress_button(GtkWidget *button, const char *label, const char *icon, gboolean as_icon)
{
    g_object_set(button, as_icon ? "icon-name" : "label", as_icon ? icon : label, NULL);
    gtk_widget_queue_resize(button); /* or one that is hidden keeps its old width */
    kl_ui_name_by_label(ADW_IS_SPLIT_BUTTON(button) ? gtk_widget_get_first_child(button) : button,
                        label);
}

/* A phone has room for the sidebar or for the filmstrip. */
static void place_strip(KlWindow *self)
{
    gtk_widget_set_visible(self->strip_place, !kl_breakpoint_is_narrow(self->phone) ||
                                                  !gtk_widget_get_visible(self->parts.sidebar));
}

/* As narrow as a phone, the sidebar is folded away. It opens below the picture, so that the picture
 * still shows what a slider does. */
static void change_phone_form(KlWindow *self)
{
    gboolean phone = kl_breakpoint_is_narrow(self->phone);

    kl_ui_set_css_class(GTK_WIDGET(self), "phone", phone);
    kl_breakpoint_turn(self->phone, NULL, self->desk);
    gtk_widget_set_visible(self->parts.sidebar, !phone);
    place_strip(self);
    gtk_widget_set_visible(GTK_WIDGET(self->switcher), !phone);
    gtk_widget_set_visible(self->redo_button, !phone);
    dress_button(self->open_button, _("_Open…"), "document-open-symbolic", phone);
    dress_button(self->export_button, _("_Export…"), "document-save-symbolic", phone);
    if (phone)
        g_menu_prepend_section(self->main_menu, NULL, G_MENU_MODEL(self->phone_menu));
    else
        g_menu_remove(self->main_menu, 0);
}

static void on_page_changed(KlWindow *self)
{
    gboolean digits = kl_digits_page_is_shown(self->parts.digits);

    gtk_widget_set_visible(GTK_WIDGET(self->heading), !digits);
    gtk_widget_set_visible(self->export_button, !digits);
}

static void on_edited(KlWindow *self)
{
    if (kl_workbench_get_edited(self->models.workbench))
        adw_view_stack_set_visible_child_name(self->parts.pages, "filters");
}

static void show_title(KlWindow *self, KlPhoto *photo)
{
    g_autofree char *title = g_strdup_printf("%s – Kernlens", kl_photo_state(photo)->origin.name);

    gtk_window_set_title(GTK_WINDOW(self), title);
}

static void show_heading(KlWindow *self)
{
    const KlPhotoState *photo = kl_photo_state(self->models.photo);
    KlSize size = kl_rect_size(photo->shape.rect);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%d × %d", size.width, size.height);
    if (!kl_size_equal(size, photo->result))
        g_string_append_printf(text, " → %d × %d", photo->result.width, photo->result.height);
    if (kl_format_depth(photo->shape.format) == 16)
        g_string_append_printf(text, " · %s", _("16 bits"));
    adw_window_title_set_title(self->heading, photo->origin.name);
    adw_window_title_set_subtitle(self->heading, text->str);
}

/* See kl_ui_tell(). */
static void on_toast(GtkWidget *widget, const char *action, GVariant *target)
{
    KlWindow *self = KL_WINDOW(widget);
    const char *text = NULL;
    const char *detail = NULL;
    const char *label = NULL;
    const char *button_action = NULL;

    g_variant_get(target, "(&s&s&s&s)", &text, &detail, &label, &button_action);

    AdwToast *toast = kl_ui_toast_new(text, detail);

    if (*label) {
        adw_toast_set_priority(toast,
                               ADW_TOAST_PRIORITY_HIGH); /* it answers what the user just did */
        adw_toast_set_button_label(toast, label);
        adw_toast_set_detailed_action_name(toast, button_action);
    }
    if (kl_digits_page_is_shown(self->parts.digits))
        kl_digits_page_add_toast(self->parts.digits, toast);
    else
        kl_picture_area_add_toast(self->parts.picture, toast);
}

static void on_device_gone(GtkWindow *window, const char *text)
{
    kl_ui_show_message(window, _("Device Not Found"), text);
}

static void keep_size(KlWindow *self)
{
    /* Another window that is open must not follow this one. */
    GSettingsBindFlags flags = G_SETTINGS_BIND_GET | G_SETTINGS_BIND_GET_NO_CHANGES |
                               G_SETTINGS_BIND_SET | G_SETTINGS_BIND_NO_SENSITIVITY;

    g_settings_bind(kl_settings(), "window-width", self, "default-width", flags);
    g_settings_bind(kl_settings(), "window-height", self, "default-height", flags);
    g_settings_bind(kl_settings(), "window-maximized", self, "maximized", flags);
}

/* ---- Putting it together ---- */

static void make_models(KlWindow *self, const KlStartup *startup, KlRemains *remains)
{
    KlModels *models = &self->models;
    const KlRecipe *recipe = remains->recipe ? remains->recipe : startup->recipe;

    models->backend = g_object_new(KL_TYPE_BACKEND_CHOICE, NULL);
    kl_follow(models->backend, "notice", kl_ui_tell, self);
    kl_follow(models->backend, "device-gone", on_device_gone, self);
    if (startup->has_backend)
        kl_backend_choice_set(models->backend, startup->backend);
    else
        kl_backend_choice_recall(models->backend);
    models->document = kl_document_new(recipe);
    models->workbench = kl_workbench_new(
        models->document, remains->recipe ? recipe->len : startup->n_foreign, models->backend);
    models->tool = kl_canvas_tool_new(models->document);
    models->plan = kl_preview_plan_new(models->document, models->workbench, models->tool);
    models->photo = kl_photo_new(models->document, models->plan, models->backend);
    models->archive = kl_archive_new(g_steal_pointer(&remains->folder), models->workbench);
    models->keeper = kl_keeper_new(models->document, models->workbench, models->photo,
                                   models->archive, startup->names_filters || remains->recipe);
    models->probes = kl_probes_new(models->document, models->plan, models->photo);
    models->logbook = kl_logbook_new(models->photo);
    models->study = kl_study_new(models->document, models->workbench, models->plan, models->photo);
    models->album = g_object_new(KL_TYPE_ALBUM, NULL);
    models->slide_pictures = kl_slide_pictures_new(models->album, models->archive);
    models->recovery =
        kl_recovery_new(models->archive, models->album, models->keeper, models->document);
    models->exports = kl_exports_new(models->document, models->photo, models->keeper);
    kl_follow(models->workbench, "notify::edited", on_edited, self);
    kl_follow(models->photo, "opened", show_title, self);
    kl_follow(models->photo, "notify::result", show_heading, self);
    kl_follow(models->photo, "notice", kl_ui_tell, self);
    kl_follow(models->exports, "notice", kl_ui_tell, self);
}

static void make_parts(KlWindow *self)
{
    GtkWindow *window = GTK_WINDOW(self);
    const KlModels *models = &self->models;
    KlActionTargets *parts = &self->parts;

    kl_picture_area_bind(parts->picture, models);
    kl_histogram_panel_bind(self->histogram, models->probes);
    kl_editor_pane_bind(parts->editor, models);
    kl_status_panel_bind(parts->status, models);
    kl_filmstrip_bind(parts->strip, models);
    kl_digits_page_bind(parts->digits, models->backend);
    parts->saver = kl_filter_saver_new(window, models);
    parts->editing = kl_editor_flow_new(window, models, parts->saver);
    parts->exporting = kl_export_flow_new(window, models, parts->saver);
    parts->batch = kl_batch_flow_new(window, models);
    parts->edits = kl_edits_flow_new(window, models);
    parts->giving = kl_giving_new(window, models, parts->strip, parts->saver);
    parts->opener = kl_opener_new(window, models, parts->digits);
    self->actions = kl_actions_new(window, models, parts);
    kl_transfer_accept_drops(parts->opener);
}

static void open_first(KlWindow *self, const GPtrArray *files, const KlRemains *remains)
{
    if (files->len > 0 || !remains->photos) {
        kl_opener_open_files(self->parts.opener, files);
        return;
    }
    if (remains->photos->len > 0) {
        kl_album_fill(self->models.album, remains->photos, remains->open);
    } else {
        if (remains->open)
            g_ptr_array_add(remains->photos, g_object_ref(remains->open));
        kl_opener_open_files(self->parts.opener, remains->photos);
    }
    kl_ui_tell(GTK_WINDOW(self), _("Kernlens ended unexpectedly. This is where you were"));
}

void kl_window_start(GtkApplication *application, const KlStartup *startup)
{
    KlWindow *self = g_object_new(KL_TYPE_WINDOW, "application", application, NULL);
    GtkWindow *window = GTK_WINDOW(self);
    const KlActionTargets *parts = &self->parts;
    g_auto(KlRemains) remains = { 0 };

    kl_remains_claim(&remains, startup->files,
                     startup->names_filters || g_str_equal(startup->page, "digits"));
    kl_follow(parts->pages, "notify::visible-child", on_page_changed, self);
    adw_view_stack_set_visible_child_name(parts->pages, startup->page);
    make_models(self, startup, &remains);
    make_parts(self);
    open_first(self, startup->files, &remains);
    kl_stack_panel_bind(parts->stack, &self->models); /* while the image is being read */
    gtk_window_set_focus(window, kl_digits_page_is_shown(parts->digits)
                                     ? GTK_WIDGET(kl_digits_page_get_canvas(parts->digits))
                                     : GTK_WIDGET(kl_picture_area_get_view(parts->picture)));
    gtk_window_set_icon_name(window, KL_APP_ID);
    gtk_window_present(window);
    if (startup->broken_path)
        kl_opener_add_filter(parts->opener, startup->broken_path, startup->broken_index);
    kl_consent_ask_at_start(window, self->models.document, self->models.workbench);
}

/* Each goes before what it has borrowed. */
static void kl_window_dispose(GObject *object)
{
    KlWindow *self = KL_WINDOW(object);

    if (self->actions)
        g_signal_handlers_disconnect_by_data(self->parts.pages, self);
    g_clear_object(&self->actions);
    g_clear_object(&self->parts.opener);
    g_clear_object(&self->parts.giving);
    g_clear_object(&self->parts.edits);
    g_clear_object(&self->parts.batch);
    g_clear_object(&self->parts.exporting);
    g_clear_object(&self->parts.editing);
    g_clear_object(&self->parts.saver);
    G_OBJECT_CLASS(kl_window_parent_class)->dispose(object);
    g_clear_object(&self->models.exports);
    g_clear_object(&self->models.recovery);
    g_clear_object(&self->models.slide_pictures);
    g_clear_object(&self->models.album);
    g_clear_object(&self->models.study);
    g_clear_object(&self->models.logbook);
    g_clear_object(&self->models.probes);
    g_clear_object(&self->models.keeper);
    g_clear_object(&self->models.archive);
    g_clear_object(&self->models.photo);
    g_clear_object(&self->models.plan);
    g_clear_object(&self->models.tool);
    g_clear_object(&self->models.workbench);
    g_clear_object(&self->models.document);
    g_clear_object(&self->models.backend);
}

#define BIND_PART(class, name)                                                                     \
    gtk_widget_class_bind_template_child_full(class, #name, FALSE, offsetof(KlWindow, parts.name))

static void kl_window_class_init(KlWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_window_dispose;
    gtk_widget_class_install_action(widget_class, "win.toast", "(ssss)", on_toast);
    g_type_ensure(KL_TYPE_BREAKPOINT);
    g_type_ensure(KL_TYPE_DIGITS_PAGE);
    g_type_ensure(KL_TYPE_EDITOR_PANE);
    g_type_ensure(KL_TYPE_FILMSTRIP);
    g_type_ensure(KL_TYPE_HISTOGRAM_PANEL);
    g_type_ensure(KL_TYPE_PICTURE_AREA);
    g_type_ensure(KL_TYPE_RECENT_LIST);
    g_type_ensure(KL_TYPE_STACK_PANEL);
    g_type_ensure(KL_TYPE_STATUS_PANEL);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("window.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlWindow, breakpoint);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, switcher);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, heading);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, export_button);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, panes);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, phone);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, open_button);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, redo_button);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, main_menu);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, phone_menu);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, desk);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, strip_place);
    gtk_widget_class_bind_template_child(widget_class, KlWindow, histogram);
    BIND_PART(widget_class, sidebar);
    BIND_PART(widget_class, pages);
    BIND_PART(widget_class, recent_menu);
    BIND_PART(widget_class, picture);
    BIND_PART(widget_class, editor);
    BIND_PART(widget_class, stack);
    BIND_PART(widget_class, strip);
    BIND_PART(widget_class, status);
    BIND_PART(widget_class, digits);
    gtk_widget_class_bind_template_callback(widget_class, change_form);
    gtk_widget_class_bind_template_callback(widget_class, change_phone_form);
    gtk_widget_class_bind_template_callback(widget_class, place_strip);
    gtk_widget_class_bind_template_callback(widget_class, kl_recent_list_refresh);
}

static void kl_window_init(KlWindow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    keep_size(self);
    kl_ui_set_accessible_name(gtk_widget_get_parent(GTK_WIDGET(self->parts.recent_menu)),
                              _("Recent Images"));
}
