/* ConvTranspose. A work-item collects the sums of 8 channels in 4 rows that are a stride apart, and
 * so have the same taps. Neighbouring items have neighbouring columns. */

/* As in core/nn/ops/conv-transpose.c. */
typedef struct {
    Window window;
    int images, groups, inputs, outputs, taps, bands, tap_step;
    Activation activation;
} Spread;

#define SPREAD_ROWS 4

/* From [input][channel][tap] to [block][tap][input][8 channels], with zeros to fill a block. */
__kernel void conv_transpose_pack(__global const float *weights, __global float *packed, Spread p)
{
    int id = get_global_id(0);
    int blocks = ceil_div(p.outputs, 8);
    int tap = id / 8 / p.inputs % p.taps;
    int block = id / 8 / p.inputs / p.taps;
    int input = block / blocks * p.inputs + id / 8 % p.inputs;
    int channel = block % blocks * 8 + id % 8;

    if (block < p.groups * blocks)
        packed[id] =
            channel < p.outputs ? weights[(input * p.outputs + channel) * p.taps + tap] : 0.0f;
}

/* How far from the first input the one lies whose @tap reaches @output, in outputs. */
int spread_place(const Axis *axis, int output, int tap)
{
    return output + axis->pad - tap * axis->dilation;
}

/* Adds one tap of every input channel. The first of the rows is @y, and they may lie outside. */
__attribute__((always_inline)) void spread_add_tap(float8 sums[SPREAD_ROWS],
                                                   __global const float *column, int y,
                                                   __global const float8 *weights, const Spread *p)
{
    const Window *w = &p->window;

    for (int c = 0; c < p->inputs; c++, column += window_inputs(w)) {
        float8 weight = weights[c];

#pragma unroll
        for (int r = 0; r < SPREAD_ROWS; r++)
            sums[r] += weight * ((uint)(y + r) < w->y.input ? column[(y + r) * w->x.input] : 0.0f);
    }
}

/* For the outputs from @at down. */
__attribute__((always_inline)) void spread_collect(float8 sums[SPREAD_ROWS],
                                                   __global const float *input, int3 at,
                                                   __global const float8 *weights, const Spread *p)
{
    const Window *w = &p->window;
    int first = 0;

    while (first < w->x.size && spread_place(&w->x, at.x, first) % w->x.stride != 0)
        first++;
    for (int row = 0; row < w->z.size * w->y.size; row++) {
        int z = spread_place(&w->z, at.z, row / w->y.size);
        int y = spread_place(&w->y, at.y, row % w->y.size);

        if (z % w->z.stride != 0 || y % w->y.stride != 0 || (uint)(z / w->z.stride) >= w->z.input)
            continue;
        for (int tap = first; tap < w->x.size; tap += p->tap_step) {
            int x = spread_place(&w->x, at.x, tap) / w->x.stride;

            if ((uint)x < w->x.input)
                spread_add_tap(sums, input + z / w->z.stride * w->y.input * w->x.input + x,
                               y / w->y.stride, weights + (row * w->x.size + tap) * p->inputs, p);
        }
    }
}

__kernel void conv_transpose(__global const float *restrict input,
                             __global const float8 *restrict weights,
                             __global const float *restrict bias,
                             __global const float *restrict slopes, __global float *restrict output,
                             Spread p)
{
    const Window *w = &p.window;
    int id = get_global_id(0);
    int blocks = ceil_div(p.outputs, 8);
    int band = id / w->x.output % p.bands;
    int slice = id / w->x.output / p.bands;
    int block = slice / w->z.output; /* counted through all groups of all images */
    int group = block / blocks;
    int3 at = (int3)(id % w->x.output,
                     band / w->y.stride * SPREAD_ROWS * w->y.stride + band % w->y.stride,
                     slice % w->z.output);
    float8 sums[SPREAD_ROWS] = { 0.0f, 0.0f, 0.0f, 0.0f };
    float results[SPREAD_ROWS][8];

    if (group >= p.images * p.groups)
        return;
    spread_collect(sums, input + group * p.inputs * window_inputs(w), at,
                   weights + block % (p.groups * blocks) * p.taps * p.inputs, &p);
#pragma unroll
    for (int r = 0; r < SPREAD_ROWS; r++)
        vstore8(sums[r], 0, results[r]);
    for (int i = 0; i < min(8, p.outputs - block % blocks * 8); i++) {
        int plane = group * p.outputs + block % blocks * 8 + i;
        int channel = plane % (p.groups * p.outputs);
        Activation activation = activation_of_channel(p.activation, slopes, channel);

        for (int r = 0, y = at.y; r < SPREAD_ROWS && y < w->y.output; r++, y += w->y.stride)
            output[((plane * w->z.output + at.z) * w->y.output + y) * w->x.output + at.x] =
                activate(activation, results[r][i] + (bias ? bias[channel] : 0.0f));
    }
}
