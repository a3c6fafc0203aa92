#include "window/view/pixel-marker.h"

#include "window/view/image-paint.h"
#include "window/view/screen.h"

#define CLICK_PIXELS 3.0
#define LEAST_RADIUS 5.0

struct _KlPixelMarker {
    KlImageLayer parent;
};

G_DEFINE_FINAL_TYPE(KlPixelMarker, kl_pixel_marker, KL_TYPE_IMAGE_LAYER)

/* The first step between the subject and the screen. A tensor is shown with none after it. */
static guint first_later_step(const KlModels *models)
{
    return kl_preview_plan_tensor(models->plan) ? kl_document_recipe(models->document)->len
                                                : kl_study_state(models->study)->index + 1;
}

void kl_pixel_marker_note_drag(KlPixelMarker *self, double dx, double dy, GtkGestureDrag *drag)
{
    KlImageLayer *layer = KL_IMAGE_LAYER(self);
    const KlModels *models = kl_image_layer_models(layer);
    graphene_rect_t image = kl_image_layer_bounds(layer);
    KlPoint place;

    if (!gtk_widget_get_visible(GTK_WIDGET(self)) || hypot(dx, dy) > CLICK_PIXELS ||
        !kl_study_state(models->study)->subject.filter ||
        gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(drag)) > GDK_BUTTON_PRIMARY ||
        !gtk_gesture_drag_get_start_point(drag, &place.x, &place.y))
        return;

    /* The pointer is at the corner of a pixel of the screen, and means its middle. */
    double half = 0.5 / kl_screen_grid_of(GTK_WIDGET(self)).scale;

    place = (KlPoint){ place.x + half, place.y + half };
    if (graphene_rect_contains_point(&image, &GRAPHENE_POINT_INIT((float)place.x, (float)place.y)))
        kl_study_set_point(models->study,
                           kl_image_layer_from_screen(layer, first_later_step(models), place));
}

static void kl_pixel_marker_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlImageLayer *layer = KL_IMAGE_LAYER(widget);
    const KlModels *models = kl_image_layer_models(layer);
    const KlStudyState *state = kl_study_state(models->study);

    if (state->topic != KL_TOPIC_VALUES || !state->has_point || !state->subject.filter)
        return;

    KlSize size = state->size;
    KlPoint middle = { (floor(state->point.x * size.width) + 0.5) / size.width,
                       (floor(state->point.y * size.height) + 0.5) / size.height };
    KlPoint at = kl_image_layer_to_screen(layer, first_later_step(models), middle);
    double pixel = (double)kl_image_layer_bounds(layer).size.width /
                   kl_photo_state(models->photo)->result.width;
    double radius = MAX(pixel / 2 + 2, LEAST_RADIUS);
    graphene_rect_t square = GRAPHENE_RECT_INIT((float)(at.x - radius), (float)(at.y - radius),
                                                (float)(2 * radius), (float)(2 * radius));
    graphene_rect_t room;

    graphene_rect_inset_r(&square, -4, -4, &room);

    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &room);

    cairo_rectangle(cr, square.origin.x, square.origin.y, square.size.width, square.size.height);
    kl_paint_outlined(cr, 1.5);
    cairo_destroy(cr);
}

static void kl_pixel_marker_class_init(KlPixelMarkerClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = kl_pixel_marker_snapshot;
}

static void kl_pixel_marker_init(KlPixelMarker *self)
{
    gtk_widget_set_can_target(GTK_WIDGET(self), FALSE);
}
