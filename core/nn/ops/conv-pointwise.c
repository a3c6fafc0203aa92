/* Conv on cpu, for 1 x 1 kernels. The input is the right side of a matrix product. */
#include "nn/ops/conv.h"

enum {
    TASK_FLOATS = 32 << 10, /* a task's inputs should stay in the second-level cache */
    COLUMN_QUANTUM = 96,    /* whole tiles of the product, at every vector width */
    MAX_COLUMNS = 8 * COLUMN_QUANTUM,
    LINE_FLOATS = 16,   /* of the cache */
    MAX_IN_PLACE = 128, /* input channels */
    MAX_ALIASED = 16,   /* the same, for planes that fall on the same sets of the cache */
    ALIASING_FLOATS = 1024,
};

typedef struct {
    KlConv conv;
    int columns,
        spans;       /* a plane is cut into spans of so many columns, but the last has the rest */
    int rows, bands; /* and the outputs of a group into bands */
    int copy_stride; /* or 0, if the input is read in place */
} Params;

gboolean kl_conv_is_pointwise(const KlConv *conv)
{
    for (int i = 0; i < KL_WINDOW_AXES; i++) {
        const KlNnWindowAxis *axis = &conv->window.axes[i];

        if (axis->kernel != 1 || axis->stride != 1 || axis->output != axis->input || axis->pad != 0)
            return FALSE;
    }
    return conv->inputs > 0 && conv->outputs > 0;
}

static double cost_of(const KlConv *conv)
{
    return kl_conv_cost(conv) * (1 + (double)KL_COST_OF_ELEMENT / MIN(conv->inputs, conv->outputs));
}

/* A span is read again for every few outputs. Its pieces push each other out of the cache if they
 * are many and far apart, so they are then copied, to lie an odd number of lines apart. */
static int choose_copy_stride(const Params *params)
{
    int plane = kl_nn_window_inputs(&params->conv.window);
    int most = plane % ALIASING_FLOATS == 0 ? MAX_ALIASED : MAX_IN_PLACE;
    int longest = plane - (params->spans - 1) * params->columns;

    if (params->rows <= KL_TILE_ROWS || params->spans == 1 || params->conv.inputs <= most)
        return 0;
    return (kl_ceil_div(longest, LINE_FLOATS) | 1) * LINE_FLOATS;
}

gboolean kl_conv_plan_pointwise(KlNnStep *step, const KlConv *conv)
{
    int quanta = TASK_FLOATS / conv->inputs / COLUMN_QUANTUM;
    Params params = { *conv, CLAMP(quanta * COLUMN_QUANTUM, COLUMN_QUANTUM, MAX_COLUMNS) };

    params.spans = MAX(kl_nn_window_inputs(&conv->window) / params.columns, 1);

    /* A small plane is shared among threads by its channels. */
    double tasks = MAX((double)conv->images * conv->groups * params.spans, 1);
    int bands = (int)ceil(4 * (kl_threads_for_cost(cost_of(conv)) - 1) / tasks);

    params.rows = kl_round_up(kl_ceil_div(conv->outputs, MAX(bands, 1)), KL_TILE_ROWS);
    params.bands = kl_ceil_div(conv->outputs, params.rows);
    params.copy_stride = choose_copy_stride(&params);
    step->scratch_bytes = sizeof(float) * params.copy_stride * conv->inputs;
    step->table_floats = conv->inputs;
    return kl_nn_step_keep(step, params);
}

static void run_span(const KlNnStep *step, int task, void *scratch)
{
    const Params *params = step->params;
    const KlConv *conv = &params->conv;
    gsize plane = kl_nn_window_inputs(&conv->window);
    int top = task % params->bands * params->rows;
    int bottom = MIN(top + params->rows, conv->outputs);
    int span = task / params->bands % params->spans;
    int group = task / params->bands / params->spans; /* counted through all images */
    int left = span * params->columns;
    KlProduct product = {
        .columns = span + 1 < params->spans ? params->columns : (int)plane - left,
        .lines = 1,
        .b = kl_nn_step_floats(step, 0) + group * conv->inputs * plane + left,
        .c_row_stride = plane,
    };

    if (params->copy_stride) {
        kl_nn_step_tensor_ops(step)->copy_rows(scratch, params->copy_stride, product.b, (int)plane,
                                               product.columns, conv->inputs);
        product.b = scratch;
    }
    for (int row = top; row < bottom; row += KL_TILE_ROWS) {
        product.rows = MIN(KL_TILE_ROWS, bottom - row);
        product.c = (float *)step->outputs[0]->data + (group * conv->outputs + row) * plane + left;
        kl_conv_multiply(step, &product, group % conv->groups * conv->outputs + row);
    }
}

void kl_conv_run_pointwise(const KlNnStep *step)
{
    const Params *params = step->params;
    const KlConv *conv = &params->conv;
    int stride = params->copy_stride ? params->copy_stride : kl_nn_window_inputs(&conv->window);

    for (int i = 0; !step->has_run && i < conv->inputs; i++)
        ((int *)step->table->data)[i] = i * stride;
    kl_nn_step_share(step, conv->images * conv->groups * params->spans * params->bands,
                     cost_of(conv), run_span);
}
