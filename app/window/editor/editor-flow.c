#include "window/editor/editor-flow.h"

#include "recipe/user-filters.h"
#include "scripts/hints.h"
#include "scripts/mfg/mfg-to-cl.h"
#include "window/editor/consent.h"
#include "window/model/filter-file.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlEditorFlow {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    KlFilterSaver *saver;
};

G_DEFINE_FINAL_TYPE(KlEditorFlow, kl_editor_flow, G_TYPE_OBJECT)

static KlEditSession *edited(KlEditorFlow *self)
{
    return kl_workbench_get_edited(self->models->workbench);
}

void kl_editor_flow_close(KlEditorFlow *self)
{
    if (!kl_filter_saver_ask_about_text(self->saver, "win.close-editor", NULL))
        kl_workbench_set_edited(self->models->workbench, NULL);
}

static void begin(KlEditorFlow *self, const KlFilterSource *source, const char *name, KlPlace place)
{
    KlEditSession *session = kl_workbench_begin(self->models->workbench, source, name);

    kl_workbench_place(self->models->workbench, session, place);
    kl_workbench_set_edited(self->models->workbench, session);
}

static void edit_copy(KlEditorFlow *self, const KlFilterSource *source, KlPlace place)
{
    g_autofree char *original = kl_user_filter_name(source->path);
    /* Translators: the name of a file, such as invert-copy. */
    g_autofree char *name = g_strdup_printf(_("%s-copy"), original);
    g_autoptr(KlFilterSource) copy = kl_filter_source_copy(source);

    kl_hints_remove(copy);
    begin(self, copy, name, place);
}

void kl_editor_flow_new_filter(KlEditorFlow *self, GVariant *kind)
{
    static const struct {
        const char *kind, *resource;
    } templates[] = {
        { "mfg", KL_UI_RESOURCE("templates/color.mfg") },
        { "mfg-neighbors", KL_UI_RESOURCE("templates/neighbors.mfg") },
        { "opencl", KL_UI_RESOURCE("templates/rgba.cl") },
        { "opencl-rgb", KL_UI_RESOURCE("templates/rgb.cl") },
        { "lesson1", KL_UI_RESOURCE("templates/lesson1-first-kernel.cl") },
        { "lesson2", KL_UI_RESOURCE("templates/lesson2-transfers.cl") },
        { "lesson3", KL_UI_RESOURCE("templates/lesson3-work-groups.cl") },
        { "lesson4", KL_UI_RESOURCE("templates/lesson4-memory-order.cl") },
        { "lesson5", KL_UI_RESOURCE("templates/lesson5-local-memory.cl") },
        { "lesson6", KL_UI_RESOURCE("templates/lesson6-atomics.cl") },
    };

    if (kl_filter_saver_ask_about_text(self->saver, "win.new-filter", kind))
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

void kl_editor_flow_edit_filter(KlEditorFlow *self, GVariant *step_index)
{
    const KlRecipe *recipe = kl_document_recipe(self->models->document);
    guint index = g_variant_get_uint32(step_index);
    const KlFilter *filter = index < recipe->len ? kl_recipe_step(recipe, index)->filter : NULL;

    if (!filter || !kl_filter_has_code(filter))
        return;

    KlEditSession *session = kl_workbench_session_of(self->models->workbench, filter);

    if ((!session || session != edited(self)) &&
        kl_filter_saver_ask_about_text(self->saver, "win.edit-filter", step_index))
        return;
    if (session && !kl_filter_file_is_package(filter->source->path))
        kl_workbench_set_edited(self->models->workbench, session);
    else
        edit_copy(self, filter->source, (KlPlace){ index, filter });
}

void kl_editor_flow_convert_to_opencl(KlEditorFlow *self)
{
    if (kl_filter_saver_ask_about_text(self->saver, "win.convert-to-opencl", NULL))
        return;

    KlEditSession *session = edited(self);
    const KlEditState *state = kl_edit_session_state(session);
    g_autofree char *name = kl_user_filter_name(state->source->path);
    g_autoptr(GError) error = NULL;
    /* The state's own filter may be of an older text. */
    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(state->source, NULL);
    g_autoptr(KlFilterSource) source = filter ? kl_mfg_to_cl(filter, &error) : NULL;

    if (source)
        begin(self, source, name, kl_workbench_vacate(self->models->workbench, session));
    else if (error)
        kl_ui_show_error(self->window, _("Could Not Convert the Filter"), error);
    else
        kl_ui_tell(self->window, _("The filter has errors to fix first"));
}

void kl_editor_flow_edit_last_filter(KlEditorFlow *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->models->document);
    guint count = recipe->len;

    while (count > 0 && !kl_filter_has_code(kl_recipe_step(recipe, count - 1)->filter))
        count--;
    if (edited(self))
        kl_workbench_set_edited(self->models->workbench, edited(self));
    else if (count > 0)
        gtk_widget_activate_action(GTK_WIDGET(self->window), "win.edit-filter", "u", count - 1);
    else
        kl_ui_tell(self->window, _("No filter in the stack has code to edit"));
}

void kl_editor_flow_edit_file(KlEditorFlow *self, GVariant *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(g_variant_get_bytestring(path));
    g_autofree char *address = g_file_get_uri(file);
    g_autofree char *name = kl_ui_file_name(file);
    g_autoptr(GError) error = NULL;

    /* There is nothing to edit in a model or a table that is wrong, but opening it says why. */
    if (kl_filter_source_has_no_code(g_file_peek_path(file))) {
        gtk_widget_activate_action(GTK_WIDGET(self->window), "win.open-address", "s", address);
        return;
    }

    KlEditSession *session =
        kl_workbench_open(self->models->workbench, g_variant_get_bytestring(path), &error);

    if (!session) {
        kl_ui_show_open_error(self->window, name, error);
        return;
    }
    if (session != edited(self) &&
        kl_filter_saver_ask_about_text(self->saver, "win.edit-file", path))
        return;

    const KlFilterSource *source = kl_edit_session_state(session)->source;

    if (kl_filter_file_is_package(source->path))
        edit_copy(self, source, kl_workbench_vacate(self->models->workbench, session));
    else
        kl_workbench_edit(self->models->workbench, session);
}

static void on_broken(KlEditorFlow *self, KlEditSession *session)
{
    if (session != edited(self))
        gtk_widget_activate_action(GTK_WIDGET(self->window), "win.edit-file", "^ay",
                                   kl_edit_session_state(session)->source->path);
}

static void on_backup_failed(KlEditorFlow *self, const GError *error)
{
    kl_ui_show_error(self->window, _("Could Not Back Up the Unsaved Text"), error);
}

static void on_consent_needed(KlEditorFlow *self, guint index)
{
    kl_consent_ask_to_switch_on(self->window, self->models->document, index);
}

KlEditorFlow *kl_editor_flow_new(GtkWindow *window, const KlModels *models, KlFilterSaver *saver)
{
    KlEditorFlow *self = g_object_new(KL_TYPE_EDITOR_FLOW, NULL);

    self->window = window;
    self->models = models;
    self->saver = saver;
    kl_follow(models->workbench, "broken", on_broken, self);
    kl_follow(models->workbench, "backup-failed", on_backup_failed, self);
    kl_follow(models->document, "consent-needed", on_consent_needed, self);
    return self;
}

static void kl_editor_flow_class_init(KlEditorFlowClass *class)
{
}

static void kl_editor_flow_init(KlEditorFlow *self)
{
}
