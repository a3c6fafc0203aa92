#include "window/digits/score-bars.h"

#include "window/ui.h"

#include <glib/gi18n.h>

typedef struct {
    GtkWidget *box;
    GtkProgressBar *bar;
    GtkLabel *percent;
} Row;

struct _KlScoreBars {
    GtkBox parent;
    GtkLabel *winner;
    Row rows[KL_N_DIGITS];
};

G_DEFINE_FINAL_TYPE(KlScoreBars, kl_score_bars, GTK_TYPE_BOX)

void kl_score_bars_show(KlScoreBars *self, const KlPrediction *prediction)
{
    gboolean blank = prediction->digit == KL_NO_DIGIT;
    g_autofree char *spoken = blank ? g_strdup(_("No prediction"))
                                    : g_strdup_printf(_("Prediction: %d"), prediction->digit);

    if (blank)
        kl_ui_label_printf(self->winner, "?");
    else
        kl_ui_label_printf(self->winner, "%d", prediction->digit);
    kl_ui_set_accessible_name(GTK_WIDGET(self->winner), spoken);
    kl_ui_set_css_class(GTK_WIDGET(self->winner), "blank", blank);
    for (int d = 0; d < KL_N_DIGITS; d++) {
        gtk_progress_bar_set_fraction(self->rows[d].bar, prediction->scores[d]);
        kl_ui_label_printf(self->rows[d].percent, "%.1f%%", 100 * prediction->scores[d]);
        gtk_widget_set_opacity(GTK_WIDGET(self->rows[d].percent), blank ? 0 : 1);
        kl_ui_set_css_class(self->rows[d].box, "winning", d == prediction->digit);
    }
}

static Row row_new(int digit)
{
    g_autofree char *text = g_strdup_printf("%d", digit);
    g_autofree char *name = g_strdup_printf(_("Score of %d"), digit);
    Row row = {
        gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10),
        g_object_new(GTK_TYPE_PROGRESS_BAR, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, NULL),
        g_object_new(GTK_TYPE_LABEL, "width-chars", 7, "xalign", 1.0f, NULL),
    };

    kl_ui_set_accessible_name(GTK_WIDGET(row.bar), name);
    gtk_box_append(GTK_BOX(row.box), gtk_label_new(text));
    gtk_box_append(GTK_BOX(row.box), GTK_WIDGET(row.bar));
    gtk_box_append(GTK_BOX(row.box), GTK_WIDGET(row.percent));
    return row;
}

static void kl_score_bars_class_init(KlScoreBarsClass *class)
{
}

static void kl_score_bars_init(KlScoreBars *self)
{
    gtk_widget_set_css_classes(GTK_WIDGET(self), (const char *[]){ "scores", "numeric", NULL });
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
    gtk_box_set_spacing(GTK_BOX(self), 8);
    self->winner = GTK_LABEL(gtk_label_new(NULL));
    gtk_widget_add_css_class(GTK_WIDGET(self->winner), "winner");
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->winner));
    for (int d = 0; d < KL_N_DIGITS; d++) {
        self->rows[d] = row_new(d);
        gtk_box_append(GTK_BOX(self), self->rows[d].box);
    }
    kl_score_bars_show(self, &(KlPrediction){ KL_NO_DIGIT });
}
