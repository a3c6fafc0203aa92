/* What the kernels of inference share. Each part repeats a header of core/nn. All launches have one
 * dimension, rounded up to whole groups. */

/* ---- step.h ---- */

#define GROUP (MAX_GROUP < 128 ? MAX_GROUP : 128)

/* Unlike get_group_id(), this does not start afresh in each slice of a launch. */
int own_group(void)
{
    return get_global_id(0) / GROUP;
}

/* ---- arithmetic.h ---- */

#define ACTIVATION_RELU 1
#define ACTIVATION_SIGMOID 2
#define ACTIVATION_TANH 3
#define ACTIVATION_LEAKY_RELU 4
#define ACTIVATION_CLIP 5
#define ACTIVATION_HARD_SIGMOID 6
#define ACTIVATION_HARD_SWISH 7
#define ACTIVATION_GELU 8
#define ACTIVATION_GELU_TANH 9
#define ACTIVATION_ABS 10
#define ACTIVATION_EXP 11
#define ACTIVATION_FLOOR 12
#define ACTIVATION_NEG 13
#define ACTIVATION_SQRT 14
#define ACTIVATION_COS 15
#define ACTIVATION_ELU 16
#define ACTIVATION_ERF 17
#define ACTIVATION_LOG 18
#define ACTIVATION_MISH 19
#define ACTIVATION_RECIPROCAL 20
#define ACTIVATION_SIN 21
#define ACTIVATION_SOFTPLUS 22
#define ACTIVATION_CEIL 23
#define ACTIVATION_ROUND 24

#define BINARY_ADD 0
#define BINARY_SUB 1
#define BINARY_MUL 2
#define BINARY_DIV 3
#define BINARY_MAX 4
#define BINARY_MIN 5
#define BINARY_PRELU 6
#define BINARY_POW 7
#define BINARY_MOD 8
#define BINARY_FMOD 9

typedef struct {
    int kind;
    float alpha, beta;
} Activation;

float clip(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* As in simd/element-ops.c. Far less code than erfc(), of which each fused kernel would have many
 * copies. */
float gelu(float x)
{
    float a = fmin(fabs(x), 8.0f);
    float high =
        -5.08918194e-4f + a * (-3.56937308e-5f + a * (9.12035193e-6f - a * 4.70435992e-7f));
    float low = -0.459112555f + a * (-0.0528168976f + a * (0.00754706096f + a * high));

    return (x < 0.0f ? 0.0f : x) - a * exp2(a * (-1.15111434f + a * low) - 1.0f);
}

/* Only the kinds that can be fused. */
float activate(Activation activation, float x)
{
    switch (activation.kind) {
    case ACTIVATION_RELU:
        return x < 0.0f ? 0.0f : x;
    case ACTIVATION_SIGMOID:
        return 1.0f / (1.0f + exp(-x));
    case ACTIVATION_TANH:
        return tanh(x);
    case ACTIVATION_LEAKY_RELU:
        return x < 0.0f ? activation.alpha * x : x;
    case ACTIVATION_CLIP:
        return clip(x, activation.alpha, activation.beta);
    case ACTIVATION_HARD_SIGMOID:
        return clip(activation.alpha * x + activation.beta, 0.0f, 1.0f);
    case ACTIVATION_HARD_SWISH:
        return x * clip(activation.alpha * x + activation.beta, 0.0f, 1.0f);
    case ACTIVATION_GELU:
        return gelu(x);
    case ACTIVATION_GELU_TANH:
        return x / (1.0f + exp(-1.59576912f * x * (1.0f + 0.044715f * x * x)));
    default:
        return x;
    }
}

/* @slopes may be null. */
Activation activation_of_channel(Activation activation, __global const float *slopes, int channel)
{
    if (slopes)
        activation.alpha = slopes[channel];
    return activation;
}

float modulo(float a, float b)
{
    float rest = fmod(a, b);

    if (rest == 0.0f)
        return copysign(0.0f, b);
    return (rest < 0.0f) != (b < 0.0f) ? rest + b : rest;
}

float combine(int binary, float a, float b)
{
    switch (binary) {
    case BINARY_ADD:
        return a + b;
    case BINARY_SUB:
        return a - b;
    case BINARY_MUL:
        return a * b;
    case BINARY_DIV:
        return a / b;
    case BINARY_MAX:
        return b > a ? b : a;
    case BINARY_MIN:
        return b < a ? b : a;
    case BINARY_PRELU:
        return a < 0.0f ? a * b : a;
    case BINARY_MOD:
        return modulo(a, b);
    case BINARY_FMOD:
        return fmod(a, b);
    default:
        return pow(a, b);
    }
}

long power_int64(long base, long exponent)
{
    ulong result = 1;

    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    for (ulong square = base, bits = exponent; bits; bits /= 2, square *= square)
        result *= bits % 2 ? square : 1;
    return result;
}

long combine_int64(int binary, long a, long b)
{
    switch (binary) {
    case BINARY_ADD:
        return (ulong)a + (ulong)b;
    case BINARY_SUB:
        return (ulong)a - (ulong)b;
    case BINARY_MUL:
        return (ulong)a * (ulong)b;
    case BINARY_DIV:
        if (b == -1)
            return 0 - (ulong)a;
        return b == 0 ? 0 : a / b;
    case BINARY_MAX:
        return max(a, b);
    case BINARY_MIN:
        return min(a, b);
    case BINARY_MOD:
    case BINARY_FMOD:
        a = b == 0 || b == -1 ? 0 : a % b;
        return binary == BINARY_MOD && a != 0 && (a < 0) != (b < 0) ? a + b : a;
    default:
        return power_int64(a, b);
    }
}

/* ---- walk.h ---- */

#define MAX_RANK 6

typedef struct {
    int rank;
    int dims[MAX_RANK];
    int strides[2 * MAX_RANK]; /* flat, as Rusticl 22 gets the size of a nested array wrong */
} Walk;

/* Where in each source the result's element @index comes from. Unrolled, so that a GPU reads the
 * walk where it is, instead of copying it to memory that it can index. */
int2 walk_offsets(const Walk *walk, int index)
{
    int2 offsets = 0;

#pragma unroll
    for (int axis = 0; axis < MAX_RANK; axis++) {
        if (axis < walk->rank) {
            offsets += index % walk->dims[axis] *
                       (int2)(walk->strides[axis], walk->strides[MAX_RANK + axis]);
            index /= walk->dims[axis];
        }
    }
    return offsets;
}

/* ---- ops/window.h ---- */

typedef struct {
    int input, output, size, stride, dilation, pad, pad_end;
} Axis;

typedef struct {
    Axis z, y, x;
} Window;

int window_inputs(const Window *window)
{
    return window->z.input * window->y.input * window->x.input;
}

int window_outputs(const Window *window)
{
    return window->z.output * window->y.output * window->x.output;
}

/* Where the first tap of output @index of a channel lies. */
int3 window_start(const Window *window, int index)
{
    int row = index / window->x.output;

    return (int3)(index % window->x.output * window->x.stride - window->x.pad,
                  row % window->y.output * window->y.stride - window->y.pad,
                  row / window->y.output * window->z.stride - window->z.pad);
}

int ceil_div(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}
