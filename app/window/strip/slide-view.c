#include "window/strip/slide-view.h"

#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlSlideView {
    GtkWidget parent;
    GtkImage *blank;
    GtkWidget *edited;
    KlSlide *slide;
    GdkTexture *texture; /* made when it is first drawn */
};

G_DEFINE_FINAL_TYPE(KlSlideView, kl_slide_view, GTK_TYPE_WIDGET)

static void update(KlSlideView *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    const KlSlide *slide = self->slide;
    g_autofree char *name = kl_ui_file_name(slide->file);
    /* Translators: %s is the name of a file. */
    g_autofree char *label =
        slide->is_edited ? g_strdup_printf(_("%s, edited"), name) : g_strdup(name);

    g_clear_object(&self->texture);
    gtk_image_set_from_icon_name(
        self->blank, slide->is_fresh && !slide->picture ? "image-missing-symbolic" : NULL);
    gtk_widget_set_visible(self->edited, slide->is_edited);
    gtk_widget_set_tooltip_text(widget, label);
    kl_ui_set_accessible_name(widget, label);
    kl_ui_set_css_class(widget, "waiting", !slide->picture);
    kl_ui_set_css_class(widget, "current", slide->is_current);
    gtk_widget_queue_draw(widget);
}

void kl_slide_view_show(KlSlideView *self, KlSlide *slide)
{
    if (self->slide)
        g_signal_handlers_disconnect_by_data(self->slide, self);
    g_set_object(&self->slide, slide);
    g_clear_object(&self->texture);
    if (!slide)
        return;
    kl_follow(slide, "changed", update, self);
    update(self);
}

static void draw_picture(KlSlideView *self, GtkSnapshot *snapshot)
{
    GtkWidget *widget = GTK_WIDGET(self);
    int scale = gtk_widget_get_scale_factor(widget);
    KlSize size = self->slide->picture_size;
    int left = (gtk_widget_get_width(widget) - size.width / scale) / 2;
    int top = (gtk_widget_get_height(widget) - size.height / scale) / 2;

    if (!self->texture)
        self->texture = kl_ui_texture_new(size, self->slide->picture);
    gtk_snapshot_append_texture(
        snapshot, self->texture,
        &GRAPHENE_RECT_INIT(left, top, (float)size.width / scale, (float)size.height / scale));
}

static void kl_slide_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlSlideView *self = KL_SLIDE_VIEW(widget);

    if (self->slide && self->slide->picture)
        draw_picture(self, snapshot);
    GTK_WIDGET_CLASS(kl_slide_view_parent_class)->snapshot(widget, snapshot);
}

static void kl_slide_view_dispose(GObject *object)
{
    kl_slide_view_show(KL_SLIDE_VIEW(object), NULL);
    gtk_widget_dispose_template(GTK_WIDGET(object), KL_TYPE_SLIDE_VIEW);
    G_OBJECT_CLASS(kl_slide_view_parent_class)->dispose(object);
}

static void kl_slide_view_class_init(KlSlideViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_slide_view_dispose;
    widget_class->snapshot = kl_slide_view_snapshot;
    gtk_widget_class_set_css_name(widget_class, "slide");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("strip/slide-view.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlSlideView, blank);
    gtk_widget_class_bind_template_child(widget_class, KlSlideView, edited);
}

static void kl_slide_view_init(KlSlideView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
