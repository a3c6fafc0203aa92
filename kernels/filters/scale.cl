/* Scaling; core/builtins/scale.c has the same arithmetic, and explains it. */

#define AREA 0
#define NEAREST 1
#define TENT 2
#define CUBIC 3
#define LANCZOS 4

#define AS_STORED 0
#define FOR_DISPLAY 1
#define THROUGH_GRID 3

#define GROUP_ROWS 4
#define CHANNELS (IS_OPAQUE ? 3 : 4)

typedef struct {
    int input, output, weights, taps;
} Axis;

/* Sides have 16 bits, so half of a middle fits 32, and no division needs more. */
int first_tap(Axis axis, int i)
{
    uint half_middle = (uint)i * axis.input;

    if (axis.weights != AREA)
        half_middle += (axis.input + (axis.taps > 1) * axis.output) / 2;
    return (int)(half_middle / axis.output) - (axis.weights == AREA ? 0 : axis.taps / 2);
}

float weight_of(Axis axis, int i, int j)
{
    float apart = abs((2 * j + 1) * (long)axis.output - (2 * i + 1) * (long)axis.input);
    float x = apart / (2 * max(axis.input, axis.output));

    switch (axis.weights) {
    case NEAREST:
        return 1.0f;
    case TENT:
        return 1.0f - x;
    case CUBIC:
        return catmull_rom(x);
    case LANCZOS:
        return x >= 3.0f  ? 0.0f
               : x > 0.0f ? sinpi(x) * sinpi(x / 3.0f) * 3.0f / (x * x * M_PI_F * M_PI_F)
                          : 1.0f;
    default:
        return clamp(axis.input + axis.output - apart, 0.0f, 2.0f * min(axis.input, axis.output));
    }
}

/* Writes the weights that output @i has for @count inputs from @from on, @stride apart. */
void weigh(Axis axis, int i, int from, int count, __global float *weights, int stride)
{
    int first = first_tap(axis, i);
    float total = 0.0f;

    for (int j = from; j < from + count; j++) {
        float weight = j >= first && j < first + axis.taps ? weight_of(axis, i, j) : 0.0f;

        weights[(j - from) * stride] = weight;
        total += weight;
    }
    for (int k = 0; k < count; k++)
        weights[k * stride] /= total;
}

/* First, for each group of rows and each of its @span inputs, the weights of its four rows. Then,
 * for each tap, the weights of all columns. */
__kernel void scale_weights(__global float *weights, int4 area, Axis across, Axis down, int span)
{
    int rows = (area.w + GROUP_ROWS - 1) / GROUP_ROWS * GROUP_ROWS;
    int row = get_global_id(0);
    int top = row - row % GROUP_ROWS;
    int x = area.x + row - rows;

    if (row < rows)
        weigh(down, min(area.y + row, down.output - 1), first_tap(down, area.y + top), span,
              weights + top * span + row - top, GROUP_ROWS);
    else if (x < area.x + area.z)
        weigh(across, x, first_tap(across, x), across.taps, weights + rows * span + row - rows,
              area.z);
}

/* 8 bits, premultiplied, blue first. */
uchar4 to_display(float4 colour)
{
    return convert_uchar4(round_small(clamp(colour.zyxw * (255.0f / WHITE), 0.0f, 255.0f)));
}

void write_scaled(__global Pixel *dst, int at, float4 colour, int output,
                  __global const float4 *table)
{
    if (output > FOR_DISPLAY)
        colour = to_srgb(colour, table, output == THROUGH_GRID);
    if (output == AS_STORED)
        dst[at] = unpremultiply(colour);
    else
        ((__global uchar4 *)dst)[at] = to_display(colour);
}

/* A group makes four rows of so many @columns. Each item reads down a column of the input once, for
 * all four, and leaves the sums in local memory. Then each takes a column of the output. If the
 * inputs are more than the items, they take turns at that. A vector has one channel of the four
 * rows, so that an opaque image needs only three. */
__kernel __attribute__((reqd_work_group_size(MAX_GROUP, 1, 1))) void
scale(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect, int4 area,
      __global const float4 *weights, Axis across, Axis down, int span, int columns, int output,
      __global const float4 *table)
{
    __local float4 shared[CHANNELS][MAX_GROUP];
    int item = get_local_id(0);
    int left = area.x + get_group_id(0) * columns;
    int right = min(left + columns, area.x + area.z);
    int top = area.y + get_group_id(1) * GROUP_ROWS;
    int first_row = first_tap(down, top);
    int first = first_tap(across, min(left + item, right - 1));
    int end = first_tap(across, right - 1) + across.taps;
    __global const float4 *row_weights = weights + get_group_id(1) * span;
    __global const float *column_weights =
        (__global const float *)(weights + get_num_groups(1) * span) + left + item - area.x;
    float4 sums[CHANNELS];

#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = 0.0f;
    for (int start = first_tap(across, left); start < end; start += MAX_GROUP) {
        float4 parts[4] = { (float4)0.0f, (float4)0.0f, (float4)0.0f, (float4)0.0f };

#pragma unroll 9
        for (int j = 0; j < (start + item < end ? span : 0); j++) {
            float4 colour = premultiply(src[nearest(src_rect, start + item, first_row + j)]);

            parts[0] += colour.x * row_weights[j];
            parts[1] += colour.y * row_weights[j];
            parts[2] += colour.z * row_weights[j];
            parts[3] += colour.w * row_weights[j];
        }
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            shared[c][item] = parts[c];
        barrier(CLK_LOCAL_MEM_FENCE);

        int stop = left + item < right ? min(across.taps, start + MAX_GROUP - first) : 0;

#pragma unroll 6
        for (int k = max(start - first, 0); k < stop; k++) {
            float weight = column_weights[k * area.z];

#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                sums[c] += shared[c][first + k - start] * weight;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int y = top; left + item < right && y < min(top + GROUP_ROWS, area.y + area.w); y++) {
        float4 colour =
            (float4)(sums[0].x, sums[1].x, sums[2].x, IS_OPAQUE ? WHITE : sums[CHANNELS - 1].x);

        write_scaled(dst, index_of(dst_rect, left + item, y), colour, output, table);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[c] = sums[c].yzwx;
    }
}
