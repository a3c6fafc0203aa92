/* What the kernels of inference share. Each part repeats a header of core/nn. All launches have one
 * dimension, rounded up to whole groups. */

/* ---- step.h ---- */

#define GROUP 128

/* ---- arithmetic.h ---- */

#define ACTIVATION_RELU 1
#define ACTIVATION_SIGMOID 2
#define ACTIVATION_TANH 3

#define BINARY_ADD 0
#define BINARY_SUB 1
#define BINARY_MUL 2
#define BINARY_DIV 3
#define BINARY_MAX 4

float activate(int activation, float x)
{
    switch (activation) {
    case ACTIVATION_RELU:
        return x < 0.0f ? 0.0f : x;
    case ACTIVATION_SIGMOID:
        return 1.0f / (1.0f + exp(-x));
    case ACTIVATION_TANH:
        return tanh(x);
    default:
        return x;
    }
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
    default:
        return b > a ? b : a;
    }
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
    default:
        return max(a, b);
    }
}

/* ---- walk.h ---- */

#define MAX_RANK 6

typedef struct {
    int rank;
    int dims[MAX_RANK];
    int strides[2][MAX_RANK];
} Walk;

/* Where in each source the result's element @index comes from. Unrolled, so that a GPU reads the
 * walk where it is, instead of copying it to memory that it can index. */
int2 walk_offsets(const Walk *walk, int index)
{
    int2 offsets = 0;

#pragma unroll
    for (int axis = 0; axis < MAX_RANK; axis++) {
        if (axis < walk->rank) {
            offsets +=
                index % walk->dims[axis] * (int2)(walk->strides[0][axis], walk->strides[1][axis]);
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
