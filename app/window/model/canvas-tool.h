/* The tool, if any, with which the user is setting a step on the picture itself. It is put down
 * when its step goes away. Emits "changed". */
#pragma once

#include "window/model/document.h"

#define KL_TYPE_CANVAS_TOOL (kl_canvas_tool_get_type())
G_DECLARE_FINAL_TYPE(KlCanvasTool, kl_canvas_tool, KL, CANVAS_TOOL, GObject)

typedef struct {
    KlTool kind;
    guint step;
    int param; /* only for the eyedropper */
} KlToolUse;

/* Borrows @document. */
KlCanvasTool *kl_canvas_tool_new(KlDocument *document);

KlToolUse kl_canvas_tool_get(KlCanvasTool *self);
void kl_canvas_tool_take(KlCanvasTool *self, KlToolUse use);
void kl_canvas_tool_put_down(KlCanvasTool *self);

/* The document's, as it is to be shown. While a frame is set, its step is off, and so is the later
 * geometry that would hide or bend it. The caller owns it. */
KlRecipe *kl_canvas_tool_recipe(KlCanvasTool *self);
