#include "compute/cost.h"

#include "base/clock.h"

KlCost kl_cost_median(const KlCost *costs, int count)
{
    g_autofree double *upload_ms = g_new(double, count);
    g_autofree double *compute_ms = g_new(double, count);
    g_autofree double *download_ms = g_new(double, count);

    for (int i = 0; i < count; i++) {
        upload_ms[i] = costs[i].upload_ms;
        compute_ms[i] = costs[i].compute_ms;
        download_ms[i] = costs[i].download_ms;
    }
    return (KlCost){ kl_median(upload_ms, count), kl_median(compute_ms, count),
                     kl_median(download_ms, count) };
}
