/* GridSample, as in core/nn/ops/grid-sample.c. */

#define GRID_ZEROS 0
#define GRID_REFLECTION 2

typedef struct {
    int axes;
    int sizes[3];
    int taps, padding, align_corners;
    int channels, plane, places;
} GridSampling;

int grid_period(const GridSampling *s, int size)
{
    return max(2 * (size - s->align_corners), 2);
}

float grid_to_pixels(const GridSampling *s, int size, float given)
{
    /* Rounded as on the host, so that the same pixel is the nearest. */
#pragma OPENCL FP_CONTRACT OFF
    float at = s->align_corners ? (given + 1.0f) * 0.5f * (size - 1)
                                : ((given + 1.0f) * size - 1.0f) * 0.5f;
    float period = grid_period(s, size);

    if (s->padding == GRID_REFLECTION)
        return fabs(at) < period ? at : isfinite(at) ? fmod(at, period) : 0.0f;
    return at > -3.0f ? fmin(at, size + 2.0f) : -3.0f;
}

int grid_index(const GridSampling *s, int size, int index)
{
    if (index >= 0 && index < size)
        return index;
    if (s->padding == GRID_ZEROS)
        return -1;
    if (s->padding == GRID_REFLECTION) {
        int period = grid_period(s, size);

        index = (index % period + period) % period;
        index = index < size ? index : period - index - !s->align_corners;
    }
    return clamp(index, 0, size - 1);
}

int grid_first_tap(const GridSampling *s, float at)
{
    return (int)(s->taps == 1 ? rint(at) : floor(at)) - (s->taps == 4);
}

float grid_weight(const GridSampling *s, float distance)
{
    float d = fabs(distance);

    if (s->taps < 4)
        return s->taps == 1 ? 1.0f : 1.0f - d;
    return d <= 1.0f ? (1.25f * d - 2.25f) * d * d + 1.0f
                     : -0.75f * (d - 1.0f) * (d - 2.0f) * (d - 2.0f);
}

float grid_sample_row(const GridSampling *s, __global const float *row, float x)
{
    float sum = 0.0f;

    for (int tap = grid_first_tap(s, x), end = tap + s->taps; tap < end; tap++) {
        int index = grid_index(s, s->sizes[0], tap);

        if (index >= 0)
            sum += row[index] * grid_weight(s, x - tap);
    }
    return sum;
}

float grid_sample_sheet(const GridSampling *s, __global const float *sheet, float x, float y)
{
    float sum = 0.0f;

    for (int tap = grid_first_tap(s, y), end = tap + s->taps; tap < end; tap++) {
        int index = grid_index(s, s->sizes[1], tap);

        if (index >= 0)
            sum += grid_sample_row(s, sheet + index * s->sizes[0], x) * grid_weight(s, y - tap);
    }
    return sum;
}

float grid_sample_volume(const GridSampling *s, __global const float *volume, float x, float y,
                         float z)
{
    float sum = 0.0f;

    for (int tap = grid_first_tap(s, z), end = tap + s->taps; tap < end; tap++) {
        int index = grid_index(s, s->sizes[2], tap);

        if (index >= 0)
            sum += grid_sample_sheet(s, volume + index * s->sizes[0] * s->sizes[1], x, y) *
                   grid_weight(s, z - tap);
    }
    return sum;
}

__kernel void grid_sample(__global const float *input, __global const float *grid,
                          __global float *output, int count, GridSampling s)
{
    int id = get_global_id(0);
    int channel = id / s.places;

    if (id >= count)
        return;
    input += channel * s.plane;
    grid += (channel / s.channels * s.places + id % s.places) * s.axes;

    float x = grid_to_pixels(&s, s.sizes[0], grid[0]);
    float y = s.axes > 1 ? grid_to_pixels(&s, s.sizes[1], grid[1]) : 0.0f;

    if (s.axes == 1)
        output[id] = grid_sample_row(&s, input, x);
    else if (s.axes == 2)
        output[id] = grid_sample_sheet(&s, input, x, y);
    else
        output[id] = grid_sample_volume(&s, input, x, y, grid_to_pixels(&s, s.sizes[2], grid[2]));
}
