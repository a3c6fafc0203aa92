/* The motion and zoom blurs; core/builtins/streaks.h explains them. */

#define FIXED_ONE 4294967296.0f
#define SAMPLE_BITS 6

typedef struct {
    long at_zero, per_step;
} Line;

typedef struct {
    Line middle, gap, start, end;
    int first_ray, last_ray;
    int first_step, last_step;
    int is_steep;
    int padding;
} Fan;

#if FORMAT == OPAQUE8
typedef uint4 Sum;
#define to_sum convert_uint4
#else
typedef ulong4 Sum;
#define to_sum convert_ulong4
#endif

long line_at(Line line, int step)
{
    return line.at_zero + line.per_step * step;
}

/* The window of one ray: the sum of its samples from @first to before @last, and those two. */
typedef struct {
    Line place;
    Sum sum, at_first, at_last;
} Ray;

typedef struct {
    __global const Pixel *pixels;
    int4 rect;
    bool is_steep;
} Source;

Sum weighted(Source src, int step, int across)
{
    int2 at = src.is_steep ? (int2)(across, step) : (int2)(step, across);
    uint4 pixel = convert_uint4(src.pixels[nearest(src.rect, at.x, at.y)]);

    return to_sum(IS_OPAQUE ? pixel : (uint4)(pixel.xyz, WHITE) * pixel.w);
}

Sum sample_at(Source src, Line ray, int step)
{
    long place = line_at(ray, step);
    uint share = (uint)place >> (32 - SAMPLE_BITS);
    int before = (int)(place >> 32);

    return weighted(src, step, before) * ((1u << SAMPLE_BITS) - share) +
           weighted(src, step, before + 1) * share;
}

void start_ray(Ray *ray, Source src, Fan fan, int index, int step)
{
    Line place = { fan.middle.at_zero + fan.gap.at_zero * index,
                   fan.middle.per_step + fan.gap.per_step * index };

    ray->place = place;
    ray->sum = (Sum)0;
    ray->at_first = ray->at_last = sample_at(src, place, step);
}

void move_last(Ray *ray, Source src, int step)
{
    ray->sum += ray->at_last;
    ray->at_last = sample_at(src, ray->place, step);
}

void move_first(Ray *ray, Source src, int step)
{
    ray->sum -= ray->at_first;
    ray->at_first = sample_at(src, ray->place, step);
}

float4 sum_of(const Ray *ray, long start, long end)
{
    return convert_float4(ray->sum) + convert_float4(ray->at_last) * ((uint)end / FIXED_ONE) -
           convert_float4(ray->at_first) * ((uint)start / FIXED_ONE);
}

/* @part has steps as columns. */
__kernel void streaks(__global const Pixel *pixels, int4 src_rect, __global Pixel *dst,
                      int4 dst_rect, int4 part, Fan fan, int steps)
{
    Source src = { pixels, src_rect, fan.is_steep };
    int index = fan.first_ray + get_global_id(0);
    int from = part.x + get_global_id(1) * steps;
    int to = min(from + steps, part.x + part.z);
    int first = (int)(line_at(fan.start, from) >> 32);
    int last = first;
    Ray near, far;

    start_ray(&near, src, fan, index, first);
    start_ray(&far, src, fan, index + 1, first);

    int2 ends =
        (int2)((int)(line_at(near.place, from) >> 32), (int)(line_at(near.place, to) >> 32));

    if (index >= fan.last_ray || max(ends.x, ends.y) < part.y - 1 ||
        min(ends.x, ends.y) >= part.y + part.w)
        return;
    for (int step = from; step < to; step++) {
        long start = line_at(fan.start, step);
        long end = line_at(fan.end, step);
        long place = line_at(near.place, step);
        long gap = line_at(fan.gap, step);
        uint ahead = (uint)-place;
        int across = (int)((place + ahead) >> 32);

        while (last < end >> 32) {
            move_last(&near, src, ++last);
            move_last(&far, src, last);
        }
        while (first < start >> 32) {
            move_first(&near, src, ++first);
            move_first(&far, src, first);
        }
        if (ahead >= gap || across < part.y || across >= part.y + part.w)
            continue;

        float4 sum = sum_of(&near, start, end);
        float unit = (IS_OPAQUE ? 1 : WHITE) << SAMPLE_BITS;
        int2 at = fan.is_steep ? (int2)(across, step) : (int2)(step, across);

        sum += (sum_of(&far, start, end) - sum) * ((float)ahead / (float)gap);
        dst[index_of(dst_rect, at.x, at.y)] =
            unpremultiply(sum * (FIXED_ONE / unit / (float)(end - start)));
    }
}
