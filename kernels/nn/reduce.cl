/* Sums over any axes. */

/* As in core/nn/ops/reduce.c. */
typedef struct {
    Walk sums, terms;
    int n_sums, n_terms, lanes, across, parts, spacing, offset;
    float divisor;
} Pass;

/* Adds every @step-th term of sum @which, from term @first on. What rounding drops from one
 * addition is made up for in the next, so that long sums stay accurate. */
float add_terms(__global const float *input, __global const float *centres, const Pass *p,
                int which, int first, int step)
{
    float centre = centres ? centres[2 * which] : 0.0f;
    float sum = 0.0f, excess = 0.0f;

    input += walk_offsets(&p->sums, which).x;
    for (int i = first; i < p->n_terms; i += step) {
        int offset = p->terms.rank == 1 ? i * p->terms.strides[0] : walk_offsets(&p->terms, i).x;
        float x = input[offset] - centre;
        float term = (centres ? x * x : x) - excess;
        float next = sum + term;

        excess = isfinite(next) ? next - sum - term : 0.0f;
        sum = next;
    }
    return sum;
}

/* A group makes one part of GROUP / lanes sums. With @centres, which has a mean at every other
 * place, the terms are the squares of the distances from those. */
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
reduce(__global const float *input, __global const float *centres, __global float *output, Pass p)
{
    __local float sums[GROUP];
    int item = get_local_id(0);
    int width = GROUP / p.lanes;
    int lane = p.across ? item / width : item % p.lanes;
    int part = own_group() % p.parts;
    int which = own_group() / p.parts * width + (p.across ? item % width : item / p.lanes);

    sums[item] = which < p.n_sums ? add_terms(input, centres, &p, which, part * p.lanes + lane,
                                              p.parts * p.lanes)
                                  : 0.0f;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step < p.lanes && lane < step)
            sums[item] += sums[item + step * (p.across ? width : 1)];
    }
    if (lane == 0 && which < p.n_sums)
        output[(which * p.parts + part) * p.spacing + p.offset] = sums[item] / p.divisor;
}

/* Integers are sizes and counts, of which there are few: a work-item for each sum. */
__kernel void reduce_int64(__global const long *input, __global long *output, Pass p, int divisor)
{
    int id = get_global_id(0);
    ulong sum = 0;

    if (id >= p.n_sums)
        return;
    input += walk_offsets(&p.sums, id).x;
    for (int i = 0; i < p.n_terms; i++)
        sum += input[walk_offsets(&p.terms, i).x];
    output[id] = combine_int64(BINARY_DIV, sum, divisor);
}
