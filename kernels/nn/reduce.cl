/* Sums, products and extremes over any axes. */

/* As in core/nn/ops/reduce.c. */
typedef struct {
    Walk sums, terms;
    int n_sums, n_terms, lanes, across, parts, spacing, offset;
    float divisor;
    int binary;
    float start;
} Pass;

int term_offset(const Pass *p, int i)
{
    return p->terms.rank == 1 ? i * p->terms.strides[0] : walk_offsets(&p->terms, i).x;
}

/* Adds every @step-th term of sum @which, from term @first on. What rounding drops from one
 * addition is made up for in the next, so that long sums stay accurate. */
float add_terms(__global const float *input, __global const float *centres, const Pass *p,
                int which, int first, int step)
{
    float centre = centres ? centres[2 * which] : 0.0f;
    float sum = 0.0f, excess = 0.0f;

    input += walk_offsets(&p->sums, which).x;
    for (int i = first; i < p->n_terms; i += step) {
        float x = input[term_offset(p, i)] - centre;
        float term = (centres ? x * x : x) - excess;
        float next = sum + term;

        excess = isfinite(next) ? next - sum - term : 0.0f;
        sum = next;
    }
    return sum;
}

/* Not combine(), whose other kinds would crowd a GPU's registers. */
float take_in(int binary, float a, float b)
{
    if (binary == BINARY_MAX || binary == BINARY_MIN)
        return (binary == BINARY_MAX ? b > a : b < a) ? b : a;
    return binary == BINARY_MUL ? a * b : a + b;
}

float take_terms(__global const float *input, __global const float *centres, const Pass *p,
                 int which, int first, int step)
{
    float result = p->start;

    if (p->binary == BINARY_ADD)
        return add_terms(input, centres, p, which, first, step);
    input += walk_offsets(&p->sums, which).x;
    for (int i = first; i < p->n_terms; i += step)
        result = take_in(p->binary, result, input[term_offset(p, i)]);
    return result;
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

    sums[item] = which < p.n_sums ? take_terms(input, centres, &p, which, part * p.lanes + lane,
                                               p.parts * p.lanes)
                                  : 0.0f;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step < p.lanes && lane < step)
            sums[item] = take_in(p.binary, sums[item], sums[item + step * (p.across ? width : 1)]);
    }
    if (lane == 0 && which < p.n_sums)
        output[(which * p.parts + part) * p.spacing + p.offset] = sums[item] / p.divisor;
}

/* Integers are sizes and counts, of which there are few: a work-item for each sum. */
__kernel void reduce_int64(__global const long *input, __global long *output, Pass p, long start,
                           int divisor)
{
    int id = get_global_id(0);
    long sum = start;

    if (id >= p.n_sums)
        return;
    input += walk_offsets(&p.sums, id).x;
    for (int i = 0; i < p.n_terms; i++)
        sum = combine_int64(p.binary, sum, input[term_offset(&p, i)]);
    output[id] = combine_int64(BINARY_DIV, sum, divisor);
}

/* ---- ArgMax and ArgMin: as in core/nn/ops/arg-extreme.c ---- */

typedef struct {
    int length, stride, greatest, last;
} Search;

#define ARG_EXTREME(name, Type)                                                                    \
    __kernel void name(__global const Type *input, __global long *output, int count, Search s)     \
    {                                                                                              \
        int id = get_global_id(0);                                                                 \
        int found = 0;                                                                             \
                                                                                                   \
        if (id >= count)                                                                           \
            return;                                                                                \
        input += id / s.stride * s.length * s.stride + id % s.stride;                              \
                                                                                                   \
        Type best = input[0];                                                                      \
                                                                                                   \
        for (int i = 1; i < s.length; i++) {                                                       \
            Type x = input[i * s.stride];                                                          \
                                                                                                   \
            if ((s.greatest ? x > best : x < best) || (s.last && x == best)) {                     \
                best = x;                                                                          \
                found = i;                                                                         \
            }                                                                                      \
        }                                                                                          \
        output[id] = found;                                                                        \
    }

ARG_EXTREME(arg_extreme, float)
ARG_EXTREME(arg_extreme_int64, long)

/* ---- CumSum: as in core/nn/ops/cum-sum.c ---- */

typedef struct {
    int lines, length, stride, exclusive, reverse;
} Scan;

#define CUM_SUM(name, Type)                                                                        \
    __kernel void name(__global const Type *input, __global Type *output, Scan s)                  \
    {                                                                                              \
        int id = get_global_id(0);                                                                 \
        Type sum = 0;                                                                              \
                                                                                                   \
        for (int i = 0; id < s.lines && i < s.length; i++) {                                       \
            int row = id / s.stride * s.length + (s.reverse ? s.length - 1 - i : i);               \
            int at = row * s.stride + id % s.stride;                                               \
            Type next = sum + input[at];                                                           \
                                                                                                   \
            output[at] = s.exclusive ? sum : next;                                                 \
            sum = next;                                                                            \
        }                                                                                          \
    }

CUM_SUM(cum_sum, float)
CUM_SUM(cum_sum_int64, ulong)
