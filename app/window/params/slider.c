#include "window/params/slider.h"

#include "window/ui.h"

#include <math.h>

/* At the end of a length's slider, a pixel of dragging is this many times as much as at zero. */
#define LENGTH_STRETCH 16.0

#define TROUGH_ALPHA 0.15f
#define MARK_ALPHA 0.5f

/* In GTK's pixels. */
enum {
    MARK_WIDTH = 2,
    MARK_HEIGHT = 14,
    ZERO_PULL = 2, /* GTK's own marks pull from so far that small values are out of reach */
};

/* The adjustment has the parameter's ends, and in between it says where the knob is. */
struct _KlSlider {
    GtkScale parent;
    const KlParam *param;
    KlRange ends;
    double knee; /* of a length: the scale is even below it and logarithmic above. Else 0 */
    double number, position; /* the second is the adjustment's value for the first */
};

G_DEFINE_FINAL_TYPE(KlSlider, kl_slider, GTK_TYPE_SCALE)

static guint edited_signal;

/* ---- Numbers and places ---- */

static gboolean is_signed(KlSlider *self)
{
    return self->ends.min < 0 && self->ends.max > 0;
}

static double bend(KlSlider *self, double number)
{
    return self->knee > 0 ? copysign(log1p(fabs(number) / self->knee), number) : number;
}

static double unbend(KlSlider *self, double bent)
{
    return self->knee > 0 ? copysign(expm1(fabs(bent)) * self->knee, bent) : bent;
}

/* From 0 at the lower end to 1 at the upper. */
static double place_of(KlSlider *self, double number)
{
    double first = bend(self, self->ends.min);

    return CLAMP((bend(self, number) - first) / (bend(self, self->ends.max) - first), 0, 1);
}

static double number_at(KlSlider *self, double place)
{
    double first = bend(self, self->ends.min);

    if (place <= 0 || place >= 1)
        return place <= 0 ? self->ends.min : self->ends.max;
    return unbend(self, first + place * (bend(self, self->ends.max) - first));
}

static GdkRectangle trough_of(KlSlider *self)
{
    GdkRectangle trough;

    gtk_range_get_range_rect(GTK_RANGE(self), &trough);
    return trough;
}

double kl_slider_get_number(KlSlider *self)
{
    return self->number;
}

void kl_slider_set_number(KlSlider *self, double number)
{
    KlRange ends = self->ends;

    self->number = CLAMP(number, ends.min, ends.max);
    self->position = fmin(ends.min + place_of(self, number) * (ends.max - ends.min), ends.max);
    gtk_range_set_value(GTK_RANGE(self), self->position);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_VALUE_NOW,
                                   self->number, -1);
}

/* ---- Editing ---- */

static void edit(KlSlider *self, double number)
{
    kl_slider_set_number(self, number);
    g_signal_emit(self, edited_signal, 0);
}

/* The pointer chooses a place, and a key takes a step that is the same anywhere. */
static gboolean kl_slider_change_value(GtkRange *range, GtkScrollType scroll, double wanted)
{
    KlSlider *self = KL_SLIDER(range);
    double place = (wanted - self->ends.min) / (self->ends.max - self->ends.min);
    gboolean is_near_zero =
        is_signed(self) && fabs(place - place_of(self, 0)) * trough_of(self).width <= ZERO_PULL;

    if (scroll == GTK_SCROLL_JUMP || scroll == GTK_SCROLL_START || scroll == GTK_SCROLL_END)
        edit(self, is_near_zero ? 0 : number_at(self, place));
    else
        edit(self, self->number + wanted - gtk_range_get_value(range));
    return TRUE;
}

/* That leaves a screen reader, which names the number itself. */
static void kl_slider_value_changed(GtkRange *range)
{
    if (gtk_range_get_value(range) != KL_SLIDER(range)->position)
        edit(KL_SLIDER(range), gtk_range_get_value(range));
}

/* ---- Drawing ---- */

static float x_at(KlSlider *self, const graphene_rect_t *trough, double place)
{
    gboolean is_mirrored = gtk_widget_get_direction(GTK_WIDGET(self)) == GTK_TEXT_DIR_RTL;

    return trough->origin.x + trough->size.width * (float)(is_mirrored ? 1 - place : place);
}

static GdkRGBA faded_text_color(KlSlider *self, float alpha)
{
    GdkRGBA color;

    gtk_style_context_get_color(gtk_widget_get_style_context(GTK_WIDGET(self)), &color);
    color.alpha *= alpha;
    return color;
}

static void draw_colors(KlSlider *self, GtkSnapshot *snapshot, const graphene_rect_t *trough)
{
    GskColorStop stops[KL_MAX_PARAM_COLORS];
    int count = self->param->n_colors;

    for (int i = 0; i < count; i++) {
        guint32 rgb = self->param->colors[i];

        stops[i] = (GskColorStop){ (float)i / (float)(count - 1),
                                   { (float)(rgb >> 16) / 255, (float)(rgb >> 8 & 0xff) / 255,
                                     (float)(rgb & 0xff) / 255, 1 } };
    }
    gtk_snapshot_append_linear_gradient(
        snapshot, trough, &GRAPHENE_POINT_INIT(x_at(self, trough, 0), 0),
        &GRAPHENE_POINT_INIT(x_at(self, trough, 1), 0), stops, count);
}

/* Filling it from the left would make zero look like half. */
static void draw_fill_from_zero(KlSlider *self, GtkSnapshot *snapshot,
                                const graphene_rect_t *trough)
{
    GdkRGBA color = faded_text_color(self, TROUGH_ALPHA);
    float zero = x_at(self, trough, place_of(self, 0));
    float knob = x_at(self, trough, place_of(self, self->number));

    gtk_snapshot_append_color(snapshot, &color, trough);
    gtk_style_context_lookup_color(gtk_widget_get_style_context(GTK_WIDGET(self)),
                                   "accent_bg_color", &color);
    gtk_snapshot_append_color(snapshot, &color,
                              &GRAPHENE_RECT_INIT(fminf(zero, knob), trough->origin.y,
                                                  fabsf(knob - zero), trough->size.height));
}

static void draw_zero(KlSlider *self, GtkSnapshot *snapshot, const graphene_rect_t *trough)
{
    GdkRGBA color = faded_text_color(self, MARK_ALPHA);
    float left = roundf(x_at(self, trough, place_of(self, 0)) - MARK_WIDTH / 2.0f);
    float top = trough->origin.y + (trough->size.height - MARK_HEIGHT) / 2;

    gtk_snapshot_append_color(snapshot, &color,
                              &GRAPHENE_RECT_INIT(left, top, MARK_WIDTH, MARK_HEIGHT));
}

/* The style makes GTK's own trough clear wherever this draws one. */
static void kl_slider_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlSlider *self = KL_SLIDER(widget);
    GdkRectangle box = trough_of(self);
    GskRoundedRect trough;

    gsk_rounded_rect_init_from_rect(
        &trough, &GRAPHENE_RECT_INIT(box.x, box.y, box.width, box.height), (float)box.height / 2);
    if (is_signed(self))
        draw_zero(self, snapshot, &trough.bounds);
    gtk_snapshot_push_rounded_clip(snapshot, &trough);
    if (self->param->colors)
        draw_colors(self, snapshot, &trough.bounds);
    else if (is_signed(self))
        draw_fill_from_zero(self, snapshot, &trough.bounds);
    gtk_snapshot_pop(snapshot);
    GTK_WIDGET_CLASS(kl_slider_parent_class)->snapshot(widget, snapshot);
}

/* ---- The object ---- */

KlSlider *kl_slider_new(const KlParam *param, double scale, double step)
{
    KlRange ends = { param->slider.min * scale, param->slider.max * scale };
    double page = step * ceil((ends.max - ends.min) / step / 10);
    KlSlider *self = g_object_new(KL_TYPE_SLIDER, NULL);

    self->param = param;
    self->ends = ends;
    if (param->unit == KL_UNIT_PIXELS)
        self->knee = fmax(-ends.min, ends.max) / (LENGTH_STRETCH - 1);
    self->number = self->position = ends.min;
    gtk_range_set_adjustment(GTK_RANGE(self),
                             gtk_adjustment_new(ends.min, ends.min, ends.max, step, page, 0));
    if (param->colors || is_signed(self)) {
        gtk_scale_set_has_origin(GTK_SCALE(self), FALSE);
        gtk_widget_add_css_class(GTK_WIDGET(self), param->colors ? "colored" : "signed");
    }
    return self;
}

static void kl_slider_class_init(KlSliderClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = kl_slider_snapshot;
    GTK_RANGE_CLASS(class)->change_value = kl_slider_change_value;
    GTK_RANGE_CLASS(class)->value_changed = kl_slider_value_changed;
    edited_signal = kl_signal_new(KL_TYPE_SLIDER, "edited", G_TYPE_NONE);
}

static void kl_slider_init(KlSlider *self)
{
}
