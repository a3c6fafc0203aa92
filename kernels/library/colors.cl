/* Filters that look each colour up in a table. */

__kernel void curves(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                     int4 area, __global const ushort *tables)
{
    int2 at = own_pixel(area);
    Pixel pixel = src[nearest(src_rect, at.x, at.y)];

    pixel.x = tables[pixel.x];
    pixel.y = tables[WHITE + 1 + pixel.y];
    pixel.z = tables[2 * (WHITE + 1) + pixel.z];
    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] = pixel;
}

/* ---- As in core/builtins/cube.c ---- */

typedef struct {
    float4 low, scale;
} Domain;

typedef struct {
    Domain curves, grid;
    int curve_size, grid_size;
} Cube;

int4 locate(Domain domain, int size, float4 *colour)
{
    float4 place = clamp((*colour - domain.low) * domain.scale, 0.0f, (float)(size - 1));
    int4 before = min(convert_int4(place), size - 2);

    *colour = place - convert_float4(before);
    return before;
}

float4 through_curves(Cube cube, __global const float4 *entries, float4 way)
{
    int4 at = locate(cube.curves, cube.curve_size, &way);
    float4 from = (float4)(entries[at.x].x, entries[at.y].y, entries[at.z].z, 0.0f);
    float4 to = (float4)(entries[at.x + 1].x, entries[at.y + 1].y, entries[at.z + 1].z, 0.0f);

    return from + (to - from) * way;
}

float4 through_grid(Cube cube, __global const float4 *entries, float4 way)
{
    int size = cube.grid_size;
    int4 at = locate(cube.grid, size, &way);
    float most = fmax(fmax(way.x, way.y), way.z);
    float least = fmin(fmin(way.x, way.y), way.z);
    float middle = clamp(way.z, fmin(way.x, way.y), fmax(way.x, way.y));
    int first = way.x == most ? 1 : way.y == most ? size : size * size;
    int last = way.z == least ? size * size : way.y == least ? size : 1;
    __global const float4 *near = entries + (at.z * size + at.y) * size + at.x;
    __global const float4 *far = near + (size + 1) * size + 1;

    return *near + (near[first] - *near) * most + (far[-last] - near[first]) * middle +
           (*far - far[-last]) * least;
}

__kernel void cube(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                   int4 area, __global const Cube *table)
{
    int2 at = own_pixel(area);
    __global const float4 *entries = (__global const float4 *)(table + 1);
    float4 stored = convert_float4(src[nearest(src_rect, at.x, at.y)]);
    float4 colour = stored * (1.0f / WHITE);

    if (table->curve_size)
        colour = through_curves(*table, entries, colour);
    if (table->grid_size)
        colour = through_grid(*table, entries + table->curve_size, colour);
    colour = (float4)(clamp(colour.xyz, 0.0f, 1.0f) * (float)WHITE, stored.w);
    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] = to_pixel(round_small(colour));
}
