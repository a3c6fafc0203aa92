/* Draws strokes as core/digits/draw.c does. One group draws one image, so that it can find the
 * centre of mass in local memory. Each item takes four pixels of a column, as a float4. */

#define GROUP_ROWS 7
#define REACH (PEN_WIDTH / 2 + 0.5f)
#define SHORTEST_LENGTH_SQUARED 1e-12f

/* The ink at (x, y). A segment is its start, then the way to its end. */
float4 ink_at(__global const float4 *segments, int count, float x, float4 y)
{
    float4 nearest = REACH * REACH;

    for (int i = 0; i < count; i++) {
        float4 line = segments[i];
        float inverse = 1 / max(dot(line.zw, line.zw), SHORTEST_LENGTH_SQUARED);
        float4 along = clamp(((x - line.x) * line.z + (y - line.y) * line.w) * inverse, 0.0f, 1.0f);
        float4 across = x - line.x - along * line.z;
        float4 down = y - line.y - along * line.w;

        nearest = min(nearest, across * across + down * down);
    }
    return select(min(REACH - sqrt(nearest), 1.0f), 0.0f, nearest >= REACH * REACH);
}

/* Every item gets the sum of all their values: by columns first, then across. */
float4 sum_over_group(float4 value, __local float4 (*values)[SIDE])
{
    int column = get_local_id(0);
    float4 sum = 0;

    values[get_local_id(1)][column] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(1) == 0)
        for (int row = 1; row < GROUP_ROWS; row++)
            values[0][column] += values[row][column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < SIDE; i++)
        sum += values[0][i];
    return sum;
}

/* Entry i of the source holds two ints: where the segments of drawing i start, and how many. */
__kernel __attribute__((reqd_work_group_size(SIDE, GROUP_ROWS, 1))) void
draw_strokes(__global const float4 *source, __global float *target, int first_image, float scale,
             float offset)
{
    __local float4 moments[GROUP_ROWS][SIDE];
    int drawing = get_group_id(0);
    int4 span = ((__global const int4 *)source)[drawing];
    int column = get_local_id(0);
    int row = get_local_id(1) * 4;
    float x = column + 0.5f;
    float4 y = row + (float4)(0.5f, 1.5f, 2.5f, 3.5f);
    float2 origin = SIDE / 2;

    float4 ink = ink_at(source + span.x, span.y, x - origin.x, y - origin.y);
    float mass = dot(ink, (float4)1);
    float4 total =
        sum_over_group((float4)(mass * (CENTRE - x), dot(ink, CENTRE - y), mass, 0), moments);

    if (total.z > 0)
        origin += clamp(total.xy / total.z, -MARGIN, MARGIN);
    ink = ink_at(source + span.x, span.y, x - origin.x, y - origin.y) * scale + offset;

    __global float *out = target + target_index(first_image + drawing, column, row);

    out[0 * SIDE] = ink.s0;
    out[1 * SIDE] = ink.s1;
    out[2 * SIDE] = ink.s2;
    out[3 * SIDE] = ink.s3;
}
