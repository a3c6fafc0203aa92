/* What the compiler proves wins over a hint, and a hint that it disproves is ignored. One that it
 * can do neither with is trusted. */
#include "mfg/backends/bundle.h"
#include "scripts/hints.h"
#include "scripts/mfg/mfg-filter.h"

#include <glib/gi18n-lib.h>

int kl_mfg_job_halo(const KlJob *job)
{
    const KlHalo *halo = ((const KlScript *)job->filter)->hints->halo;

    return halo ? kl_halo_for_job(halo, job) : -1;
}

void kl_mfg_job_values(const KlJob *job, double values[KL_MAX_VALUES])
{
    for (int p = 0; p < job->filter->n_params; p++) {
        for (int i = 0; i < kl_param_count_values(&job->filter->params[p]); i++)
            *values++ = kl_script_value(job, p, i);
    }
}

/* A buffer cannot be empty, so a filter that reads nothing is given one pixel. */
static KlRect input_rect(const KlJob *job)
{
    double values[KL_MAX_VALUES];

    if (job->filter->source->shown_tensor)
        return kl_rect_of(job->input);
    kl_mfg_job_values(job, values);

    KlRect rect = kl_mfg_find_input_rect(kl_mfg_filter_program(job->filter), job->input, values,
                                         job->area, kl_mfg_job_halo(job));

    return rect.width > 0 ? rect : (KlRect){ job->area.x, job->area.y, 1, 1 };
}

/* What the hint says at the initial values, or with each slider at its greatest. */
static int probe_halo(const KlFilter *filter, gboolean greatest, double values[KL_MAX_VALUES])
{
    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];
        double *value = values + kl_param_offset(filter->params, p);

        memcpy(value, param->initial, kl_param_value_bytes(param));
        if (greatest && kl_param_count_values(param) == 1)
            *value = param->valid.max;
    }
    return kl_mfg_job_halo(
        &(KlJob){ filter, .values = values, .input = { KL_MFG_PROBED_SIDE, KL_MFG_PROBED_SIDE } });
}

static void weigh_halo(KlScript *script, KlDiagnostics *diagnostics)
{
    const KlMfgProgram *program = kl_mfg_filter_program(&script->filter);
    KlHints *hints = script->hints;
    double values[KL_MAX_VALUES];

    for (int greatest = FALSE; hints->halo && greatest <= TRUE; greatest++) {
        int halo = probe_halo(&script->filter, greatest, values);

        if (kl_mfg_find_reach(program, KL_MFG_PROBED_SIDE, values, 0).certain <= halo)
            continue;
        kl_diagnostics_add(
            diagnostics, KL_SEVERITY_WARNING, script->source->text, hints->halo_span,
            _("The filter reads farther than this hint says, so the hint is ignored. "
              "Kernlens works the halo out by itself"));
        hints->halo = NULL;
        hints->has_drafts = FALSE;
    }
}

static KlMfgFacts find_facts(const KlFilter *filter)
{
    double values[KL_MAX_VALUES];

    for (const KlBundledFilter *bundled = kl_bundled_filters; filter->bundled && bundled->id;
         bundled++) {
        if (g_str_equal(bundled->id, filter->id))
            return bundled->facts;
    }
    return kl_mfg_find_facts(kl_mfg_filter_program(filter), probe_halo(filter, FALSE, values));
}

/* Our own hints are weighed by the tests, which spares every start that time. */
static gboolean trusts_alpha_hint(const KlScript *script, KlDiagnostics *diagnostics)
{
    const KlHints *hints = script->hints;

    if (!hints->keeps_alpha || script->filter.bundled ||
        !kl_mfg_loses_alpha(kl_mfg_filter_program(&script->filter)))
        return hints->keeps_alpha;
    kl_diagnostics_add(
        diagnostics, KL_SEVERITY_WARNING, script->source->text, hints->alpha_span,
        _("The filter can make an opaque image transparent, so this hint is ignored"));
    return FALSE;
}

void kl_mfg_weigh_hints(KlScript *script, KlParam *params, KlDiagnostics *diagnostics)
{
    KlFilter *filter = &script->filter;
    const KlHints *hints = script->hints;

    weigh_halo(script, diagnostics);

    KlMfgFacts facts = find_facts(filter);

    filter->input_rect = input_rect;
    filter->reads_all = facts.reads_all;
    filter->adds_alpha = !facts.keeps_alpha && !trusts_alpha_hint(script, diagnostics);
    filter->exact_only = !facts.scales && !hints->has_drafts && !hints->has_lengths;
    /* Lengths that the author has named are all the lengths. */
    for (int p = 0; !hints->has_lengths && p < filter->n_params; p++)
        params[p].unit = facts.lengths >> p & 1 ? KL_UNIT_PIXELS : params[p].unit;
    /* A tensor is shown whole, whatever holds for the result. */
    if (script->source->shown_tensor) {
        script->hints->halo = NULL;
        filter->reads_all = filter->exact_only = filter->adds_alpha = TRUE;
    }
}
