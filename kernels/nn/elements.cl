/* Operators with a work-item for each element, or for each line of a softmax. */

__kernel void unary(__global const float *input, __global float *output, int count,
                    Activation activation)
{
    int id = get_global_id(0);

    if (id < count)
        output[id] = activate(activation, input[id]);
}

__kernel void binary(__global const float *a, __global const float *b, __global float *result,
                     Walk walk, int count, int kind)
{
    int id = get_global_id(0);
    int2 from = walk_offsets(&walk, id);

    if (id < count)
        result[id] = combine(kind, a[from.x], b[from.y]);
}

__kernel void binary_int64(__global const long *a, __global const long *b, __global long *result,
                           Walk walk, int count, int kind)
{
    int id = get_global_id(0);
    int2 from = walk_offsets(&walk, id);

    if (id < count)
        result[id] = combine_int64(kind, a[from.x], b[from.y]);
}

__kernel void batch_norm(__global const float *input, __global const float *scale,
                         __global const float *shift, __global const float *mean,
                         __global const float *variance, __global float *output, int count,
                         int channels, int plane_size, float epsilon, Activation activation)
{
    int id = get_global_id(0);
    int c = id / plane_size % channels;

    if (id < count)
        output[id] = activate(
            activation, (input[id] - mean[c]) * scale[c] / sqrt(variance[c] + epsilon) + shift[c]);
}

__kernel void softmax(__global const float *input, __global float *output, int lines, int length,
                      int stride, int logarithm)
{
    int line = get_global_id(0);
    float highest = -INFINITY, sum = 0.0f;

    if (line >= lines)
        return;

    int first = line / stride * length * stride + line % stride;

    for (int i = 0; i < length; i++)
        highest = fmax(highest, input[first + i * stride]);
    for (int i = 0; i < length; i++)
        sum += exp(input[first + i * stride] - highest);
    for (int i = 0; i < length; i++) {
        float shifted = input[first + i * stride] - highest;

        output[first + i * stride] = logarithm ? shifted - log(sum) : exp(shifted) / sum;
    }
}
