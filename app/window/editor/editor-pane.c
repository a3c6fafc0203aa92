#include "window/editor/editor-pane.h"

#include "window/editor/code-view.h"
#include "window/editor/report-view.h"
#include "window/inspect/inspector.h"
#include "window/timings/kernel-times.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlEditorPane {
    GtkBox parent;
    GtkLabel *name, *verdict, *count, *conflict_label;
    GtkWidget *unsaved, *tools, *view_buttons, *conflict, *verdict_button;
    GtkImage *verdict_icon;
    GtkToggleButton *source_button, *opencl_button, *report_button;
    GtkDropDown *pictures;
    GtkWidget *save;
    GtkStack *views;
    KlCodeView *source_view, *opencl_view;
    KlFindBar *find_bar;
    KlReportView *report_view;
    KlKernelTimes *kernel_times;
    KlInspector *inspector;

    const KlModels *models;
    KlEditSession *session;
    const KlFilter *filter; /* the version that the tensors, the OpenCL and the report are of */
    guint problem;          /* the index of the diagnostic in the bar */
    gboolean updating;      /* so a change of a widget is not the user's */
};

G_DEFINE_FINAL_TYPE(KlEditorPane, kl_editor_pane, GTK_TYPE_BOX)

static const KlEditState *state_of(KlEditorPane *self)
{
    return kl_edit_session_state(self->session);
}

/* ---- The bar under the text ---- */

static const KlDiagnostic *problem_at(KlEditorPane *self, guint index)
{
    const KlDiagnostics *diagnostics = state_of(self)->diagnostics;

    return index < diagnostics->len ? &g_array_index(diagnostics, KlDiagnostic, index) : NULL;
}

/* @kind is "error", "warning" or NULL. */
static void set_verdict(KlEditorPane *self, const char *kind, const char *text)
{
    g_autofree char *icon = kind ? g_strdup_printf("dialog-%s-symbolic", kind) : NULL;

    gtk_widget_set_css_classes(self->verdict_button,
                               (const char *[]){ "flat", "verdict", kind, NULL });
    gtk_image_set_from_icon_name(self->verdict_icon, icon ? icon : "emblem-ok-symbolic");
    gtk_label_set_text(self->verdict, text);
}

static void show_verdict(KlEditorPane *self)
{
    const KlEditState *state = state_of(self);
    const KlDiagnostic *problem = problem_at(self, self->problem);
    const char *failure = state->file_problem
                              ? state->file_problem
                              : kl_preview_plan_failure_of(self->models->plan, state->filter);
    const KlRemarks *remarks = kl_logbook_remarks(self->models->logbook, state->filter);

    /* An error in the newest text matters more than what an older version did. */
    if (failure && !kl_diagnostics_first_error(state->diagnostics)) {
        set_verdict(self, "error", failure);
        problem = NULL;
    } else if (remarks && remarks->warnings->len > 0 &&
               !kl_diagnostics_first_error(state->diagnostics)) {
        g_autofree char *text = g_strchomp(g_strdup(remarks->warnings->str));

        set_verdict(self, "warning", text);
        problem = NULL;
    } else if (problem) {
        g_autofree char *text = g_strdup_printf(_("Line %d, column %d: %s"), problem->line,
                                                problem->column, problem->message);

        set_verdict(self, problem->severity == KL_SEVERITY_ERROR ? "error" : "warning", text);
    } else {
        set_verdict(self, NULL,
                    kl_edit_session_is_compiling(self->session) ? _("Compiling…")
                                                                : _("No problems"));
    }
    gtk_widget_set_can_target(self->verdict_button, problem != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->count), problem && state->diagnostics->len > 1);
    kl_ui_label_printf(self->count, _("%u of %u"), self->problem + 1, state->diagnostics->len);
}

static void on_compiled(KlEditorPane *self)
{
    const KlDiagnostics *diagnostics = state_of(self)->diagnostics;
    const KlDiagnostic *error = kl_diagnostics_first_error(diagnostics);

    self->problem = error ? error - problem_at(self, 0) : 0;
    kl_code_view_mark(self->source_view, diagnostics);
}

void kl_editor_pane_go_to_problem(KlEditorPane *self)
{
    if (!problem_at(self, self->problem))
        return;
    gtk_toggle_button_set_active(self->source_button, TRUE);
    if (kl_code_view_go_to(self->source_view, problem_at(self, self->problem)))
        return;
    self->problem = (self->problem + 1) % state_of(self)->diagnostics->len;
    kl_code_view_go_to(self->source_view, problem_at(self, self->problem));
    show_verdict(self);
}

static void on_plan_changed(KlEditorPane *self)
{
    if (self->session)
        show_verdict(self);
}

/* ---- What the last good version has inside ---- */

static void show_opencl(KlEditorPane *self)
{
    GtkTextBuffer *shown = gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->opencl_view));
    gboolean wanted = gtk_toggle_button_get_active(self->opencl_button);
    g_autofree char *code = wanted && self->filter ? kl_script_to_opencl(self->filter) : NULL;

    if (code && gtk_text_buffer_get_char_count(shown) > 0)
        kl_code_view_update(self->opencl_view, code);
    else if (code)
        kl_code_view_load(self->opencl_view, code, KL_LANGUAGE_OPENCL);
}

static void on_view_toggled(KlEditorPane *self, GtkToggleButton *button)
{
    if (!gtk_toggle_button_get_active(button))
        return;
    show_opencl(self);
    if (button == self->opencl_button)
        gtk_stack_set_visible_child_name(self->views, "opencl");
    else if (button == self->report_button)
        gtk_stack_set_visible_child_name(self->views, "report");
    else
        gtk_stack_set_visible_child_name(self->views, "source");
}

static void show_tensors(KlEditorPane *self)
{
    GtkStringList *list = GTK_STRING_LIST(gtk_drop_down_get_model(self->pictures));
    const char *const *names = self->filter ? kl_script_tensor_names(self->filter) : NULL;
    guint selected = 0;

    for (guint i = 0; names && names[i]; i++) {
        if (g_strcmp0(names[i], kl_workbench_get_tensor(self->models->workbench)) == 0)
            selected = i + 1;
    }
    self->updating = TRUE;
    gtk_string_list_splice(list, 1, g_list_model_get_n_items(G_LIST_MODEL(list)) - 1, names);
    gtk_drop_down_set_selected(self->pictures, selected);
    gtk_widget_set_sensitive(GTK_WIDGET(self->pictures), names && names[0]);
    gtk_widget_set_visible(self->tools,
                           gtk_widget_get_visible(self->view_buttons) || (names && names[0]));
    self->updating = FALSE;
}

static void on_picture_chosen(KlEditorPane *self)
{
    guint index = gtk_drop_down_get_selected(self->pictures);

    if (self->updating || !self->filter)
        return;
    kl_workbench_set_tensor(self->models->workbench,
                            index > 0 ? kl_script_tensor_names(self->filter)[index - 1] : NULL);
}

void kl_editor_pane_show_result(KlEditorPane *self)
{
    gtk_drop_down_set_selected(self->pictures, 0);
}

static void set_filter(KlEditorPane *self, const KlFilter *filter)
{
    if (filter == self->filter)
        return;
    g_clear_pointer(&self->filter, kl_filter_unref);
    self->filter = filter ? kl_filter_ref(filter) : NULL;
    show_tensors(self);
    show_opencl(self);
    kl_report_view_set_filter(self->report_view, filter);
    kl_kernel_times_set_filter(self->kernel_times, filter);
}

/* ---- The text ---- */

static void on_typed(KlEditorPane *self)
{
    if (self->updating || !self->session)
        return;

    g_autofree char *text = kl_code_view_get_text(self->source_view);

    kl_edit_session_set_text(self->session, text);
}

static void show_session(KlEditorPane *self)
{
    const KlEditState *state = state_of(self);
    g_autofree char *text = kl_code_view_get_text(self->source_view);
    g_autofree char *path = g_filename_display_name(state->source->path);

    if (!g_str_equal(text, state->source->text)) {
        self->updating = TRUE;
        kl_code_view_update(self->source_view, state->source->text);
        self->updating = FALSE;
    }
    gtk_label_set_text(self->name, state->name);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->name), state->has_file ? path : NULL);
    gtk_widget_set_visible(self->unsaved, state->modified || !state->has_file);
    kl_ui_label_printf(self->conflict_label, _("Another program has changed “%s”."), state->name);
    gtk_widget_set_visible(self->conflict, state->conflict);
    set_filter(self, state->filter);
    show_verdict(self);
}

KlFindBar *kl_editor_pane_prepare_search(KlEditorPane *self)
{
    gboolean generated = gtk_toggle_button_get_active(self->opencl_button);

    if (!generated)
        gtk_toggle_button_set_active(self->source_button, TRUE);
    kl_find_bar_set_view(self->find_bar, generated ? self->opencl_view : self->source_view);
    return self->find_bar;
}

static void on_reload_clicked(KlEditorPane *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->source_view));
    kl_edit_session_revert(self->session);
}

static void on_keep_clicked(KlEditorPane *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->source_view));
    kl_edit_session_keep_text(self->session);
}

static void load_session(KlEditorPane *self, KlEditSession *session)
{
    const KlFilterSource *source = kl_edit_session_state(session)->source;

    kl_code_view_load(self->source_view, source->text, source->language);
    kl_code_view_load(self->opencl_view, "", KL_LANGUAGE_OPENCL);
    gtk_widget_set_visible(self->view_buttons, source->language == KL_LANGUAGE_MFG);
    show_tensors(self);
    self->session = g_object_ref(session);
    g_signal_connect_swapped(session, "changed", G_CALLBACK(show_session), self);
    g_signal_connect_swapped(session, "compiled", G_CALLBACK(on_compiled), self);
    on_compiled(self);
    show_session(self);
}

static void drop_session(KlEditorPane *self)
{
    if (self->session)
        g_signal_handlers_disconnect_by_data(self->session, self);
    g_clear_object(&self->session);
}

static void on_edited(KlEditorPane *self)
{
    KlEditSession *session = kl_workbench_get_edited(self->models->workbench);

    gtk_toggle_button_set_active(self->source_button, TRUE);
    if (session != self->session) {
        drop_session(self);
        set_filter(self, NULL);
        if (session)
            load_session(self, session);
    }
    gtk_widget_set_visible(GTK_WIDGET(self), session != NULL);
    if (session)
        gtk_widget_grab_focus(GTK_WIDGET(self->source_view));
}

void kl_editor_pane_bind(KlEditorPane *self, const KlModels *models)
{
    self->models = models;
    kl_follow(models->workbench, "notify::edited", on_edited, self);
    kl_follow(models->plan, "changed", on_plan_changed, self);
    kl_follow(models->logbook, "changed", on_plan_changed, self);
    kl_kernel_times_bind(self->kernel_times, models->logbook);
    kl_inspector_bind(self->inspector, models);
}

static void kl_editor_pane_dispose(GObject *object)
{
    drop_session(KL_EDITOR_PANE(object));
    g_clear_pointer(&KL_EDITOR_PANE(object)->filter, kl_filter_unref);
    G_OBJECT_CLASS(kl_editor_pane_parent_class)->dispose(object);
}

static void kl_editor_pane_class_init(KlEditorPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_editor_pane_dispose;
    g_type_ensure(KL_TYPE_CODE_VIEW);
    g_type_ensure(KL_TYPE_INSPECTOR);
    g_type_ensure(KL_TYPE_FIND_BAR);
    g_type_ensure(KL_TYPE_KERNEL_TIMES);
    g_type_ensure(KL_TYPE_REPORT_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("editor/editor-pane.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, name);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, unsaved);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, tools);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, view_buttons);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, source_button);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, opencl_button);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, report_button);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, pictures);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, save);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, conflict);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, conflict_label);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, views);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, source_view);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, opencl_view);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, find_bar);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, report_view);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, kernel_times);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, inspector);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, verdict_button);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, verdict_icon);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, verdict);
    gtk_widget_class_bind_template_child(widget_class, KlEditorPane, count);
    gtk_widget_class_bind_template_callback(widget_class, kl_editor_pane_go_to_problem);
    gtk_widget_class_bind_template_callback(widget_class, on_keep_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_picture_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_reload_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_view_toggled);
}

static void kl_editor_pane_init(KlEditorPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_set_accessible_name(gtk_widget_get_last_child(self->save), _("More Ways to Save"));
    kl_ui_set_accessible_name(GTK_WIDGET(self->pictures), C_("what the editor shows", "Picture"));
    kl_ui_drop_down_cut_to_fit(self->pictures);
    show_tensors(self);
    gtk_text_buffer_set_enable_undo(gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->opencl_view)),
                                    FALSE);
    g_signal_connect_object(gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->source_view)), "changed",
                            G_CALLBACK(on_typed), self, G_CONNECT_SWAPPED);
}
