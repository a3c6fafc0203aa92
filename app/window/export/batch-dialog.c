#include "window/export/batch-dialog.h"

#include "base/path.h"
#include "engine/client/batch-export.h"
#include "jobs/clashes.h"
#include "window/choosers.h"
#include "window/export/export-options.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlBatchDialog {
    AdwWindow parent;
    GtkWidget *export_button;
    AdwActionRow *folder_row, *names_row, *unedited_row;
    GtkSwitch *filters_unedited;
    GtkEditable *suffix;
    KlExportOptions *options;

    const KlModels *models;
    GStrv inputs;
    GPtrArray *recipes;
    GFile *folder;
};

G_DEFINE_FINAL_TYPE(KlBatchDialog, kl_batch_dialog, ADW_TYPE_WINDOW)

static char *output_for(KlBatchDialog *self, const char *input, gboolean has_whole_name)
{
    g_autofree char *stem = has_whole_name ? g_path_get_basename(input) : kl_path_stem(input);
    g_autofree char *name =
        g_strconcat(stem, gtk_editable_get_text(self->suffix), ".",
                    kl_export_options_get_codec(self->options)->extensions[0], NULL);

    return g_build_filename(g_file_peek_path(self->folder), name, NULL);
}

static GStrv all_outputs(KlBatchDialog *self)
{
    GStrv outputs = g_new0(char *, g_strv_length(self->inputs) + 1);

    for (int i = 0; self->inputs[i]; i++)
        outputs[i] = output_for(self, self->inputs[i], FALSE);

    g_autofree gboolean *is_twin = kl_clashes_find_twins(self->inputs, outputs);

    for (int i = 0; self->inputs[i]; i++) {
        if (is_twin[i]) {
            g_free(outputs[i]);
            outputs[i] = output_for(self, self->inputs[i], TRUE);
        }
    }
    return outputs;
}

static void set_subtitle(AdwActionRow *row, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);

    adw_action_row_set_subtitle(row, markup);
}

static void show_names(KlBatchDialog *self)
{
    gboolean valid = !strchr(gtk_editable_get_text(self->suffix), G_DIR_SEPARATOR);
    g_autofree char *folder = kl_ui_folder_name(self->folder);
    g_autofree char *output = output_for(self, self->inputs[0], FALSE);
    g_autofree char *example = g_filename_display_basename(output);

    set_subtitle(self->folder_row, folder);
    set_subtitle(self->names_row, valid ? example : _("A name cannot contain “/”"));
    kl_ui_set_css_class(GTK_WIDGET(self->suffix), "error", !valid);
    gtk_widget_set_sensitive(self->export_button, valid);
}

static void accept(KlBatchDialog *self)
{
    g_auto(GStrv) outputs = all_outputs(self);
    g_autoptr(GPtrArray) recipes = g_ptr_array_new();
    g_autoptr(KlRecipe) for_unedited =
        gtk_switch_get_active(self->filters_unedited)
            ? kl_recipe_copy(kl_document_recipe(self->models->document))
            : kl_recipe_new();
    KlBatchRequest request = { self->inputs, outputs, recipes,
                               .options = kl_export_options_get_encoding(self->options) };

    for (guint i = 0; i < self->recipes->len; i++)
        g_ptr_array_add(recipes, self->recipes->pdata[i] ? self->recipes->pdata[i] : for_unedited);
    kl_export_options_remember(self->options);
    kl_exports_start_batch(
        self->models->exports, &request,
        kl_size_row_get_long_side(kl_export_options_get_size_row(self->options)));
    gtk_window_destroy(GTK_WINDOW(self));
}

static void on_replace(KlBatchDialog *self, const char *response, GtkWindow *question)
{
    gtk_window_set_transient_for(question, NULL); /* it outlives this dialog by a moment */
    accept(self);
}

/* @name is the first of the @count files that are in the way. */
static void ask_to_replace(KlBatchDialog *self, KlClash clash, const char *name, int count)
{
    const char *heading = ngettext("Replace File?", "Replace Files?", count);
    g_autofree char *body = NULL;

    if (clash == KL_CLASH_OWN_INPUT) {
        heading = _("Overwrite the Originals?");
        /* Translators: %s is the name of a file. */
        body = g_strdup_printf(
            ngettext("%d file will be replaced for good, including the original “%s”.",
                     "%d files will be replaced for good, including the original “%s”.", count),
            count, name);
    } else {
        /* Translators: %s is the name of a file. */
        body = g_strdup_printf(ngettext("The folder already has %d of these files: “%s”.",
                                        "The folder already has %d of these files, such as “%s”.",
                                        count),
                               count, name);
    }
    g_signal_connect_swapped(kl_ui_ask_to_replace(GTK_WINDOW(self), heading, body),
                             "response::replace", G_CALLBACK(on_replace), self);
}

static void refuse(KlBatchDialog *self, KlClash clash, const char *name)
{
    g_autofree char *body =
        clash == KL_CLASH_OTHER_OUTPUT
            ? g_strdup_printf(_("Several photos would be exported as “%s”. Rename them, or export "
                                "them one at a time."),
                              name)
            : g_strdup_printf(
                  _("The original “%s” would be overwritten by the result of another "
                    "photo. Choose another folder, or add something else to the names."),
                  name);

    kl_ui_show_message(GTK_WINDOW(self), _("Names Clash"), body);
}

static void on_export_clicked(KlBatchDialog *self)
{
    g_auto(GStrv) outputs = all_outputs(self);
    g_autofree KlClash *clashes = kl_clashes_find(self->inputs, outputs);
    int worst = 0;
    int count = 0;

    for (int i = 0; outputs[i]; i++) {
        count += clashes[i] != KL_CLASH_NONE;
        if (clashes[i] > clashes[worst])
            worst = i;
    }

    g_autofree char *name = g_filename_display_basename(outputs[worst]);

    if (count == 0)
        accept(self);
    else if (clashes[worst] <= KL_CLASH_OWN_INPUT)
        ask_to_replace(self, clashes[worst], name, count);
    else
        refuse(self, clashes[worst], name);
}

static void on_folder_chosen(GFile *folder, void *data)
{
    KlBatchDialog *self = data;

    if (g_file_peek_path(folder))
        g_set_object(&self->folder, folder);
    else
        kl_ui_show_message(data, _("Could Not Export"), _("Choose a folder on this computer."));
    show_names(self);
}

static void on_folder_clicked(KlBatchDialog *self)
{
    GtkFileChooserNative *chooser =
        gtk_file_chooser_native_new(_("Export to Folder"), GTK_WINDOW(self),
                                    GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("_Select"), NULL);

    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser), self->folder, NULL);
    kl_chooser_run(chooser, on_folder_chosen, self);
}

/* Where no other photo has edits of its own, the one stack is surely meant for all. */
static void offer_filters(KlBatchDialog *self)
{
    guint unedited = 0;

    for (guint i = 0; i < self->recipes->len; i++)
        unedited += !self->recipes->pdata[i];

    g_autofree char *title = g_strdup_printf(
        ngettext("Filter %u Photo With No Edits", "Filter %u Photos With No Edits", unedited),
        unedited);
    GFile *open = kl_keeper_file(self->models->keeper);
    guint others =
        self->recipes->len - (open && g_file_peek_path(open) &&
                              g_strv_contains((const char **)self->inputs, g_file_peek_path(open)));

    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(self->unedited_row), title);
    gtk_switch_set_active(self->filters_unedited, unedited == others);
    gtk_widget_set_visible(GTK_WIDGET(self->unedited_row),
                           unedited > 0 && kl_document_recipe(self->models->document)->len > 0);
}

KlBatchDialog *kl_batch_dialog_new(GtkWindow *parent, const KlModels *models, char *const *paths,
                                   GPtrArray *recipes)
{
    guint count = g_strv_length((char **)paths);
    g_autofree char *title =
        g_strdup_printf(ngettext("Export %u Photo", "Export %u Photos", count), count);
    KlBatchDialog *self =
        g_object_new(KL_TYPE_BATCH_DIALOG, "transient-for", parent, "title", title, NULL);
    g_autoptr(GFile) first = g_file_new_for_path(paths[0]);
    g_autofree char *suffix = kl_export_suffix();

    self->inputs = g_strdupv((char **)paths);
    self->models = models;
    self->recipes = g_ptr_array_ref(recipes);
    self->folder = kl_export_folder(first);
    offer_filters(self);
    kl_size_row_bind(kl_export_options_get_size_row(self->options), models, count);
    gtk_editable_set_text(self->suffix, suffix);
    kl_export_options_recall(self->options, first, NULL);
    g_signal_connect_swapped(self->suffix, "changed", G_CALLBACK(show_names), self);
    g_signal_connect_swapped(self->options, "changed", G_CALLBACK(show_names), self);
    show_names(self);
    kl_export_fit_dialog(GTK_WINDOW(self));
    gtk_window_set_focus(GTK_WINDOW(self), self->export_button);
    return self;
}

static void kl_batch_dialog_finalize(GObject *object)
{
    KlBatchDialog *self = KL_BATCH_DIALOG(object);

    g_strfreev(self->inputs);
    g_ptr_array_unref(self->recipes);
    g_clear_object(&self->folder);
    G_OBJECT_CLASS(kl_batch_dialog_parent_class)->finalize(object);
}

static void kl_batch_dialog_class_init(KlBatchDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_batch_dialog_finalize;
    g_type_ensure(KL_TYPE_EXPORT_OPTIONS);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("export/batch-dialog.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlBatchDialog, export_button);
    gtk_widget_class_bind_template_child(widget_class, KlBatchDialog, folder_row);
    gtk_widget_class_bind_template_child(widget_class, KlBatchDialog, names_row);
    gtk_widget_class_bind_template_child(widget_class, KlBatchDialog, unedited_row);
    gtk_widget_class_bind_template_child(widget_class, KlBatchDialog, filters_unedited);
    gtk_widget_class_bind_template_child(widget_class, KlBatchDialog, suffix);
    gtk_widget_class_bind_template_child(widget_class, KlBatchDialog, options);
    gtk_widget_class_bind_template_callback(widget_class, on_export_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_folder_clicked);
}

static void kl_batch_dialog_init(KlBatchDialog *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
