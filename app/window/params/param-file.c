/* The control for a picture's file: a button with its name, which opens a chooser; and one to
 * remove a picture that may be left out. */
#include "window/choosers.h"
#include "window/params/param-row-private.h"
#include "window/ui.h"

#include <glib/gi18n.h>

static void read_file(GTask *task, void *row, void *file, GCancellable *cancel)
{
    GError *error = NULL;
    KlValue value;

    if (kl_value_read_file(g_file_peek_path(file), NULL, &value, &error))
        g_task_return_pointer(task, value.data, (GDestroyNotify)kl_data_unref);
    else
        g_task_return_error(task, error);
}

static void on_read(GObject *row, GAsyncResult *result, void *unused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlData) data = g_task_propagate_pointer(G_TASK(result), &error);
    g_autofree char *name = kl_ui_file_name(g_task_get_task_data(G_TASK(result)));
    GtkRoot *window = gtk_widget_get_root(GTK_WIDGET(row));

    if (window && data)
        kl_param_row_edit((KlParamRow *)row, (KlValue){ .data = data });
    else if (window)
        kl_ui_show_open_error(GTK_WINDOW(window), name, error);
}

/* The chooser is modal, so the row is still there. */
static void on_chosen(GFile *file, void *row)
{
    if (!g_file_peek_path(file)) {
        kl_ui_tell(GTK_WINDOW(gtk_widget_get_root(row)),
                   _("The picture must be a file on this computer"));
        return;
    }

    g_autoptr(GTask) task = g_task_new(row, NULL, on_read, NULL);

    g_task_set_task_data(task, g_object_ref(file), g_object_unref);
    g_task_run_in_thread(task, read_file);
}

static void on_clicked(KlParamRow *self)
{
    g_autoptr(GFile) old = self->value.data ? g_file_new_for_path(self->value.data->name) : NULL;
    GtkWindow *window = GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self)));

    kl_chooser_run(kl_chooser_for_images(window, _("Open Picture"), old), on_chosen, self);
}

static void on_removed(KlParamRow *self)
{
    gtk_widget_grab_focus(self->control);
    kl_param_row_edit(self, (KlValue){ 0 });
}

static void build(KlParamRow *self)
{
    if (self->param->is_optional)
        kl_param_row_add_button(self, gtk_button_new_from_icon_name("edit-clear-symbolic"),
                                _("Remove Picture"), on_removed);
    kl_param_row_add_control(self, self->line, gtk_button_new_with_label(""));
    kl_ui_label_cut_to_fit(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(self->control))));
    g_signal_connect_swapped(self->control, "clicked", G_CALLBACK(on_clicked), self);
}

static void show(KlParamRow *self)
{
    const KlData *file = self->value.data;
    g_autofree char *name =
        file ? g_filename_display_basename(file->name) : g_strdup(self->param->placeholder);

    kl_ui_label_printf(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(self->control))), "%s",
                       name ? name : _("Choose…"));
    if (self->button)
        gtk_widget_set_visible(self->button, file != NULL);
}

const KlControls kl_controls_file = { build, show };
