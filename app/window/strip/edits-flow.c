#include "window/strip/edits-flow.h"

#include "window/editor/consent.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlEditsFlow {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    gboolean has_told_of_carrying;
};

G_DEFINE_FINAL_TYPE(KlEditsFlow, kl_edits_flow, G_TYPE_OBJECT)

/* ---- Forgetting ---- */

void kl_edits_flow_forget_all(KlEditsFlow *self)
{
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        self->window, _("Forget All Edits?"),
        _("The filters of every photo will be deleted for good, and so will the pasted images. "
          "Your photos, exports, looks and own filters stay.")));

    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "forget", _("_Forget"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "forget", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_default_response(dialog, "close");
    kl_follow(dialog, "response::forget", kl_keeper_forget_all, self->models->keeper);
    gtk_window_present(GTK_WINDOW(dialog));
}

/* ---- News ---- */

static void on_restored(KlEditsFlow *self)
{
    kl_consent_ask_to_run(self->window, self->models->document);
}

static void on_carried(KlEditsFlow *self)
{
    if (self->has_told_of_carrying || kl_album_count(self->models->album) == 0)
        return;
    self->has_told_of_carrying = TRUE;
    kl_ui_tell_with_detail(
        self->window, _("Your filters have carried over"),
        _("They stay with this photo once you change or export it. Undo takes them off."));
}

static void on_trouble(KlEditsFlow *self, const GError *trouble)
{
    g_autofree char *detail =
        g_strconcat(trouble->message, "\n", _("They are kept until you change its filters."), NULL);

    kl_ui_tell_with_detail(self->window, _("Not all of this photo’s edits came back"), detail);
}

static void on_write_failed(KlEditsFlow *self, const GError *error)
{
    kl_ui_tell_with_detail(self->window, _("Your edits cannot be saved"), error->message);
}

static void on_history_changed(KlEditsFlow *self)
{
    gboolean on = FALSE;

    g_object_get(gtk_settings_get_default(), "gtk-recent-files-enabled", &on, NULL);
    kl_archive_set_history(self->models->archive, on);
}

KlEditsFlow *kl_edits_flow_new(GtkWindow *window, const KlModels *models)
{
    KlEditsFlow *self = g_object_new(KL_TYPE_EDITS_FLOW, NULL);

    self->window = window;
    self->models = models;
    on_history_changed(self);
    kl_follow(gtk_settings_get_default(), "notify::gtk-recent-files-enabled", on_history_changed,
              self);
    kl_follow(models->keeper, "restored", on_restored, self);
    kl_follow(models->keeper, "carried", on_carried, self);
    kl_follow(models->keeper, "trouble", on_trouble, self);
    kl_follow(models->archive, "failed", on_write_failed, self);
    return self;
}

static void kl_edits_flow_class_init(KlEditsFlowClass *class)
{
}

static void kl_edits_flow_init(KlEditsFlow *self)
{
}
