/* Resize: a work-item for each output, which finds its taps in a table. */

/* As in core/nn/ops/resize-run.c. */
typedef struct {
    int outputs, taps, table;
} ResizeAxis;

typedef struct {
    int rank, input_width;
    float extrapolation;
    ResizeAxis axes[MAX_RANK];
} ResizeLayout;

int tap_offset(__global const int *table, ResizeAxis axis, int output, int tap)
{
    return table[axis.table + tap * axis.outputs + output];
}

float tap_weight(__global const int *table, ResizeAxis axis, int output, int tap)
{
    return as_float(tap_offset(table, axis, output, axis.taps + tap));
}

/* Moves on to the next combination of taps along the outer axes. False after the last. */
bool next_taps(const ResizeLayout *layout, int taps[MAX_RANK])
{
    bool carry = true;

#pragma unroll
    for (int i = 1; i < MAX_RANK; i++) {
        if (carry && i < layout->rank) {
            carry = ++taps[i] == layout->axes[i].taps;
            taps[i] = carry ? 0 : taps[i];
        }
    }
    return !carry;
}

__kernel void resize(__global const float *restrict input, __global const int *restrict table,
                     __global float *restrict output, ResizeLayout layout, int count)
{
    int id = get_global_id(0);
    int at[MAX_RANK] = { 0 }, taps[MAX_RANK] = { 0 };
    bool outside = false;
    float sum = 0.0f;

    if (id >= count)
        return;
#pragma unroll
    for (int i = 0, rest = id; i < MAX_RANK; i++) {
        if (i < layout.rank) {
            at[i] = rest % layout.axes[i].outputs;
            rest /= layout.axes[i].outputs;
            outside |= tap_offset(table, layout.axes[i], at[i], 0) < 0;
        }
    }
    for (bool more = !outside; more; more = next_taps(&layout, taps)) {
        int row = 0;
        float weight = 1.0f;

#pragma unroll
        for (int i = 1; i < MAX_RANK; i++) {
            if (i < layout.rank) {
                row += tap_offset(table, layout.axes[i], at[i], taps[i]);
                weight *= tap_weight(table, layout.axes[i], at[i], taps[i]);
            }
        }
        for (int tap = 0; tap < layout.axes[0].taps; tap++)
            sum += weight * tap_weight(table, layout.axes[0], at[0], tap) *
                   input[row * layout.input_width + tap_offset(table, layout.axes[0], at[0], tap)];
    }
    output[id] = outside ? layout.extrapolation : sum;
}
