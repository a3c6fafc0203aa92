#include "window/model/canvas-tool.h"

#include "window/model/object.h"

struct _KlCanvasTool {
    GObject parent;
    KlDocument *document;
    KlToolUse use;

    /* When it was taken. */
    KlKey filter;
    guint n_steps;
};

G_DEFINE_FINAL_TYPE(KlCanvasTool, kl_canvas_tool, G_TYPE_OBJECT)

KlToolUse kl_canvas_tool_get(KlCanvasTool *self)
{
    return self->use;
}

void kl_canvas_tool_take(KlCanvasTool *self, KlToolUse use)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);

    self->use = use;
    self->filter = use.kind ? kl_filter_key(kl_recipe_step(recipe, use.step)->filter) : 0;
    self->n_steps = recipe->len;
    g_signal_emit_by_name(self, "changed");
}

void kl_canvas_tool_put_down(KlCanvasTool *self)
{
    if (self->use.kind)
        kl_canvas_tool_take(self, (KlToolUse){ KL_TOOL_NONE });
}

KlRecipe *kl_canvas_tool_recipe(KlCanvasTool *self)
{
    KlRecipe *recipe = kl_recipe_copy(kl_document_recipe(self->document));

    for (guint i = self->use.step; self->use.kind == KL_TOOL_FRAME && i < recipe->len; i++)
        kl_recipe_step(recipe, i)->enabled &= !kl_recipe_step(recipe, i)->filter->origin;
    return recipe;
}

static void check_step(KlCanvasTool *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    const KlStep *step = self->use.kind && recipe->len == self->n_steps
                             ? kl_recipe_step(recipe, self->use.step)
                             : NULL;

    if (!step || !step->enabled || kl_filter_key(step->filter) != self->filter)
        kl_canvas_tool_put_down(self);
}

KlCanvasTool *kl_canvas_tool_new(KlDocument *document)
{
    KlCanvasTool *self = g_object_new(KL_TYPE_CANVAS_TOOL, NULL);

    self->document = document;
    kl_follow(document, "changed", check_step, self);
    return self;
}

static void kl_canvas_tool_class_init(KlCanvasToolClass *class)
{
    kl_signal_new(KL_TYPE_CANVAS_TOOL, "changed", G_TYPE_NONE);
}

static void kl_canvas_tool_init(KlCanvasTool *self)
{
}
