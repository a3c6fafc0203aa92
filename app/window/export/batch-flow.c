#include "window/export/batch-flow.h"

#include "window/choosers.h"
#include "window/export/batch-dialog.h"
#include "window/ui.h"

#include <glib/gi18n.h>

enum {
    MOST_LIST_PIXELS = 240,
};

struct _KlBatchFlow {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
};

G_DEFINE_FINAL_TYPE(KlBatchFlow, kl_batch_flow, G_TYPE_OBJECT)

static GtkWidget *list_failures(const GPtrArray *failures)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < failures->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? "\n\n" : "", (char *)failures->pdata[i]);

    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "label", text->str, "xalign", 0.0f, "yalign", 0.0f, "wrap",
                     TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "selectable", TRUE, NULL);
    GtkWidget *list =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy",
                     GTK_POLICY_NEVER, "min-content-height",
                     MOST_LIST_PIXELS / (failures->len > 2 ? 1 : 2), "width-request", 400, NULL);

    gtk_widget_set_css_classes(list, (const char *[]){ "card", "failures", NULL });
    return list;
}

static void sum_up(KlBatchFlow *self, const KlBatchReport *report, const GError *error)
{
    int failed = (int)report->failures->len;
    int total = report->total;
    g_autofree char *count =
        report->written == total
            ? g_strdup_printf(ngettext("Exported %d photo", "Exported %d photos", total), total)
            : g_strdup_printf(
                  ngettext("Exported %d of %d photo", "Exported %d of %d photos", total),
                  report->written, total);
    g_autofree char *body =
        error ? g_strdup_printf(_("The export ended early: %s"), error->message)
              : g_strdup_printf(ngettext("%d photo could not be exported.",
                                         "%d photos could not be exported.", failed),
                                failed);
    g_autofree char *lack = kl_parts_say_left_out(&report->left_out);

    if (report->notice)
        kl_ui_tell(self->window, report->notice);
    if (report->left_out.kinds || (!error && failed == 0))
        kl_ui_tell_with_detail(self->window, count, lack);
    if (!error && failed == 0)
        return;

    AdwMessageDialog *dialog = kl_ui_show_message(self->window, count, body);

    if (failed > 0)
        adw_message_dialog_set_extra_child(dialog, list_failures(report->failures));
}

static void on_ended(KlBatchFlow *self, const KlExportOutcome *outcome)
{
    if (outcome->report)
        sum_up(self, outcome->report, outcome->error);
}

void kl_batch_flow_export_paths(KlBatchFlow *self, GVariant *paths)
{
    g_auto(GStrv) inputs = g_variant_dup_bytestring_array(paths, NULL);

    if (kl_exports_is_running(self->models->exports)) {
        kl_ui_tell(self->window, _("Another export is still running"));
        return;
    }

    KlBatchDialog *dialog = kl_batch_dialog_new(self->window, inputs);

    kl_ui_activate(self->window, "win.show-filters"); /* where its progress shows */
    kl_follow(dialog, "chosen", kl_exports_start_batch, self->models->exports);
    gtk_window_present(GTK_WINDOW(dialog));
}

void kl_batch_flow_export_files(KlBatchFlow *self, const GPtrArray *files, gboolean at_once)
{
    g_autofree const char **names = g_new0(const char *, files->len);

    for (guint i = 0; i < files->len; i++) {
        names[i] = g_file_peek_path(files->pdata[i]);
        if (!names[i]) {
            kl_ui_tell(self->window, _("To export several photos, copy them to this computer"));
            return;
        }
    }

    g_autoptr(GVariant) paths =
        g_variant_ref_sink(g_variant_new_bytestring_array(names, files->len));

    if (at_once)
        kl_batch_flow_export_paths(self, paths);
    else
        kl_exports_offer(self->models->exports, paths);
}

static void on_photos_chosen(const GPtrArray *files, void *data)
{
    kl_batch_flow_export_files(data, files, TRUE);
}

void kl_batch_flow_choose_photos(KlBatchFlow *self)
{
    GtkFileChooserNative *chooser =
        kl_chooser_for_images(self->window, _("Choose Photos to Export"), _("_Choose"),
                              kl_photo_state(self->models->photo)->origin.file);

    kl_chooser_run_for_many(chooser, on_photos_chosen, self);
}

KlBatchFlow *kl_batch_flow_new(GtkWindow *window, const KlModels *models)
{
    KlBatchFlow *self = g_object_new(KL_TYPE_BATCH_FLOW, NULL);

    self->window = window;
    self->models = models;
    kl_follow(models->exports, "ended", on_ended, self);
    return self;
}

static void kl_batch_flow_class_init(KlBatchFlowClass *class)
{
}

static void kl_batch_flow_init(KlBatchFlow *self)
{
}
