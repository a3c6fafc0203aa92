#include "window/export/batch-flow.h"

#include "window/editor/consent.h"
#include "window/export/batch-dialog.h"
#include "window/export/show-folder.h"
#include "window/ui.h"

#include <glib/gi18n.h>

enum {
    MOST_LIST_PIXELS = 240,
};

struct _KlBatchFlow {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    GPtrArray *photos, *recipes; /* until the dialog has them */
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
                     MOST_LIST_PIXELS / (failures->len > 2 ? 1 : 2), "width-request", 300, NULL);

    gtk_widget_set_css_classes(list, (const char *[]){ "card", "failures", NULL });
    return list;
}

static void sum_up(KlBatchFlow *self, const KlExportOutcome *outcome)
{
    const KlBatchReport *report = outcome->report;
    const GError *error = outcome->error;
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
        kl_export_tell(self->window, count, lack, outcome->folder);
    if (!error && failed == 0)
        return;

    AdwMessageDialog *dialog = kl_ui_show_message(self->window, count, body);

    if (failed > 0)
        adw_message_dialog_set_extra_child(dialog, list_failures(report->failures));
}

static void on_ended(KlBatchFlow *self, const KlExportOutcome *outcome)
{
    if (outcome->report)
        sum_up(self, outcome);
}

static void free_recipe_or_null(void *recipe)
{
    if (recipe)
        g_array_unref(recipe);
}

static void drop_photos(KlBatchFlow *self)
{
    g_clear_pointer(&self->photos, g_ptr_array_unref);
    g_clear_pointer(&self->recipes, g_ptr_array_unref);
}

static GFile *file_at(KlBatchFlow *self, guint index)
{
    return kl_original_file(self->photos->pdata[index]);
}

static void show_dialog(KlBatchFlow *self)
{
    g_autofree const char **paths = g_new0(const char *, self->photos->len + 1);

    for (guint i = 0; i < self->photos->len; i++)
        paths[i] = g_file_peek_path(file_at(self, i));
    gtk_window_present(
        GTK_WINDOW(kl_batch_dialog_new(self->window, self->models, (char **)paths, self->recipes)));
}

static void on_consent(KlBatchFlow *self, const char *response, GtkWindow *question)
{
    if (g_str_equal(response, "run"))
        show_dialog(self);
    drop_photos(self);
}

/* A photo that is gone or locked fails when its turn comes, and does not stop the rest. One that
 * lacks a step must not go out without it: that may be what hides a face. */
static gboolean check_stack(KlBatchFlow *self, GFile *file, const GError *trouble)
{
    if (!trouble || g_error_matches(trouble, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) ||
        g_error_matches(trouble, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED))
        return TRUE;

    g_autofree char *name = kl_ui_file_name(file);
    g_autofree char *body =
        g_strdup_printf(_("The edits of “%s” cannot be read. %s"), name, trouble->message);

    kl_ui_show_message(self->window, _("Could Not Export"), body);
    return FALSE;
}

static void on_stacks_read(KlStoredStack *stacks, guint count, void *data)
{
    KlBatchFlow *self = data;
    const KlModels *models = self->models;
    g_autoptr(KlRecipe) steps = kl_recipe_new();

    kl_ui_set_busy(self->window, FALSE);
    self->recipes = g_ptr_array_new_with_free_func(free_recipe_or_null);
    for (guint i = 0; i < count; i++) {
        gboolean is_open = kl_keeper_is_open(models->keeper, file_at(self, i));
        const KlRecipe *stack = is_open ? kl_document_recipe(models->document) : stacks[i].recipe;
        KlRecipe *recipe = stack ? kl_workbench_adopt(models->workbench, stack) : NULL;

        g_ptr_array_add(self->recipes, recipe);
        if (!is_open && !check_stack(self, file_at(self, i), stacks[i].trouble)) {
            drop_photos(self);
            return;
        }
        if (recipe)
            kl_recipe_extend(steps, recipe);
    }

    GtkWidget *question = kl_consent_ask_to_export(self->window, models->document, steps);

    if (question)
        kl_follow(question, "response", on_consent, self);
    else
        on_consent(self, "run", NULL);
}

void kl_batch_flow_export(KlBatchFlow *self, GPtrArray *photos)
{
    if (self->photos)
        return;
    for (guint i = 0; i < photos->len; i++) {
        if (!g_file_peek_path(kl_original_file(photos->pdata[i]))) {
            kl_ui_tell(self->window, _("To export several photos, copy them to this computer"));
            return;
        }
    }
    self->photos = g_ptr_array_ref(photos);
    kl_ui_set_busy(self->window, TRUE);
    kl_archive_read(self->models->archive, photos, TRUE, on_stacks_read, self);
}

KlBatchFlow *kl_batch_flow_new(GtkWindow *window, const KlModels *models)
{
    KlBatchFlow *self = g_object_new(KL_TYPE_BATCH_FLOW, NULL);

    self->window = window;
    self->models = models;
    kl_follow(models->exports, "ended", on_ended, self);
    return self;
}

static void kl_batch_flow_finalize(GObject *object)
{
    drop_photos(KL_BATCH_FLOW(object));
    G_OBJECT_CLASS(kl_batch_flow_parent_class)->finalize(object);
}

static void kl_batch_flow_class_init(KlBatchFlowClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_batch_flow_finalize;
}

static void kl_batch_flow_init(KlBatchFlow *self)
{
}
