#include "window/digits/score-bars.h"

#include "window/ui.h"

#include <glib/gi18n.h>

/* From here on a score is more than "0%", and has a bar that can be seen. */
#define LEAST_SHOWN_SCORE 0.0005f

typedef struct {
    GtkWidget *button;
    GtkProgressBar *bar;
    GtkLabel *percent;
} Column;

struct _KlScoreBars {
    GtkBox parent;
    KlFindings *findings;
    Column columns[KL_N_DIGITS];
};

G_DEFINE_FINAL_TYPE(KlScoreBars, kl_score_bars, GTK_TYPE_BOX)

static void show_scores(KlScoreBars *self)
{
    const KlDigitPlace *place = kl_findings_get_place(self->findings);
    KlPrediction prediction = place ? place->prediction : (KlPrediction){ KL_NO_DIGIT };

    gtk_widget_set_sensitive(GTK_WIDGET(self), place != NULL);
    kl_ui_set_css_class(GTK_WIDGET(self), "none", place && prediction.digit == KL_NO_DIGIT);
    for (int d = 0; d < KL_N_DIGITS; d++) {
        const Column *column = &self->columns[d];
        float score = prediction.scores[d];
        gboolean is_small = score >= LEAST_SHOWN_SCORE && score < 0.0995f;

        gtk_progress_bar_set_fraction(column->bar, score);
        kl_ui_label_printf(column->percent, "%.*f%%", is_small ? 1 : 0, 100 * score);
        gtk_widget_set_opacity(GTK_WIDGET(column->percent), place ? 1 : 0);
        kl_ui_set_css_class(column->button, "zero", score < LEAST_SHOWN_SCORE);
        kl_ui_set_css_class(column->button, "winning", d == prediction.digit);
        kl_ui_set_css_class(column->button, "chosen", d == kl_findings_get_digit(self->findings));
    }
}

static void on_clicked(KlScoreBars *self, GtkWidget *button)
{
    for (int d = 0; d < KL_N_DIGITS; d++) {
        if (self->columns[d].button == button)
            kl_findings_choose_digit(self->findings, d);
    }
}

static Column column_new(int digit)
{
    g_autofree char *text = g_strdup_printf("%d", digit);
    g_autofree char *name = g_strdup_printf(_("Score of %d"), digit);
    g_autofree char *purpose = g_strdup_printf(_("Show What Speaks for %d"), digit);
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 3));
    Column column = {
        g_object_new(GTK_TYPE_BUTTON, "child", box, "has-frame", FALSE, "focus-on-click", FALSE,
                     "tooltip-text", purpose, NULL),
        g_object_new(GTK_TYPE_PROGRESS_BAR, "orientation", GTK_ORIENTATION_VERTICAL, "inverted",
                     TRUE, "halign", GTK_ALIGN_CENTER, NULL),
        g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, NULL),
    };

    kl_ui_set_accessible_name(column.button, purpose);
    kl_ui_set_accessible_name(GTK_WIDGET(column.bar), name);
    gtk_widget_add_css_class(GTK_WIDGET(column.percent), "percent");
    gtk_box_append(box, GTK_WIDGET(column.percent));
    gtk_box_append(box, GTK_WIDGET(column.bar));
    gtk_box_append(box, gtk_label_new(text));
    return column;
}

void kl_score_bars_bind(KlScoreBars *self, KlFindings *findings)
{
    self->findings = findings;
    kl_follow(findings, "changed", show_scores, self);
    show_scores(self);
}

static void kl_score_bars_class_init(KlScoreBarsClass *class)
{
}

static void kl_score_bars_init(KlScoreBars *self)
{
    gtk_widget_set_css_classes(GTK_WIDGET(self), (const char *[]){ "scores", "numeric", NULL });
    gtk_box_set_homogeneous(GTK_BOX(self), TRUE);
    for (int d = 0; d < KL_N_DIGITS; d++) {
        self->columns[d] = column_new(d);
        kl_follow(self->columns[d].button, "clicked", on_clicked, self);
        gtk_box_append(GTK_BOX(self), self->columns[d].button);
    }
}
