/* The backends of Resize. The fast ones read the taps from a table that their first run fills. */
#include "nn/ops/resize.h"

enum {
    KEPT_ROWS = 4, /* as many as a cubic reads */
    TASK_ELEMENTS = 1 << 14,
};

/* Its part of the table has an offset for each output of each tap, and then as many weights. An
 * offset is negative outside a crop. */
typedef struct {
    int outputs, taps, table;
} Axis;

/* Axis 0 is a row: the last axis that changes, together with those after it. Its offsets count
 * elements. The other axes follow from the inside out, and their offsets count rows.
 * kernels/nn/resize.cl repeats it. */
typedef struct {
    int rank;
    int input_width;
    float extrapolation;
    Axis axes[KL_MAX_RANK];
} Layout;

typedef struct {
    KlNnResize resize;
    Layout layout;
    gboolean enlarges; /* along a row, so far that a vector of outputs has one vector of inputs */
} Params;

gboolean kl_nn_resize_keep(const KlNnResize *self, KlNnStep *step)
{
    KlShape input = step->inputs[0]->shape;
    Params params = { *self, { input.rank, .extrapolation = self->extrapolation } };
    Layout *layout = &params.layout;
    double floats = 0;

    for (int i = 0; i < input.rank; i++) {
        if (self->axes[i].taps > 0)
            layout->rank = i + 1;
    }
    layout->input_width = kl_shape_product(input, layout->rank - 1, input.rank);
    for (int i = 0; i < layout->rank; i++) {
        int axis = layout->rank - 1 - i;
        int outputs = kl_shape_product(step->shape, axis, i == 0 ? input.rank : axis + 1);

        layout->axes[i] = (Axis){ outputs, MAX(self->axes[axis].taps, 1), (int)floats };
        /* The plan refuses a table beyond the limit. */
        floats = MIN(floats + 2.0 * outputs * layout->axes[i].taps, KL_MAX_ELEMENTS + 1.0);
    }
    if (step->backend != KL_BACKEND_REFERENCE)
        step->table_floats = (gint64)floats;
    step->scratch_bytes = sizeof(float) * KEPT_ROWS * layout->axes[0].outputs;
    return kl_nn_step_keep(step, params);
}

/* ---- reference ---- */

/* Weighs the inputs along @axis and those after it, in the part of the input that @index names. */
static double interpolate(const KlNnStep *step, const KlNnTaps *taps, int axis, int index)
{
    const KlNnResize *resize = step->params;
    double sum = 0;

    if (axis == step->shape.rank)
        return kl_nn_step_floats(step, 0)[index];
    for (int tap = 0; tap < MAX(resize->axes[axis].taps, 1); tap++) {
        int input = 0;
        double weight = kl_nn_resize_weight(resize, axis, &taps[axis], tap, &input);

        sum += weight * interpolate(step, taps, axis + 1, index * resize->axes[axis].input + input);
    }
    return sum;
}

void kl_nn_resize_reference(const KlNnStep *step)
{
    const KlNnResize *resize = step->params;
    float *output = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        KlNnTaps taps[KL_MAX_RANK];
        gboolean outside = FALSE;

        for (int axis = step->shape.rank - 1, rest = i; axis >= 0; axis--) {
            taps[axis] = kl_nn_resize_taps(resize, axis, rest % step->shape.dims[axis]);
            outside |= taps[axis].outside;
            rest /= step->shape.dims[axis];
        }
        output[i] = outside ? resize->extrapolation : (float)interpolate(step, taps, 0, 0);
    }
}

/* ---- The table ---- */

static int *offsets_of(const Axis *axis, void *table)
{
    return (int *)table + axis->table;
}

static float *weights_of(const Axis *axis, void *table)
{
    return (float *)table + axis->table + axis->outputs * axis->taps;
}

static void fill_table(const KlNnStep *step, void *table)
{
    const Params *params = step->params;
    int last = params->layout.rank - 1;

    for (int i = 0; i <= last; i++) {
        const Axis *axis = &params->layout.axes[i];
        int block = axis->outputs / params->resize.axes[last - i].output;
        int stride = i == 0 ? block : kl_shape_product(step->inputs[0]->shape, last - i + 1, last);

        for (int output = 0; output < axis->outputs; output++) {
            KlNnTaps taps = kl_nn_resize_taps(&params->resize, last - i, output / block);

            for (int tap = 0, at = output; tap < axis->taps; tap++, at += axis->outputs) {
                int input = 0;

                weights_of(axis, table)[at] =
                    (float)kl_nn_resize_weight(&params->resize, last - i, &taps, tap, &input);
                offsets_of(axis, table)[at] = taps.outside ? -1 : input * stride + output % block;
            }
        }
    }
}

/* ---- cpu: a row of the result is a weighted sum of input rows that are already resized. The
 * latest are kept, as the next row of the result needs most of them again. ---- */

typedef struct {
    const KlNnStep *step;
    const KlElementOps *ops;
    const KlTensorOps *tensor_ops;
    const Layout *layout;
    float *rows;
    int kept[KEPT_ROWS]; /* the input row in each */
    int at[KL_MAX_RANK]; /* the output's place along each axis */
    float *output;
    gboolean started; /* it holds a term */
} Band;

static const float *resized_row(Band *band, int row)
{
    const Axis *axis = &band->layout->axes[0];
    void *table = band->step->table->data;
    int slot = row % KEPT_ROWS;
    float *resized = band->rows + (gsize)slot * axis->outputs;
    const float *input = kl_nn_step_floats(band->step, 0) + row * band->layout->input_width;

    if (band->kept[slot] == row)
        return resized;
    if (((const Params *)band->step->params)->enlarges)
        band->tensor_ops->enlarge(resized, input, band->layout->input_width,
                                  offsets_of(axis, table), weights_of(axis, table), axis->outputs,
                                  axis->taps);
    else
        band->ops->resample(resized, input, offsets_of(axis, table), weights_of(axis, table),
                            axis->outputs, axis->taps);
    band->kept[slot] = row;
    return resized;
}

/* Adds a term for each combination of taps along the axes from @i in. */
static void add_rows(Band *band, int i, int row, float weight)
{
    const Axis *axis = &band->layout->axes[i];
    void *table = band->step->table->data;

    if (i == 1 && axis->taps == 2 && !band->started) {
        const int *offsets = offsets_of(axis, table) + band->at[i];
        const float *weights = weights_of(axis, table) + band->at[i];

        /* The two rows are neighbours, so neither takes the other's place among those kept. */
        band->tensor_ops->mix(band->output, resized_row(band, row + offsets[0]),
                              weight * weights[0], resized_row(band, row + offsets[axis->outputs]),
                              weight * weights[axis->outputs], band->layout->axes[0].outputs);
        band->started = TRUE;
    } else if (i > 0) {
        for (int tap = 0, at = band->at[i]; tap < axis->taps; tap++, at += axis->outputs)
            add_rows(band, i - 1, row + offsets_of(axis, table)[at],
                     weight * weights_of(axis, table)[at]);
    } else if (band->started) {
        band->ops->add_scaled(band->output, resized_row(band, row), axis->outputs, weight);
    } else {
        band->ops->activate(band->output, resized_row(band, row), axis->outputs, weight, 0,
                            (KlActivation){ 0 });
        band->started = TRUE;
    }
}

static int rows_in_band(const Layout *layout)
{
    return MAX(TASK_ELEMENTS / layout->axes[0].outputs, 8 * KEPT_ROWS);
}

static void run_band(const KlNnStep *step, int task, void *scratch)
{
    const Layout *layout = &((const Params *)step->params)->layout;
    Band band = { step, kl_nn_step_element_ops(step), kl_nn_step_tensor_ops(step), layout,
                  scratch };
    int width = layout->axes[0].outputs;
    int first = task * rows_in_band(layout);
    int end = MIN(first + rows_in_band(layout), kl_shape_elements(step->shape) / width);

    memset(band.kept, -1, sizeof band.kept);
    for (int i = 1, rest = first; i < layout->rank; rest /= layout->axes[i++].outputs)
        band.at[i] = rest % layout->axes[i].outputs;
    for (int row = first; row < end; row++) {
        band.output = (float *)step->outputs[0]->data + row * width;
        band.started = FALSE;
        add_rows(&band, layout->rank - 1, 0, 1);
        for (int i = 1; i < layout->rank && ++band.at[i] == layout->axes[i].outputs; i++)
            band.at[i] = 0;
    }
}

static gboolean suits_enlarge(const Layout *layout, void *table, int lanes)
{
    const Axis *axis = &layout->axes[0];
    const int *offsets = offsets_of(axis, table);

    if (axis->outputs < lanes || layout->input_width < lanes)
        return FALSE;
    for (int x = 0; x < axis->outputs; x += lanes) {
        int at = MIN(x, axis->outputs - lanes);

        for (int i = 0; i < lanes * axis->taps; i++) {
            int ahead = offsets[i / lanes * axis->outputs + at + i % lanes] - offsets[at];

            if (ahead < 0 || ahead >= lanes)
                return FALSE;
        }
    }
    return TRUE;
}

void kl_nn_resize_cpu(const KlNnStep *step)
{
    Params *params = step->params;
    const Layout *layout = &params->layout;
    int count = kl_shape_elements(step->shape);

    if (params->resize.map == KL_NN_MAP_TF_CROP_AND_RESIZE) {
        kl_nn_resize_reference(step);
        return;
    }
    if (!step->has_run) {
        fill_table(step, step->table->data);
        params->enlarges =
            suits_enlarge(layout, step->table->data, kl_nn_step_tensor_ops(step)->lanes);
    }
    kl_nn_step_share(step, kl_ceil_div(count / layout->axes[0].outputs, rows_in_band(layout)),
                     (double)count * KL_COST_OF_ELEMENT * 2, run_band);
}

/* ---- OpenCL: the host fills the table, as it has doubles to find the places with ---- */

static gboolean upload_table(const KlNnStep *step, GError **error)
{
    g_autoptr(KlTensor) table = kl_tensor_new(NULL, KL_TENSOR_FLOAT, step->table->shape, error);

    if (!table)
        return FALSE;
    fill_table(step, table->data);
    return kl_tensor_write(step->table, table->data, (int)step->table_floats, error);
}

gboolean kl_nn_resize_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    int count = kl_shape_elements(step->shape);

    return (step->has_run || upload_table(step, error)) &&
           kl_nn_step_launch(step, "resize", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->table->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(params->layout), KL_ARG(count));
}
