/* Convolution. A work-item keeps the sums of 8 or 16 channels at 1 or 4 places in registers, so
 * each value that it loads serves several multiplications. Neighbouring items have neighbouring
 * places and the same channels: they read inputs that lie together, and the very same weights. */

/* As KlConv. */
typedef struct {
    Window window;
    int images, groups, inputs, outputs, depth;
    Activation activation;
} Conv;

#define MAX_BLOCKS 2
#define MAX_PLACES 4

/* From [channel][input][tap] to [block][tap][input][8 channels], with zeros to fill a block. */
__kernel void conv_pack(__global const float *weights, __global float *packed, Conv conv)
{
    int id = get_global_id(0);
    int blocks = ceil_div(conv.outputs, 8);
    int block = id / 8 / conv.depth;
    int k = id / 8 % conv.depth;
    int channel = block % blocks * 8 + id % 8;

    if (block >= conv.groups * blocks)
        return;
    if (channel >= conv.outputs) {
        packed[id] = 0.0f;
        return;
    }
    channel += block / blocks * conv.outputs;
    packed[id] = weights[channel * conv.depth + k % conv.inputs * (conv.depth / conv.inputs) +
                         k / conv.inputs];
}

/* Stores 8 channels of one place. @channel is the first, counted within @group. */
__attribute__((always_inline)) void conv_store(__global float *output, __global const float *bias,
                                               __global const float *slopes, const Conv *conv,
                                               float8 sums, int place, int group, int channel)
{
    float lanes[8] = { sums.s0, sums.s1, sums.s2, sums.s3, sums.s4, sums.s5, sums.s6, sums.s7 };
    int size = window_outputs(&conv->window);
    int first = group * conv->outputs + channel;

    output += (place / size * conv->groups * conv->outputs + first) * size + place % size;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        if (channel + i < conv->outputs)
            output[i * size] = activate(activation_of_channel(conv->activation, slopes, first + i),
                                        lanes[i] + (bias ? bias[first + i] : 0.0f));
    }
}

/* Adds one tap, for every input channel. An offset is negative where the tap is in the padding. */
__attribute__((always_inline)) void conv_add_tap(float8 sums[MAX_PLACES][MAX_BLOCKS],
                                                 __global const float *input, const int *offsets,
                                                 __global const float8 *weights, const Conv *conv,
                                                 int n_blocks, int n_places)
{
    int size = window_inputs(&conv->window);

#pragma unroll 4
    for (int c = 0; c < conv->inputs; c++, input += size) {
#pragma unroll
        for (int p = 0; p < MAX_PLACES; p++) {
            float value = p < n_places && offsets[p] >= 0 ? input[offsets[p]] : 0.0f;

#pragma unroll
            for (int b = 0; b < MAX_BLOCKS; b++) {
                if (p < n_places && b < n_blocks)
                    sums[p][b] += value * weights[b * conv->depth + c];
            }
        }
    }
}

/* @n_blocks and @n_places are constants, so the loops over them unroll and their tests vanish. */
__attribute__((always_inline)) void convolve(__global const float *input,
                                             __global const float8 *weights,
                                             __global const float *bias,
                                             __global const float *slopes, __global float *output,
                                             const Conv *conv, int n_blocks, int n_places)
{
    const Window *w = &conv->window;
    int places = conv->images * window_outputs(w);
    int spread = ceil_div(places, n_places); /* between the places of one item */
    int first = (int)get_global_id(0) % spread;
    int block = (int)get_global_id(0) / spread * n_blocks;
    int group = block / ceil_div(conv->outputs, 8);
    int channel = block % ceil_div(conv->outputs, 8) * 8;
    float8 sums[MAX_PLACES][MAX_BLOCKS];
    int3 starts[MAX_PLACES];
    int images[MAX_PLACES], offsets[MAX_PLACES];

    if (group >= conv->groups)
        return;
#pragma unroll
    for (int p = 0; p < MAX_PLACES; p++) {
        int place = min(first + p * spread, places - 1);

        starts[p] = window_start(w, place % window_outputs(w));
        images[p] =
            (place / window_outputs(w) * conv->groups + group) * conv->inputs * window_inputs(w);
        sums[p][0] = sums[p][1] = 0.0f;
    }
    weights += block * conv->depth;
    for (int dz = 0; dz < w->z.size * w->z.dilation; dz += w->z.dilation) {
        for (int dy = 0; dy < w->y.size * w->y.dilation; dy += w->y.dilation) {
            for (int dx = 0; dx < w->x.size * w->x.dilation; dx += w->x.dilation) {
#pragma unroll
                for (int p = 0; p < MAX_PLACES; p++) {
                    /* Unsigned, so that one comparison finds both ends. */
                    uint x = starts[p].x + dx, y = starts[p].y + dy, z = starts[p].z + dz;
                    bool inside = x < w->x.input && y < w->y.input && z < w->z.input;

                    offsets[p] = inside ? images[p] + (z * w->y.input + y) * w->x.input + x : -1;
                }
                conv_add_tap(sums, input, offsets, weights, conv, n_blocks, n_places);
                weights += conv->inputs;
            }
        }
    }
#pragma unroll
    for (int p = 0; p < MAX_PLACES; p++) {
#pragma unroll
        for (int b = 0; b < MAX_BLOCKS; b++) {
            if (p < n_places && b < n_blocks && first + p * spread < places)
                conv_store(output, bias, slopes, conv, sums[p][b], first + p * spread, group,
                           channel + 8 * b);
        }
    }
}

__kernel void conv_8x1(__global const float *restrict input,
                       __global const float8 *restrict weights, __global const float *restrict bias,
                       __global const float *restrict slopes, __global float *restrict output,
                       Conv conv)
{
    convolve(input, weights, bias, slopes, output, &conv, 1, 1);
}

__kernel void conv_8x4(__global const float *restrict input,
                       __global const float8 *restrict weights, __global const float *restrict bias,
                       __global const float *restrict slopes, __global float *restrict output,
                       Conv conv)
{
    convolve(input, weights, bias, slopes, output, &conv, 1, 4);
}

__kernel void conv_16x4(__global const float *restrict input,
                        __global const float8 *restrict weights,
                        __global const float *restrict bias, __global const float *restrict slopes,
                        __global float *restrict output, Conv conv)
{
    convolve(input, weights, bias, slopes, output, &conv, 2, 4);
}
