/* Operators on lines of neighbouring elements. A power of two of neighbouring work-items, its
 * lanes, share each line, so that a GPU reads it in order. */

/* The sum or the greatest of the @x of a line's lanes. Every item of the group must call it. */
float join_lanes(__local float *shared, float x, int lanes, bool greatest)
{
    int item = get_local_id(0);

    barrier(CLK_LOCAL_MEM_FENCE);
    shared[item] = x;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step < lanes && (item & (lanes - 1)) < step)
            shared[item] = greatest ? fmax(shared[item], shared[item + step])
                                    : shared[item] + shared[item + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[item & -lanes];
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
softmax_lines(__global const float *input, __global float *output, int lines, int length, int lanes,
              int logarithm)
{
    __local float shared[GROUP];
    int line = get_global_id(0) / lanes;
    int first = min(line, lines) * length + get_global_id(0) % lanes;
    int end = min(line + 1, lines) * length;
    float highest = -INFINITY, sum = 0.0f;

    for (int i = first; i < end; i += lanes)
        highest = fmax(highest, input[i]);
    highest = join_lanes(shared, highest, lanes, true);
    for (int i = first; i < end; i += lanes)
        sum += exp(input[i] - highest);
    sum = join_lanes(shared, sum, lanes, false);
    for (int i = first; i < end; i += lanes)
        output[i] = logarithm ? input[i] - highest - log(sum) : exp(input[i] - highest) / sum;
}

/* As in core/nn/ops/layer-norm.c. */
typedef struct {
    Walk scale, shift;
    int lines, length, plain;
    float epsilon;
} LayerNorm;

#define LAYER_NORMALISED 0
#define LAYER_MEAN 1

/* @shift may be null, and so may @scale unless the @result is the normalised line. */
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
layer_norm(__global const float *input, __global const float *scale, __global const float *shift,
           __global float *output, LayerNorm p, int lanes, int result)
{
    __local float shared[GROUP];
    int line = get_global_id(0) / lanes;
    int lane = get_global_id(0) % lanes;
    int start = min(line, p.lines) * p.length;
    int end = min(line + 1, p.lines) * p.length;
    float sum = 0.0f, squares = 0.0f;

    for (int i = start + lane; i < end; i += lanes)
        sum += input[i];

    float mean = join_lanes(shared, sum, lanes, false) / p.length;

    for (int i = start + lane; i < end; i += lanes)
        squares += (input[i] - mean) * (input[i] - mean);

    float factor = rsqrt(join_lanes(shared, squares, lanes, false) / p.length + p.epsilon);

    if (result != LAYER_NORMALISED && lane == 0 && line < p.lines)
        output[line] = result == LAYER_MEAN ? mean : factor;
    for (int i = start + lane; result == LAYER_NORMALISED && i < end; i += lanes) {
        float y =
            (input[i] - mean) * factor * scale[p.plain ? i - start : walk_offsets(&p.scale, i).y];

        output[i] = shift ? y + shift[p.plain ? i - start : walk_offsets(&p.shift, i).y] : y;
    }
}
