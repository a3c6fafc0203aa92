/* Where the picture is not that of the document: it leaves out filters that had to be stopped,
 * those whose settings are yet to be found, and a crop that is being set, and can end at the
 * workbench's tensor. Exports never go through here. Emits "changed" when it, the document, the
 * workbench or the tool does. */
#pragma once

#include "window/model/canvas-tool.h"
#include "window/model/workbench.h"

#define KL_TYPE_PREVIEW_PLAN (kl_preview_plan_get_type())
G_DECLARE_FINAL_TYPE(KlPreviewPlan, kl_preview_plan, KL, PREVIEW_PLAN, GObject)

/* Borrows all three. */
KlPreviewPlan *kl_preview_plan_new(KlDocument *document, KlWorkbench *workbench,
                                   KlCanvasTool *tool);

/* What to show. The caller owns it. */
KlRecipe *kl_preview_plan_recipe(KlPreviewPlan *self);

/* The name of the tensor that is shown, or NULL. */
const char *kl_preview_plan_tensor(KlPreviewPlan *self);

/* Leaves out the steps that have @filter, also as a mask, until their values change. */
void kl_preview_plan_add_failure(KlPreviewPlan *self, const KlFilter *filter, const char *message);

/* A filter that had to be stopped may do better with another image, device or tensor. */
void kl_preview_plan_forget_failures(KlPreviewPlan *self);

/* Why @step is left out, or any step because of @filter; or NULL. */
const char *kl_preview_plan_failure(KlPreviewPlan *self, const KlStep *step);
const char *kl_preview_plan_failure_of(KlPreviewPlan *self, const KlFilter *filter);
