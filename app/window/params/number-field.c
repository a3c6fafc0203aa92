#include "window/params/number-field.h"

#include "window/ui.h"

#include <math.h>

/* Beyond these, a number is written with an exponent. */
#define MOST_PLAIN_DECIMALS 6
#define LARGEST_PLAIN 1e10

enum {
    FEWEST_CHARS = 4,
    MOST_USUAL_CHARS = 11,
    MOST_CHARS = 21, /* a sign, ten digits, a point and nine decimals */
};

struct _KlNumberField {
    AdwBin parent;
    GtkSpinButton *spin;

    KlNumberStyle style;
    double value;
    double zoom; /* from the number shown to the spin button's, which ignores changes below 1e-10 */
    int usual_chars;
    gboolean showing;
};

G_DEFINE_FINAL_TYPE(KlNumberField, kl_number_field, ADW_TYPE_BIN)

static guint edited_signal;

static double round_to(double number, int decimals)
{
    double steps = pow(10, decimals);

    return round(number * steps) / steps + 0.0; /* never a negative zero */
}

static double round_finely(KlNumberField *self, double number)
{
    return round_to(number, self->style.decimals + self->style.more_decimals);
}

static double to_value(KlNumberField *self, double number)
{
    /* Through text, so that 33.3% is the 0.333 that a recipe would give, and not its neighbour. */
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double value = g_ascii_strtod(
        g_ascii_formatd(text, sizeof text, "%.15g", number / self->style.scale), NULL);

    return CLAMP(value, self->style.valid.min, self->style.valid.max);
}

static char *format(KlNumberField *self, double number)
{
    int decimals = self->style.decimals;

    number = round_finely(self, number);
    if (number == 0 && self->style.zero_text)
        return g_strdup(self->style.zero_text);
    if (decimals > MOST_PLAIN_DECIMALS || fabs(number) >= LARGEST_PLAIN)
        return g_strdup_printf("%.5g", number);
    while (round_to(number, decimals) != number &&
           decimals < self->style.decimals + self->style.more_decimals)
        decimals++;
    return g_strdup_printf("%.*f", decimals, number);
}

double kl_number_field_get_value(KlNumberField *self)
{
    return self->value;
}

void kl_number_field_set_value(KlNumberField *self, double value)
{
    self->value = value;
    self->showing = TRUE;
    gtk_spin_button_set_value(self->spin,
                              round_finely(self, value * self->style.scale) * self->zoom);
    self->showing = FALSE;
}

double kl_number_field_round(KlNumberField *self, double value)
{
    return to_value(self, round_to(value * self->style.scale, self->style.decimals));
}

static gboolean on_output(KlNumberField *self)
{
    g_autofree char *text = format(self, gtk_spin_button_get_value(self->spin) / self->zoom);

    if (!g_str_equal(text, gtk_editable_get_text(GTK_EDITABLE(self->spin))))
        gtk_editable_set_text(GTK_EDITABLE(self->spin), text);
    return TRUE;
}

/* Text that is no number changes nothing. Nor does the text that was shown, which leaving the field
 * reads back, and which may be a recipe's finer value cut short. */
static int on_input(KlNumberField *self, double *result)
{
    const char *typed = gtk_editable_get_text(GTK_EDITABLE(self->spin));
    g_autofree char *text = g_utf8_normalize(typed, -1, G_NORMALIZE_NFKC); /* full-width digits */
    g_autofree char *shown = format(self, gtk_spin_button_get_value(self->spin) / self->zoom);
    double turn = (self->style.valid.max - self->style.valid.min) * self->style.scale;
    char *end = NULL;
    double number = g_strtod(g_strstrip(text), &end);

    if (self->style.zero_text && !*text)
        *result = 0;
    else if (end == text || *end || !isfinite(number) || g_str_equal(text, shown))
        *result = gtk_spin_button_get_value(self->spin);
    else
        *result = (self->style.wraps ? remainder(number, turn) : number) * self->zoom;
    return TRUE;
}

static void on_value_changed(KlNumberField *self)
{
    if (self->showing)
        return;
    self->value =
        to_value(self, round_finely(self, gtk_spin_button_get_value(self->spin) / self->zoom));
    g_signal_emit(self, edited_signal, 0);
}

/* For either end of the range, so that the field keeps still while a slider is dragged. */
static int count_usual_chars(KlNumberField *self)
{
    const KlNumberStyle *style = &self->style;
    g_autofree char *least =
        format(self, round_to(style->valid.min * style->scale, style->decimals));
    g_autofree char *most =
        format(self, round_to(style->valid.max * style->scale, style->decimals));
    int chars = (int)MAX(strlen(least), strlen(most));

    if (strchr(least, 'e') || strchr(most, 'e'))
        return MOST_USUAL_CHARS;
    return CLAMP(chars, FEWEST_CHARS, MOST_USUAL_CHARS);
}

/* Otherwise the text would scroll, and what is left of it would read as another number. */
static void fit_to_text(KlNumberField *self)
{
    GtkEditable *field = GTK_EDITABLE(self->spin);
    int length = (int)MIN(g_utf8_strlen(gtk_editable_get_text(field), -1), MOST_CHARS);

    gtk_editable_set_width_chars(field, MAX(length, self->usual_chars));
    gtk_editable_set_max_width_chars(field, MAX(length, self->usual_chars));
}

KlNumberField *kl_number_field_new(const KlNumberStyle *style, const char *name)
{
    KlNumberField *self = g_object_new(KL_TYPE_NUMBER_FIELD, NULL);
    double zoom = pow(10, MAX(style->decimals - 4, 0));
    double scale = style->scale * zoom;
    GtkAdjustment *adjustment = gtk_adjustment_new(
        style->valid.min * scale, style->valid.min * scale, style->valid.max * scale,
        style->step * zoom, 10 * style->step * zoom, 0);

    self->style = *style;
    self->zoom = zoom;
    self->usual_chars = count_usual_chars(self);
    self->spin = g_object_new(GTK_TYPE_SPIN_BUTTON, "adjustment", adjustment, "wrap", style->wraps,
                              "xalign", 1.0, "valign", GTK_ALIGN_CENTER, NULL);
    kl_ui_set_accessible_name(GTK_WIDGET(self->spin), name);
    g_signal_connect_swapped(self->spin, "input", G_CALLBACK(on_input), self);
    g_signal_connect_swapped(self->spin, "output", G_CALLBACK(on_output), self);
    g_signal_connect_swapped(self->spin, "value-changed", G_CALLBACK(on_value_changed), self);
    g_signal_connect_swapped(self->spin, "changed", G_CALLBACK(fit_to_text), self);
    fit_to_text(self);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->spin));
    return self;
}

static void kl_number_field_class_init(KlNumberFieldClass *class)
{
    edited_signal = kl_signal_new(KL_TYPE_NUMBER_FIELD, "edited", G_TYPE_NONE);
}

static void kl_number_field_init(KlNumberField *self)
{
}
