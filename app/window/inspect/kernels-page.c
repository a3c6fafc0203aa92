#include "window/inspect/kernels-page.h"

#include "window/inspect/wording.h"

#include <glib/gi18n.h>

#define N_COLUMNS 5

struct _KlKernelsPage {
    KlStudyPage parent;
    GtkGrid *table;
    GtkLabel *note;
};

G_DEFINE_FINAL_TYPE(KlKernelsPage, kl_kernels_page, KL_TYPE_STUDY_PAGE)

static void add_row(KlKernelsPage *self, int row, const char *const *cells)
{
    for (int column = 0; column < N_COLUMNS; column++) {
        const char *style = column == 0 ? "monospace" : "numeric";
        GtkLabel *label =
            kl_grid_add_label(self->table, column, row, cells[column], row ? style : "dim-label");

        g_object_set(label, "xalign", column ? 1.0 : 0.0, "hexpand", column == 0, NULL);
        if (column == 0 || row == 0)
            kl_ui_label_cut_to_fit(label);
    }
}

static char *format_rate(double rate)
{
    return isnan(rate) ? g_strdup("–") : g_strdup_printf("%.*f", rate < 1 ? 2 : rate < 100, rate);
}

static void add_kernel(KlKernelsPage *self, int row, const KlKernelTime *time, double copy_rate)
{
    double rate = kl_gigabytes_per_s(time->launch.moved_bytes, time->elapsed_ms);
    double percent = 100 * rate / copy_rate;
    g_autofree char *elapsed = kl_ui_format_duration(time->elapsed_ms);
    g_autofree char *group = kl_group_describe(time->launch.group);
    g_autofree char *moved = format_rate(rate);
    g_autofree char *share =
        isnan(percent) ? g_strdup("–") : g_strdup_printf("%.*f%%", percent < 10, percent);

    add_row(self, row, (const char *[]){ time->kernel, elapsed, group, moved, share });
}

static const char *update(KlStudyPage *page, const KlStudyState *state)
{
    KlKernelsPage *self = KL_KERNELS_PAGE(page);
    const KlLabAnswer *lap = &state->findings[KL_FINDING_LAP];

    if (!lap->journal)
        return lap->failure ? lap->failure : _("Measuring…");

    g_autofree char *copy = format_rate(lap->copy_gb_per_s);

    kl_grid_empty(self->table);
    add_row(self, 0,
            /* Translators: a kernel's speed, as a percentage of a plain copy's. */
            (const char *[]){ _("Kernel"), _("Time"), _("Group"), "GB/s", _("Of a Copy") });
    for (guint i = 0; i < lap->journal->kernels->len; i++)
        add_kernel(self, (int)i + 1, kl_journal_kernel(lap->journal, i), lap->copy_gb_per_s);
    kl_ui_set_css_class(GTK_WIDGET(self->table), "outdated", state->is_busy);
    kl_ui_label_printf(self->note,
                       _("For the whole picture on %s, where a plain copy moves %s GB/s."),
                       lap->device.name, copy);
    return NULL;
}

static void kl_kernels_page_class_init(KlKernelsPageClass *class)
{
    KL_STUDY_PAGE_CLASS(class)->update = update;
}

static void kl_kernels_page_init(KlKernelsPage *self)
{
    self->table = g_object_new(GTK_TYPE_GRID, "column-spacing", 14, "row-spacing", 4, NULL);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->table));
    self->note = kl_study_page_add_note(KL_STUDY_PAGE(self), "dim-label");
}
