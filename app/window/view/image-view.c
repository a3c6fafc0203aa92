#include "window/view/image-view.h"

#include "window/ui.h"
#include "window/view/brush-layer.h"
#include "window/view/crop-frame.h"
#include "window/view/eyedropper.h"
#include "window/view/image-paint.h"
#include "window/view/level-line.h"
#include "window/view/pixel-marker.h"
#include "window/view/point-handles.h"
#include "window/view/screen.h"
#include "window/view/shape-handles.h"

#include <glib/gi18n.h>
#include <math.h>

#define WHEEL_ZOOM 1.25
#define TOUCHPAD_PIXELS_PER_NOTCH 30.0
#define KEY_PAN_PIXELS 60.0
#define KEY_SPLIT_STEP 0.05
#define SPLIT_GRIP_PIXELS 16.0

typedef struct {
    GdkTexture *texture;
    KlFrameInfo info;
    gboolean stands_in; /* for a frame, so it lacks the filters */
} Picture;

struct _KlImageView {
    GtkWidget parent;
    GtkGestureDrag *drag;
    KlPointHandles *handles;

    KlPhoto *photo;
    KlProbes *probes;
    KlScreenGrid grid;
    KlView view;
    Picture after, before;
    gboolean split, peeking;
    double split_at; /* from 0 to 1 across the visible part of the image */

    KlPoint pointer; /* like all places here, in GTK's pixels */
    gboolean has_pointer, dragging_split;
    KlPoint held; /* the point of the image, from 0 to 1, that a drag or a pinch holds on to */
    double pinch_zoom;
};

G_DEFINE_FINAL_TYPE(KlImageView, kl_image_view, GTK_TYPE_WIDGET)

/* All its children are layers. */
static GtkWidget *next_layer(KlImageView *self, GtkWidget *layer)
{
    return kl_ui_child_after(GTK_WIDGET(self), layer);
}

/* From the screen's pixels. */
static graphene_rect_t to_widget(KlImageView *self, double x, double y, double width, double height)
{
    KlPoint corner = kl_screen_grid_to_widget(&self->grid, (KlPoint){ x, y });

    return GRAPHENE_RECT_INIT((float)corner.x, (float)corner.y, (float)(width / self->grid.scale),
                              (float)(height / self->grid.scale));
}

static KlPoint middle(KlImageView *self)
{
    KlSize size = self->grid.size;

    return kl_screen_grid_to_widget(&self->grid, (KlPoint){ size.width / 2.0, size.height / 2.0 });
}

static KlLayout current_layout(KlImageView *self)
{
    return kl_view_layout(&self->view, self->after.info.result);
}

/* Where the visible part of the image is in the widget. */
static graphene_rect_t image_bounds(KlImageView *self)
{
    KlLayout layout = current_layout(self);

    return to_widget(self, layout.placed.x + layout.visible.x, layout.placed.y + layout.visible.y,
                     layout.visible.width, layout.visible.height);
}

/* The point of the image, from 0 to 1, that is at @point. */
static KlPoint image_point(KlImageView *self, KlPoint point)
{
    KlRect placed = current_layout(self).placed;

    point = kl_screen_grid_from_widget(&self->grid, point);
    return (KlPoint){ (point.x - placed.x) / placed.width, (point.y - placed.y) / placed.height };
}

static float split_x(KlImageView *self)
{
    graphene_rect_t image = image_bounds(self);

    return roundf(image.origin.x + image.size.width * (float)self->split_at);
}

/* The pointer is at the corner of a pixel of the screen, and means its middle. */
static void report_pointer(KlImageView *self)
{
    double half = 0.5 / self->grid.scale;
    KlPoint point = { -1 };

    if (self->has_pointer && self->after.texture)
        point = image_point(self, (KlPoint){ self->pointer.x + half, self->pointer.y + half });
    kl_probes_set_pointer(
        self->probes, fmin(point.x, point.y) >= 0 && fmax(point.x, point.y) < 1 ? &point : NULL);
}

static void redraw(KlImageView *self)
{
    KlRect whole =
        self->after.texture && !self->peeking ? current_layout(self).placed : (KlRect){ 0 };

    for (GtkWidget *layer = NULL; (layer = next_layer(self, layer));)
        kl_image_layer_place(KL_IMAGE_LAYER(layer),
                             to_widget(self, whole.x, whole.y, whole.width, whole.height));
    report_pointer(self);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static gboolean wants_before(KlImageView *self)
{
    return self->split || self->peeking;
}

static void view_changed(KlImageView *self)
{
    redraw(self);
    kl_photo_set_view(self->photo, &self->view, wants_before(self));
}

/* ---- Zooming and panning ---- */

/* Sets the zoom, and puts @held of the image at @point. */
static void place(KlImageView *self, double zoom, KlPoint held, KlPoint point)
{
    KlSize result = self->after.info.result;
    KlView *view = &self->view;
    gboolean fits = zoom <= kl_view_fit_zoom(view, result) * 1.001;

    view->zoom = fits ? KL_ZOOM_FIT : MIN(zoom, KL_ZOOM_MAX);
    view->centre_x = view->centre_y = 0.5;
    if (!fits) {
        double scale = self->grid.scale / view->zoom;

        view->centre_x = held.x - (point.x - middle(self).x) * scale / result.width;
        view->centre_y = held.y - (point.y - middle(self).y) * scale / result.height;
    }
    view_changed(self);
}

static void zoom_at(KlImageView *self, double zoom, KlPoint point)
{
    if (self->after.texture)
        place(self, zoom, image_point(self, point), point);
}

static void pan_by(KlImageView *self, double dx, double dy)
{
    if (self->after.texture)
        place(self, self->view.zoom, image_point(self, (KlPoint){ dx, dy }), (KlPoint){ 0, 0 });
}

double kl_image_view_get_zoom(KlImageView *self)
{
    return self->after.texture ? current_layout(self).zoom : 0;
}

void kl_image_view_set_zoom(KlImageView *self, double zoom)
{
    zoom_at(self, zoom, middle(self));
}

void kl_image_view_step_zoom(KlImageView *self, int direction)
{
    /* Powers of two, where every pixel is equally large. */
    double level = log2(kl_image_view_get_zoom(self));

    kl_image_view_set_zoom(self, exp2(direction > 0 ? floor(level + 1.1) : ceil(level - 1.1)));
}

/* ---- Input ---- */

static gboolean grips_split(KlImageView *self, double x)
{
    return self->split && self->after.texture && !self->after.stands_in &&
           fabs(x - split_x(self)) <= SPLIT_GRIP_PIXELS;
}

static void move_split(KlImageView *self, double split_at)
{
    self->split_at = CLAMP(split_at, 0, 1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_motion(KlImageView *self, double x, double y)
{
    gboolean dragging = gtk_gesture_is_active(GTK_GESTURE(self->drag));
    const char *cursor = dragging ? "grabbing" : "grab";

    self->pointer = (KlPoint){ x, y };
    self->has_pointer = TRUE;
    report_pointer(self);
    if (dragging ? self->dragging_split : grips_split(self, x))
        cursor = "col-resize";
    else if (self->view.zoom == KL_ZOOM_FIT)
        cursor = NULL;
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), cursor);
}

static void on_leave(KlImageView *self)
{
    self->has_pointer = FALSE;
    report_pointer(self);
}

/* A wheel zooms. Two fingers on a touchpad pan, as they can pinch to zoom. */
static gboolean on_scroll(KlImageView *self, double dx, double dy, GtkEventControllerScroll *scroll)
{
    GdkModifierType keys =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(scroll));
    gboolean wheel = gtk_event_controller_scroll_get_unit(scroll) == GDK_SCROLL_UNIT_WHEEL;
    double notches = wheel ? dy : dy / TOUCHPAD_PIXELS_PER_NOTCH;

    if (wheel || (keys & GDK_CONTROL_MASK))
        zoom_at(self, kl_image_view_get_zoom(self) * pow(WHEEL_ZOOM, -notches), self->pointer);
    else
        pan_by(self, dx, dy);
    return GDK_EVENT_STOP;
}

static gboolean on_key(KlImageView *self, guint key, guint code, GdkModifierType keys)
{
    int dx = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
    int dy = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);

    if (dx && self->split && (keys & GDK_SHIFT_MASK))
        move_split(self, self->split_at + dx * KEY_SPLIT_STEP);
    else if (dx || dy)
        pan_by(self, dx * KEY_PAN_PIXELS, dy * KEY_PAN_PIXELS);
    return dx || dy;
}

static void on_drag_begin(KlImageView *self, double x, double y)
{
    self->dragging_split = grips_split(self, x);
    if (self->after.texture)
        self->held = image_point(self, (KlPoint){ x, y });
}

static void on_pressed(KlImageView *self, int clicks, double x, double y)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (clicks == 2 && !grips_split(self, x))
        zoom_at(self, self->view.zoom == KL_ZOOM_FIT ? 1 : KL_ZOOM_FIT, (KlPoint){ x, y });
}

static void on_drag_update(KlImageView *self, double dx, double dy)
{
    KlPoint start;

    if (!self->after.texture || !gtk_gesture_drag_get_start_point(self->drag, &start.x, &start.y))
        return;
    if (self->dragging_split)
        move_split(self,
                   (start.x + dx - image_bounds(self).origin.x) / image_bounds(self).size.width);
    else
        place(self, self->view.zoom, self->held, (KlPoint){ start.x + dx, start.y + dy });
}

static KlPoint pinch_centre(KlImageView *self, GtkGesture *pinch)
{
    KlPoint centre = self->pointer;

    gtk_gesture_get_bounding_box_center(pinch, &centre.x, &centre.y);
    return centre;
}

static void on_pinch_begin(KlImageView *self, GdkEventSequence *sequence, GtkGesture *pinch)
{
    gtk_gesture_set_state(pinch, GTK_EVENT_SEQUENCE_CLAIMED);
    self->pinch_zoom = kl_image_view_get_zoom(self);
    if (self->after.texture)
        self->held = image_point(self, pinch_centre(self, pinch));
}

static void on_pinch(KlImageView *self, double scale, GtkGesture *pinch)
{
    if (self->after.texture)
        place(self, self->pinch_zoom * scale, self->held, pinch_centre(self, pinch));
}

/* ---- Frames ---- */

void kl_image_view_set_split(KlImageView *self, gboolean split)
{
    self->split = split;
    self->split_at = 0.5;
    if (!wants_before(self))
        g_clear_object(&self->before.texture);
    view_changed(self);
}

void kl_image_view_set_peeking(KlImageView *self, gboolean peeking)
{
    if (self->peeking == peeking)
        return;
    self->peeking = peeking;
    if (!wants_before(self))
        g_clear_object(&self->before.texture);
    view_changed(self);
}

void kl_image_view_set_marks_clipping(KlImageView *self, gboolean marks)
{
    self->view.marks_clipping = marks;
    view_changed(self);
}

static void on_opened(KlImageView *self)
{
    g_clear_object(&self->after.texture);
    g_clear_object(&self->before.texture);
    self->view = (KlView){ self->view.viewport, KL_ZOOM_FIT, 0.5, 0.5, self->view.marks_clipping };
    view_changed(self);
}

static void set_picture(Picture *picture, const KlFrame *frame)
{
    KlSize size = kl_rect_size(frame->info.layout.visible);

    g_clear_object(&picture->texture);
    *picture = (Picture){ kl_ui_texture_new(size, frame->pixels), frame->info };
}

static void on_frame(KlImageView *self, const KlFrame *frame)
{
    if (frame->before && !wants_before(self))
        return;
    set_picture(frame->before ? &self->before : &self->after, frame);
    redraw(self);
}

static void on_stand_in(KlImageView *self, const KlFrame *frame)
{
    set_picture(&self->after, frame);
    self->after.stands_in = TRUE;
    redraw(self);
}

void kl_image_view_bind(KlImageView *self, const KlModels *models)
{
    self->photo = models->photo;
    self->probes = models->probes;
    for (GtkWidget *layer = NULL; (layer = next_layer(self, layer));)
        kl_image_layer_bind(KL_IMAGE_LAYER(layer), models);
    kl_follow(self->photo, "opened", on_opened, self);
    kl_follow(self->photo, "frame", on_frame, self);
    kl_follow(self->photo, "stand-in", on_stand_in, self);
}

/* A frame for the current view lands exactly on the screen's pixels. An older one is moved and
 * stretched to where its part of the image now is. */
static void paint_picture(KlImageView *self, GtkSnapshot *snapshot, const Picture *picture,
                          const graphene_rect_t *clip)
{
    const KlLayout *then = &picture->info.layout;
    KlRect now = kl_view_layout(&self->view, picture->info.result).placed;
    double grow_x = (double)now.width / then->placed.width;
    double grow_y = (double)now.height / then->placed.height;
    graphene_rect_t bounds =
        to_widget(self, now.x + then->visible.x * grow_x, now.y + then->visible.y * grow_y,
                  then->visible.width * grow_x, then->visible.height * grow_y);

    gtk_snapshot_push_clip(snapshot, clip);
    gtk_snapshot_append_texture(snapshot, picture->texture, &bounds);
    gtk_snapshot_pop(snapshot);
}

static void kl_image_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlImageView *self = KL_IMAGE_VIEW(widget);

    if (!self->after.texture)
        return;

    graphene_rect_t image = image_bounds(self);
    graphene_rect_t left = image;
    graphene_rect_t right = image;
    gboolean has_before = self->before.texture && !self->after.stands_in;

    if (!has_before)
        left.size.width = 0;
    else if (!self->peeking)
        left.size.width = CLAMP(split_x(self) - image.origin.x, 0, image.size.width);
    right.origin.x += left.size.width;
    right.size.width -= left.size.width;

    if (self->after.info.see_through || (has_before && self->before.info.see_through))
        kl_paint_checkerboard(snapshot, &image);
    paint_picture(self, snapshot, &self->after, &right);
    if (self->after.stands_in)
        kl_paint_caption(snapshot, widget, _("Before"), &image, FALSE);
    if (has_before) {
        paint_picture(self, snapshot, &self->before, &left);
        kl_paint_caption(snapshot, widget, _("Before"), &left, !self->peeking);
        kl_paint_caption(snapshot, widget, _("After"), &right, FALSE);
    }
    /* A point starts in the middle, so the line's handle makes way for its ring. */
    if (has_before && !self->peeking)
        kl_paint_split_line(snapshot, &image, right.origin.x,
                            kl_point_handles_is_empty(self->handles) ? 0.5f : 0.75f);
    for (GtkWidget *layer = NULL; (layer = next_layer(self, layer));)
        gtk_widget_snapshot_child(widget, layer, snapshot);
}

static void kl_image_view_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    KlImageView *self = KL_IMAGE_VIEW(widget);

    self->grid = kl_screen_grid_of(widget);
    if (!kl_size_equal(self->grid.size, self->view.viewport)) {
        self->view.viewport = self->grid.size;
        self->has_pointer = FALSE; /* it may be over another widget now, and GTK does not say so */
        view_changed(self);
    }
    for (GtkWidget *layer = NULL; (layer = next_layer(self, layer));)
        kl_ui_allocate(layer, (KlRect){ 0, 0, width, height });
}

static void kl_image_view_dispose(GObject *object)
{
    KlImageView *self = KL_IMAGE_VIEW(object);

    g_clear_object(&self->after.texture);
    g_clear_object(&self->before.texture);
    gtk_widget_dispose_template(GTK_WIDGET(self), KL_TYPE_IMAGE_VIEW);
    for (GtkWidget *layer = NULL; (layer = next_layer(self, NULL));)
        gtk_widget_unparent(layer);
    G_OBJECT_CLASS(kl_image_view_parent_class)->dispose(object);
}

static void kl_image_view_class_init(KlImageViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_image_view_dispose;
    widget_class->snapshot = kl_image_view_snapshot;
    widget_class->size_allocate = kl_image_view_size_allocate;
    gtk_widget_class_set_css_name(widget_class, "imageview");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    g_type_ensure(KL_TYPE_BRUSH_LAYER);
    g_type_ensure(KL_TYPE_CROP_FRAME);
    g_type_ensure(KL_TYPE_EYEDROPPER);
    g_type_ensure(KL_TYPE_LEVEL_LINE);
    g_type_ensure(KL_TYPE_PIXEL_MARKER);
    g_type_ensure(KL_TYPE_POINT_HANDLES);
    g_type_ensure(KL_TYPE_SHAPE_HANDLES);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("view/image-view.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlImageView, drag);
    gtk_widget_class_bind_template_child(widget_class, KlImageView, handles);
    gtk_widget_class_bind_template_callback(widget_class, kl_pixel_marker_note_drag);
    gtk_widget_class_bind_template_callback(widget_class, on_drag_begin);
    gtk_widget_class_bind_template_callback(widget_class, on_drag_update);
    gtk_widget_class_bind_template_callback(widget_class, on_key);
    gtk_widget_class_bind_template_callback(widget_class, on_leave);
    gtk_widget_class_bind_template_callback(widget_class, on_motion);
    gtk_widget_class_bind_template_callback(widget_class, on_pinch);
    gtk_widget_class_bind_template_callback(widget_class, on_pinch_begin);
    gtk_widget_class_bind_template_callback(widget_class, on_pressed);
    gtk_widget_class_bind_template_callback(widget_class, on_scroll);
}

static void kl_image_view_init(KlImageView *self)
{
    self->grid.scale = 1;
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_screen_follow_scale(GTK_WIDGET(self));
}
