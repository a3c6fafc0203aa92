#include "window/editor/consent.h"

#include "window/ui.h"

#include <glib/gi18n.h>

/* ---- Native code ---- */

/* The held filters of @steps and of their masks, each once. */
static GPtrArray *find_held(KlDocument *document, const KlRecipe *steps)
{
    g_autoptr(KlRecipe) all = kl_recipe_flatten(steps);
    GPtrArray *held = g_ptr_array_new_with_free_func((GDestroyNotify)kl_filter_unref);

    for (guint i = 0; i < all->len; i++) {
        const KlFilter *filter = kl_recipe_step(all, i)->filter;

        if (kl_document_is_held(document, filter) && !g_ptr_array_find(held, filter, NULL))
            g_ptr_array_add(held, (void *)kl_filter_ref(filter));
    }
    return held;
}

static void release_all(KlDocument *document, const KlRecipe *steps)
{
    g_autoptr(GPtrArray) held = find_held(document, steps);

    for (guint i = 0; i < held->len; i++)
        kl_document_set_held(document, held->pdata[i], FALSE);
}

static AdwMessageDialog *new_run_question(GtkWindow *window, KlDocument *document,
                                          const KlRecipe *steps)
{
    g_autoptr(GPtrArray) held = find_held(document, steps);
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(window, _("Run OpenCL Code?"), NULL));
    g_autoptr(GString) body = g_string_new(
        _("An OpenCL filter is a program that can do all that you can on this computer. Run it "
          "only if you trust where it came from."));

    g_string_append_c(body, '\n');
    for (guint i = 0; i < held->len; i++) {
        g_autofree char *path =
            g_canonicalize_filename(((const KlFilter *)held->pdata[i])->id, NULL);
        g_autofree char *name = g_filename_display_name(path);

        g_string_append_printf(body, "\n%s", name);
    }
    adw_message_dialog_set_body(dialog, body->str);
    adw_message_dialog_add_responses(dialog, "close", _("_Leave Off"), "run", _("_Run"), NULL);
    adw_message_dialog_set_default_response(dialog, "close");
    return dialog;
}

static KlRecipe *find_waiting(KlDocument *document)
{
    const KlRecipe *recipe = kl_document_recipe(document);
    KlRecipe *waiting = kl_recipe_new();

    for (guint i = 0; i < recipe->len; i++) {
        if (kl_document_awaits_consent(document, i))
            kl_recipe_append(waiting, kl_recipe_step(recipe, i));
    }
    return waiting;
}

static void on_recipe_approved(KlDocument *document)
{
    g_autoptr(KlRecipe) waiting = find_waiting(document);

    release_all(document, waiting);
}

GtkWidget *kl_consent_ask_to_run(GtkWindow *window, KlDocument *document)
{
    g_autoptr(KlRecipe) waiting = find_waiting(document);

    if (waiting->len == 0)
        return NULL;

    AdwMessageDialog *dialog = new_run_question(window, document, waiting);

    kl_follow(dialog, "response::run", on_recipe_approved, document);
    gtk_window_present(GTK_WINDOW(dialog));
    return GTK_WIDGET(dialog);
}

static void on_export_approved(KlDocument *document, const char *response, GObject *dialog)
{
    release_all(document, g_object_get_data(dialog, "steps"));
}

GtkWidget *kl_consent_ask_to_export(GtkWindow *window, KlDocument *document, const KlRecipe *steps)
{
    g_autoptr(KlRecipe) waiting = kl_recipe_new();

    for (guint i = 0; i < steps->len; i++) {
        const KlStep *step = kl_recipe_step(steps, i);

        if (step->enabled && kl_document_holds_back(document, step))
            kl_recipe_append(waiting, step);
    }
    if (waiting->len == 0)
        return NULL;

    AdwMessageDialog *dialog = new_run_question(window, document, waiting);

    adw_message_dialog_set_response_label(dialog, "close", _("_Cancel"));
    g_object_set_data_full(G_OBJECT(dialog), "steps", g_steal_pointer(&waiting),
                           (GDestroyNotify)g_array_unref);
    kl_follow(dialog, "response::run", on_export_approved, document);
    gtk_window_present(GTK_WINDOW(dialog));
    return GTK_WIDGET(dialog);
}

static void on_step_approved(KlDocument *document, const char *response, GObject *dialog)
{
    guint index = GPOINTER_TO_UINT(g_object_get_data(dialog, "step"));
    g_autoptr(KlRecipe) steps = kl_recipe_new();

    kl_recipe_append(steps, kl_recipe_step(kl_document_recipe(document), index));
    kl_recipe_step(steps, 0)->enabled = TRUE;
    release_all(document, steps);
    kl_document_set_step(document, index, kl_recipe_step(steps, 0), 0);
}

void kl_consent_ask_to_switch_on(GtkWindow *window, KlDocument *document, guint index)
{
    g_autoptr(KlRecipe) steps = kl_recipe_new();

    kl_recipe_append(steps, kl_recipe_step(kl_document_recipe(document), index));

    AdwMessageDialog *dialog = new_run_question(window, document, steps);

    g_object_set_data(G_OBJECT(dialog), "step", GUINT_TO_POINTER(index));
    kl_follow(dialog, "response::run", on_step_approved, document);
    gtk_window_present(GTK_WINDOW(dialog));
}

/* ---- Text that was left behind ---- */

typedef struct {
    GtkWindow *window;
    KlBackup *backup;
    KlUnsavedText text;
} Offer;

static void offer_free(void *data)
{
    Offer *offer = data;

    g_clear_pointer(&offer->backup, kl_backup_free);
    kl_unsaved_text_clear(&offer->text);
    g_free(offer);
}

static void offer_backup(KlWorkbench *workbench, GtkWindow *window);

static void on_offer_answered(KlWorkbench *workbench, const char *response, GtkWindow *dialog)
{
    Offer *offer = g_object_get_data(G_OBJECT(dialog), "offer");

    if (g_str_equal(response, "restore")) {
        kl_workbench_edit(workbench, kl_workbench_restore(workbench, &offer->text,
                                                          g_steal_pointer(&offer->backup)));
        if (offer->text.source->language == KL_LANGUAGE_OPENCL)
            kl_ui_tell(offer->window, _("The filter is off until you switch it on"));
    } else if (g_str_equal(response, "discard")) {
        g_clear_pointer(&offer->backup, kl_backup_discard);
        offer_backup(workbench, offer->window);
    }
}

static void offer_backup(KlWorkbench *workbench, GtkWindow *window)
{
    Offer offer = { window };

    offer.backup = kl_backup_claim(&offer.text);
    if (!offer.backup)
        return;

    g_autofree char *name = g_filename_display_basename(offer.text.source->path);
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(window, _("Restore Unsaved Text?"), NULL));

    adw_message_dialog_format_body(dialog, _("Kernlens ended before “%s” was saved."), name);
    adw_message_dialog_add_responses(dialog, "close", _("_Not Now"), "discard", _("_Discard"),
                                     "restore", _("_Restore"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_response_appearance(dialog, "restore", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "restore");
    g_object_set_data_full(G_OBJECT(dialog), "offer", g_memdup2(&offer, sizeof offer), offer_free);
    kl_follow(dialog, "response", on_offer_answered, workbench);
    gtk_window_present(GTK_WINDOW(dialog));
}

static void on_run_answered(KlWorkbench *workbench, const char *response, GtkWindow *dialog)
{
    offer_backup(workbench, gtk_window_get_transient_for(dialog));
}

void kl_consent_ask_at_start(GtkWindow *window, KlDocument *document, KlWorkbench *workbench)
{
    GtkWidget *question = kl_consent_ask_to_run(window, document);

    if (question)
        kl_follow(question, "response", on_run_answered, workbench);
    else
        offer_backup(workbench, window);
}
