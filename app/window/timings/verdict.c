#include "window/timings/verdict.h"

#include "window/timings/timing-row.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

/* A row that there is not will never have a time. */
static const KlComparisonRow *row_at(const GArray *rows, guint index)
{
    static const KlComparisonRow none = { 0 };

    return index < rows->len ? &g_array_index(rows, KlComparisonRow, index) : &none;
}

static gboolean has_time(const KlComparisonRow *row)
{
    return row->timed && row->result.cost.compute_ms > 0;
}

static char *compare_with_gpu(const KlComparisonRow *cpu, const KlComparisonRow *gpu)
{
    double cpu_ms = cpu->result.cost.compute_ms;
    double gpu_ms = gpu->result.cost.compute_ms;
    double moved_ms = kl_cost_total_ms(&gpu->result.cost);
    g_autofree char *alone = kl_format_ratio(fmax(cpu_ms / gpu_ms, gpu_ms / cpu_ms));
    g_autofree char *moved = kl_format_ratio(fmax(cpu_ms / moved_ms, moved_ms / cpu_ms));

    if (gpu_ms > cpu_ms)
        return g_strdup_printf(_("The CPU computes this %s as fast as the GPU."), alone);
    if (moved_ms > cpu_ms)
        return g_strdup_printf(_("The GPU computes this %s as fast as the CPU, but with transfers "
                                 "the CPU wins by %s."),
                               alone, moved);
    return g_strdup_printf(_("The GPU computes this %s as fast as the CPU, or %s with transfers."),
                           alone, moved);
}

static const KlComparisonRow *find_fastest(const GArray *rows)
{
    const KlComparisonRow *fastest = NULL;

    for (guint i = 0; i < rows->len; i++) {
        const KlComparisonRow *row = row_at(rows, i);

        if (has_time(row) && (!fastest || kl_cost_total_ms(&row->result.cost) <
                                              kl_cost_total_ms(&fastest->result.cost)))
            fastest = row;
    }
    return fastest;
}

static char *name_fastest(const KlComparisonRow *fastest, const KlComparisonRow *reference)
{
    double total_ms = kl_cost_total_ms(&fastest->result.cost);
    const char *title = kl_device_title(&fastest->device);
    g_autofree char *time = kl_ui_format_duration(total_ms);

    if (fastest == reference || !has_time(reference))
        /* Translators: a backend and its time, as in "Fastest: CPU, in 12 ms." */
        return g_strdup_printf(_("Fastest: %s, in %s."), title, time);

    g_autofree char *ratio = kl_format_ratio(reference->result.cost.compute_ms / total_ms);

    /* Translators: as in "Fastest: CPU, in 12 ms, which is 80× as fast as the reference." */
    return g_strdup_printf(_("Fastest: %s, in %s, which is %s as fast as the reference."), title,
                           time, ratio);
}

char *kl_verdict_new(const KlComparison *comparison)
{
    const GArray *rows = kl_comparison_rows(comparison);
    const KlComparisonRow *cpu = row_at(rows, KL_ROW_CPU);
    const KlComparisonRow *opencl = row_at(rows, KL_ROW_FIRST_OPENCL);
    const KlComparisonRow *fastest = find_fastest(rows);

    if (opencl->device.is_gpu && has_time(cpu) && has_time(opencl))
        return compare_with_gpu(cpu, opencl);
    if (fastest && (cpu->timed || cpu->failure))
        return name_fastest(fastest, row_at(rows, KL_ROW_REFERENCE));
    if (cpu->timed)
        return g_strdup(_("There is no filter to time."));
    return g_strdup(kl_comparison_is_done(comparison) ? _("No backend could be timed.")
                                                      : _("Timing each backend…"));
}

/* Whoever has only PoCL should not take its row for a GPU's. */
char *kl_verdict_advice_new(const KlComparison *comparison)
{
    const GArray *rows = kl_comparison_rows(comparison);

    if (rows->len == 0 || kl_comparison_failure(comparison))
        return g_strdup(kl_comparison_failure(comparison));
    if (rows->len == KL_ROW_FIRST_OPENCL)
        return g_strdup(kl_cl_install_advice(FALSE));
    if (row_at(rows, KL_ROW_FIRST_OPENCL)->device.is_gpu)
        return NULL;
    return g_strjoin(
        "\n", _("OpenCL runs on the processor here, so its row is no guide to a GPU’s speed."),
        kl_cl_install_advice(TRUE), NULL);
}
