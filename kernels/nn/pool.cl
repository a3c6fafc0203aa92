/* Pooling: a work-item for each output. */

/* As in core/nn/ops/pool.c. */
typedef struct {
    Window window;
    int planes, binary, count_padding, column_major;
} Pool;

/* Of the taps from @start on, the first that lies from @from up to @to, and the one after the last.
 */
int2 taps_within(const Axis *axis, int start, int from, int to)
{
    int first = start < from ? ceil_div(from - start, axis->dilation) : 0;
    bool overhangs = start + (axis->size - 1) * axis->dilation >= to;

    return (int2)(first, overhangs ? ceil_div(to - start, axis->dilation) : axis->size);
}

/* What a mean divides by, along one axis. */
float count_taps(const Axis *axis, int start, bool padding)
{
    int2 taps = taps_within(axis, start, padding ? -axis->pad : 0,
                            axis->input + (padding ? axis->pad_end : 0));

    return max(taps.s1 - taps.s0, 1);
}

/* @indices may be null. */
__kernel void pool(__global const float *input, __global float *output, __global long *indices,
                   Pool p)
{
    const Window *w = &p.window;
    int id = get_global_id(0);
    int plane = id / window_outputs(w);

    if (plane >= p.planes)
        return;

    int3 start = window_start(w, id % window_outputs(w));
    int2 slices = taps_within(&w->z, start.z, 0, w->z.input);
    int2 rows = taps_within(&w->y, start.y, 0, w->y.input);
    int2 columns = taps_within(&w->x, start.x, 0, w->x.input);
    float best = -INFINITY, sum = 0.0f;
    int winner = 0;

    input += plane * window_inputs(w);
    for (int kz = slices.s0; kz < slices.s1; kz++) {
        for (int ky = rows.s0; ky < rows.s1; ky++) {
            int row = (start.z + kz * w->z.dilation) * w->y.input + start.y + ky * w->y.dilation;

            for (int kx = columns.s0; kx < columns.s1; kx++) {
                int from = row * w->x.input + start.x + kx * w->x.dilation;
                float value = input[from];

                sum += value;
                winner = value > best ? from : winner;
                best = value > best ? value : best;
            }
        }
    }
    if (p.binary == BINARY_MAX)
        output[id] = best;
    else
        output[id] = sum / (count_taps(&w->z, start.z, p.count_padding) *
                            count_taps(&w->y, start.y, p.count_padding) *
                            count_taps(&w->x, start.x, p.count_padding));
    if (!indices)
        return;

    int x = winner % w->x.input, row = winner / w->x.input;

    if (p.column_major)
        winner = (x * w->y.input + row % w->y.input) * w->z.input + row / w->y.input;
    indices[id] = plane * window_inputs(w) + winner;
}
