#include "window/inspect/race-page.h"

#include <glib/gi18n.h>

/* Two runs of one version differ by about this much. */
#define LEAST_LEAD 1.1

struct _KlRacePage {
    KlStudyPage parent;
    GtkWidget *unpin, *outcome;
    GtkGrid *times;
    GtkLabel *verdict, *note;
    GtkImage *map;
};

G_DEFINE_FINAL_TYPE(KlRacePage, kl_race_page, KL_TYPE_STUDY_PAGE)

static void on_pin_clicked(KlStudyPage *page)
{
    kl_study_pin(kl_study_page_models(page)->study);
}

static void on_unpin_clicked(KlRacePage *self)
{
    gtk_widget_grab_focus(gtk_widget_get_prev_sibling(self->unpin));
    kl_study_unpin(kl_study_page_models(KL_STUDY_PAGE(self))->study);
}

/* Converting pixels for a kernel is not the doing of its code, and may take far longer. */
static double kernels_ms(const KlLabAnswer *lap)
{
    double total_ms = DBL_MIN;

    for (guint i = 0; i < lap->journal->kernels->len; i++)
        total_ms += kl_journal_kernel(lap->journal, i)->elapsed_ms;
    return total_ms;
}

static void add_time(KlRacePage *self, int row, const char *role, const char *name,
                     const KlLabAnswer *lap)
{
    g_autofree char *elapsed = lap->journal ? kl_ui_format_duration(kernels_ms(lap)) : NULL;
    GtkLabel *label = kl_grid_add_label(self->times, 1, row, name, NULL);

    kl_grid_add_label(self->times, 0, row, role, "dim-label");
    kl_ui_label_cut_to_fit(label);
    gtk_widget_set_hexpand(GTK_WIDGET(label), TRUE);
    gtk_label_set_xalign(kl_grid_add_label(self->times, 2, row, elapsed ? elapsed : "–", "numeric"),
                         1);
}

static char *compare_times(double edited_ms, double pinned_ms)
{
    if (pinned_ms > edited_ms * LEAST_LEAD)
        return g_strdup_printf(_("The edited version is %.1f times as fast."),
                               pinned_ms / edited_ms);
    if (edited_ms > pinned_ms * LEAST_LEAD)
        return g_strdup_printf(_("The pinned version is %.1f times as fast."),
                               edited_ms / pinned_ms);
    return g_strdup(_("They are about as fast."));
}

static char *compare_pictures(double difference)
{
    if (difference == 0)
        return g_strdup(_("Their pictures are the same."));
    if (isinf(difference))
        return g_strdup(_("Their pictures have different sizes."));
    return g_strdup_printf(_("Their pictures differ by up to %.3g of 255 levels."), difference);
}

static void show_verdict(KlRacePage *self, const KlLabAnswer *edited, const KlLabAnswer *pinned)
{
    const char *failure = edited->failure ? edited->failure : pinned->failure;

    if (!edited->journal || !pinned->journal) {
        gtk_label_set_text(self->verdict, failure ? failure : _("Measuring…"));
        gtk_label_set_text(self->note, "");
        return;
    }

    g_autofree char *times = compare_times(kernels_ms(edited), kernels_ms(pinned));
    g_autofree char *pictures = compare_pictures(pinned->difference);

    kl_ui_label_printf(self->verdict, "%s\n%s", times, pictures);
    kl_ui_label_printf(self->note, _("The time of all kernels, for the whole picture on %s."),
                       edited->device.name);
}

static const char *update(KlStudyPage *page, const KlStudyState *state)
{
    KlRacePage *self = KL_RACE_PAGE(page);
    const KlLabAnswer *edited = &state->findings[KL_FINDING_LAP];
    const KlLabAnswer *pinned = &state->findings[KL_FINDING_PINNED_LAP];
    KlEditSession *session = kl_workbench_get_edited(kl_study_page_models(page)->workbench);
    g_autoptr(GdkTexture) map =
        pinned->map ? kl_ui_texture_new(pinned->map_size, pinned->map) : NULL;

    gtk_widget_set_visible(self->unpin, state->pinned_name != NULL);
    gtk_image_set_from_paintable(self->map, GDK_PAINTABLE(map));
    gtk_widget_set_visible(GTK_WIDGET(self->map), map != NULL);
    kl_ui_set_css_class(self->outcome, "outdated", state->is_busy);
    kl_grid_empty(self->times);
    if (!state->pinned_name || !session) {
        gtk_label_set_text(self->verdict,
                           _("Pin this version. Then change the code or edit another "
                             "filter, and see which is faster and how their "
                             "pictures differ."));
        gtk_label_set_text(self->note, "");
        return NULL;
    }
    add_time(self, 0, _("Pinned"), state->pinned_name, pinned);
    add_time(self, 1, C_("version of a filter", "Edited"), kl_edit_session_state(session)->name,
             edited);
    show_verdict(self, edited, pinned);
    return NULL;
}

static void kl_race_page_class_init(KlRacePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    KL_STUDY_PAGE_CLASS(class)->update = update;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("inspect/race-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlRacePage, unpin);
    gtk_widget_class_bind_template_child(widget_class, KlRacePage, outcome);
    gtk_widget_class_bind_template_child(widget_class, KlRacePage, times);
    gtk_widget_class_bind_template_child(widget_class, KlRacePage, verdict);
    gtk_widget_class_bind_template_child(widget_class, KlRacePage, map);
    gtk_widget_class_bind_template_callback(widget_class, on_pin_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_unpin_clicked);
}

static void kl_race_page_init(KlRacePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    self->note = kl_study_page_add_note(KL_STUDY_PAGE(self), "dim-label");
}
