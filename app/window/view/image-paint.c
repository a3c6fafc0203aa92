#include "window/view/image-paint.h"

#include <math.h>

#define CHECK_SIDE 8.0f
#define HANDLE_RADIUS 15.0f
#define CAPTION_MARGIN 12.0f
#define CAPTION_PADDING 10.0f

static const GdkRGBA white = { 1, 1, 1, 1 };
static const GdkRGBA shade = { 0, 0, 0, 0.55f };

void kl_paint_checkerboard(GtkSnapshot *snapshot, const graphene_rect_t *bounds)
{
    static const GdkRGBA light = { 0.8f, 0.8f, 0.8f, 1 };
    static const GdkRGBA dark = { 0.6f, 0.6f, 0.6f, 1 };
    graphene_rect_t tile = GRAPHENE_RECT_INIT(0, 0, 2 * CHECK_SIDE, 2 * CHECK_SIDE);

    gtk_snapshot_push_repeat(snapshot, bounds, &tile);
    gtk_snapshot_append_color(snapshot, &light, &tile);
    gtk_snapshot_append_color(snapshot, &dark, &GRAPHENE_RECT_INIT(0, 0, CHECK_SIDE, CHECK_SIDE));
    gtk_snapshot_append_color(snapshot, &dark,
                              &GRAPHENE_RECT_INIT(CHECK_SIDE, CHECK_SIDE, CHECK_SIDE, CHECK_SIDE));
    gtk_snapshot_pop(snapshot);
}

static void paint_pill(GtkSnapshot *snapshot, const graphene_rect_t *bounds, const GdkRGBA *color)
{
    GskRoundedRect pill;

    gsk_rounded_rect_init_from_rect(&pill, bounds, bounds->size.height / 2);
    gtk_snapshot_push_rounded_clip(snapshot, &pill);
    gtk_snapshot_append_color(snapshot, color, bounds);
    gtk_snapshot_pop(snapshot);
}

void kl_paint_split_line(GtkSnapshot *snapshot, const graphene_rect_t *image, float x, float down)
{
    static const GdkRGBA edge = { 0, 0, 0, 0.25f }; /* so that it shows on white too */
    float y = image->origin.y + image->size.height * down;
    graphene_rect_t line = GRAPHENE_RECT_INIT(x - 1, image->origin.y, 2, image->size.height);
    graphene_rect_t handle = GRAPHENE_RECT_INIT(x - HANDLE_RADIUS, y - HANDLE_RADIUS,
                                                2 * HANDLE_RADIUS, 2 * HANDLE_RADIUS);
    graphene_rect_t outline;

    graphene_rect_inset_r(&line, -1, 0, &outline);
    gtk_snapshot_append_color(snapshot, &edge, &outline);
    graphene_rect_inset_r(&handle, -1, -1, &outline);
    paint_pill(snapshot, &outline, &edge);
    gtk_snapshot_append_color(snapshot, &white, &line);
    paint_pill(snapshot, &handle, &white);

    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &handle);

    for (int side = -1; side <= 1; side += 2) {
        cairo_move_to(cr, x + 4.0 * side, y - 4);
        cairo_line_to(cr, x + 8.0 * side, y);
        cairo_line_to(cr, x + 4.0 * side, y + 4);
    }
    cairo_set_source_rgb(cr, 0.2, 0.2, 0.2);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_stroke(cr);
    cairo_destroy(cr);
}

void kl_paint_caption(GtkSnapshot *snapshot, GtkWidget *widget, const char *text,
                      const graphene_rect_t *side, gboolean at_right)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, text);
    int text_width = 0;
    int text_height = 0;

    pango_layout_get_pixel_size(layout, &text_width, &text_height);

    float width = (float)text_width + 2 * CAPTION_PADDING;
    float height = (float)text_height + CAPTION_PADDING;
    float x =
        side->origin.x + (at_right ? side->size.width - CAPTION_MARGIN - width : CAPTION_MARGIN);
    float y = side->origin.y + CAPTION_MARGIN;

    if (width + 2 * CAPTION_MARGIN > side->size.width)
        return;
    paint_pill(snapshot, &GRAPHENE_RECT_INIT(x, y, width, height), &shade);
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot,
                           &GRAPHENE_POINT_INIT(x + CAPTION_PADDING, y + CAPTION_PADDING / 2));
    gtk_snapshot_append_layout(snapshot, layout, &white);
    gtk_snapshot_restore(snapshot);
}

static void paint_hairline(GtkSnapshot *snapshot, graphene_rect_t line, gboolean is_upright)
{
    gtk_snapshot_append_color(snapshot, &(GdkRGBA){ 1, 1, 1, 0.5f }, &line);
    graphene_rect_offset(&line, is_upright ? 1 : 0, is_upright ? 0 : 1);
    gtk_snapshot_append_color(snapshot, &(GdkRGBA){ 0, 0, 0, 0.2f }, &line);
}

void kl_paint_grid(GtkSnapshot *snapshot, const graphene_rect_t *bounds, int columns, int rows)
{
    graphene_point_t corner = bounds->origin;
    graphene_size_t size = bounds->size;

    for (int i = 1; i < columns; i++)
        paint_hairline(snapshot,
                       GRAPHENE_RECT_INIT(floorf(corner.x + size.width * (float)i / (float)columns),
                                          corner.y, 1, size.height),
                       TRUE);
    for (int j = 1; j < rows; j++)
        paint_hairline(snapshot,
                       GRAPHENE_RECT_INIT(corner.x,
                                          floorf(corner.y + size.height * (float)j / (float)rows),
                                          size.width, 1),
                       FALSE);
}

void kl_paint_surround(GtkSnapshot *snapshot, const graphene_rect_t *image,
                       const graphene_rect_t *frame)
{
    float left = frame->origin.x - image->origin.x;
    float top = frame->origin.y - image->origin.y;
    float widths[] = { top, image->size.width - frame->size.width - left,
                       image->size.height - frame->size.height - top, left };
    GskRoundedRect outline;

    gsk_rounded_rect_init_from_rect(&outline, image, 0);
    gtk_snapshot_append_border(snapshot, &outline, widths,
                               (GdkRGBA[]){ shade, shade, shade, shade });
}

void kl_paint_outlined(cairo_t *cr, double width)
{
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    gdk_cairo_set_source_rgba(cr, &shade);
    cairo_set_line_width(cr, width + 2);
    cairo_stroke_preserve(cr);
    gdk_cairo_set_source_rgba(cr, &white);
    cairo_set_line_width(cr, width);
    cairo_stroke(cr);
}
