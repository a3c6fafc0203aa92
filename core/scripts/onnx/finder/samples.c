#include "scripts/onnx/finder/trial.h"

#include <stdlib.h>

KlMoments kl_moments(const float *values, int count)
{
    double sum = 0, squares = 0;

    for (int i = 0; i < count; i++)
        sum += values[i];
    for (int i = 0; i < count; i++)
        squares += (values[i] - sum / count) * (values[i] - sum / count);
    return (KlMoments){ sum / count, sqrt(squares / count) };
}

double kl_correlation(const float *a, const float *b, int count)
{
    KlMoments of_a = kl_moments(a, count), of_b = kl_moments(b, count);
    double spread = of_a.deviation * of_b.deviation;
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += (a[i] - of_a.mean) * (b[i] - of_b.mean);
    return spread > 0 ? sum / count / spread : 0;
}

static int compare(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

float kl_quantile(const float *values, int count, double share)
{
    g_autofree float *sorted = g_memdup2(values, count * sizeof *values);

    qsort(sorted, count, sizeof *sorted, compare);
    return sorted[(int)(share * (count - 1))];
}
