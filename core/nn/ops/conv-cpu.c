/* Convolution as a matrix product, without making a copy of the input for each tap.
 *
 * A task copies a band of the input, with its padding, into planes whose rows have one width. Read
 * as one long row, a plane shifted by a tap's offset is then a row of the product's right side. The
 * few results that straddle two rows are computed and dropped.
 *
 * With a stride of s, neighbouring outputs read inputs that are s apart. The copy therefore deals
 * rows and columns out to s x s planes, one for each phase, in which they are neighbours again. */
#include "nn/ops/conv.h"

enum {
    BAND_FLOATS = 32 << 10, /* a band should stay in the second-level cache */
    MIN_BAND_COLUMNS = 4 * KL_TILE_COLUMNS,
};

typedef struct {
    KlConv conv;
    int band_rows, bands;
    KlSize phases, plane;
    gsize band_floats;
} Params;

/* How far the last tap lies beyond the first, within a plane. */
static int halo(const KlNnWindowAxis *axis)
{
    return (axis->kernel - 1) * axis->dilation / axis->stride;
}

/* The zeros before a row can also be those after the row above, which leaves less to drop. */
static int shared_padding(const KlNnWindowAxis *x)
{
    return x->stride == 1 ? MIN(MIN(x->pad, x->pad_end), halo(x)) : 0;
}

static int count_phases(const KlNnWindowAxis *axis)
{
    return MIN(axis->stride, (axis->kernel - 1) * axis->dilation + 1);
}

static int choose_band_rows(const KlConv *conv, double row_floats)
{
    const KlNnWindowAxis *y = &conv->window.axes[KL_Y];
    double slices = (double)conv->images * conv->groups * conv->window.axes[KL_Z].output;
    int bands_for_threads = (int)ceil(kl_threads_for_cost(kl_conv_cost(conv)) / MAX(slices, 1));
    int rows = (int)MAX(BAND_FLOATS / row_floats - halo(y),
                        kl_ceil_div(MIN_BAND_COLUMNS, conv->window.axes[KL_X].output));

    return kl_ceil_div(y->output, MAX(kl_ceil_div(y->output, rows), bands_for_threads));
}

gboolean kl_conv_plan_cpu(KlNnStep *step, const KlConv *conv)
{
    const KlNnWindowAxis *y = &conv->window.axes[KL_Y];
    const KlNnWindowAxis *x = &conv->window.axes[KL_X];
    Params params = { *conv, .phases = { count_phases(x), count_phases(y) } };
    int width = x->output + halo(x) - shared_padding(x);
    /* In doubles, as a model can ask for any size. The plan refuses what is beyond its limits. */
    double row_floats = (double)conv->inputs * conv->window.axes[KL_Z].kernel *
                        params.phases.height * params.phases.width * width;

    params.band_rows = choose_band_rows(conv, row_floats);
    params.bands = kl_ceil_div(y->output, params.band_rows);
    params.plane = (KlSize){ width, params.band_rows + halo(y) };
    params.band_floats = (gsize)MIN(row_floats * params.plane.height, KL_MAX_ELEMENTS) +
                         shared_padding(x) + KL_COLUMN_MULTIPLE;

    gsize sums = KL_TILE_ROWS * ((gsize)params.band_rows * params.plane.width + KL_COLUMN_MULTIPLE);

    step->scratch_bytes = (params.band_floats + sums) * sizeof(float);
    step->table_floats = conv->depth;
    return kl_nn_step_keep(step, params);
}

/* Where in a band each weight's row starts. */
static void list_offsets(const Params *params, int *offsets)
{
    const KlNnWindowAxis *y = &params->conv.window.axes[KL_Y];
    const KlNnWindowAxis *x = &params->conv.window.axes[KL_X];

    for (int i = 0; i < params->conv.depth; i++) {
        int dx = i % x->kernel * x->dilation;
        int dy = i / x->kernel % y->kernel * y->dilation;
        int slice = i / x->kernel / y->kernel;
        int plane = (slice * params->phases.height + dy % y->stride) * params->phases.width +
                    dx % x->stride;

        offsets[i] =
            (plane * params->plane.height + dy / y->stride) * params->plane.width + dx / x->stride;
    }
}

/* Of @count places that start at @start and are a stride apart, those within the input. */
static KlSpan inside(const KlNnWindowAxis *axis, int start, int count)
{
    int first = start < 0 ? kl_ceil_div(-start, axis->stride) : 0;
    int end = kl_ceil_div(axis->input - start, axis->stride);

    return (KlSpan){ first, MIN(end, count) };
}

/* Fills the planes of one slice of one channel, which are already zero. */
static void copy_slice(const KlNnStep *step, float *planes, const float *slice, int first_row)
{
    const Params *params = step->params;
    const KlNnWindowAxis *y = &params->conv.window.axes[KL_Y];
    const KlNnWindowAxis *x = &params->conv.window.axes[KL_X];

    for (int phase = 0; phase < params->phases.height * params->phases.width; phase++) {
        int top = kl_nn_window_position(y, first_row, 0) + phase / params->phases.width;
        int left = phase % params->phases.width - x->pad;
        KlSpan rows = inside(y, top, params->plane.height);
        KlSpan columns = inside(x, left, params->plane.width);
        int count = columns.end - columns.first;

        if (count <= 0 || rows.end <= rows.first)
            continue;

        const float *from =
            slice + (top + rows.first * y->stride) * x->input + (left + columns.first * x->stride);
        float *to = planes + (phase * params->plane.height + rows.first) * params->plane.width +
                    columns.first;

        if (x->stride == 1 && y->stride == 1) {
            kl_nn_step_tensor_ops(step)->copy_rows(to, params->plane.width, from, x->input, count,
                                                   rows.end - rows.first);
            continue;
        }
        for (int row = 0; row < rows.end - rows.first; row++) {
            for (int i = 0; i < count; i++)
                to[row * params->plane.width + i] =
                    from[row * y->stride * x->input + i * x->stride];
        }
    }
}

static void copy_band(const KlNnStep *step, float *band, const float *channels, int output_z,
                      int first_row)
{
    const Params *params = step->params;
    const KlNnWindow *window = &params->conv.window;
    const KlNnWindowAxis *z = &window->axes[KL_Z];
    KlSpan taps = kl_nn_window_taps(z, output_z);
    int slice_inputs = window->axes[KL_Y].input * window->axes[KL_X].input;
    int slice_floats =
        params->phases.height * params->phases.width * params->plane.height * params->plane.width;

    memset(band, 0, params->band_floats * sizeof *band);
    for (int c = 0; c < params->conv.inputs; c++) {
        for (int tap = taps.first; tap < taps.end; tap++) {
            int slice = c * z->input + kl_nn_window_position(z, output_z, tap);

            copy_slice(step, band + (c * z->kernel + tap) * slice_floats,
                       channels + slice * slice_inputs, first_row);
        }
    }
}

/* One band of one output slice, for the channels of one group of one image. */
static void run_band(const KlNnStep *step, int task, void *scratch)
{
    const Params *params = step->params;
    const KlConv *conv = &params->conv;
    const KlNnWindowAxis *axes = conv->window.axes;
    const KlTensorOps *ops = kl_nn_step_tensor_ops(step);
    const float *bias = kl_nn_step_floats(step, KL_CONV_BIAS);
    const float *slopes = kl_nn_step_floats(step, KL_CONV_SLOPES);
    int first_row = task % params->bands * params->band_rows;
    int z = task / params->bands % axes[KL_Z].output;
    int group = task / params->bands / axes[KL_Z].output; /* counted through all images */
    int rows = MIN(params->band_rows, axes[KL_Y].output - first_row);
    int width = axes[KL_X].output;
    KlProduct product = {
        .depth = conv->depth,
        .columns = kl_round_up((rows - 1) * params->plane.width + width, KL_COLUMN_MULTIPLE),
        .a_row_stride = conv->depth,
        .a_depth_stride = 1,
        .b = scratch,
        .b_rows = step->table->data,
        .c = (float *)scratch + params->band_floats,
    };

    copy_band(step, scratch,
              (float *)step->inputs[0]->data +
                  group * conv->inputs * kl_nn_window_inputs(&conv->window),
              z, first_row);
    for (int first = 0; first < conv->outputs; first += KL_TILE_ROWS) {
        int channel = group % conv->groups * conv->outputs + first;

        product.rows = MIN(KL_TILE_ROWS, conv->outputs - first);
        product.a = (float *)step->inputs[1]->data + channel * conv->depth;
        ops->multiply(&product);
        for (int i = 0; i < product.rows; i++) {
            int slice = (group * conv->outputs + first + i) * axes[KL_Z].output + z;
            float *to =
                (float *)step->outputs[0]->data + (slice * axes[KL_Y].output + first_row) * width;
            float *sums = product.c + i * product.columns;

            kl_nn_step_element_ops(step)->activate(
                sums, sums, product.columns, 1, bias ? bias[channel + i] : 0,
                kl_activation_of_channel(conv->activation, slopes, channel + i));
            ops->copy_rows(to, width, sums, params->plane.width, width, rows);
        }
    }
}

void kl_conv_run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;
    const KlConv *conv = &params->conv;
    int slices = conv->images * conv->groups * conv->window.axes[KL_Z].output;

    if (!step->has_run)
        list_offsets(params, step->table->data);
    kl_nn_step_share(step, slices * params->bands, kl_conv_cost(conv), run_band);
}
