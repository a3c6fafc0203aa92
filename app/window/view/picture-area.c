#include "window/view/picture-area.h"

#include "window/breakpoint.h"
#include "window/export/task-bar.h"
#include "window/open/recent-list.h"
#include "window/ui.h"
#include "window/view/picture-notice.h"
#include "window/view/readout.h"

#include <glib/gi18n.h>

struct _KlPictureArea {
    GtkBox parent;
    KlImageView *image_view;
    GtkWidget *welcome;
    GtkLabel *problem;
    GtkToggleButton *split_button;
    GtkButton *zoom_button;
    KlTaskBar *task_bar;
    KlPictureNotice *notice;
    GtkWidget *tool_bar;
    GtkLabel *tool_hint;
    GtkButton *tool_button;
    AdwToastOverlay *toasts;
    GtkWidget *readout_place;
    KlReadout *readout;

    const KlModels *models;
    gboolean shows_sample, narrow;
    int n_toasts;
};

G_DEFINE_FINAL_TYPE(KlPictureArea, kl_picture_area, GTK_TYPE_BOX)

KlImageView *kl_picture_area_get_view(KlPictureArea *self)
{
    return self->image_view;
}

void kl_picture_area_toggle_split(KlPictureArea *self)
{
    gtk_toggle_button_set_active(self->split_button,
                                 !gtk_toggle_button_get_active(self->split_button));
}

static void on_split_toggled(KlPictureArea *self)
{
    kl_image_view_set_split(self->image_view, gtk_toggle_button_get_active(self->split_button));
}

/* A toast takes the place of the readout. */
static void count_toasts(KlPictureArea *self, int change)
{
    self->n_toasts += change;
    gtk_widget_set_opacity(self->readout_place, self->n_toasts == 0);
}

static void on_toast_dismissed(KlPictureArea *self)
{
    count_toasts(self, -1);
}

void kl_picture_area_add_toast(KlPictureArea *self, AdwToast *toast)
{
    count_toasts(self, 1);
    kl_follow(toast, "dismissed", on_toast_dismissed, self);
    kl_ui_toast_add(self->toasts, toast);
}

/* The recent images make way as soon as the user turns to the sample itself. */
static void update_welcome(KlPictureArea *self)
{
    gtk_widget_set_visible(self->welcome, self->shows_sample && !self->narrow &&
                                              !kl_document_can_undo(self->models->document) &&
                                              !kl_workbench_get_edited(self->models->workbench));
}

void kl_picture_area_set_narrow(KlPictureArea *self, gboolean narrow)
{
    self->narrow = narrow;
    update_welcome(self);
}

/* The sample shows off the split; the user's first image starts without it. */
static void on_opened(KlPictureArea *self, KlPhoto *photo)
{
    gboolean is_sample = kl_photo_state(photo)->origin.is_sample;

    if (is_sample != self->shows_sample)
        gtk_toggle_button_set_active(self->split_button, is_sample);
    self->shows_sample = is_sample;
    update_welcome(self);
}

static void on_edited(KlPictureArea *self)
{
    if (!kl_workbench_get_edited(self->models->workbench))
        gtk_widget_grab_focus(GTK_WIDGET(self->image_view));
    update_welcome(self);
}

/* An outdated picture stays, but dimmed, so that nobody takes it for the result. */
static void show_problem(KlPictureArea *self)
{
    const char *message = kl_photo_state(self->models->photo)->problem;

    gtk_label_set_text(self->problem, message ? message : "");
    gtk_widget_set_visible(GTK_WIDGET(self->problem), message != NULL);
    gtk_widget_set_opacity(GTK_WIDGET(self->image_view), message ? 0.3 : 1);
}

static void show_zoom(KlPictureArea *self, const KlFrame *frame)
{
    double percent = 100 * kl_image_view_get_zoom(self->image_view);
    g_autofree char *zoom = g_strdup_printf("%.*f%%", percent < 10 ? 1 : 0, percent);

    if (!frame->before && g_strcmp0(zoom, gtk_button_get_label(self->zoom_button)) != 0)
        gtk_button_set_label(self->zoom_button, zoom);
}

static void show_tool(KlPictureArea *self)
{
    const char *hints[] = {
        [KL_TOOL_NONE] = "",
        [KL_TOOL_FRAME] = _("Drag the frame, its sides or its corners"),
        [KL_TOOL_LEVEL] = _("Drag along something that should be level or upright"),
        [KL_TOOL_EYEDROPPER] = _("Click on the color"),
        [KL_TOOL_SHAPE] = _("Drag the shape or its rings, or draw a new one"),
        [KL_TOOL_GRADIENT] = _("Drag from where the filter is full to where it ends"),
        [KL_TOOL_BRUSH] = _("Paint where the filter should show; hold Ctrl to erase"),
    };
    KlTool kind = kl_canvas_tool_get(self->models->tool).kind;

    gtk_label_set_text(self->tool_hint, hints[kind]);
    gtk_button_set_label(self->tool_button, kind == KL_TOOL_EYEDROPPER ? _("Cancel") : _("Done"));
    gtk_widget_set_visible(self->tool_bar, kind != KL_TOOL_NONE);
    /* Or the handles at the picture's edge would be cut off. */
    kl_ui_set_css_class(GTK_WIDGET(self->image_view), "inset",
                        kind == KL_TOOL_FRAME || kind >= KL_TOOL_SHAPE);
    /* The tool would take the drags that are meant for the line. */
    if (kind != KL_TOOL_NONE)
        gtk_toggle_button_set_active(self->split_button, FALSE);
}

static void put_tool_down(KlPictureArea *self)
{
    kl_canvas_tool_put_down(self->models->tool);
}

static gboolean on_tool_key(GtkWidget *widget, GVariant *args, void *data)
{
    KlPictureArea *self = KL_PICTURE_AREA(widget);
    gboolean was_in_use = gtk_widget_get_mapped(self->tool_bar);

    if (was_in_use)
        put_tool_down(self);
    return was_in_use;
}

void kl_picture_area_bind(KlPictureArea *self, const KlModels *models)
{
    self->models = models;
    kl_image_view_bind(self->image_view, models); /* first, so that its zoom is that of the frame */
    kl_task_bar_bind(self->task_bar, models->exports);
    kl_picture_notice_bind(self->notice, models);
    kl_readout_bind(self->readout, models);
    kl_follow(models->photo, "opened", on_opened, self);
    kl_follow(models->photo, "frame", show_zoom, self);
    kl_follow(models->photo, "stand-in", show_zoom, self);
    kl_follow(models->photo, "notify::problem", show_problem, self);
    kl_follow(models->tool, "changed", show_tool, self);
    kl_follow(models->document, "changed", update_welcome, self);
    kl_follow(models->workbench, "notify::edited", on_edited, self);
}

static void kl_picture_area_class_init(KlPictureAreaClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    g_type_ensure(KL_TYPE_BREAKPOINT);
    g_type_ensure(KL_TYPE_IMAGE_VIEW);
    g_type_ensure(KL_TYPE_PICTURE_NOTICE);
    g_type_ensure(KL_TYPE_READOUT);
    g_type_ensure(KL_TYPE_RECENT_LIST);
    g_type_ensure(KL_TYPE_TASK_BAR);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("view/picture-area.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, image_view);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, welcome);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, problem);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, split_button);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, zoom_button);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, task_bar);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, notice);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, tool_bar);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, tool_hint);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, tool_button);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, toasts);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, readout_place);
    gtk_widget_class_bind_template_child(widget_class, KlPictureArea, readout);
    gtk_widget_class_bind_template_callback(widget_class, kl_breakpoint_turn);
    gtk_widget_class_bind_template_callback(widget_class, on_split_toggled);
    gtk_widget_class_bind_template_callback(widget_class, put_tool_down);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Return, 0, on_tool_key, NULL);
}

static void kl_picture_area_init(KlPictureArea *self)
{
    GtkShortcutController *keys = GTK_SHORTCUT_CONTROLLER(gtk_shortcut_controller_new());

    gtk_widget_init_template(GTK_WIDGET(self));
    /* Unlike Enter, Escape ends the tool wherever the focus is. */
    gtk_shortcut_controller_set_scope(keys, GTK_SHORTCUT_SCOPE_GLOBAL);
    gtk_shortcut_controller_add_shortcut(
        keys, gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                               gtk_callback_action_new(on_tool_key, NULL, NULL)));
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(keys));
}
