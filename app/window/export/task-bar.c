#include "window/export/task-bar.h"

#include "window/ui.h"

#define DELAY_MS 300

struct _KlTaskBar {
    GtkBox parent;
    GtkWidget *task_label, *task_progress;
    guint timer;
};

G_DEFINE_FINAL_TYPE(KlTaskBar, kl_task_bar, GTK_TYPE_BOX)

static void appear(void *data)
{
    KL_TASK_BAR(data)->timer = 0;
    gtk_widget_show(data);
}

static void on_running_changed(KlTaskBar *self, GParamSpec *spec, KlExports *exports)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    if (kl_exports_is_running(exports))
        self->timer = g_timeout_add_once(DELAY_MS, appear, self);
    else
        gtk_widget_hide(GTK_WIDGET(self));
}

void kl_task_bar_bind(KlTaskBar *self, KlExports *exports)
{
    kl_follow(exports, "notify::running", on_running_changed, self);
    g_object_bind_property(exports, "task", self->task_label, "label", G_BINDING_DEFAULT);
    g_object_bind_property(exports, "progress", self->task_progress, "fraction", G_BINDING_DEFAULT);
}

static void kl_task_bar_dispose(GObject *object)
{
    g_clear_handle_id(&KL_TASK_BAR(object)->timer, g_source_remove);
    G_OBJECT_CLASS(kl_task_bar_parent_class)->dispose(object);
}

static void kl_task_bar_class_init(KlTaskBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_task_bar_dispose;
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("export/task-bar.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlTaskBar, task_label);
    gtk_widget_class_bind_template_child(widget_class, KlTaskBar, task_progress);
}

static void kl_task_bar_init(KlTaskBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
