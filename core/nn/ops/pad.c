/* Pad and Tile. */
#include "nn/ops/pad.h"

#include "nn/walk.h"

enum {
    PADS = 1,
    VALUE,
    AXES,
};

/* The outputs from @before on are the @kept inputs from @first on: what cropping has left. */
typedef struct {
    int output, before, first, kept, stride;
} Axis;

/* The last axis that changes comes first, and the axes after it make a block that moves as one.
 * kernels/nn/move.cl repeats it. */
typedef struct {
    int mode, rank, block;
    Axis axes[KL_MAX_RANK];
} Layout;

typedef struct {
    KlPad pad;
    Layout layout;
    union {
        float value;
        guint32 words[2];
    } fill; /* unless an input gives it */
} Params;

static const char *const modes[] = { "constant", "reflect", "edge", "wrap", NULL };

static gboolean check(const KlNnNode *node, GError **error)
{
    if (kl_nn_node_attribute(node, "value") && kl_nn_node_input(node, 0)->type != KL_TENSOR_FLOAT)
        return kl_fail_attribute("value", error);
    return kl_nn_node_choice(node, "mode", modes) >= 0 || kl_fail_attribute("mode", error);
}

static gboolean read_amounts(const KlNnStep *step, KlPad *pad, GError **error)
{
    const KlTensor *list = kl_nn_step_list(step, PADS, "pads");
    KlAxes axes;

    if (!kl_resolve_axes(kl_nn_step_input(step, AXES), step->inputs[0]->shape.rank, &axes, error))
        return FALSE;
    if (!list || kl_shape_elements(list->shape) != 2 * axes.count)
        return kl_fail_list("pads", error);
    for (int i = 0; i < 2 * axes.count; i++) {
        gint64 amount = ((const gint64 *)list->data)[i];

        if (amount <= -KL_MAX_ELEMENTS || amount >= KL_MAX_ELEMENTS)
            return kl_fail_list("pads", error);
        (i < axes.count ? pad->before : pad->after)[axes.axes[i % axes.count]] = (int)amount;
    }
    return TRUE;
}

/* FALSE if the padding has nothing to repeat. */
static gboolean lay_out(Layout *layout, const KlPad *pad, KlShape input, KlShape output)
{
    *layout = (Layout){ pad->mode, .block = 1, .axes = { { 1, 0, 0, 1 } } };
    for (int i = input.rank - 1; i >= 0; i--) {
        int first = MAX(-pad->before[i], 0);
        int kept = MAX(input.dims[i] - first - MAX(-pad->after[i], 0), 0);

        if (kept == 0 && output.dims[i] > 0 && pad->mode != KL_PAD_CONSTANT)
            return FALSE;
        if (layout->rank == 0 && i > 0 && pad->before[i] == 0 && pad->after[i] == 0)
            layout->block *= input.dims[i];
        else
            layout->axes[layout->rank++] =
                (Axis){ output.dims[i], MIN(MAX(pad->before[i], 0), output.dims[i]), first, kept,
                        kl_shape_product(input, i + 1, input.rank) };
    }
    layout->rank = MAX(layout->rank, 1);
    return TRUE;
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    const KlTensor *value = kl_nn_step_input(step, VALUE);
    Params params = { .pad.mode = kl_nn_node_choice(step->node, "mode", modes) };
    gint64 dims[KL_MAX_RANK] = { 0 };

    params.fill.value = kl_nn_node_float(step->node, "value", 0);
    if (!read_amounts(step, &params.pad, error))
        return FALSE;
    for (int i = 0; i < input.rank; i++)
        dims[i] = (gint64)input.dims[i] + params.pad.before[i] + params.pad.after[i];
    if (!kl_shape_init(&step->shape, dims, input.rank, error))
        return FALSE;
    if ((value && kl_shape_elements(value->shape) != 1) ||
        !lay_out(&params.layout, &params.pad, input, step->shape))
        return kl_nn_step_fail_shapes(step, error);
    step->batch_inputs = params.pad.before[0] == 0 && params.pad.after[0] == 0;
    return kl_nn_step_keep(step, params);
}

/* Repeating a tensor is padding it by wrapping around. */
static gboolean plan_tile(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    const gint64 *repeats = step->inputs[1]->data;
    Params params = { .pad.mode = KL_PAD_WRAP };
    gint64 dims[KL_MAX_RANK] = { 0 };

    if (kl_shape_elements(step->inputs[1]->shape) != input.rank)
        return kl_fail_list("repeats", error);
    for (int i = 0; i < input.rank; i++) {
        if (repeats[i] < 0 || repeats[i] > KL_MAX_ELEMENTS)
            return kl_fail_list("repeats", error);
        dims[i] = input.dims[i] * repeats[i];
    }
    if (!kl_shape_init(&step->shape, dims, input.rank, error))
        return FALSE;
    for (int i = 0; i < input.rank; i++)
        params.pad.after[i] = step->shape.dims[i] - input.dims[i];
    lay_out(&params.layout, &params.pad, input, step->shape);
    step->batch_inputs = params.pad.after[0] == 0;
    return kl_nn_step_keep(step, params);
}

/* The input that output @at along @axis shows, or -1 for the constant. */
static int source_along(const Axis *axis, KlPadMode mode, int at)
{
    int last = axis->kept - 1;

    at -= axis->before;
    if (at >= 0 && at <= last)
        return axis->first + at;
    if (mode == KL_PAD_CONSTANT)
        return -1;
    if (mode == KL_PAD_WRAP)
        return axis->first + (at % axis->kept + axis->kept) % axis->kept;
    if (mode == KL_PAD_REFLECT && last > 0)
        return axis->first + last - ABS(ABS(at) % (2 * last) - last);
    return axis->first + CLAMP(at, 0, last);
}

/* The same, as an offset, for an @index that counts through the axes from @first_axis on. */
static int source_of(const Layout *layout, int first_axis, int index)
{
    int offset = 0;

    for (int i = first_axis; i < layout->rank; i++) {
        const Axis *axis = &layout->axes[i];
        int from = source_along(axis, layout->mode, index % axis->output);

        if (from < 0)
            return -1;
        offset += from * axis->stride;
        index /= axis->output;
    }
    return offset;
}

static const void *fill_on_host(const KlNnStep *step)
{
    const Params *params = step->params;

    return kl_nn_step_input(step, VALUE) ? step->inputs[VALUE]->data : params->fill.words;
}

static void run_reference(const KlNnStep *step)
{
    const Layout *layout = &((const Params *)step->params)->layout;
    gsize size = kl_tensor_type_bytes(step->inputs[0]->type);
    const guint8 *input = step->inputs[0]->data;
    guint8 *to = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        int from = source_of(layout, 0, i / layout->block);

        to = mempcpy(to, from < 0 ? fill_on_host(step) : input + (from + i % layout->block) * size,
                     size);
    }
}

/* The blocks of a row from @first up to @end. A row that is all constant has no @source. */
static void pad_border(const Layout *layout, float *row, const float *source, float fill, int first,
                       int end)
{
    if (layout->mode == KL_PAD_CONSTANT) {
        for (int i = first * layout->block; i < end * layout->block; i++)
            row[i] = fill;
        return;
    }
    for (int x = first; x < end; x++) {
        int from = source_along(&layout->axes[0], layout->mode, x);

        for (int i = 0; i < layout->block; i++)
            row[x * layout->block + i] = source[from * layout->block + i];
    }
}

static int row_length(const Layout *layout)
{
    return layout->axes[0].output * layout->block;
}

static int rows_in_task(const Layout *layout)
{
    return kl_ceil_div(KL_WALK_TILE_ELEMENTS, row_length(layout));
}

static void pad_rows(const KlNnStep *step, int task, void *scratch)
{
    const Layout *layout = &((const Params *)step->params)->layout;
    const Axis *axis = &layout->axes[0];
    float fill = *(const float *)fill_on_host(step);
    int length = row_length(layout);
    int end = MIN((task + 1) * rows_in_task(layout), kl_shape_elements(step->shape) / length);

    for (int y = task * rows_in_task(layout); y < end; y++) {
        float *row = (float *)step->outputs[0]->data + y * length;
        int from = axis->kept > 0 ? source_of(layout, 1, y) : -1;
        const float *source = kl_nn_step_floats(step, 0) + MAX(from, 0);
        int kept = from < 0 ? 0 : axis->kept;

        pad_border(layout, row, source, fill, 0, axis->before);
        if (kept > 0)
            memcpy(row + axis->before * layout->block, source + axis->first * layout->block,
                   sizeof(float) * kept * layout->block);
        pad_border(layout, row, source, fill, axis->before + kept, axis->output);
    }
}

static void run_cpu(const KlNnStep *step)
{
    const Layout *layout = &((const Params *)step->params)->layout;
    int count = kl_shape_elements(step->shape);

    if (step->outputs[0]->type == KL_TENSOR_INT64)
        run_reference(step);
    else
        kl_nn_step_share(step, kl_ceil_div(count / row_length(layout), rows_in_task(layout)),
                         (double)count * KL_COST_OF_ELEMENT, pad_rows);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    cl_mem value = kl_tensor_memory(kl_nn_step_input(step, VALUE));
    int count = kl_shape_elements(step->shape);
    int words = kl_nn_step_element_words(step);

    return kl_nn_step_launch(step, "pad", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(value), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(params->layout), KL_ARG(params->fill.words[0]), KL_ARG(count),
                             KL_ARG(words));
}

const KlOperator kl_op_pad = {
    .name = "Pad",
    .since = 2,
    .inputs = "t|sts",
    .outputs = "t",
    .attributes = "mode:s pads:I value:f",
    .check = check,
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};

const KlOperator kl_op_tile = {
    .name = "Tile",
    .since = 6,
    .inputs = "ts",
    .outputs = "t",
    .plan = plan_tile,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
