#include "window/view/picture-area.h"

#include "window/export/task-bar.h"
#include "window/open/recent-list.h"
#include "window/ui.h"
#include "window/view/picture-notice.h"

struct _KlPictureArea {
    AdwBin parent;
    KlImageView *image_view;
    GtkWidget *welcome;
    GtkLabel *problem;
    GtkToggleButton *split_button;
    GtkButton *zoom_button;
    KlTaskBar *task_bar;
    KlPictureNotice *notice;

    const KlModels *models;
    gboolean shows_sample, narrow;
};

G_DEFINE_FINAL_TYPE(KlPictureArea, kl_picture_area, ADW_TYPE_BIN)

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

void kl_picture_area_bind(KlPictureArea *self, const KlModels *models)
{
    self->models = models;
    kl_image_view_bind(self->image_view, models); /* first, so that its zoom is that of the frame */
    kl_task_bar_bind(self->task_bar, models->exports);
    kl_picture_notice_bind(self->notice, models);
    kl_follow(models->photo, "opened", on_opened, self);
    kl_follow(models->photo, "frame", show_zoom, self);
    kl_follow(models->photo, "stand-in", show_zoom, self);
    kl_follow(models->photo, "notify::problem", show_problem, self);
    kl_follow(models->document, "changed", update_welcome, self);
    kl_follow(models->workbench, "notify::edited", on_edited, self);
}

static void kl_picture_area_class_init(KlPictureAreaClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    g_type_ensure(KL_TYPE_IMAGE_VIEW);
    g_type_ensure(KL_TYPE_PICTURE_NOTICE);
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
    gtk_widget_class_bind_template_callback(widget_class, on_split_toggled);
}

static void kl_picture_area_init(KlPictureArea *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
