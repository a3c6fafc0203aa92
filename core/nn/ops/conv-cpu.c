/* Convolution as a matrix product, without making a copy of the input for each tap.
 *
 * A task copies a patch of the input, with its padding, into planes whose rows have one width. A
 * plane, shifted by a tap's offset, is then a row of the product's right side. Where the picture is
 * too narrow to fill vectors, the plane is read as one long row, and the few results that straddle
 * two rows are computed and dropped.
 *
 * With a stride of s, neighbouring outputs read inputs that are s apart. The copy therefore deals
 * rows and columns out to s x s planes, one for each phase, in which they are neighbours again. */
#include "nn/ops/conv.h"

enum {
    PATCH_FLOATS = 48 << 10, /* a patch should stay in the second-level cache */
    MIN_PATCH_COLUMNS = 96,
    COPY_DEPTH = 4,             /* copying a result takes as long as this many multiply-adds */
    MAX_PLANE_FLOATS = 4 << 10, /* the results should still be in a cache for the activation */
    ROWS_PER_HALO = 3, /* rows are cut short, rather than copied over and over as the halo */
};

typedef struct {
    KlConv conv;
    KlSize patch; /* of outputs */
    KlSize patches, phases, plane;
    gsize patch_floats;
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

/* Of the fewest equal parts of @length that are no longer than @most. */
static int part_of(int length, double most)
{
    return kl_ceil_div(length, kl_ceil_div(length, (int)CLAMP(most, 1, length)));
}

/* @cells is how many floats each plane of a patch may have. */
static KlSize choose_patch(const KlConv *conv, double cells)
{
    const KlNnWindowAxis *y = &conv->window.axes[KL_Y];
    const KlNnWindowAxis *x = &conv->window.axes[KL_X];
    double slices = (double)conv->images * conv->groups * conv->window.axes[KL_Z].output;
    double patches_for_threads = ceil(kl_threads_for_cost(kl_conv_cost(conv)) / MAX(slices, 1));
    double least_rows = CLAMP((double)ROWS_PER_HALO * halo(y), 1, y->output) + halo(y);
    int columns = part_of(x->output, MAX(cells / least_rows, 2 * MIN_PATCH_COLUMNS));
    double rows =
        MAX(cells / ((double)columns + halo(x)) - halo(y), kl_ceil_div(MIN_PATCH_COLUMNS, columns));

    return (KlSize){ columns,
                     part_of(y->output, MIN(rows, ceil(y->output / patches_for_threads))) };
}

gboolean kl_conv_plan_cpu(KlNnStep *step, const KlConv *conv)
{
    const KlNnWindowAxis *y = &conv->window.axes[KL_Y];
    const KlNnWindowAxis *x = &conv->window.axes[KL_X];
    Params params = { *conv, .phases = { count_phases(x), count_phases(y) } };
    /* In doubles, as a model can ask for any size. The plan refuses what is beyond its limits. */
    double planes = (double)conv->inputs * conv->window.axes[KL_Z].kernel * params.phases.height *
                    params.phases.width;
    KlSize patch = choose_patch(conv, MIN(PATCH_FLOATS / MAX(planes, 1), MAX_PLANE_FLOATS));
    int shared = patch.width == x->output ? shared_padding(x) : 0;

    params.patch = patch;
    params.patches =
        (KlSize){ kl_ceil_div(x->output, patch.width), kl_ceil_div(y->output, patch.height) };
    params.plane = (KlSize){ patch.width + halo(x) - shared, patch.height + halo(y) };
    params.patch_floats =
        (gsize)MIN(planes * params.plane.width * params.plane.height, KL_MAX_ELEMENTS) + shared +
        KL_COLUMN_MULTIPLE;

    gsize sums = KL_TILE_ROWS * ((gsize)patch.height * params.plane.width + KL_COLUMN_MULTIPLE);

    step->scratch_bytes = (params.patch_floats + sums) * sizeof(float);
    step->table_floats = conv->depth;
    return kl_nn_step_keep(step, params);
}

/* Where in a patch each weight's row starts. */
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
static void copy_slice(const KlNnStep *step, float *planes, const float *slice, KlRect outputs)
{
    const Params *params = step->params;
    const KlNnWindowAxis *y = &params->conv.window.axes[KL_Y];
    const KlNnWindowAxis *x = &params->conv.window.axes[KL_X];
    const KlTensorOps *ops = kl_nn_step_tensor_ops(step);

    for (int phase = 0; phase < params->phases.height * params->phases.width; phase++) {
        int top = kl_nn_window_position(y, outputs.y, 0) + phase / params->phases.width;
        int left = kl_nn_window_position(x, outputs.x, 0) + phase % params->phases.width;
        KlSpan rows = inside(y, top, params->plane.height);
        KlSpan columns = inside(x, left, params->plane.width);
        int count = columns.end - columns.first;

        if (count <= 0 || rows.end <= rows.first)
            continue;

        const float *from =
            slice + (top + rows.first * y->stride) * x->input + (left + columns.first * x->stride);
        float *to = planes + (phase * params->plane.height + rows.first) * params->plane.width +
                    columns.first;

        if (x->stride == 1 && y->stride == 1)
            ops->copy_rows(to, params->plane.width, from, x->input, count, rows.end - rows.first);
        else
            ops->gather_rows(to, params->plane.width, from, (gsize)y->stride * x->input, x->stride,
                             count, rows.end - rows.first);
    }
}

static void copy_patch(const KlNnStep *step, float *patch, const float *channels, int output_z,
                       KlRect outputs)
{
    const Params *params = step->params;
    const KlNnWindow *window = &params->conv.window;
    const KlNnWindowAxis *z = &window->axes[KL_Z];
    KlSpan taps = kl_nn_window_taps(z, output_z);
    int slice_inputs = window->axes[KL_Y].input * window->axes[KL_X].input;
    int slice_floats =
        params->phases.height * params->phases.width * params->plane.height * params->plane.width;

    memset(patch, 0, params->patch_floats * sizeof *patch);
    for (int c = 0; c < params->conv.inputs; c++) {
        for (int tap = taps.first; tap < taps.end; tap++) {
            int slice = c * z->input + kl_nn_window_position(z, output_z, tap);

            copy_slice(step, patch + (c * z->kernel + tap) * slice_floats,
                       channels + slice * slice_inputs, outputs);
        }
    }
}

static KlRect outputs_of_patch(const Params *params, int index)
{
    const KlNnWindowAxis *axes = params->conv.window.axes;
    int x = index % params->patches.width * params->patch.width;
    int y = index / params->patches.width * params->patch.height;

    return (KlRect){ x, y, MIN(params->patch.width, axes[KL_X].output - x),
                     MIN(params->patch.height, axes[KL_Y].output - y) };
}

void kl_conv_multiply(const KlNnStep *step, KlProduct *product, int channel)
{
    const KlConv *conv = step->params;
    const float *bias = kl_nn_step_floats(step, KL_CONV_BIAS);
    const float *slopes = kl_nn_step_floats(step, KL_CONV_SLOPES);
    gboolean has_gaps = product->lines > 1 && product->c_line_stride != (gsize)product->columns;

    product->depth = conv->depth;
    product->a = kl_nn_step_floats(step, 1) + channel * conv->depth;
    product->b_rows = step->table->data;
    product->bias = bias ? bias + channel : NULL;
    product->bounds = kl_activation_bounds(conv->activation);
    kl_nn_step_tensor_ops(step)->multiply(product);
    for (int row = 0; row < product->rows && !kl_activation_only_bounds(conv->activation); row++) {
        for (int line = 0; line < (has_gaps ? product->lines : 1); line++) {
            float *sums = product->c + row * product->c_row_stride + line * product->c_line_stride;

            kl_nn_step_element_ops(step)->activate(
                sums, sums, product->columns * (has_gaps ? 1 : product->lines), 1, 0,
                kl_activation_of_channel(conv->activation, slopes, channel + row));
        }
    }
}

/* Whether rows of @width leave so few lanes idle that copying the results would cost more. */
static gboolean fills_vectors(const Params *params, int width, int lanes)
{
    return width >= lanes && (gint64)kl_round_up(width, lanes) * params->conv.depth <=
                                 (gint64)params->plane.width * (params->conv.depth + COPY_DEPTH);
}

/* One patch of one output slice, for the channels of one group of one image. */
static void run_patch(const KlNnStep *step, int task, void *scratch)
{
    const Params *params = step->params;
    const KlConv *conv = &params->conv;
    const KlNnWindowAxis *axes = conv->window.axes;
    const KlTensorOps *ops = kl_nn_step_tensor_ops(step);
    int patches = params->patches.width * params->patches.height;
    KlRect outputs = outputs_of_patch(params, task % patches);
    int z = task / patches % axes[KL_Z].output;
    int group = task / patches / axes[KL_Z].output; /* counted through all images */
    int width = axes[KL_X].output;
    gsize channel_floats = kl_nn_window_outputs(&conv->window);
    float *to = (float *)step->outputs[0]->data + group * conv->outputs * channel_floats +
                (z * axes[KL_Y].output + outputs.y) * width + outputs.x;
    gboolean in_place = fills_vectors(params, outputs.width, ops->lanes);
    int length =
        kl_round_up((outputs.height - 1) * params->plane.width + outputs.width, KL_COLUMN_MULTIPLE);
    KlProduct product = {
        .columns = in_place ? outputs.width : length,
        .lines = in_place ? outputs.height : 1,
        .b = scratch,
        .b_line_stride = params->plane.width,
        .c_row_stride = in_place ? channel_floats : (gsize)length,
        .c_line_stride = width,
    };

    copy_patch(step, scratch,
               (float *)step->inputs[0]->data +
                   group * conv->inputs * kl_nn_window_inputs(&conv->window),
               z, outputs);
    for (int first = 0; first < conv->outputs; first += KL_TILE_ROWS) {
        product.rows = MIN(KL_TILE_ROWS, conv->outputs - first);
        product.c =
            in_place ? to + first * channel_floats : (float *)scratch + params->patch_floats;
        kl_conv_multiply(step, &product, group % conv->groups * conv->outputs + first);
        for (int i = 0; !in_place && i < product.rows; i++)
            ops->copy_rows(to + (first + i) * channel_floats, width, product.c + i * length,
                           params->plane.width, outputs.width, outputs.height);
    }
}

void kl_conv_run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;
    const KlConv *conv = &params->conv;
    int slices = conv->images * conv->groups * conv->window.axes[KL_Z].output;

    if (!step->has_run)
        list_offsets(params, step->table->data);
    kl_nn_step_share(step, slices * params->patches.width * params->patches.height,
                     kl_conv_cost(conv), run_patch);
}
