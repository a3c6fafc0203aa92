/* From pixels to a model's tensor and back. core/scripts/onnx/feed.c and show.c are the same on the
 * host, and explain it. This is compiled once for each depth, as the FORMAT that has alpha. */

#if FORMAT == 1
typedef uchar4 Pixel;
#define WHITE 255.0f
#define to_pixel convert_uchar4
#else
typedef ushort4 Pixel;
#define WHITE 65535.0f
#define to_pixel convert_ushort4
#endif

#define LENDING_REACH 6

#define SHOW_COLOR 0
#define SHOW_GRAY 1
#define SHOW_ALPHA 2
#define SHOW_LUMA 3
#define SHOW_CLASSES 4
#define SHOW_LAB 5

#define SQUASH_SIGMOID 1
#define SQUASH_SOFTMAX 2

typedef struct {
    int width, height, channels;
    int x_stride, y_stride, channel_stride;
    int colors[3];
    int only_color;
    float scale[3], offset[3];
} Planes;

typedef struct {
    float step, shift;
    int first;
} Placement;

typedef struct {
    Planes planes;
    Placement across, down;
    float source_step;
    int show, channel, squash, residual;
    int reads_source;
    int keeps_gray;
} Showing;

float luma(float4 color)
{
    return 0.299f * color.x + 0.587f * color.y + 0.114f * color.z;
}

float one_level(float4 color, int which)
{
    return which < 0 ? luma(color) : which == 0 ? color.x : which == 1 ? color.y : color.z;
}

float4 read_color(__global const Pixel *pixels, int4 rect, int x, int y)
{
    int index = clamp(y - rect.y, 0, rect.w - 1) * rect.z + clamp(x - rect.x, 0, rect.z - 1);

    return convert_float4(pixels[index]) / WHITE;
}

float3 lend_color(__global const Pixel *src, int4 rect, int2 at)
{
    float4 sum = 0.0f;

    at = clamp(at, rect.xy, rect.xy + rect.zw - 1);
    for (int ring = 1; ring <= LENDING_REACH && sum.w == 0.0f; ring++) {
        for (int dy = -ring; dy <= ring; dy++) {
            for (int dx = -ring; dx <= ring; dx += dy == ring || dy == -ring ? 1 : 2 * ring) {
                float4 near = read_color(src, rect, at.x + dx, at.y + dy);

                sum += (float4)(near.xyz * near.w, near.w);
            }
        }
    }
    return sum.w > 0.0f ? sum.xyz / sum.w : (float3)0.5f;
}

__kernel void feed(__global const Pixel *src, int4 src_rect, int4 area, __global float *elements,
                   Planes planes)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    if (x >= area.z || y >= area.w)
        return;

    __global float *to = elements + y * planes.y_stride + x * planes.x_stride;
    float4 color = read_color(src, src_rect, area.x + x, area.y + y);
    int red = planes.colors[0];

    if (color.w == 0.0f)
        color.xyz = lend_color(src, src_rect, area.xy + (int2)(x, y));
    if (planes.channels == 1) {
        *to = one_level(color, planes.only_color) * planes.scale[0] + planes.offset[0];
        return;
    }
    to[red * planes.channel_stride] = color.x * planes.scale[0] + planes.offset[0];
    to[planes.channel_stride] = color.y * planes.scale[1] + planes.offset[1];
    to[(2 - red) * planes.channel_stride] = color.z * planes.scale[2] + planes.offset[2];
    if (planes.channels == 4)
        to[3 * planes.channel_stride] = color.w * planes.scale[0] + planes.offset[0];
}

typedef struct {
    int first, second;
    float share;
} Between;

Between locate(Placement placement, int pixel, int length, int stride)
{
    float place = ((float)pixel + 0.5f) * placement.step + placement.shift - 0.5f;
    float whole = floor(place);
    int index = (int)whole - placement.first;
    Between between = { clamp(index, 0, length - 1) * stride,
                        clamp(index + 1, 0, length - 1) * stride, place - whole };

    return between;
}

float mix_pair(__global const float *row, Between x)
{
    return x.share == 0.0f ? row[x.first] : mix(row[x.first], row[x.second], x.share);
}

float element_at(__global const float *plane, Between x, Between y)
{
    float upper = mix_pair(plane + y.first, x);

    return y.share == 0.0f ? upper : mix(upper, mix_pair(plane + y.second, x), y.share);
}

float squashed_at(__global const float *elements, int channel, int channels, int stride, int squash,
                  Between x, Between y)
{
    float element = element_at(elements + channel * stride, x, y);
    float sum = 0.0f;

    if (squash != SQUASH_SOFTMAX)
        return squash == SQUASH_SIGMOID ? 1.0f / (1.0f + exp(-element)) : element;
    for (int c = 0; c < channels; c++)
        sum += exp(element_at(elements + c * stride, x, y) - element);
    return 1.0f / sum;
}

int winning_class(__global const float *elements, int channels, int stride, Between x, Between y)
{
    float best = element_at(elements, x, y);
    int winner = 0;

    for (int c = 1; c < channels; c++) {
        float score = element_at(elements + c * stride, x, y);

        winner = score > best ? c : winner;
        best = score > best ? score : best;
    }
    return winner;
}

float3 class_color(int winner)
{
    int3 level = 0;

    for (int bit = 0; bit < 8; bit++)
        level |= ((int3)winner >> (3 * bit + (int3)(0, 1, 2)) & 1) << (7 - bit);
    return convert_float3(level) / 255.0f;
}

#define KNEE (6.0f / 29.0f)

float from_root(float root)
{
    return root > KNEE ? root * root * root : 3.0f * KNEE * KNEE * (root - 4.0f / 29.0f);
}

float3 lab_recolor(float3 color, float a, float b)
{
    float3 light =
        select(color / 12.92f, pow((color + 0.055f) / 1.055f, (float3)2.4f), color > 0.04045f);
    float y = dot(light, (float3)(0.2126f, 0.7152f, 0.0722f));
    float root = y > KNEE * KNEE * KNEE ? cbrt(y) : y / (3.0f * KNEE * KNEE) + 4.0f / 29.0f;

    light = 0.9505f * from_root(root + a / 500.0f) * (float3)(3.2406f, -0.9689f, 0.0557f) +
            y * (float3)(-1.5372f, 1.8758f, -0.204f) +
            1.089f * from_root(root - b / 200.0f) * (float3)(-0.4986f, 0.0415f, 1.057f);
    return select(light * 12.92f, 1.055f * pow(light, (float3)(1.0f / 2.4f)) - 0.055f,
                  light > 0.0031308f);
}

float cubic_weight(int k, float t)
{
    float x = fabs(t + 1.0f - (float)k);

    return x < 1.0f ? (1.5f * x - 2.5f) * x * x + 1.0f : ((-0.5f * x + 2.5f) * x - 4.0f) * x + 2.0f;
}

float4 read_source(__global const Pixel *src, int4 rect, float step, int x, int y)
{
    if (step == 1.0f)
        return read_color(src, rect, x, y);

    float2 place = ((float2)((float)x, (float)y) + 0.5f) * step - 0.5f;
    float2 corner = floor(place);
    float4 sum = 0.0f;

    for (int tap = 0; tap < 16; tap++) {
        float4 color =
            read_color(src, rect, (int)corner.x - 1 + tap % 4, (int)corner.y - 1 + tap / 4);

        sum += cubic_weight(tap % 4, place.x - corner.x) *
               cubic_weight(tap / 4, place.y - corner.y) * (float4)(color.xyz * color.w, color.w);
    }
    return (float4)(sum.w > 1e-6f ? sum.xyz / sum.w : (float3)0.0f, sum.w);
}

bool lies_on_gray(__global const Pixel *src, int4 rect, float step, int2 at)
{
    int2 under = convert_int2((convert_float2(at) + 0.5f) * step);

    for (int i = 0; i < 9; i++) {
        float4 color = read_color(src, rect, under.x - 1 + i % 3, under.y - 1 + i / 3);

        if ((color.x != color.y || color.z != color.y) && color.w > 0.0f)
            return false;
    }
    return true;
}

/* Makes a NaN 0. */
#define SATURATE(level) fmin(fmax(level, 0.0f), 1.0f)

__kernel void show(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                   int4 area, __global const float *elements, Showing showing)
{
    int2 at = area.xy + (int2)((int)get_global_id(0), (int)get_global_id(1));

    if (at.x >= area.x + area.z || at.y >= area.y + area.w)
        return;

    Planes planes = showing.planes;
    Between x = locate(showing.across, at.x, planes.width, planes.x_stride);
    Between y = locate(showing.down, at.y, planes.height, planes.y_stride);
    float4 color = (float4)(0.0f, 0.0f, 0.0f, 1.0f);

#define LEVEL(channel, c)                                                                          \
    ((squashed_at(elements, channel, planes.channels, planes.channel_stride, showing.squash, x,    \
                  y) -                                                                             \
      planes.offset[c]) /                                                                          \
     planes.scale[c])
#define REPLACE(own, level) (showing.residual ? (own) + (float)showing.residual * (level) : (level))

    if (showing.reads_source)
        color = read_source(src, src_rect, showing.source_step, at.x, at.y);
    if (showing.show == SHOW_COLOR) {
        float3 levels = (float3)(LEVEL(planes.colors[0], 0), LEVEL(planes.colors[1], 1),
                                 LEVEL(planes.colors[2], 2));

        color.xyz = REPLACE(color.xyz, levels);
    } else if (showing.show == SHOW_LAB) {
        __global const float *a = elements + (planes.channels - 2) * planes.channel_stride;

        color.xyz = lab_recolor(color.xyz, element_at(a, x, y),
                                element_at(a + planes.channel_stride, x, y));
    } else if (showing.show == SHOW_CLASSES && planes.channels > 1) {
        color.xyz =
            class_color(winning_class(elements, planes.channels, planes.channel_stride, x, y));
    } else {
        float level = LEVEL(showing.channel, 0);
        float own = one_level(color, planes.only_color);

        if (showing.show == SHOW_CLASSES)
            color.xyz = class_color(level > 0.5f);
        else if (showing.show == SHOW_ALPHA)
            color.w = SATURATE(color.w) * SATURATE(level);
        else if (showing.show == SHOW_LUMA && planes.only_color < 0)
            color.xyz += REPLACE(own, level) - own;
        else
            color.xyz = (float3)REPLACE(own, level);
    }
    if (showing.keeps_gray && lies_on_gray(src, src_rect, showing.source_step, at))
        color.xyz = (float3)luma(color);

    __global Pixel *to = dst + (at.y - dst_rect.y) * dst_rect.z + at.x - dst_rect.x;
    Pixel pixel = to_pixel(SATURATE(color) * WHITE + 0.5f);

    if (planes.only_color == 1)
        (*to).y = pixel.y;
    else if (planes.only_color == 2)
        (*to).z = pixel.z;
    else
        *to = pixel;
}
