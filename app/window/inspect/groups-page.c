#include "window/inspect/groups-page.h"

#include "window/inspect/group-plot.h"
#include "window/inspect/wording.h"

#include <glib/gi18n.h>

struct _KlGroupsPage {
    KlStudyPage parent;
    KlGroupPlot *plot;
    GtkGrid *legend;
    GtkLabel *note;
};

G_DEFINE_FINAL_TYPE(KlGroupsPage, kl_groups_page, KL_TYPE_STUDY_PAGE)

static KlGroupCurve *enter_curve(GArray *curves, const char *kernel)
{
    for (guint i = 0; i < curves->len; i++) {
        if (g_str_equal(g_array_index(curves, KlGroupCurve, i).kernel, kernel))
            return &g_array_index(curves, KlGroupCurve, i);
    }
    g_array_append_vals(curves, &(KlGroupCurve){ kernel }, 1);
    return &g_array_index(curves, KlGroupCurve, curves->len - 1);
}

/* They borrow their names from the @laps. */
static GArray *find_curves(const KlLabAnswer *laps)
{
    GArray *curves = g_array_new(FALSE, FALSE, sizeof(KlGroupCurve));

    for (int place = 0; place < KL_N_USUAL_GROUPS; place++) {
        for (guint i = 0; laps[place].journal && i < laps[place].journal->kernels->len; i++) {
            const KlKernelTime *time = kl_journal_kernel(laps[place].journal, i);

            if (time->launch.group.width == 0)
                continue;

            KlGroupCurve *curve = enter_curve(curves, time->kernel);

            if (kl_kernel_took_group(time, kl_usual_groups[place])) {
                curve->ms[place] = time->elapsed_ms;
                curve->groups[place] = time->launch.group;
            }
        }
    }
    return curves;
}

static char *describe_curve(const KlGroupCurve *curve, gboolean is_complete)
{
    int best = -1;
    int count = 0;

    for (int place = 0; place < KL_N_USUAL_GROUPS; place++) {
        if (curve->groups[place].width > 0 && (count++ == 0 || curve->ms[place] < curve->ms[best]))
            best = place;
    }
    if (!is_complete)
        return g_strdup("");
    if (count < 2)
        return g_strdup(_("Its work-group is fixed"));

    g_autofree char *group = kl_group_describe(curve->groups[best]);
    g_autofree char *elapsed = kl_ui_format_duration(curve->ms[best]);

    /* Translators: the size of a work-group, and a time. */
    return g_strdup_printf(_("Fastest at %s: %s"), group, elapsed);
}

static void show_legend(KlGroupsPage *self, const GArray *curves, gboolean is_complete)
{
    for (int i = 0; i < (int)curves->len; i++) {
        const KlGroupCurve *curve = &g_array_index(curves, KlGroupCurve, i);
        g_autofree char *dot =
            g_strdup_printf("<span color='%s'>●</span>", kl_group_plot_colour(i));
        g_autofree char *verdict = describe_curve(curve, is_complete);
        GtkLabel *name = kl_grid_add_label(self->legend, 1, i, curve->kernel, "monospace");

        gtk_label_set_markup(kl_grid_add_label(self->legend, 0, i, "", NULL), dot);
        kl_ui_label_cut_to_fit(name);
        gtk_widget_set_hexpand(GTK_WIDGET(name), TRUE);
        gtk_label_set_xalign(kl_grid_add_label(self->legend, 2, i, verdict, "numeric"), 1);
    }
}

static void add_warning(KlGroupsPage *self, int row, const char *text)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE,
                                    "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);

    gtk_widget_add_css_class(label, "warning");
    gtk_grid_attach(self->legend, label, 0, row, 3, 1);
}

/* Only the first failure, as the larger groups mostly fail for the same reason. */
static void show_troubles(KlGroupsPage *self, int row, const KlLabAnswer *laps)
{
    g_autoptr(GString) changing = g_string_new(NULL);
    g_autofree char *failure = NULL;

    for (int place = 0; place < KL_N_USUAL_GROUPS; place++) {
        const char *message = laps[place].failure;
        int items = kl_usual_groups[place].width * kl_usual_groups[place].height;

        if (laps[place].difference > 0)
            g_string_append_printf(changing, "%s%d", changing->len ? ", " : "", items);
        if (message && !failure)
            failure = g_strdup_printf(_("With %d items in a group: %.*s"), items,
                                      (int)strcspn(message, "\n"), message);
    }

    g_autofree char *change =
        g_strdup_printf(_("The picture changes with groups of these sizes: %s"), changing->str);

    if (changing->len > 0)
        add_warning(self, row++, change);
    if (failure)
        add_warning(self, row, failure);
}

static const char *update(KlStudyPage *page, const KlStudyState *state)
{
    KlGroupsPage *self = KL_GROUPS_PAGE(page);
    const KlLabAnswer *laps = &state->findings[KL_FINDING_FIRST_GROUP];
    g_autoptr(GArray) curves = find_curves(laps);

    if (curves->len == 0 && state->is_busy)
        return _("Measuring…");
    if (curves->len == 0)
        return laps[0].failure ? laps[0].failure : _("No kernel of this filter has work-groups.");
    kl_group_plot_show(self->plot, curves);
    kl_grid_empty(self->legend);
    show_legend(self, curves, !state->is_busy);
    show_troubles(self, (int)curves->len, laps);
    for (int place = 0; place < KL_N_USUAL_GROUPS; place++) {
        if (laps[place].journal)
            kl_ui_label_printf(self->note, _("Time against the items in a work-group, on %s."),
                               laps[place].device.name);
    }
    return NULL;
}

static void kl_groups_page_class_init(KlGroupsPageClass *class)
{
    KL_STUDY_PAGE_CLASS(class)->update = update;
}

static void kl_groups_page_init(KlGroupsPage *self)
{
    self->plot = g_object_new(KL_TYPE_GROUP_PLOT, "vexpand", TRUE, NULL);
    self->legend = g_object_new(GTK_TYPE_GRID, "column-spacing", 6, "row-spacing", 2, NULL);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->plot));
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->legend));
    self->note = kl_study_page_add_note(KL_STUDY_PAGE(self), "dim-label");
}
