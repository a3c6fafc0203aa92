#include "window/stack/look-dialogs.h"

#include "recipe/look-steps.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* ---- Saving ---- */

/* One saving, which each of its dialogs and then its task holds in turn. A GAtomicRcBox. */
typedef struct {
    GtkWindow *window;
    KlRecipe *stack, *look;
    char *name;
    GtkEditable *entry; /* these two are of the dialog that asks for the name */
    GtkWidget *taken;
} Saving;

static void saving_clear(void *data)
{
    Saving *self = data;

    g_array_unref(self->stack);
    g_array_unref(self->look);
    g_free(self->name);
}

static void saving_release(void *self)
{
    g_atomic_rc_box_release_full(self, saving_clear);
}

/* Calls @method with @self on that @signal, and keeps @self for as long as the dialog. */
static void follow(AdwMessageDialog *dialog, const char *signal, void *method, Saving *self)
{
    g_object_set_data_full(G_OBJECT(dialog), signal, g_atomic_rc_box_acquire(self), saving_release);
    g_signal_connect_swapped(dialog, signal, G_CALLBACK(method), self);
}

static void write_look(GTask *task, void *object, void *data, GCancellable *cancel)
{
    const Saving *self = data;
    GError *error = NULL;

    if (kl_look_save(self->name, self->look, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void on_written(GObject *window, GAsyncResult *result, void *data)
{
    const Saving *self = g_task_get_task_data(G_TASK(result));
    g_autofree char *text = g_strdup_printf(_("“%s” is among your looks now"), self->name);
    g_autoptr(GError) error = NULL;

    if (!gtk_widget_get_visible(GTK_WIDGET(window))) /* it has been closed since */
        return;
    if (g_task_propagate_boolean(G_TASK(result), &error))
        kl_ui_tell(self->window, text);
    else
        kl_ui_show_error(self->window, _("Could Not Save the Look"), error);
}

static void save(Saving *self)
{
    g_autoptr(GTask) task = g_task_new(self->window, NULL, on_written, NULL);

    g_task_set_task_data(task, g_atomic_rc_box_acquire(self), saving_release);
    g_task_run_in_thread(task, write_look);
}

static void ask_for_name(Saving *self);

static void on_named(Saving *self)
{
    g_autoptr(KlLook) old = kl_look_find(self->name, NULL);

    if (!old) {
        save(self);
        return;
    }

    g_autofree char *heading = g_strdup_printf(_("Replace “%s”?"), old->title);
    AdwMessageDialog *dialog = kl_ui_ask_to_replace(
        self->window, heading,
        _("You already have a look of that name. Photos that have it keep their filters."));

    follow(dialog, "response::replace", save, self);
    follow(dialog, "response::cancel", ask_for_name, self);
}

static void on_name_changed(GtkEditable *entry, Saving *self)
{
    GtkRoot *dialog = gtk_widget_get_root(GTK_WIDGET(entry));

    g_free(self->name);
    self->name = g_strstrip(g_strdup(gtk_editable_get_text(entry)));

    gboolean is_taken = kl_look_name_is_bundled(self->name);

    gtk_widget_set_visible(self->taken, is_taken);
    kl_ui_set_css_class(GTK_WIDGET(entry), "error", is_taken);
    adw_message_dialog_set_response_enabled(ADW_MESSAGE_DIALOG(dialog), "save",
                                            *self->name && !is_taken);
}

static GtkWidget *new_name_field(Saving *self)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);

    self->entry = g_object_new(GTK_TYPE_ENTRY, "text", self->name, "placeholder-text", _("Name"),
                               "max-length", KL_MAX_LOOK_NAME, "activates-default", TRUE, NULL);
    self->taken = g_object_new(GTK_TYPE_LABEL, "label", _("A built-in look has that name"),
                               "xalign", 0.0f, "wrap", TRUE, NULL);
    kl_ui_set_accessible_name(GTK_WIDGET(self->entry), _("Name"));
    gtk_widget_set_css_classes(self->taken, (const char *[]){ "caption", "error", NULL });
    g_signal_connect(self->entry, "changed", G_CALLBACK(on_name_changed), self);
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(self->entry));
    gtk_box_append(GTK_BOX(box), self->taken);
    return box;
}

/* Says which steps are left out. */
static char *describe(const Saving *self)
{
    g_autoptr(GString) titles = g_string_new(NULL);

    for (guint i = 0; i < self->stack->len; i++) {
        const KlStep *step = kl_recipe_step(self->stack, i);

        if (kl_step_belongs_to_photo(step))
            g_string_append_printf(titles, "%s%s", titles->len ? ", " : "",
                                   kl_ui_filter_text(step->filter, step->filter->title));
    }
    if (titles->len == 0)
        return g_strdup(_("You will find it under Add Filter, for any photo."));
    /* Translators: %s is a list of filters, such as "Straighten, Crop". */
    return g_strdup_printf(_("You will find it under Add Filter, for any photo. What suits only "
                             "this one is left out: %s."),
                           titles->str);
}

static void ask_for_name(Saving *self)
{
    g_autofree char *body = describe(self);
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(self->window, _("Save as Look"), body));

    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "save", _("_Save"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "save");
    adw_message_dialog_set_extra_child(dialog, new_name_field(self));
    on_name_changed(self->entry, self);
    follow(dialog, "response::save", on_named, self);
    gtk_window_present(GTK_WINDOW(dialog));
    gtk_widget_grab_focus(GTK_WIDGET(self->entry));
}

void kl_look_ask_to_save(GtkWindow *window, const KlRecipe *stack)
{
    Saving *self = g_atomic_rc_box_new(Saving);

    *self = (Saving){ window, kl_recipe_copy(stack), kl_recipe_to_look(stack), g_strdup("") };
    if (self->look->len > 0)
        ask_for_name(self);
    else
        kl_ui_show_message(window, _("No Look to Save"),
                           _("Framing and drawn masks suit only this photo, so a look leaves them "
                             "out. To keep them in a file, choose Save Recipe."));
    saving_release(self);
}

/* ---- Deleting ---- */

static void on_delete(GtkWindow *window, const char *response, GObject *dialog)
{
    const KlLook *look = g_object_get_data(dialog, "look");
    g_autofree char *text = g_strdup_printf(_("Deleted “%s”"), look->title);
    g_autoptr(GError) error = NULL;

    if (kl_look_delete(look, &error))
        kl_ui_tell(window, text);
    else
        kl_ui_show_error(window, _("Could Not Delete the Look"), error);
}

void kl_look_ask_to_delete(GtkWindow *window, const KlLook *look)
{
    g_autofree char *heading = g_strdup_printf(_("Delete “%s”?"), look->title);
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        window, heading,
        _("The look will be gone for good. Photos that have it keep their filters.")));

    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "delete", _("_Delete"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "delete", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_default_response(dialog, "close");
    g_object_set_data_full(G_OBJECT(dialog), "look", kl_look_copy(look),
                           (GDestroyNotify)kl_look_free);
    kl_follow(dialog, "response::delete", on_delete, window);
    gtk_window_present(GTK_WINDOW(dialog));
}
