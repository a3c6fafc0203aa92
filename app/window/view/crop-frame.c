/* The frame is changed in pixels of the step's input. On the way to the screen it may be turned or
 * mirrored, but its sides stay upright. */
#include "window/view/crop-frame.h"

#include "builtins/builtins.h"
#include "window/ui.h"
#include "window/view/image-paint.h"

#include <glib/gi18n.h>
#include <math.h>

/* In GTK's pixels. */
#define GRIP 14.0
#define HANDLE_LENGTH 18.0
#define HANDLE_WIDTH 4.0

/* The frame along one axis. */
typedef struct {
    double start, end;
    double limit; /* the input's length */
    double ratio; /* its part of that, or 0 */
    int held;     /* -1 for the start, 1 for the end, or 0 */
} Span;

struct _KlCropFrame {
    KlImageLayer parent;
    Span spans[2]; /* when the drag began */
    gboolean is_new, is_dragging;
};

G_DEFINE_FINAL_TYPE(KlCropFrame, kl_crop_frame, KL_TYPE_IMAGE_LAYER)

static KlRect kept_rect(KlImageLayer *layer)
{
    KlStep step = kl_image_layer_step(layer);

    return kl_frame_rect(step.values, kl_image_layer_input_size(layer));
}

static void get_spans(KlImageLayer *layer, Span spans[2])
{
    KlStep step = kl_image_layer_step(layer);
    const double *ratio = kl_step_value(&step, KL_FRAME_RATIO);
    KlRect kept = kept_rect(layer);

    spans[0] =
        (Span){ kept.x, kl_rect_right(kept), kl_image_layer_input_size(layer).width, ratio[0] };
    spans[1] =
        (Span){ kept.y, kl_rect_bottom(kept), kl_image_layer_input_size(layer).height, ratio[1] };
}

static void set_spans(KlImageLayer *layer, const Span spans[2])
{
    KlStep step = kl_image_layer_step(layer);

    for (int axis = 0; axis < 2; axis++) {
        Span span = spans[axis];
        /* As few decimals as name the pixel. */
        double steps = pow(10, ceil(log10(2 * span.limit)));
        double start = round(span.start);
        double end = fmin(start + round(span.end - span.start), span.limit);

        kl_step_value(&step, KL_FRAME_FROM)[axis] = round(start / span.limit * steps) / steps + 0.0;
        kl_step_value(&step, KL_FRAME_TO)[axis] = round(end / span.limit * steps) / steps;
    }
    kl_image_layer_set_own_step(layer, &step);
}

static void to_input(KlImageLayer *layer, KlPoint place, double at[2])
{
    KlPoint point = kl_image_layer_to_input(layer, place);

    at[0] = point.x;
    at[1] = point.y;
}

static graphene_rect_t on_screen(KlImageLayer *layer)
{
    KlRect kept = kept_rect(layer);
    KlPoint size = { kl_image_layer_input_size(layer).width,
                     kl_image_layer_input_size(layer).height };
    guint index = kl_image_layer_index(layer);
    KlPoint a =
        kl_image_layer_to_screen(layer, index, (KlPoint){ kept.x / size.x, kept.y / size.y });
    KlPoint b = kl_image_layer_to_screen(
        layer, index, (KlPoint){ kl_rect_right(kept) / size.x, kl_rect_bottom(kept) / size.y });

    return GRAPHENE_RECT_INIT((float)round(fmin(a.x, b.x)), (float)round(fmin(a.y, b.y)),
                              (float)fabs(round(b.x) - round(a.x)),
                              (float)fabs(round(b.y) - round(a.y)));
}

/* ---- Dragging ---- */

/* Which end of a side from @start on is within reach of @at, as for a Span's held. */
static int find_end(double at, double start, double length)
{
    double grip = fmin(GRIP, length / 3);

    return at < start + grip ? -1 : at > start + length - grip;
}

/* Whether @place is on the frame or in it; and if so, on which of its sides as they show. */
static gboolean find_sides(KlImageLayer *layer, KlPoint place, int *across, int *down)
{
    graphene_rect_t frame = on_screen(layer);
    graphene_rect_t reach;

    graphene_rect_inset_r(&frame, -GRIP, -GRIP, &reach);
    *across = find_end(place.x, frame.origin.x, frame.size.width);
    *down = find_end(place.y, frame.origin.y, frame.size.height);
    /* A frame that is all of the picture has nowhere to move to. */
    return graphene_rect_contains_point(&reach,
                                        &GRAPHENE_POINT_INIT((float)place.x, (float)place.y)) &&
           (*across || *down ||
            !kl_size_equal(kl_rect_size(kept_rect(layer)), kl_image_layer_input_size(layer)));
}

static void on_motion(KlImageLayer *layer, double x, double y)
{
    static const char *const cursors[3][3] = { { "nw-resize", "n-resize", "ne-resize" },
                                               { "w-resize", "move", "e-resize" },
                                               { "sw-resize", "s-resize", "se-resize" } };
    int across = 0, down = 0;

    if (!KL_CROP_FRAME(layer)->is_dragging && gtk_widget_get_visible(GTK_WIDGET(layer)))
        gtk_widget_set_cursor_from_name(GTK_WIDGET(layer),
                                        find_sides(layer, (KlPoint){ x, y }, &across, &down)
                                            ? cursors[down + 1][across + 1]
                                            : "crosshair");
}

static gboolean begin_drag(KlImageLayer *layer, KlPoint start)
{
    KlCropFrame *self = KL_CROP_FRAME(layer);
    int across = 0, down = 0;
    double at[2], outward[2];

    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->is_dragging = TRUE;
    self->is_new = !find_sides(layer, start, &across, &down);
    get_spans(layer, self->spans);
    to_input(layer, start, at);
    to_input(layer, (KlPoint){ start.x + across, start.y + down }, outward);
    for (int axis = 0; axis < 2; axis++) {
        Span *span = &self->spans[axis];

        span->held = (outward[axis] > at[axis]) - (outward[axis] < at[axis]);
        if (self->is_new) {
            span->start = span->end = CLAMP(round(at[axis]), 0, span->limit);
            span->held = 1;
        }
    }
    return TRUE;
}

static void move_spans(Span spans[2], const double by[2])
{
    for (int axis = 0; axis < 2; axis++) {
        double move = CLAMP(by[axis], -spans[axis].start, spans[axis].limit - spans[axis].end);

        spans[axis].start += move;
        spans[axis].end += move;
    }
}

/* The far end of a held side stays, and so does the middle of one that follows it for the ratio. */
static void stretch_spans(Span spans[2], const double by[2])
{
    double anchors[2], lengths[2], rooms[2];
    double scale = 0;

    for (int axis = 0; axis < 2; axis++) {
        Span *span = &spans[axis];
        double middle = (span->start + span->end) / 2;
        double reach = span->held * (span->end - span->start) + by[axis];

        anchors[axis] = middle - span->held * (span->end - middle);
        span->held = span->held == 0 ? 0 : reach < 0 ? -1 : 1;
        lengths[axis] = span->held ? fmax(fabs(reach), 1) : span->end - span->start;
        rooms[axis] = span->held > 0 ? span->limit - anchors[axis]
                      : span->held   ? anchors[axis]
                                     : span->limit;
        if (span->held && span->ratio > 0)
            scale = fmax(scale, lengths[axis] / span->ratio);
    }
    if (scale > 0)
        scale = fmin(scale, fmin(rooms[0] / spans[0].ratio, rooms[1] / spans[1].ratio));
    for (int axis = 0; axis < 2; axis++) {
        Span *span = &spans[axis];
        double length = fmin(span->ratio > 0 ? scale * span->ratio : lengths[axis], rooms[axis]);

        span->start = CLAMP(anchors[axis] + (span->held - 1) * length / 2, 0, span->limit - length);
        span->end = span->start + length;
    }
}

static void change(KlImageLayer *layer, Span spans[2], KlPoint start, KlPoint now)
{
    double from[2], to[2];

    to_input(layer, start, from);
    to_input(layer, now, to);
    (spans[0].held || spans[1].held ? stretch_spans : move_spans)(
        spans, (double[]){ to[0] - from[0], to[1] - from[1] });
    set_spans(layer, spans);
}

/* A click must not leave a frame of one pixel. */
static void drag(KlImageLayer *layer, KlPoint start, KlPoint now)
{
    KlCropFrame *self = KL_CROP_FRAME(layer);
    graphene_rect_t image = kl_image_layer_bounds(layer);

    if (self->is_new && fmin(fabs(now.x - start.x), fabs(now.y - start.y)) < GRIP)
        return;
    if (self->is_new)
        start = (KlPoint){ CLAMP(start.x, image.origin.x, image.origin.x + image.size.width),
                           CLAMP(start.y, image.origin.y, image.origin.y + image.size.height) };
    change(layer, (Span[]){ self->spans[0], self->spans[1] }, start, now);
}

static void end_drag(KlImageLayer *layer, KlPoint start, KlPoint end)
{
    KL_CROP_FRAME(layer)->is_dragging = FALSE;
}

static gboolean nudge(KlImageLayer *layer, KlPoint move)
{
    Span spans[2];

    get_spans(layer, spans);
    change(layer, spans, (KlPoint){ 0 }, move);
    return TRUE;
}

/* ---- Drawing ---- */

/* They lie inside the frame, so that they show where that is at the edge of the view. */
static void paint_handle(GtkSnapshot *snapshot, const graphene_rect_t *frame, int across, int down)
{
    double length = fmin(HANDLE_LENGTH, fminf(frame->size.width, frame->size.height) / 4.0);
    double x = frame->origin.x + (across + 1) * frame->size.width / 2.0 - across * HANDLE_WIDTH / 2;
    double y = frame->origin.y + (down + 1) * frame->size.height / 2.0 - down * HANDLE_WIDTH / 2;
    float reach = HANDLE_LENGTH + HANDLE_WIDTH;
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(floorf((float)x) - reach,
                                                                          floorf((float)y) - reach,
                                                                          2 * reach, 2 * reach));

    if (across && down) {
        cairo_move_to(cr, x - across * length, y);
        cairo_line_to(cr, x, y);
        cairo_line_to(cr, x, y - down * length);
    } else {
        cairo_move_to(cr, x - down * length / 2, y - across * length / 2);
        cairo_line_to(cr, x + down * length / 2, y + across * length / 2);
    }
    kl_paint_outlined(cr, HANDLE_WIDTH);
    cairo_destroy(cr);
}

static void kl_crop_frame_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    static const GdkRGBA line = { 1, 1, 1, 0.85f };
    KlImageLayer *layer = KL_IMAGE_LAYER(widget);
    KlDocument *document = kl_image_layer_models(layer)->document;
    KlSize result = kl_document_input_size(document, kl_document_recipe(document)->len);
    g_autofree char *caption = g_strdup_printf("%d × %d", result.width, result.height);
    graphene_rect_t image = kl_image_layer_bounds(layer);
    graphene_rect_t frame = on_screen(layer);
    graphene_rect_t foot = GRAPHENE_RECT_INIT(
        frame.origin.x, frame.origin.y + frame.size.height - 52, frame.size.width, 52);
    GskRoundedRect outline;

    kl_paint_surround(snapshot, &image, &frame);
    kl_paint_grid(snapshot, &frame, 3, 3);
    gsk_rounded_rect_init_from_rect(&outline, &frame, 0);
    gtk_snapshot_append_border(snapshot, &outline, (float[]){ 1, 1, 1, 1 },
                               (GdkRGBA[]){ line, line, line, line });
    for (int i = 0; i < 9; i++) {
        if (i != 4)
            paint_handle(snapshot, &frame, i % 3 - 1, i / 3 - 1);
    }
    if (frame.size.height > foot.size.height)
        kl_paint_caption(snapshot, widget, caption, &foot, FALSE);
}

static void kl_crop_frame_class_init(KlCropFrameClass *class)
{
    KlImageLayerClass *layer_class = KL_IMAGE_LAYER_CLASS(class);

    GTK_WIDGET_CLASS(class)->snapshot = kl_crop_frame_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
    layer_class->tool = KL_TOOL_FRAME;
    layer_class->begin_drag = begin_drag;
    layer_class->drag = drag;
    layer_class->end_drag = end_drag;
    layer_class->nudge = nudge;
}

static void kl_crop_frame_init(KlCropFrame *self)
{
    GtkEventController *motion = gtk_event_controller_motion_new();

    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    gtk_widget_add_controller(GTK_WIDGET(self), motion);
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("Crop Frame"));
}
