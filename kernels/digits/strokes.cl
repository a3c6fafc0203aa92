/* Draws strokes as core/digits/draw.c does. One group draws one image, so that it can find the
 * centre of mass in local memory. A task is four pixels of a column, as a float4. Each has an item
 * of its own, where the device has enough. */

#define TASK_ROWS (SIDE / 4)
#define TASKS (SIDE * TASK_ROWS)
#define ITEMS (MAX_GROUP < TASKS ? MAX_GROUP : TASKS)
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

/* Every item gets the sum of all the tasks' values: by columns first, then across. */
float4 sum_over_group(__local float4 *values)
{
    float4 sum = 0;

    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = get_local_id(0); column < SIDE; column += ITEMS)
        for (int row = 1; row < TASK_ROWS; row++)
            values[column] += values[row * SIDE + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < SIDE; i++)
        sum += values[i];
    return sum;
}

float x_of(int task)
{
    return task % SIDE + 0.5f;
}

float4 y_of(int task)
{
    return task / SIDE * 4 + (float4)(0.5f, 1.5f, 2.5f, 3.5f);
}

/* Entry i of the source holds two ints: where the segments of drawing i start, and how many. */
__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
draw_strokes(__global const float4 *source, __global float *target, int first_image, float scale,
             float offset)
{
    __local float4 moments[TASKS];
    int drawing = get_group_id(0);
    int4 span = ((__global const int4 *)source)[drawing];
    float2 origin = SIDE / 2;

    for (int task = get_local_id(0); task < TASKS; task += ITEMS) {
        float4 ink = ink_at(source + span.x, span.y, x_of(task) - origin.x, y_of(task) - origin.y);
        float mass = dot(ink, (float4)1);

        moments[task] =
            (float4)(mass * (CENTRE - x_of(task)), dot(ink, CENTRE - y_of(task)), mass, 0);
    }

    float4 total = sum_over_group(moments);

    if (total.z > 0)
        origin += clamp(total.xy / total.z, -MARGIN, MARGIN);
    for (int task = get_local_id(0); task < TASKS; task += ITEMS) {
        float4 ink = ink_at(source + span.x, span.y, x_of(task) - origin.x, y_of(task) - origin.y);
        __global float *out =
            target + target_index(first_image + drawing, task % SIDE, task / SIDE * 4);

        ink = ink * scale + offset;
        out[0 * SIDE] = ink.s0;
        out[1 * SIDE] = ink.s1;
        out[2 * SIDE] = ink.s2;
        out[3 * SIDE] = ink.s3;
    }
}
