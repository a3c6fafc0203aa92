/* Where the picture is not that of the document: it leaves out filters that had to be stopped, and
 * can end at an intermediate tensor. Exports never go through here. */
#pragma once

#include "recipe/recipe.h"

typedef struct KlPreviewPlan KlPreviewPlan;

KlPreviewPlan *kl_preview_plan_new(void);
void kl_preview_plan_free(KlPreviewPlan *self);

/* What to show for @recipe. */
KlRecipe *kl_preview_plan_apply(const KlPreviewPlan *self, const KlRecipe *recipe);

/* Ends the picture at the tensor @name of @filter; or nowhere, if either is NULL or there is no
 * such tensor. Returns whether that is a change. */
gboolean kl_preview_plan_set_tensor(KlPreviewPlan *self, const KlFilter *filter, const char *name);

/* The name of the tensor that is shown for @recipe, or NULL. */
const char *kl_preview_plan_tensor(const KlPreviewPlan *self, const KlRecipe *recipe);

/* Leaves out the steps of @recipe that have @filter, until their values change. */
void kl_preview_plan_add_failure(KlPreviewPlan *self, const KlRecipe *recipe,
                                 const KlFilter *filter, const char *message);
void kl_preview_plan_forget_failures(KlPreviewPlan *self);

/* Why @step is left out, or NULL. */
const char *kl_preview_plan_failure(const KlPreviewPlan *self, const KlStep *step);
