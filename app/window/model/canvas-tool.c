#include "window/model/canvas-tool.h"

#include "recipe/mask-places.h"
#include "window/model/object.h"

#include <glib/gi18n.h>

#define TINT "color=#ff1744,opacity=0.6"

/* A step or a mask, and enough to tell that another has taken its place. */
typedef struct {
    KlToolUse use;
    KlKey filter; /* 0 for nothing */
    guint n_steps, n_masks;
} Mark;

struct _KlCanvasTool {
    GObject parent;
    KlDocument *document;
    Mark taken;
    Mark masked; /* the step whose masks were worked on last */
    gboolean is_tinted;
    GHashTable *collapsed; /* a set of steps' indices */
    double brush[KL_N_BRUSH_SETTINGS];
};

G_DEFINE_FINAL_TYPE(KlCanvasTool, kl_canvas_tool, G_TYPE_OBJECT)

const KlParam kl_brush_settings[KL_N_BRUSH_SETTINGS] = {
    { "size", N_("Size"), KL_PARAM_NUMBER, KL_UNIT_PERCENT, { 0.01, 100 }, { 0.2, 30 }, { 6 } },
    { "softness",
      N_("Softness"),
      KL_PARAM_INTEGER,
      KL_UNIT_PERCENT,
      { 0, 100 },
      { 0, 100 },
      { 50 } },
    { "erase", N_("Erase"), KL_PARAM_SWITCH, .valid = { 0, 1 } },
};

KlToolUse kl_tool_for_mask(const KlFilter *mask, guint step, guint place)
{
    if (mask == kl_mask_find("tones"))
        return (KlToolUse){ KL_TOOL_EYEDROPPER, step, KL_PICK_TONES, TRUE, place };
    if (mask == kl_mask_find("color"))
        return (KlToolUse){ KL_TOOL_EYEDROPPER, step, 0, TRUE, place };
    return (KlToolUse){ mask->category == KL_CATEGORY_MASK ? mask->tool : KL_TOOL_NONE, step, 0,
                        TRUE, place };
}

const KlStep *kl_tool_find_subject(KlToolUse use, const KlRecipe *recipe)
{
    const KlStep *step = use.step < recipe->len ? kl_recipe_step(recipe, use.step) : NULL;

    if (!step || !use.is_for_mask)
        return step;
    return use.mask < kl_step_count_masks(step) ? kl_recipe_step(step->masks, use.mask) : NULL;
}

void kl_tool_set_subject(KlToolUse use, KlDocument *document, const KlStep *subject, guint gesture)
{
    if (use.is_for_mask)
        kl_document_set_mask(document, use.step, use.mask, subject, gesture);
    else
        kl_document_set_step(document, use.step, subject, gesture);
}

static Mark mark(KlCanvasTool *self, KlToolUse use)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    const KlStep *subject = kl_tool_find_subject(use, recipe);

    if (!subject || !kl_recipe_step(recipe, use.step)->enabled)
        return (Mark){ 0 };
    return (Mark){ use, kl_filter_key(subject->filter), recipe->len,
                   use.is_for_mask ? kl_step_count_masks(kl_recipe_step(recipe, use.step)) : 0 };
}

static gboolean still_holds(KlCanvasTool *self, Mark old)
{
    Mark now = mark(self, old.use);

    return old.filter && now.filter == old.filter && now.n_steps == old.n_steps &&
           now.n_masks == old.n_masks;
}

/* ---- The tool ---- */

KlToolUse kl_canvas_tool_get(KlCanvasTool *self)
{
    return self->taken.use;
}

gboolean kl_canvas_tool_is(KlCanvasTool *self, KlToolUse use)
{
    return use.kind && memcmp(&use, &self->taken.use, sizeof use) == 0;
}

void kl_canvas_tool_take(KlCanvasTool *self, KlToolUse use)
{
    self->taken = use.kind ? mark(self, use) : (Mark){ 0 };
    if (use.is_for_mask)
        self->masked = mark(self, (KlToolUse){ .step = use.step });
    else if (use.kind)
        self->is_tinted = FALSE;
    g_signal_emit_by_name(self, "changed");
}

void kl_canvas_tool_put_down(KlCanvasTool *self)
{
    if (self->taken.use.kind)
        kl_canvas_tool_take(self, (KlToolUse){ KL_TOOL_NONE });
}

void kl_canvas_tool_toggle(KlCanvasTool *self, KlToolUse use)
{
    kl_canvas_tool_take(self, kl_canvas_tool_is(self, use) ? (KlToolUse){ KL_TOOL_NONE } : use);
}

double kl_canvas_tool_get_brush(KlCanvasTool *self, int setting)
{
    return self->brush[setting];
}

void kl_canvas_tool_set_brush(KlCanvasTool *self, int setting, double value)
{
    KlRange valid = kl_brush_settings[setting].valid;

    self->brush[setting] = CLAMP(value, valid.min, valid.max);
    g_signal_emit_by_name(self, "changed");
}

/* ---- The tint ---- */

static gboolean can_tint(KlCanvasTool *self, Mark step)
{
    return still_holds(self, step) &&
           kl_recipe_step(kl_document_recipe(self->document), step.use.step)->masks;
}

gboolean kl_canvas_tool_tints(KlCanvasTool *self, guint step)
{
    return self->is_tinted && self->masked.use.step == step;
}

void kl_canvas_tool_toggle_tint(KlCanvasTool *self, guint step)
{
    gboolean was_tinted = kl_canvas_tool_tints(self, step);

    self->masked = mark(self, (KlToolUse){ .step = step });
    self->is_tinted = !was_tinted && can_tint(self, self->masked);
    g_signal_emit_by_name(self, "changed");
}

void kl_canvas_tool_toggle_any_tint(KlCanvasTool *self)
{
    for (guint i = kl_document_recipe(self->document)->len;
         !can_tint(self, self->masked) && i-- > 0;)
        self->masked = mark(self, (KlToolUse){ .step = i });
    kl_canvas_tool_toggle_tint(self, self->masked.use.step);
}

static void show_as_tint(KlRecipe *recipe, guint index)
{
    g_auto(KlStep) tint = kl_step_new_with(kl_filter_find("fill", NULL), TINT, KL_USUAL_PHOTO);

    tint.masks = g_array_ref(kl_recipe_step(recipe, index)->masks);
    kl_recipe_replace(recipe, index, &tint);
    for (guint i = index + 1; i < recipe->len; i++) {
        KlStep geometry = kl_step_geometry(kl_recipe_step(recipe, i));

        if (geometry.filter)
            kl_recipe_replace(recipe, i, &geometry);
        else
            kl_recipe_step(recipe, i)->enabled = FALSE;
    }
}

KlRecipe *kl_canvas_tool_recipe(KlCanvasTool *self)
{
    const KlRecipe *made = kl_document_recipe(self->document);
    KlRecipe *recipe = kl_recipe_copy(made);

    if (self->taken.use.kind == KL_TOOL_FRAME) {
        for (guint i = self->taken.use.step; i < recipe->len; i++)
            kl_recipe_step(recipe, i)->enabled &= !kl_recipe_step(recipe, i)->filter->origin;
        kl_recipe_keep_masks_in_place(recipe, made, kl_document_image_size(self->document));
    }
    if (self->is_tinted && can_tint(self, self->masked))
        show_as_tint(recipe, self->masked.use.step);
    return recipe;
}

gboolean kl_canvas_tool_is_collapsed(KlCanvasTool *self, guint step)
{
    return g_hash_table_contains(self->collapsed, GUINT_TO_POINTER(step));
}

void kl_canvas_tool_set_collapsed(KlCanvasTool *self, guint step, gboolean collapsed)
{
    if (collapsed ? g_hash_table_add(self->collapsed, GUINT_TO_POINTER(step))
                  : g_hash_table_remove(self->collapsed, GUINT_TO_POINTER(step)))
        g_signal_emit_by_name(self, "collapsed");
}

/* ---- The object ---- */

static void check_marks(KlCanvasTool *self)
{
    gboolean loses_tint = self->is_tinted && !can_tint(self, self->masked);
    gboolean loses_tool = self->taken.use.kind && !still_holds(self, self->taken);

    self->is_tinted &= !loses_tint;
    if (loses_tool)
        self->taken = (Mark){ 0 };
    if (loses_tint || loses_tool)
        g_signal_emit_by_name(self, "changed");
}

KlCanvasTool *kl_canvas_tool_new(KlDocument *document)
{
    KlCanvasTool *self = g_object_new(KL_TYPE_CANVAS_TOOL, NULL);

    self->document = document;
    kl_follow(document, "restarted", kl_canvas_tool_put_down, self);
    kl_follow(document, "changed", check_marks, self);
    return self;
}

static void kl_canvas_tool_finalize(GObject *object)
{
    g_hash_table_unref(KL_CANVAS_TOOL(object)->collapsed);
    G_OBJECT_CLASS(kl_canvas_tool_parent_class)->finalize(object);
}

static void kl_canvas_tool_class_init(KlCanvasToolClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_canvas_tool_finalize;
    kl_signal_new(KL_TYPE_CANVAS_TOOL, "collapsed", G_TYPE_NONE);
    kl_signal_new(KL_TYPE_CANVAS_TOOL, "changed", G_TYPE_NONE);
}

static void kl_canvas_tool_init(KlCanvasTool *self)
{
    self->collapsed = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < KL_N_BRUSH_SETTINGS; i++)
        self->brush[i] = *kl_brush_settings[i].initial;
}
