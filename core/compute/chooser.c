#include "compute/chooser.h"

/* Moving costs the cached results, so noise must not cause it. */
#define CLEAR_LEAD 1.25
#define FIRST_RUN_SLOWNESS 2

gboolean kl_gpu_is_preferred(void)
{
    const char *value = g_getenv("KERNLENS_PREFER_GPU");

    return value && *value;
}

gboolean kl_choose_gpu(KlEstimate cpu, KlEstimate gpu, gboolean on_gpu)
{
    /* New work may take a processor minutes. */
    if (kl_gpu_is_preferred() || (!cpu.known && !gpu.known))
        return TRUE;
    return on_gpu ? gpu.ms <= cpu.ms * CLEAR_LEAD : gpu.ms * CLEAR_LEAD < cpu.ms;
}

void kl_record_note(KlRecord *self, double elapsed_ms, double units)
{
    self->ms_per_unit[self->runs % 2] = elapsed_ms / units;
    self->runs = self->runs == 3 ? 2 : self->runs + 1;
}

KlEstimate kl_record_estimate(const KlRecord *self, double units)
{
    if (self->runs < 2)
        return (KlEstimate){ self->ms_per_unit[0] * units / FIRST_RUN_SLOWNESS, self->runs > 0 };
    return (KlEstimate){ MIN(self->ms_per_unit[0], self->ms_per_unit[1]) * units, TRUE };
}
