/* Denoising; core/builtins/denoise.h explains it. A work-item takes one block of one axis, and
 * keeps it in registers. */

#define BLOCK 8
#define BLOCK_SHIFT 3
#define THRESHOLD 2.85f
#define COVER_GAIN 8.0f

/* The first of the planes for each purpose. All but the last have three. */
#define NOISY 0
#define GUIDE 3
#define REMOVED 6
#define SAY 9
#define COVER 12

__constant float4 axes[3] = {
    (float4)(0.57735027f, 0.57735027f, 0.57735027f, 0.0f),
    (float4)(0.70710678f, 0.0f, -0.70710678f, 0.0f),
    (float4)(0.40824829f, -0.81649658f, 0.40824829f, 0.0f),
};

/* Half the cosines of so many sixteenths of π, as far as a wave's samples need them. */
__constant float cosines[17] = { 0.5f,         0.49039264f,  0.46193977f,  0.41573481f,
                                 0.35355339f,  0.27778512f,  0.19134172f,  0.09754516f,
                                 0.0f,         -0.09754516f, -0.19134172f, -0.27778512f,
                                 -0.35355339f, -0.41573481f, -0.46193977f, -0.49039264f,
                                 -0.5f };

/* Sample @n of wave @k. */
float wave(int k, int n)
{
    return k == 0 ? cosines[4] : cosines[16 - abs((2 * n + 1) * k % 32 - 16)];
}

/* Of the eight values that are @stride apart; or back. */
__attribute__((always_inline)) void transform_line(float *v, int stride, bool back)
{
    float sums[BLOCK];

#pragma unroll
    for (int k = 0; k < BLOCK; k++) {
        sums[k] = 0.0f;
#pragma unroll
        for (int n = 0; n < BLOCK; n++)
            sums[k] += v[n * stride] * (back ? wave(n, k) : wave(k, n));
    }
#pragma unroll
    for (int k = 0; k < BLOCK; k++)
        v[k * stride] = sums[k];
}

__attribute__((always_inline)) void transform(float *block, bool back)
{
#pragma unroll
    for (int i = 0; i < BLOCK; i++)
        transform_line(block + i * BLOCK, 1, back);
#pragma unroll
    for (int i = 0; i < BLOCK; i++)
        transform_line(block + i, BLOCK, back);
}

#define EACH_IN_BLOCK(i) _Pragma("unroll") for (int i = 0; i < BLOCK * BLOCK; i++)
#define PLACE(i, width) ((i) / BLOCK * (width) + (i) % BLOCK)

__attribute__((always_inline)) void find_waves(float *block, __global const float *plane,
                                               __global const float *cover, int width)
{
    float sum = 0.0f;
    float total = 1e-20f;

    EACH_IN_BLOCK(i)
    {
        float share = IS_OPAQUE ? 1.0f : cover[PLACE(i, width)];

        block[i] = plane[PLACE(i, width)];
        sum += block[i] * share;
        total += share;
    }
    sum /= total;
    EACH_IN_BLOCK(i)
    {
        block[i] = (block[i] - sum) * (IS_OPAQUE ? 1.0f : cover[PLACE(i, width)]);
    }
    transform(block, false);
}

/* The blocks of the rows that are @phase after a multiple of eight. */
__kernel void clean_blocks(__global float *planes, int4 rect, int phase, float2 precision,
                           int is_guided)
{
    int size = rect.z * rect.w;
    int axis = get_global_id(1) % 3;
    int x = ((BLOCK_SHIFT * phase - rect.x) & (BLOCK - 1)) + get_global_id(0) * BLOCK;
    int y = ((phase - rect.y) & (BLOCK - 1)) + get_global_id(1) / 3 * BLOCK;

    if (x + BLOCK > rect.z || y + BLOCK > rect.w)
        return;

    __global const float *cover = planes + COVER * size + y * rect.z + x;
    __global float *own = planes + axis * size + y * rect.z + x;
    float scale = (axis ? precision.y : precision.x) / (is_guided ? 1.0f : THRESHOLD * THRESHOLD);
    float waves[BLOCK * BLOCK], judged[BLOCK * BLOCK];
    float kept = 1.0f;

    find_waves(waves, own + NOISY * size, cover, rect.z);
    if (is_guided)
        find_waves(judged, own + GUIDE * size, cover, rect.z);
    EACH_IN_BLOCK(i)
    {
        float power = (is_guided ? judged[i] * judged[i] : waves[i] * waves[i]) * scale;
        float noise = 1.0f / (1.0f + (is_guided ? power : (power * power) * (power * power)));

        waves[i] *= noise;
        kept += (1.0f - noise) * (1.0f - noise);
    }
    transform(waves, true);
    kept = 1.0f / kept;
    EACH_IN_BLOCK(i)
    {
        own[REMOVED * size + PLACE(i, rect.z)] += waves[i] * kept;
        own[SAY * size + PLACE(i, rect.z)] += kept;
    }
}

__kernel void to_planes(__global const Pixel *src, int4 src_rect, __global float *planes, int4 rect)
{
    int2 at = own_pixel(rect);
    int size = rect.z * rect.w;

    if (!within(rect, at.x, at.y))
        return;

    float4 colour = convert_float4(src[nearest(src_rect, at.x, at.y)]) * (1.0f / WHITE);
    __global float *own = planes + index_of(rect, at.x, at.y);

    own[COVER * size] = fmin(colour.w * COVER_GAIN, 1.0f);
    for (int axis = 0; axis < 3; axis++, own += size) {
        own[NOISY * size] = dot(colour, axes[axis]);
        own[REMOVED * size] = own[SAY * size] = 0.0f;
    }
}

float cleaned(__global const float *own, int size)
{
    return own[NOISY * size] - own[REMOVED * size] / (own[SAY * size] + 1e-20f);
}

__kernel void make_guide(__global float *planes, int4 rect)
{
    int2 at = own_pixel(rect);
    int size = rect.z * rect.w;

    for (int axis = 0; axis < 3 && within(rect, at.x, at.y); axis++) {
        __global float *own = planes + axis * size + index_of(rect, at.x, at.y);

        own[GUIDE * size] = cleaned(own, size);
        own[REMOVED * size] = own[SAY * size] = 0.0f;
    }
}

__kernel void from_planes(__global const Pixel *src, int4 src_rect, __global Pixel *dst,
                          int4 dst_rect, int4 area, __global const float *planes, int4 rect)
{
    int2 at = own_pixel(area);
    int size = rect.z * rect.w;
    float4 colour = 0.0f;

    if (!within(area, at.x, at.y))
        return;
    for (int axis = 0; axis < 3; axis++)
        colour += axes[axis] * cleaned(planes + axis * size + index_of(rect, at.x, at.y), size);
    colour = clamp(colour, 0.0f, 1.0f) * (float)WHITE;
    colour.w = src[index_of(src_rect, at.x, at.y)].w;
    dst[index_of(dst_rect, at.x, at.y)] = to_pixel(round_small(colour));
}
