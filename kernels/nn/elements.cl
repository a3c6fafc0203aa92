/* Operators with a work-item for each element, or for each line of a softmax. */

float softplus(float x)
{
    return (x > 0.0f ? x : 0.0f) + log1p(exp(-fabs(x)));
}

float any_function(Activation activation, float x)
{
    switch (activation.kind) {
    case ACTIVATION_ABS:
        return fabs(x);
    case ACTIVATION_EXP:
        return exp(x);
    case ACTIVATION_FLOOR:
        return floor(x);
    case ACTIVATION_NEG:
        return -x;
    case ACTIVATION_SQRT:
        return sqrt(x);
    case ACTIVATION_COS:
        return cos(x);
    case ACTIVATION_ELU:
        return x < 0.0f ? activation.alpha * expm1(x) : x;
    case ACTIVATION_ERF:
        return erf(x);
    case ACTIVATION_LOG:
        return log(x);
    case ACTIVATION_MISH:
        return x * tanh(softplus(x));
    case ACTIVATION_RECIPROCAL:
        return 1.0f / x;
    case ACTIVATION_SIN:
        return sin(x);
    case ACTIVATION_SOFTPLUS:
        return softplus(x);
    case ACTIVATION_CEIL:
        return ceil(x);
    case ACTIVATION_ROUND:
        return rint(x);
    default:
        return activate(activation, x);
    }
}

/* The bounds of a Clip may be null. */
__kernel void unary(__global const float *input, __global const float *low,
                    __global const float *high, __global float *output, int count,
                    Activation activation)
{
    int id = get_global_id(0);

    if (id >= count)
        return;

    float x = input[id];

    if (low)
        activation.alpha = *low;
    if (high)
        activation.beta = *high;
    output[id] = any_function(activation, x);
}

__kernel void binary(__global const float *a, __global const float *b, __global float *result,
                     Walk walk, int count, int kind, Activation activation)
{
    int id = get_global_id(0);
    int2 from = walk_offsets(&walk, id);

    if (id < count)
        result[id] = activate(activation, combine(kind, a[from.x], b[from.y]));
}

__kernel void binary_int64(__global const long *a, __global const long *b, __global long *result,
                           Walk walk, int count, int kind, Activation unused)
{
    int id = get_global_id(0);
    int2 from = walk_offsets(&walk, id);

    if (id < count)
        result[id] = combine_int64(kind, a[from.x], b[from.y]);
}

/* As kl_truncate_to_int64(). */
long truncate_to_int64(float x)
{
    if (fabs(x) < 0x1p63f)
        return (long)x;
    return x > 0.0f ? LONG_MAX : x < 0.0f ? LONG_MIN : 0;
}

__kernel void power_of_integer(__global const long *a, __global const float *b,
                               __global long *result, Walk walk, int count, int kind,
                               Activation unused)
{
    int id = get_global_id(0);
    int2 from = walk_offsets(&walk, id);

    if (id >= count)
        return;

    float exponent = b[from.y];

    /* pow() may fall a few digits short of a whole result, such as the root of 9. */
    result[id] =
        exponent == floor(exponent)
            ? power_int64(a[from.x], truncate_to_int64(exponent))
            : truncate_to_int64(pow((float)a[from.x], exponent) * (1.0f + 4 * FLT_EPSILON));
}

__kernel void to_float(__global const long *input, __global float *output, int count)
{
    int id = get_global_id(0);

    if (id < count)
        output[id] = (float)input[id];
}

/* To the integer type that goes from @low to @high. */
__kernel void float_to_integer(__global const float *input, __global long *output, int count,
                               long low, long high)
{
    int id = get_global_id(0);

    if (id < count)
        output[id] = clamp(truncate_to_int64(input[id]), low, high);
}

__kernel void wrap_integer(__global const long *input, __global long *output, int count, long low,
                           long high)
{
    int id = get_global_id(0);

    if (id < count)
        output[id] = (ulong)low + (((ulong)input[id] - low) & ((ulong)high - low));
}

/* As in core/nn/ops/normalise.c. */
typedef struct {
    int channels, plane_size, by_plane;
    float epsilon;
} Normalisation;

__kernel void normalise(__global const float *input, __global const float *scale,
                        __global const float *shift, __global const float *means,
                        __global const float *variances, __global float *output, int count,
                        Normalisation p, Activation activation)
{
    int id = get_global_id(0);
    int plane = id / p.plane_size;
    int c = plane % p.channels;

    if (id >= count)
        return;

    float mean = means[p.by_plane ? 2 * plane : c];
    float variance = p.by_plane ? means[2 * plane + 1] : variances[c];

    output[id] = activate(activation,
                          (input[id] - mean) * scale[c] * rsqrt(variance + p.epsilon) + shift[c]);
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
