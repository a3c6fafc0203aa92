#include "window/editor/filter-saver.h"

#include "base/error.h"
#include "window/choosers.h"
#include "window/model/filter-file.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* A filter to save, and the action that waits for that. */
typedef struct {
    KlEditSession *session;
    const char *action; /* or NULL */
    GVariant *target;
} Errand;

struct _KlFilterSaver {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    Errand errand;
};

G_DEFINE_FINAL_TYPE(KlFilterSaver, kl_filter_saver, G_TYPE_OBJECT)

static void forget_errand(KlFilterSaver *self)
{
    g_clear_object(&self->errand.session);
    g_clear_pointer(&self->errand.target, g_variant_unref);
    self->errand.action = NULL;
}

static void start_errand(KlFilterSaver *self, KlEditSession *session, const char *action,
                         GVariant *target)
{
    forget_errand(self);
    self->errand = (Errand){ g_object_ref(session), action, target ? g_variant_ref(target) : NULL };
}

static void finish_errand(KlFilterSaver *self)
{
    const char *action = self->errand.action;
    g_autoptr(GVariant) target = g_steal_pointer(&self->errand.target);

    forget_errand(self);
    if (action)
        gtk_widget_activate_action_variant(GTK_WIDGET(self->window), action, target);
}

/* ---- Saving the errand's session ---- */

static void save_to(KlFilterSaver *self, const char *path)
{
    g_autoptr(GError) error = NULL;

    if (kl_edit_session_save(self->errand.session, path, &error))
        finish_errand(self);
    else
        kl_ui_show_error(self->window, _("Could Not Save the Filter"), error);
}

/* The extension says which language a file is in, so it is added unless it is there. */
static char *path_for(GFile *file, KlLanguage language, GError **error)
{
    const char *typed = g_file_peek_path(file);
    const char *extension = language == KL_LANGUAGE_OPENCL ? ".cl" : ".mfg";
    const char *dot = typed ? strrchr(typed, '.') : NULL;

    if (!typed) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("Choose a folder on this computer"));
        return NULL;
    }
    if (dot && g_ascii_strcasecmp(dot, extension) == 0)
        return g_strdup(typed);

    g_autofree char *path = g_strconcat(typed, extension, NULL);
    g_autofree char *name = g_filename_display_basename(path);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                _("“%s” exists already. To replace it, type its whole name"), name);
    return NULL;
}

static void on_file_chosen(GFile *file, void *data)
{
    KlFilterSaver *self = data;

    if (!self->errand.session)
        return;

    g_autoptr(GError) error = NULL;
    g_autofree char *path =
        path_for(file, kl_edit_session_state(self->errand.session)->source->language, &error);

    if (path)
        save_to(self, path);
    else
        kl_ui_show_error(self->window, _("Could Not Save the Filter"), error);
}

static void choose_file(KlFilterSaver *self)
{
    const KlEditState *state = kl_edit_session_state(self->errand.session);
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Save Filter"), self->window, GTK_FILE_CHOOSER_ACTION_SAVE, NULL, NULL);
    g_autofree char *path = g_path_get_dirname(state->source->path);
    g_autoptr(GFile) folder = g_file_new_for_path(path);

    g_file_make_directory_with_parents(folder, NULL, NULL); /* the user's, the first time */
    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser), folder, NULL);
    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), state->name);
    kl_chooser_run(chooser, on_file_chosen, self);
}

static void save(KlFilterSaver *self)
{
    const KlEditState *state = kl_edit_session_state(self->errand.session);

    /* Neither another program's changes nor a file that we could not read is replaced unasked. */
    if (state->has_file && !state->conflict && !state->file_problem)
        save_to(self, state->source->path);
    else
        choose_file(self);
}

void kl_filter_saver_save(KlFilterSaver *self)
{
    start_errand(self, kl_workbench_get_edited(self->models->workbench), NULL, NULL);
    save(self);
}

void kl_filter_saver_save_as(KlFilterSaver *self)
{
    start_errand(self, kl_workbench_get_edited(self->models->workbench), NULL, NULL);
    choose_file(self);
}

/* ---- Questions ---- */

/* A target that is a number is a step, which may move up. */
static void discard(KlFilterSaver *self)
{
    GVariant *target = self->errand.target;
    gboolean is_step = target && g_variant_is_of_type(target, G_VARIANT_TYPE_UINT32);
    guint step = is_step ? g_variant_get_uint32(target) : 0;

    kl_workbench_discard(self->models->workbench, self->errand.session, &step);
    if (is_step) {
        g_variant_unref(target);
        self->errand.target = g_variant_ref_sink(g_variant_new_uint32(step));
    }
}

static void on_response(KlFilterSaver *self, const char *response, GtkWindow *dialog)
{
    gtk_window_set_transient_for(dialog, NULL); /* it may outlive the window by a moment */
    if (!self->errand.session)
        return; /* a later question has settled it */
    if (g_str_equal(response, "save")) {
        save(self);
    } else if (g_str_equal(response, "discard")) {
        discard(self);
        finish_errand(self);
    }
}

static void ask_to_save(KlFilterSaver *self, const char *heading, const char *body,
                        gboolean can_discard)
{
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(self->window, heading, body));

    adw_message_dialog_add_response(dialog, "close", _("_Cancel"));
    if (can_discard) {
        adw_message_dialog_add_response(dialog, "discard", _("_Discard"));
        adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    }
    adw_message_dialog_add_response(dialog, "save", _("_Save Filter"));
    adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "save");
    kl_follow(dialog, "response", on_response, self);
    gtk_window_present(GTK_WINDOW(dialog));
}

gboolean kl_filter_saver_ask_about_text(KlFilterSaver *self, const char *action, GVariant *target)
{
    KlEditSession *session = kl_workbench_get_edited(self->models->workbench);

    if (!session || !kl_edit_session_state(session)->modified)
        return FALSE;

    g_autofree char *body = g_strdup_printf(_("“%s” has changes that would be lost."),
                                            kl_edit_session_state(session)->name);

    start_errand(self, session, action, target);
    ask_to_save(self, _("Save Changes?"), body, TRUE);
    return TRUE;
}

static void explain_mismatch(KlFilterSaver *self, KlEditSession *session, const char *action)
{
    const KlEditState *state = kl_edit_session_state(session);
    g_autoptr(GError) error = NULL;

    if (state->modified || (!state->has_file && !kl_filter_file_is_package(state->source->path))) {
        g_autofree char *body = g_strdup_printf(
            _("A recipe or a command names a filter’s file, and what you see of “%s” is in no "
              "file yet."),
            state->name);

        start_errand(self, session, action, NULL);
        ask_to_save(self, _("Save the Filter First?"), body, FALSE);
        return;
    }
    g_set_error(&error, KL_ERROR, KL_ERROR_PROGRAM,
                _("The picture has an earlier version of “%s”, so a recipe or a command would not "
                  "give it. Correct the file first."),
                state->name);
    kl_ui_show_error(self->window, _("A Filter’s File Does Not Work"), error);
}

gboolean kl_filter_saver_ask_about_files(KlFilterSaver *self, const char *action,
                                         gboolean enabled_only)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_flatten(kl_document_recipe(self->models->document));

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);
        KlEditSession *session = kl_workbench_session_of(self->models->workbench, step->filter);

        if (session && (step->enabled || !enabled_only) && !kl_edit_session_matches_file(session)) {
            explain_mismatch(self, session, action);
            return TRUE;
        }
    }
    return FALSE;
}

/* ---- The object ---- */

KlFilterSaver *kl_filter_saver_new(GtkWindow *window, const KlModels *models)
{
    KlFilterSaver *self = g_object_new(KL_TYPE_FILTER_SAVER, NULL);

    self->window = window;
    self->models = models;
    return self;
}

static void kl_filter_saver_finalize(GObject *object)
{
    forget_errand(KL_FILTER_SAVER(object));
    G_OBJECT_CLASS(kl_filter_saver_parent_class)->finalize(object);
}

static void kl_filter_saver_class_init(KlFilterSaverClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_filter_saver_finalize;
}

static void kl_filter_saver_init(KlFilterSaver *self)
{
}
