#include "compute/cost.h"

#include <stdlib.h>

static int compare_totals(const void *a, const void *b)
{
    double left = kl_cost_total_ms(a);
    double right = kl_cost_total_ms(b);

    return (left > right) - (left < right);
}

KlCost kl_cost_median(KlCost *costs, int count)
{
    qsort(costs, count, sizeof *costs, compare_totals);
    return costs[count / 2];
}
