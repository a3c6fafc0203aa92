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

/* What the hint says at the initial values, or with each slider at its greatest. */
static int probe_halo(const KlFilter *filter, gboolean greatest, KlValue values[KL_MAX_PARAMS])
{
    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];

        values[p] = kl_param_initial(param);
        if (greatest && kl_param_count_values(param) == 1)
            values[p].numbers[0] = param->valid.max;
    }
    return kl_mfg_job_halo(
        &(KlJob){ filter, .values = values, .input = { KL_MFG_PROBED_SIDE, KL_MFG_PROBED_SIDE } });
}

static void weigh_halo(KlScript *script, KlDiagnostics *diagnostics)
{
    const KlMfgProgram *program = kl_mfg_filter_program(&script->filter);
    KlHints *hints = script->hints;
    KlValue values[KL_MAX_PARAMS];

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
    KlValue values[KL_MAX_PARAMS];

    for (const KlBundledFilter *bundled = kl_bundled_filters;
         !kl_filter_is_users(filter) && bundled->id; bundled++) {
        if (g_str_equal(bundled->id, filter->id))
            return bundled->facts;
    }
    return kl_mfg_find_facts(kl_mfg_filter_program(filter), probe_halo(filter, FALSE, values));
}

/* Our own hints are weighed by the tests, which spares every start that time. */
static gboolean trusts_alpha_hint(const KlScript *script, KlDiagnostics *diagnostics)
{
    const KlHints *hints = script->hints;

    if (!hints->keeps_alpha || script->is_bundled ||
        !kl_mfg_loses_alpha(kl_mfg_filter_program(&script->filter)))
        return hints->keeps_alpha;
    kl_diagnostics_add(
        diagnostics, KL_SEVERITY_WARNING, script->source->text, hints->alpha_span,
        _("The filter can make an opaque image transparent, so this hint is ignored"));
    return FALSE;
}

void kl_mfg_weigh_hints(KlMfgFilter *self, KlParam *params, KlDiagnostics *diagnostics)
{
    KlScript *script = &self->script;
    const KlHints *hints = script->hints;
    KlMfgFacts *facts = &self->facts;

    weigh_halo(script, diagnostics);
    script->filter.origin = hints->moves_points && !self->shown ? kl_mfg_origin : NULL;
    *facts = find_facts(&script->filter);
    facts->keeps_alpha = facts->keeps_alpha || trusts_alpha_hint(script, diagnostics);
    facts->scales |= hints->has_drafts || hints->has_lengths;
    /* Lengths that the author has named are all the lengths. */
    for (int p = 0; !hints->has_lengths && p < script->filter.n_params; p++)
        params[p].unit = facts->lengths >> p & 1 ? KL_UNIT_PIXELS : params[p].unit;
    /* A tensor is shown whole, whatever holds for the result. */
    if (self->shown) {
        script->hints->halo = NULL;
        *facts = (KlMfgFacts){ .reads_all = TRUE };
    }
}
