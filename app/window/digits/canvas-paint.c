#include "window/digits/canvas-paint.h"

#include "window/digits/heat-colours.h"
#include "window/view/image-paint.h"

#include <math.h>
#include <pango/pangocairo.h>

/* In widths of the pen. */
#define GLOW_WIDTH 3.0
#define BOX_MARGIN (GLOW_WIDTH / 2)

enum {
    PICTURE_BOX_MARGIN = 4,
    BOX_RADIUS = 6,
    TAG_SIDE = 18,
    INK_LEVEL = 128
};

static GdkRGBA named_colour(const KlCanvasScene *scene, const char *name)
{
    GdkRGBA colour = { 0 };

    gtk_style_context_lookup_color(gtk_widget_get_style_context(scene->widget), name, &colour);
    return colour;
}

static cairo_t *begin(const KlCanvasScene *scene, GtkSnapshot *snapshot)
{
    return gtk_snapshot_append_cairo(
        snapshot, &GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(scene->widget),
                                      (float)gtk_widget_get_height(scene->widget)));
}

/* Curves from the middle of each step to the middle of the next, pulled toward the point between.
 */
static void trace(const KlCanvasScene *scene, cairo_t *cr)
{
    const KlStrokes *strokes = scene->strokes;

    cairo_save(cr);
    cairo_translate(cr, scene->left, scene->top);
    cairo_scale(cr, scene->scale, scene->scale);
    for (int i = 0; i < strokes->count; i++) {
        const KlStrokePoint *point = &strokes->points[i];
        gboolean last = i + 1 == strokes->count || point[1].starts_stroke;

        if (point->starts_stroke)
            cairo_move_to(cr, point->x, point->y);
        if (last)
            cairo_line_to(cr, point->x, point->y);
        else
            cairo_curve_to(cr, point->x, point->y, point->x, point->y, (point->x + point[1].x) / 2,
                           (point->y + point[1].y) / 2);
    }
    cairo_restore(cr);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
}

/* In the widget, with a margin, on whole pixels. */
static KlDigitBox frame_of(const KlCanvasScene *scene, const KlDigitPlace *place)
{
    double margin = scene->texture ? PICTURE_BOX_MARGIN : BOX_MARGIN * scene->pen_width;

    return (KlDigitBox){ round(scene->left + place->box.x * scene->scale - margin),
                         round(scene->top + place->box.y * scene->scale - margin),
                         round(place->box.width * scene->scale + 2 * margin),
                         round(place->box.height * scene->scale + 2 * margin) };
}

int kl_canvas_place_at(const KlCanvasScene *scene, double x, double y)
{
    const KlNumber *number = kl_findings_get_number(scene->findings);
    double least_distance = INFINITY;
    int found = -1;

    /* Frames may overlap. */
    for (int i = 0; i < number->count; i++) {
        KlDigitBox frame = frame_of(scene, &number->places[i]);
        double distance = fabs(x - frame.x - frame.width / 2);

        if (distance <= frame.width / 2 && distance < least_distance && y >= frame.y &&
            y <= frame.y + frame.height) {
            least_distance = distance;
            found = i;
        }
    }
    return found;
}

/* ---- The heat map ---- */

static KlDigitBox ink_bounds(const KlDigitLevels *seen)
{
    int left = KL_DIGIT_SIDE, right = 0, top = KL_DIGIT_SIDE, bottom = 0;

    for (int y = 0; y < KL_DIGIT_SIDE; y++) {
        for (int x = 0; x < KL_DIGIT_SIDE; x++) {
            if (seen->values[y * KL_DIGIT_SIDE + x] < INK_LEVEL)
                continue;
            left = MIN(left, x);
            right = MAX(right, x + 1);
            top = MIN(top, y);
            bottom = MAX(bottom, y + 1);
        }
    }
    return (KlDigitBox){ left, top, right - left, bottom - top };
}

/* Goes over to the pixels of the network's input, so that its ink lies on that of @box. */
static void enter_input(const KlCanvasScene *scene, cairo_t *cr, KlDigitBox box, KlDigitBox ink)
{
    /* The box of strokes ends in the middle of their line. */
    double side = scene->texture ? KL_DIGIT_BOX : KL_DIGIT_BOX - KL_DIGIT_PEN_WIDTH;
    double scale = fmax(fmax(box.width, box.height) * scene->scale, scene->pen_width) / side;

    cairo_translate(cr, scene->left + (box.x + box.width / 2) * scene->scale,
                    scene->top + (box.y + box.height / 2) * scene->scale);
    cairo_scale(cr, scale, scale);
    cairo_translate(cr, -(ink.x + ink.width / 2), -(ink.y + ink.height / 2));
}

/* Strokes glow in its colours, and a picture's ink is tinted. */
static void paint_heat(const KlCanvasScene *scene, cairo_t *cr, const float *heat)
{
    const KlDigitPlace *place = kl_findings_get_place(scene->findings);
    KlDigitLevels seen = *kl_findings_get_seen(scene->findings);
    KlDigitBox frame = frame_of(scene, place);
    cairo_surface_t *colours = kl_heat_colours_new(heat);

    cairo_save(cr);
    cairo_rectangle(cr, frame.x, frame.y, frame.width, frame.height);
    cairo_clip(cr);
    enter_input(scene, cr, place->box, ink_bounds(&seen));
    cairo_set_source_surface(cr, colours, 0, 0);
    if (scene->texture) {
        cairo_surface_t *ink = cairo_image_surface_create_for_data(
            seen.values, CAIRO_FORMAT_A8, KL_DIGIT_SIDE, KL_DIGIT_SIDE, KL_DIGIT_SIDE);

        cairo_mask_surface(cr, ink, 0, 0);
        cairo_surface_finish(ink); /* a recording now takes its own copy */
        cairo_surface_destroy(ink);
    } else {
        cairo_identity_matrix(cr);
        trace(scene, cr);
        cairo_set_line_width(cr, GLOW_WIDTH * scene->pen_width);
        cairo_stroke(cr);
    }
    cairo_restore(cr);
    cairo_surface_destroy(colours);
}

/* ---- Boxes ---- */

static void trace_rounded(cairo_t *cr, KlDigitBox box)
{
    double radius = fmin(BOX_RADIUS, fmin(box.width, box.height) / 2);

    cairo_new_sub_path(cr);
    cairo_arc(cr, box.x + radius, box.y + radius, radius, G_PI, 1.5 * G_PI);
    cairo_arc(cr, box.x + box.width - radius, box.y + radius, radius, -G_PI_2, 0);
    cairo_arc(cr, box.x + box.width - radius, box.y + box.height - radius, radius, 0, G_PI_2);
    cairo_arc(cr, box.x + radius, box.y + box.height - radius, radius, G_PI_2, G_PI);
    cairo_close_path(cr);
}

/* Says over the corner of @frame what was read there, in white on the present colour. */
static void paint_tag(const KlCanvasScene *scene, cairo_t *cr, KlDigitBox frame, int digit)
{
    KlDigitBox tag = { fmax(frame.x, 0), fmax(frame.y - TAG_SIDE - 3, 0), TAG_SIDE, TAG_SIDE };
    g_autofree char *markup =
        g_strdup_printf("<span font='Bold 12px'>%c</span>", kl_digit_symbol(digit));
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(scene->widget, NULL);
    PangoRectangle ink;

    trace_rounded(cr, tag);
    cairo_fill(cr);
    pango_layout_set_markup(layout, markup, -1);
    pango_layout_get_pixel_extents(layout, &ink, NULL);
    cairo_move_to(cr, tag.x + round((TAG_SIDE - ink.width) / 2.0) - ink.x,
                  tag.y + round((TAG_SIDE - ink.height) / 2.0) - ink.y);
    cairo_set_source_rgb(cr, 1, 1, 1);
    pango_cairo_show_layout(cr, layout);
    cairo_new_path(cr);
}

static void paint_box(const KlCanvasScene *scene, cairo_t *cr, const KlDigitPlace *place)
{
    static const double dashes[] = { 5, 4 };
    /* It shows on both themes, and on most pictures. */
    static const GdkRGBA grey = { 0.46f, 0.46f, 0.48f, 1 };
    gboolean is_shown = place == kl_findings_get_place(scene->findings);
    GdkRGBA colour = is_shown ? named_colour(scene, "accent_bg_color") : grey;
    KlDigitBox frame = frame_of(scene, place);
    double crisp = is_shown ? 0 : 0.5;

    gdk_cairo_set_source_rgba(cr, &colour);
    cairo_set_line_width(cr, is_shown ? 2 : 1);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_BUTT);
    cairo_set_dash(cr, dashes, place->prediction.digit == KL_NO_DIGIT ? 2 : 0, 0);
    trace_rounded(cr, (KlDigitBox){ frame.x + crisp, frame.y + crisp, frame.width, frame.height });
    cairo_stroke(cr);
    paint_tag(scene, cr, frame, place->prediction.digit);
}

/* ---- All of it ---- */

static void paint_picture(const KlCanvasScene *scene, GtkSnapshot *snapshot)
{
    graphene_rect_t bounds =
        GRAPHENE_RECT_INIT((float)scene->left, (float)scene->top,
                           (float)(gdk_texture_get_width(scene->texture) * scene->scale),
                           (float)(gdk_texture_get_height(scene->texture) * scene->scale));

    /* Ink of any colour on a transparent ground shows against this. */
    kl_paint_checkerboard(snapshot, &bounds);
    gtk_snapshot_append_texture(snapshot, scene->texture, &bounds);
}

void kl_canvas_paint(const KlCanvasScene *scene, GtkSnapshot *snapshot)
{
    const KlNumber *number = kl_findings_get_number(scene->findings);
    const float *heat = kl_findings_get_heat(scene->findings);
    GdkRGBA ink;

    if (scene->texture)
        paint_picture(scene, snapshot);
    else if (scene->strokes->count == 0)
        return;

    cairo_t *cr = begin(scene, snapshot);

    if (heat)
        paint_heat(scene, cr, heat);
    gtk_style_context_get_color(gtk_widget_get_style_context(scene->widget), &ink);
    gdk_cairo_set_source_rgba(cr, &ink);
    trace(scene, cr);
    cairo_set_line_width(cr, scene->pen_width);
    cairo_stroke(cr);
    for (int i = 0; i < number->count; i++)
        paint_box(scene, cr, &number->places[i]);
    cairo_destroy(cr);
}

void kl_canvas_paint_pen(const KlCanvasScene *scene, GtkSnapshot *snapshot, double x, double y,
                         gboolean is_down)
{
    cairo_t *cr = begin(scene, snapshot);
    GdkRGBA colour = named_colour(scene, "accent_color");

    gdk_cairo_set_source_rgba(cr, &colour);
    cairo_arc(cr, x, y, scene->pen_width * 0.8, 0, 2 * G_PI);
    if (is_down)
        cairo_fill_preserve(cr);
    cairo_stroke(cr);
    cairo_destroy(cr);
}
