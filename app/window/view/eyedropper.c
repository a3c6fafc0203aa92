#include "window/view/eyedropper.h"

struct _KlEyedropper {
    KlImageLayer parent;
};

G_DEFINE_FINAL_TYPE(KlEyedropper, kl_eyedropper, KL_TYPE_IMAGE_LAYER)

static void end_drag(KlImageLayer *layer, KlPoint start, KlPoint end)
{
    const KlModels *models = kl_image_layer_models(layer);
    KlToolUse use = kl_canvas_tool_get(models->tool);
    graphene_rect_t image = kl_image_layer_bounds(layer);

    if (!graphene_rect_contains_point(&image, &GRAPHENE_POINT_INIT((float)end.x, (float)end.y)))
        return;
    kl_probes_pick(models->probes, use, kl_image_layer_from_screen(layer, use.step, end));
    kl_canvas_tool_put_down(models->tool);
}

static void kl_eyedropper_class_init(KlEyedropperClass *class)
{
    KlImageLayerClass *layer_class = KL_IMAGE_LAYER_CLASS(class);

    layer_class->tool = KL_TOOL_EYEDROPPER;
    layer_class->cursor = "crosshair";
    layer_class->end_drag = end_drag;
}

static void kl_eyedropper_init(KlEyedropper *self)
{
}
