/* Which filter the editor shows, and how the user's filters bear on the picture. */
#include "recipe/user-filters.h"
#include "scripts/hints.h"
#include "window/model/filter-file.h"
#include "window/ui.h"
#include "window/window-private.h"

#include <glib/gi18n.h>

KlEditSession *kl_window_edited(KlWindow *self)
{
    return kl_editor_pane_get_session(self->editor);
}

gboolean kl_window_editor_has_focus(KlWindow *self)
{
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(self));

    return focus && gtk_widget_get_mapped(focus) &&
           gtk_widget_is_ancestor(focus, GTK_WIDGET(self->editor));
}

/* ---- The notice over a picture that is not simply the stack's result ---- */

static void set_notice(KlWindow *self, const char *text, const char *button, const char *action,
                       const char *path)
{
    GtkActionable *actionable = GTK_ACTIONABLE(self->notice_button);

    gtk_label_set_text(self->notice_label, text);
    gtk_widget_set_visible(GTK_WIDGET(self->notice_button), action != NULL);
    gtk_button_set_label(self->notice_button, button);
    gtk_actionable_set_action_name(actionable, NULL);
    gtk_actionable_set_action_target_value(actionable,
                                           path ? g_variant_new_bytestring(path) : NULL);
    gtk_actionable_set_action_name(actionable, action);
}

/* Why the picture does not have the newest text of @step; or NULL, also if the editor says so. */
static char *describe_trouble(KlWindow *self, const KlStep *step, KlEditSession *session)
{
    const char *failure = kl_preview_plan_failure(self->plan, step);
    const KlEditState *state = session ? kl_edit_session_state(session) : NULL;
    const char *name = state ? state->name : _(step->filter->title);

    if (state && session == kl_window_edited(self))
        return failure ? g_strdup_printf(_("“%s” is left out of the picture."), name) : NULL;
    if (failure)
        return g_strdup_printf(_("“%s” is left out of the picture.\n%s"), name, failure);
    if (!state || !step->enabled)
        return NULL;

    const KlDiagnostic *error = kl_diagnostics_first_error(state->diagnostics);

    if (state->file_problem)
        return g_strdup_printf(_("This is the last version of “%s” that worked.\n%s"), name,
                               state->file_problem);
    if (!error)
        return NULL;
    return g_strdup_printf(
        _("This is the last version of “%s” that worked.\nLine %d, column %d: %s"), name,
        error->line, error->column, error->message);
}

static gboolean show_notice(KlWindow *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    const char *tensor = kl_preview_plan_tensor(self->plan, recipe);
    KlEditSession *edited = kl_window_edited(self);
    g_autofree char *text = NULL;

    for (guint i = 0; i < recipe->len && !text; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);
        KlEditSession *session = kl_workbench_session_of(self->workbench, step->filter);

        text = describe_trouble(self, step, session);
        if (text && session && session != edited)
            set_notice(self, text, _("Edit"), "win.edit-file", step->filter->source->path);
        else if (text)
            set_notice(self, text, "", NULL, NULL);
    }
    if (!text && tensor) {
        text = g_strdup_printf(_("This is the tensor “%s”."), tensor);
        set_notice(self, text, _("Show Result"), "win.show-result", NULL);
    } else if (!text && edited && !kl_workbench_is_placed(self->workbench, edited)) {
        const KlEditState *state = kl_edit_session_state(edited);

        text = g_strdup_printf(_("“%s” is not in the stack."), state->name);
        set_notice(self, text, _("Add"), "win.edit-file", state->source->path);
    }
    return text != NULL;
}

void kl_window_update_editor(KlWindow *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    KlEditSession *edited = kl_window_edited(self);
    const KlFilter *filter = edited ? kl_edit_session_state(edited)->filter : NULL;
    const char *failure = NULL;

    if (kl_preview_plan_set_tensor(self->plan, filter, kl_editor_pane_get_tensor(self->editor)))
        kl_window_request_frames(self);
    for (guint i = 0; i < recipe->len && !failure; i++) {
        if (kl_recipe_step(recipe, i)->filter == filter)
            failure = kl_preview_plan_failure(self->plan, kl_recipe_step(recipe, i));
    }
    kl_editor_pane_set_failure(self->editor, failure);
    gtk_widget_set_visible(self->notice, show_notice(self));
}

void kl_window_filter_failed(const KlFilter *filter, const GError *error, void *data)
{
    KlWindow *self = data;

    kl_preview_plan_add_failure(self->plan, kl_document_recipe(self->document), filter,
                                error->message);
    kl_window_update_editor(self);
    kl_window_request_frames(self);
}

void kl_window_retry_filters(KlWindow *self)
{
    kl_preview_plan_forget_failures(self->plan);
    kl_window_update_editor(self);
    kl_window_request_frames(self);
}

/* ---- Into the editor ---- */

static void show_session(KlWindow *self, KlEditSession *session)
{
    if (session) {
        adw_view_stack_set_visible_child_name(self->pages, "filters");
        kl_edit_session_compile(session); /* for its warnings, and the driver's errors */
    } else {
        gtk_widget_grab_focus(GTK_WIDGET(self->image_view));
    }
    kl_editor_pane_set_session(self->editor, session);
    kl_window_update_editor(self);
    kl_window_update_actions(self);
}

void kl_window_edit(KlWindow *self, KlEditSession *session)
{
    if (!kl_workbench_is_placed(self->workbench, session))
        kl_workbench_place(self->workbench, session, KL_PLACE_LAST);
    show_session(self, session);
}

void kl_window_close_editor(KlWindow *self)
{
    if (!kl_window_ask_about_text(self, "win.close-editor", NULL))
        show_session(self, NULL);
}

static void begin(KlWindow *self, const KlFilterSource *source, const char *name, KlPlace place)
{
    KlEditSession *session = kl_workbench_begin(self->workbench, source, name);

    kl_workbench_place(self->workbench, session, place);
    show_session(self, session);
}

static void edit_copy(KlWindow *self, const KlFilterSource *source, KlPlace place)
{
    g_autofree char *original = kl_user_filter_name(source->path);
    /* Translators: the name of a file, such as invert-copy. */
    g_autofree char *name = g_strdup_printf(_("%s-copy"), original);
    g_autoptr(KlFilterSource) copy = kl_filter_source_copy(source);

    kl_hints_remove(copy);
    begin(self, copy, name, place);
}

void kl_window_new_filter(KlWindow *self, GVariant *kind)
{
    static const struct {
        const char *kind, *resource;
    } templates[] = {
        { "mfg", KL_UI_RESOURCE("templates/color.mfg") },
        { "mfg-neighbors", KL_UI_RESOURCE("templates/neighbors.mfg") },
        { "opencl", KL_UI_RESOURCE("templates/rgba.cl") },
        { "opencl-rgb", KL_UI_RESOURCE("templates/rgb.cl") },
    };

    if (kl_window_ask_about_text(self, "win.new-filter", kind))
        return;
    for (guint i = 0; i < G_N_ELEMENTS(templates); i++) {
        if (!g_str_equal(templates[i].kind, g_variant_get_string(kind, NULL)))
            continue;

        g_autoptr(GBytes) text = g_resources_lookup_data(templates[i].resource, 0, NULL);
        g_autoptr(KlFilterSource) source =
            kl_filter_source_new(templates[i].resource, g_bytes_get_data(text, NULL));

        /* Translators: the name of a new file. */
        begin(self, source, _("untitled"), KL_PLACE_LAST);
    }
}

void kl_window_edit_filter(KlWindow *self, GVariant *step_index)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    guint index = g_variant_get_uint32(step_index);
    const KlFilter *filter = index < recipe->len ? kl_recipe_step(recipe, index)->filter : NULL;

    if (!filter || !kl_filter_has_code(filter))
        return;

    KlEditSession *session = kl_workbench_session_of(self->workbench, filter);

    if ((!session || session != kl_window_edited(self)) &&
        kl_window_ask_about_text(self, "win.edit-filter", step_index))
        return;
    if (session && !kl_filter_file_is_package(filter->source->path))
        show_session(self, session);
    else
        edit_copy(self, filter->source, (KlPlace){ index, filter });
}

void kl_window_edit_last_filter(KlWindow *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    guint count = recipe->len;

    while (count > 0 && !kl_filter_has_code(kl_recipe_step(recipe, count - 1)->filter))
        count--;
    if (kl_window_edited(self))
        show_session(self, kl_window_edited(self));
    else if (count > 0)
        gtk_widget_activate_action(GTK_WIDGET(self), "win.edit-filter", "u", count - 1);
    else
        kl_window_toast(self, _("No filter in the stack has code to edit"));
}

static KlEditSession *open_session(KlWindow *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_filename_display_basename(path);
    KlEditSession *session = kl_workbench_open(self->workbench, path, &error);

    if (!session)
        kl_ui_show_open_error(GTK_WINDOW(self), name, error);
    return session;
}

void kl_window_edit_file(KlWindow *self, GVariant *path)
{
    /* There is nothing to edit in a model that is wrong, but opening it says why. */
    if (kl_filter_source_is_model(g_variant_get_bytestring(path))) {
        g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);

        g_ptr_array_add(files, g_file_new_for_path(g_variant_get_bytestring(path)));
        kl_window_open_files(self, files, FALSE);
        return;
    }

    KlEditSession *session = open_session(self, g_variant_get_bytestring(path));

    if (!session || (session != kl_window_edited(self) &&
                     kl_window_ask_about_text(self, "win.edit-file", path)))
        return;

    const KlFilterSource *source = kl_edit_session_state(session)->source;

    if (kl_filter_file_is_package(source->path))
        edit_copy(self, source, kl_workbench_vacate(self->workbench, session));
    else
        kl_window_edit(self, session);
}

void kl_window_add_filter_file(KlWindow *self, const char *path, guint index)
{
    KlEditSession *session = open_session(self, path);

    if (session) {
        adw_view_stack_set_visible_child_name(self->pages, "filters");
        kl_workbench_place(self->workbench, session, (KlPlace){ index });
    }
}

static void on_broken(KlWindow *self, KlEditSession *session)
{
    if (session != kl_window_edited(self))
        gtk_widget_activate_action(GTK_WIDGET(self), "win.edit-file", "^ay",
                                   kl_edit_session_state(session)->source->path);
}

static void on_backup_failed(KlWindow *self, const GError *error)
{
    kl_ui_show_error(GTK_WINDOW(self), _("Could Not Back Up the Unsaved Text"), error);
}

void kl_window_editor_init(KlWindow *self, guint n_foreign, KlBackend backend)
{
    self->plan = kl_preview_plan_new();
    self->workbench = kl_workbench_new(self->document, n_foreign, backend);
    g_signal_connect_swapped(self->workbench, "changed", G_CALLBACK(kl_window_update_editor), self);
    g_signal_connect_swapped(self->workbench, "broken", G_CALLBACK(on_broken), self);
    g_signal_connect_swapped(self->workbench, "backup-failed", G_CALLBACK(on_backup_failed), self);
    g_signal_connect_swapped(self->editor, "tensor-chosen", G_CALLBACK(kl_window_retry_filters),
                             self);
    g_signal_connect_swapped(self->document, "consent-needed",
                             G_CALLBACK(kl_window_ask_to_switch_on), self);
}

void kl_window_editor_dispose(KlWindow *self)
{
    if (self->workbench)
        kl_editor_pane_set_session(self->editor, NULL);
    kl_window_forget_errand(self);
    g_clear_object(&self->workbench);
    g_clear_pointer(&self->plan, kl_preview_plan_free);
}
