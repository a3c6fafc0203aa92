/* The tool, if any, with which the user is setting a step or a mask on the picture itself; and the
 * step, if any, whose masks show as a tint. Each ends when its step goes away. Emits "changed". */
#pragma once

#include "window/model/document.h"

#define KL_TYPE_CANVAS_TOOL (kl_canvas_tool_get_type())
G_DECLARE_FINAL_TYPE(KlCanvasTool, kl_canvas_tool, KL, CANVAS_TOOL, GObject)

/* For an eyedropper's parameter: it sets the first two, to a range around the tone. */
#define KL_PICK_TONES (-1)

typedef struct {
    KlTool kind;
    guint step;
    int param; /* only for the eyedropper */
    gboolean is_for_mask;
    guint mask;
} KlToolUse;

/* Borrows @document. */
KlCanvasTool *kl_canvas_tool_new(KlDocument *document);

KlToolUse kl_canvas_tool_get(KlCanvasTool *self);
gboolean kl_canvas_tool_is(KlCanvasTool *self, KlToolUse use);
void kl_canvas_tool_take(KlCanvasTool *self, KlToolUse use);
void kl_canvas_tool_put_down(KlCanvasTool *self);
void kl_canvas_tool_toggle(KlCanvasTool *self, KlToolUse use);

/* How @mask, at @place among those of @step, is set on the picture. It may have no kind. */
KlToolUse kl_tool_for_mask(const KlFilter *mask, guint step, guint place);

/* The step or the mask of @recipe that @use is for; or NULL if there is none. */
const KlStep *kl_tool_find_subject(KlToolUse use, const KlRecipe *recipe);

/* Puts @subject there in @document. */
void kl_tool_set_subject(KlToolUse use, KlDocument *document, const KlStep *subject, guint gesture);

gboolean kl_canvas_tool_tints(KlCanvasTool *self, guint step);
void kl_canvas_tool_toggle_tint(KlCanvasTool *self, guint step);

/* The same for the step whose masks were worked on last, or else the last that has any. */
void kl_canvas_tool_toggle_any_tint(KlCanvasTool *self);

/* A step whose card is collapsed has no rings on the picture. A change emits "collapsed". */
gboolean kl_canvas_tool_is_collapsed(KlCanvasTool *self, guint step);
void kl_canvas_tool_set_collapsed(KlCanvasTool *self, guint step, gboolean collapsed);

/* The settings of the brush, which belong to no mask. */
enum {
    KL_BRUSH_SIZE,
    KL_BRUSH_SOFTNESS,
    KL_BRUSH_ERASE,
    KL_N_BRUSH_SETTINGS,
};

extern const KlParam kl_brush_settings[KL_N_BRUSH_SETTINGS];

double kl_canvas_tool_get_brush(KlCanvasTool *self, int setting);
void kl_canvas_tool_set_brush(KlCanvasTool *self, int setting, double value);

/* The document's, as it is to be shown, with each step in its place. While a frame is set, its step
 * is off, and so is the later geometry that would hide or bend it. A tint takes the place of its
 * step, and only geometry follows it. The caller owns it. */
KlRecipe *kl_canvas_tool_recipe(KlCanvasTool *self);
