/* What auto means once a GPU is ready: whichever of it and the CPU has been faster at such work. */
#pragma once

#include <glib.h>

/* How long some work would take on one of them. */
typedef struct {
    double ms;
    gboolean known; /* otherwise @ms is only the least that it could take */
} KlEstimate;

/* Whether the variable KERNLENS_PREFER_GPU is set. */
gboolean kl_gpu_is_preferred(void);

/* Whether the GPU should do the work. An estimate that is not known gets its chance, and the one
 * that is at work now, the GPU if @on_gpu, stays unless the other is clearly faster. */
gboolean kl_choose_gpu(KlEstimate cpu, KlEstimate gpu, gboolean on_gpu);

/* The last two times for a unit of some work. It starts as zeros. */
typedef struct {
    double ms_per_unit[2];
    int runs;
} KlRecord;

void kl_record_note(KlRecord *self, double elapsed_ms, double units);

/* The quicker counts, as one may have waited for a core. And a first run is always slow. */
KlEstimate kl_record_estimate(const KlRecord *self, double units);
