#include "window/model/preview-plan.h"

#include "scripts/script.h"

struct KlPreviewPlan {
    KlRecipe *failed;
    GPtrArray *messages;           /* one for each failed step */
    const KlFilter *tensor_filter; /* whose tensor is shown */
    const KlFilter *tensor_view;   /* the same, compiled to show it */
};

KlPreviewPlan *kl_preview_plan_new(void)
{
    KlPreviewPlan plan = { kl_recipe_new(), g_ptr_array_new_with_free_func(g_free) };

    return g_memdup2(&plan, sizeof plan);
}

void kl_preview_plan_free(KlPreviewPlan *self)
{
    kl_preview_plan_set_tensor(self, NULL, NULL);
    g_array_unref(self->failed);
    g_ptr_array_unref(self->messages);
    g_free(self);
}

KlRecipe *kl_preview_plan_apply(const KlPreviewPlan *self, const KlRecipe *recipe)
{
    KlRecipe *shown = kl_recipe_new();

    for (guint i = 0; i < recipe->len; i++) {
        KlStep step = *kl_recipe_step(recipe, i);
        gboolean is_last = step.filter == self->tensor_filter;

        step.enabled = step.enabled || is_last;
        if (kl_preview_plan_failure(self, &step))
            continue;
        if (is_last) {
            step.filter = self->tensor_view;
            step.opacity = 1;
        }
        kl_recipe_append(shown, &step);
        if (is_last)
            break;
    }
    return shown;
}

gboolean kl_preview_plan_set_tensor(KlPreviewPlan *self, const KlFilter *filter, const char *name)
{
    if (!filter || !name || !g_strv_contains(kl_script_tensor_names(filter), name))
        filter = NULL;
    if (filter == self->tensor_filter &&
        (!filter || g_str_equal(name, kl_script_shown_tensor(self->tensor_view))))
        return FALSE;
    g_clear_pointer(&self->tensor_filter, kl_filter_unref);
    g_clear_pointer(&self->tensor_view, kl_filter_unref);
    if (filter) {
        self->tensor_view = kl_script_show_tensor(filter, name);
        self->tensor_filter = self->tensor_view ? kl_filter_ref(filter) : NULL;
    }
    return TRUE;
}

const char *kl_preview_plan_tensor(const KlPreviewPlan *self, const KlRecipe *recipe)
{
    for (guint i = 0; i < recipe->len; i++) {
        if (kl_recipe_step(recipe, i)->filter == self->tensor_filter)
            return kl_script_shown_tensor(self->tensor_view);
    }
    return NULL;
}

void kl_preview_plan_add_failure(KlPreviewPlan *self, const KlRecipe *recipe,
                                 const KlFilter *filter, const char *message)
{
    if (filter == self->tensor_view)
        filter = self->tensor_filter;
    for (guint i = 0; i < recipe->len; i++) {
        if (kl_recipe_step(recipe, i)->filter == filter) {
            kl_recipe_append(self->failed, kl_recipe_step(recipe, i));
            g_ptr_array_add(self->messages, g_strdup(message));
        }
    }
}

void kl_preview_plan_forget_failures(KlPreviewPlan *self)
{
    g_array_set_size(self->failed, 0);
    g_ptr_array_set_size(self->messages, 0);
}

const char *kl_preview_plan_failure(const KlPreviewPlan *self, const KlStep *step)
{
    for (guint i = 0; i < self->failed->len && step->enabled; i++) {
        KlStep failed = *kl_recipe_step(self->failed, i);

        failed.enabled = TRUE;
        failed.opacity = step->opacity;
        if (kl_step_equal(&failed, step))
            return self->messages->pdata[i];
    }
    return NULL;
}
