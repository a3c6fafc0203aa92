/* A network's ten outputs to probabilities. One work-item does one image. Outputs that are
 * probabilities already are only scaled to add up to one. An eleventh number follows: the
 * probability of no digit, which only means that for the models of KL_ODDS_AGAINST_NONE. */

#define N_DIGITS 10

__kernel void make_scores(__global const float *outputs, __global float *scores, int count,
                          int softmax)
{
    int image = get_global_id(0);
    float values[N_DIGITS];
    float most = -INFINITY;
    float sum = 0.0f;

    if (image >= count || get_global_id(1) > 0)
        return;
    for (int d = 0; d < N_DIGITS; d++) {
        values[d] = outputs[image * N_DIGITS + d];
        most = fmax(most, values[d]);
    }
    for (int d = 0; d < N_DIGITS; d++) {
        values[d] = softmax ? exp(values[d] - most) : values[d];
        sum += values[d];
    }
    for (int d = 0; d < N_DIGITS; d++)
        scores[image * (N_DIGITS + 1) + d] = values[d] / sum;
    scores[image * (N_DIGITS + 1) + N_DIGITS] = 1.0f / (1.0f + sum * exp(most));
}
