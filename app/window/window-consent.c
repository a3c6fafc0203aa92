/* Code that the user did not choose just now runs only with their consent: the OpenCL filters that
 * a recipe names, and the text that a killed window left behind. */
#include "window/window-private.h"

#include <glib/gi18n.h>

/* ---- Native code ---- */

static AdwMessageDialog *new_run_question(KlWindow *self, const KlRecipe *steps)
{
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(GTK_WINDOW(self), _("Run OpenCL Code?"), NULL));
    g_autoptr(GString) body = g_string_new(
        _("An OpenCL filter is a program that can do all that you can on this computer. Run it "
          "only if you trust where it came from."));

    g_string_append_c(body, '\n');
    for (guint i = 0; i < steps->len; i++) {
        g_autofree char *path = g_canonicalize_filename(kl_recipe_step(steps, i)->filter->id, NULL);
        g_autofree char *name = g_filename_display_name(path);

        g_string_append_printf(body, "\n%s", name);
    }
    adw_message_dialog_set_body(dialog, body->str);
    adw_message_dialog_add_responses(dialog, "close", _("_Leave Off"), "run", _("_Run"), NULL);
    adw_message_dialog_set_default_response(dialog, "close");
    return dialog;
}

static void on_recipe_approved(KlWindow *self)
{
    for (guint i = 0; i < kl_document_recipe(self->document)->len; i++) {
        if (kl_document_awaits_consent(self->document, i))
            kl_document_set_held(self->document,
                                 kl_recipe_step(kl_document_recipe(self->document), i)->filter,
                                 FALSE);
    }
}

GtkWidget *kl_window_ask_to_run(KlWindow *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    g_autoptr(KlRecipe) waiting = kl_recipe_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        if (kl_document_awaits_consent(self->document, i) &&
            g_hash_table_add(listed, (void *)step->filter))
            kl_recipe_append(waiting, step);
    }
    if (waiting->len == 0)
        return NULL;

    AdwMessageDialog *dialog = new_run_question(self, waiting);

    g_signal_connect_swapped(dialog, "response::run", G_CALLBACK(on_recipe_approved), self);
    gtk_window_present(GTK_WINDOW(dialog));
    return GTK_WIDGET(dialog);
}

static void on_step_approved(GtkWindow *dialog, const char *response, void *data)
{
    KlDocument *document = KL_WINDOW(gtk_window_get_transient_for(dialog))->document;
    guint index = GPOINTER_TO_UINT(data);
    KlStep step = *kl_recipe_step(kl_document_recipe(document), index);

    step.enabled = TRUE;
    kl_document_set_held(document, step.filter, FALSE);
    kl_document_set_step(document, index, &step, 0);
}

void kl_window_ask_to_switch_on(KlWindow *self, guint index)
{
    g_autoptr(KlRecipe) steps = kl_recipe_new();

    kl_recipe_append(steps, kl_recipe_step(kl_document_recipe(self->document), index));

    AdwMessageDialog *dialog = new_run_question(self, steps);

    g_signal_connect(dialog, "response::run", G_CALLBACK(on_step_approved),
                     GUINT_TO_POINTER(index));
    gtk_window_present(GTK_WINDOW(dialog));
}

/* ---- Text that was left behind ---- */

typedef struct {
    KlWindow *window;
    KlBackup *backup;
    KlUnsavedText text;
} Offer;

static void offer_free(void *data, GClosure *closure)
{
    Offer *offer = data;

    g_clear_pointer(&offer->backup, kl_backup_free);
    kl_unsaved_text_clear(&offer->text);
    g_free(offer);
}

static void on_offer_answered(Offer *offer, const char *response)
{
    KlWindow *self = offer->window;

    if (g_str_equal(response, "restore")) {
        kl_window_edit(self, kl_workbench_restore(self->workbench, &offer->text,
                                                  g_steal_pointer(&offer->backup)));
        if (offer->text.source->language == KL_LANGUAGE_OPENCL)
            kl_window_toast(self, _("The filter is off until you switch it on"));
    } else if (g_str_equal(response, "discard")) {
        g_clear_pointer(&offer->backup, kl_backup_discard);
        kl_window_offer_backup(self);
    }
}

void kl_window_offer_backup(KlWindow *self)
{
    Offer offer = { self };

    offer.backup = kl_backup_claim(&offer.text);
    if (!offer.backup)
        return;

    g_autofree char *name = g_filename_display_basename(offer.text.source->path);
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(
        adw_message_dialog_new(GTK_WINDOW(self), _("Restore Unsaved Text?"), NULL));

    adw_message_dialog_format_body(dialog, _("Kernlens ended before “%s” was saved."), name);
    adw_message_dialog_add_responses(dialog, "close", _("_Not Now"), "discard", _("_Discard"),
                                     "restore", _("_Restore"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_response_appearance(dialog, "restore", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "restore");
    g_signal_connect_data(dialog, "response", G_CALLBACK(on_offer_answered),
                          g_memdup2(&offer, sizeof offer), offer_free, G_CONNECT_SWAPPED);
    gtk_window_present(GTK_WINDOW(dialog));
}
