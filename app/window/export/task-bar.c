#include "window/export/task-bar.h"

#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlTaskBar {
    GtkBox parent;
    GtkWidget *task, *task_label, *task_progress;
};

G_DEFINE_FINAL_TYPE(KlTaskBar, kl_task_bar, GTK_TYPE_BOX)

/* It stays while the user finds the right filters. As a toast, it would hold up the others. */
static void show_offer(KlTaskBar *self, GVariant *paths)
{
    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource(KL_UI_RESOURCE("export/offer.ui"));
    GtkActionable *button = GTK_ACTIONABLE(gtk_builder_get_object(builder, "export"));
    guint count = g_variant_n_children(paths);

    kl_ui_label_printf(GTK_LABEL(gtk_builder_get_object(builder, "count")),
                       ngettext("%u photo", "%u photos", count), count);
    gtk_actionable_set_action_target_value(button, paths);
    gtk_actionable_set_action_name(button, "win.export-photos");
    gtk_box_prepend(GTK_BOX(self), GTK_WIDGET(gtk_builder_get_object(builder, "bar")));
}

void kl_task_bar_bind(KlTaskBar *self, KlExports *exports)
{
    g_object_bind_property(exports, "running", self->task, "reveal-child", G_BINDING_DEFAULT);
    g_object_bind_property(exports, "task", self->task_label, "label", G_BINDING_DEFAULT);
    g_object_bind_property(exports, "progress", self->task_progress, "fraction", G_BINDING_DEFAULT);
    kl_follow(exports, "offered", show_offer, self);
}

static void kl_task_bar_class_init(KlTaskBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("export/task-bar.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlTaskBar, task);
    gtk_widget_class_bind_template_child(widget_class, KlTaskBar, task_label);
    gtk_widget_class_bind_template_child(widget_class, KlTaskBar, task_progress);
}

static void kl_task_bar_init(KlTaskBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
