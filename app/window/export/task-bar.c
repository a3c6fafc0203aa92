#include "window/export/task-bar.h"

#include "window/ui.h"

struct _KlTaskBar {
    GtkBox parent;
    GtkWidget *task, *task_label, *task_progress;
};

G_DEFINE_FINAL_TYPE(KlTaskBar, kl_task_bar, GTK_TYPE_BOX)

void kl_task_bar_bind(KlTaskBar *self, KlExports *exports)
{
    g_object_bind_property(exports, "running", self->task, "reveal-child", G_BINDING_DEFAULT);
    g_object_bind_property(exports, "task", self->task_label, "label", G_BINDING_DEFAULT);
    g_object_bind_property(exports, "progress", self->task_progress, "fraction", G_BINDING_DEFAULT);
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
