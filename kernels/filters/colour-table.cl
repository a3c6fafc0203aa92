/* From a picture's own colours to sRGB; core/builtins/colour-table.h explains the tables. */

#define CURVE_POINTS (255 * 32 + 1)
#define GRID_POINTS 65

/* Black and the three primaries, and then the three curves. */
float4 look_up_curves(__global const float4 *table, float3 colour)
{
    __global const float *curves = (__global const float *)(table + 4);
    int3 point = convert_int3(colour * (CURVE_POINTS - 1) + 0.5f);

    return table[0] + table[1] * curves[point.x] + table[2] * curves[CURVE_POINTS + point.y] +
           table[3] * curves[2 * CURVE_POINTS + point.z];
}

float4 between(float4 a, float4 b, float share)
{
    return a + (b - a) * share;
}

/* In the square of green and blue that starts at @corner. */
float4 within_square(__global const float4 *corner, float3 share)
{
    return between(between(corner[0], corner[1], share.z),
                   between(corner[GRID_POINTS], corner[GRID_POINTS + 1], share.z), share.y);
}

float4 look_up_grid(__global const float4 *table, float3 colour)
{
    float3 place = colour * (GRID_POINTS - 1);
    int3 point = convert_int3(fmin(place, (float3)(GRID_POINTS - 2)));
    float3 share = place - convert_float3(point);
    __global const float4 *near = table + (point.x * GRID_POINTS + point.y) * GRID_POINTS + point.z;

    return between(within_square(near, share),
                   within_square(near + GRID_POINTS * GRID_POINTS, share), share.x);
}

/* Takes and gives colour x alpha. */
float4 to_srgb(float4 colour, __global const float4 *table, int is_grid)
{
    float3 straight = clamp(colour.xyz / fmax(colour.w, 1e-20f), 0.0f, 1.0f);
    float4 light = is_grid ? look_up_grid(table, straight) : look_up_curves(table, straight);

    return (float4)(from_linear(clamp(light.xyz, 0.0f, 1.0f)) * colour.w, colour.w);
}
