#include "window/model/preview-plan.h"

#include "scripts/script.h"
#include "window/model/object.h"

struct _KlPreviewPlan {
    GObject parent;
    KlDocument *document;
    KlWorkbench *workbench;
    KlCanvasTool *tool;
    KlRecipe *failed;
    GPtrArray *messages;           /* one for each failed step */
    GPtrArray *culprits;           /* the same: its filter, or that of a mask */
    const KlFilter *tensor_filter; /* whose tensor is shown */
    const KlFilter *tensor_view;   /* the same, compiled to show it */
};

G_DEFINE_FINAL_TYPE(KlPreviewPlan, kl_preview_plan, G_TYPE_OBJECT)

static guint changed_signal;

KlRecipe *kl_preview_plan_recipe(KlPreviewPlan *self)
{
    g_autoptr(KlRecipe) recipe = kl_canvas_tool_recipe(self->tool);
    KlRecipe *shown = kl_recipe_new();

    for (guint i = 0; i < recipe->len; i++) {
        KlStep step = *kl_recipe_step(recipe, i);
        KlStep made = *kl_recipe_step(kl_document_recipe(self->document), i);
        gboolean is_last = step.filter == self->tensor_filter;

        made.enabled = step.enabled = step.enabled || is_last;
        if (kl_preview_plan_failure(self, &made) || !kl_step_is_settled(&made))
            continue;
        if (is_last) {
            step.filter = self->tensor_view;
            step.opacity = 1;
            step.blend = KL_BLEND_NORMAL;
            step.masks = NULL;
        }
        kl_recipe_append(shown, &step);
        if (is_last)
            break;
    }
    return shown;
}

static void set_tensor(KlPreviewPlan *self, const KlFilter *filter, const char *name)
{
    if (!filter || !name || !g_strv_contains(kl_script_tensor_names(filter), name))
        filter = NULL;
    if (filter == self->tensor_filter &&
        (!filter || g_str_equal(name, kl_script_shown_tensor(self->tensor_view))))
        return;
    g_clear_pointer(&self->tensor_filter, kl_filter_unref);
    g_clear_pointer(&self->tensor_view, kl_filter_unref);
    if (filter) {
        self->tensor_view = kl_script_show_tensor(filter, name);
        self->tensor_filter = self->tensor_view ? kl_filter_ref(filter) : NULL;
    }
}

static void update(KlPreviewPlan *self)
{
    KlEditSession *edited = kl_workbench_get_edited(self->workbench);
    const KlFilter *filter = edited ? kl_edit_session_state(edited)->filter : NULL;

    /* Showing a tensor runs the filter even if it is off, which a held one must never do. */
    set_tensor(self, kl_document_is_held(self->document, filter) ? NULL : filter,
               kl_workbench_get_tensor(self->workbench));
    g_signal_emit(self, changed_signal, 0);
}

const char *kl_preview_plan_tensor(KlPreviewPlan *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);

    for (guint i = 0; i < recipe->len; i++) {
        if (kl_recipe_step(recipe, i)->filter == self->tensor_filter)
            return kl_script_shown_tensor(self->tensor_view);
    }
    return NULL;
}

void kl_preview_plan_add_failure(KlPreviewPlan *self, const KlFilter *filter, const char *message)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);

    if (filter == self->tensor_view)
        filter = self->tensor_filter;
    for (guint i = 0; i < recipe->len; i++) {
        if (kl_step_uses(kl_recipe_step(recipe, i), filter)) {
            g_ptr_array_add(self->culprits, (void *)filter);
            kl_recipe_append(self->failed, kl_recipe_step(recipe, i));
            g_ptr_array_add(self->messages, g_strdup(message));
        }
    }
    update(self);
}

void kl_preview_plan_forget_failures(KlPreviewPlan *self)
{
    g_array_set_size(self->failed, 0);
    g_ptr_array_set_size(self->messages, 0);
    g_ptr_array_set_size(self->culprits, 0);
    update(self);
}

/* With no @culprit, any will do. A mask's fault has nothing to do with its step's values, but
 * trying again does no harm. */
static const char *find_failure(KlPreviewPlan *self, const KlStep *step, const KlFilter *culprit)
{
    for (guint i = 0; i < self->failed->len && step->enabled; i++) {
        KlStep failed = *kl_recipe_step(self->failed, i);

        failed.enabled = TRUE;
        failed.opacity = step->opacity;
        failed.blend = step->blend;
        if (kl_step_equal(&failed, step) && (!culprit || culprit == self->culprits->pdata[i]))
            return self->messages->pdata[i];
    }
    return NULL;
}

const char *kl_preview_plan_failure(KlPreviewPlan *self, const KlStep *step)
{
    return find_failure(self, step, NULL);
}

const char *kl_preview_plan_failure_of(KlPreviewPlan *self, const KlFilter *filter)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    const char *failure = NULL;

    for (guint i = 0; i < recipe->len && !failure; i++)
        failure = find_failure(self, kl_recipe_step(recipe, i), filter);
    return failure;
}

KlPreviewPlan *kl_preview_plan_new(KlDocument *document, KlWorkbench *workbench, KlCanvasTool *tool)
{
    KlPreviewPlan *self = g_object_new(KL_TYPE_PREVIEW_PLAN, NULL);

    self->document = document;
    self->workbench = workbench;
    self->tool = tool;
    kl_follow(tool, "changed", update, self);
    kl_follow(document, "changed", update, self);
    kl_follow(workbench, "changed", update, self);
    kl_follow(workbench, "notify::edited", update, self);
    kl_follow(workbench, "notify::tensor", kl_preview_plan_forget_failures, self);
    return self;
}

static void kl_preview_plan_finalize(GObject *object)
{
    KlPreviewPlan *self = KL_PREVIEW_PLAN(object);

    set_tensor(self, NULL, NULL);
    g_array_unref(self->failed);
    g_ptr_array_unref(self->messages);
    g_ptr_array_unref(self->culprits);
    G_OBJECT_CLASS(kl_preview_plan_parent_class)->finalize(object);
}

static void kl_preview_plan_class_init(KlPreviewPlanClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_preview_plan_finalize;
    changed_signal = kl_signal_new(KL_TYPE_PREVIEW_PLAN, "changed", G_TYPE_NONE);
}

static void kl_preview_plan_init(KlPreviewPlan *self)
{
    self->failed = kl_recipe_new();
    self->culprits = g_ptr_array_new();
    self->messages = g_ptr_array_new_with_free_func(g_free);
}
