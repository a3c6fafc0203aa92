#include "window/view/picture-notice.h"

#include "window/inspect/wording.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlPictureNotice {
    GtkBox parent;
    GtkLabel *label;
    GtkButton *button;
    const KlModels *models;
};

G_DEFINE_FINAL_TYPE(KlPictureNotice, kl_picture_notice, GTK_TYPE_BOX)

static void set_notice(KlPictureNotice *self, const char *text, const char *button,
                       const char *action, const char *path)
{
    GtkActionable *actionable = GTK_ACTIONABLE(self->button);

    gtk_label_set_text(self->label, text);
    gtk_widget_set_visible(GTK_WIDGET(self->button), action != NULL);
    gtk_button_set_label(self->button, button);
    gtk_actionable_set_action_name(actionable, NULL);
    gtk_actionable_set_action_target_value(actionable,
                                           path ? g_variant_new_bytestring(path) : NULL);
    gtk_actionable_set_action_name(actionable, action);
}

/* Why the picture does not have the newest text of @step; or NULL, also if the editor says so. */
static char *describe_trouble(KlPictureNotice *self, const KlStep *step, KlEditSession *session)
{
    const char *failure = kl_preview_plan_failure_of(self->models->plan, step->filter);
    const KlEditState *state = session ? kl_edit_session_state(session) : NULL;
    const char *name = state ? state->name : _(step->filter->title);

    if (state && session == kl_workbench_get_edited(self->models->workbench))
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

static char *describe_warning(KlPictureNotice *self, const KlStep *step, KlEditSession *session)
{
    const KlRemarks *remarks = kl_logbook_remarks(self->models->logbook, step->filter);

    if (!step->enabled || !remarks || remarks->warnings->len == 0)
        return NULL;

    char *text = g_strdup_printf(
        "%s: %s", session ? kl_edit_session_state(session)->name : _(step->filter->title),
        remarks->warnings->str);

    return g_strchomp(g_strdelimit(text, "\n", ' '));
}

static char *describe_tensor(KlPictureNotice *self, const char *name)
{
    const KlTensorFacts *facts = kl_logbook_tensor(self->models->logbook, name);
    g_autofree char *first = g_strdup_printf(_("This is the tensor “%s”."), name);
    g_autofree char *shape = facts ? kl_tensor_describe_shape(facts) : NULL;
    g_autofree char *range = facts ? kl_tensor_describe_range(facts) : NULL;

    return facts ? g_strdup_printf("%s %s · %s", first, shape, range) : g_steal_pointer(&first);
}

static void update(KlPictureNotice *self)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_flatten(kl_document_recipe(self->models->document));
    const char *tensor = kl_preview_plan_tensor(self->models->plan);
    KlEditSession *edited = kl_workbench_get_edited(self->models->workbench);
    g_autofree char *text = NULL;

    for (guint i = 0; i < recipe->len && !text; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);
        KlEditSession *session = kl_workbench_session_of(self->models->workbench, step->filter);

        text = describe_trouble(self, step, session);
        if (!text && !tensor && (!session || session != edited))
            text = describe_warning(self, step, session);
        if (text && session && session != edited)
            set_notice(self, text, _("Edit"), "win.edit-file", step->filter->source->path);
        else if (text)
            set_notice(self, text, "", NULL, NULL);
    }
    if (!text && tensor) {
        text = describe_tensor(self, tensor);
        set_notice(self, text, _("Show Result"), "win.show-result", NULL);
    } else if (!text && edited && !kl_workbench_is_placed(self->models->workbench, edited)) {
        const KlEditState *state = kl_edit_session_state(edited);

        text = g_strdup_printf(_("“%s” is not in the stack."), state->name);
        set_notice(self, text, _("Add"), "win.edit-file", state->source->path);
    }
    gtk_widget_set_visible(GTK_WIDGET(self), text != NULL);
}

void kl_picture_notice_bind(KlPictureNotice *self, const KlModels *models)
{
    self->models = models;
    kl_follow(models->plan, "changed", update, self);
    kl_follow(models->logbook, "changed", update, self);
}

static void kl_picture_notice_class_init(KlPictureNoticeClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("view/picture-notice.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlPictureNotice, label);
    gtk_widget_class_bind_template_child(widget_class, KlPictureNotice, button);
}

static void kl_picture_notice_init(KlPictureNotice *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
