/* Conv on cpu, for 3 x 3 kernels. simd/winograd.h says how it is computed. */
#include "nn/ops/conv.h"

enum {
    MIN_OUTPUTS = 6,          /* channels; with fewer, most lanes would be idle */
    MAX_KERNELS = 256 * 512,  /* the transformed weights take four times the memory */
    CACHED_KERNELS = 48 * 48, /* up to here, they stay in the second-level cache */
    BATCH = 12,               /* tiles; each shape of the product divides it or its double */
    SAVING = 3,               /* how many times quicker than the plain way it is */
};

typedef struct {
    KlConv conv;
    KlWinograd winograd;
    gboolean constant_weights;
} Params;

static gboolean is_plain(const KlNnWindowAxis *axis, int kernel)
{
    return axis->kernel == kernel && axis->stride == 1 && axis->dilation == 1;
}

gboolean kl_conv_suits_winograd(const KlConv *conv)
{
    const KlNnWindowAxis *axes = conv->window.axes;

    return is_plain(&axes[KL_X], 3) && is_plain(&axes[KL_Y], 3) && is_plain(&axes[KL_Z], 1) &&
           axes[KL_Z].input == 1 && axes[KL_Z].output == 1 && conv->groups == 1 &&
           conv->outputs >= MIN_OUTPUTS && (gint64)conv->inputs * conv->outputs <= MAX_KERNELS &&
           axes[KL_X].input > 0 && axes[KL_Y].input > 0;
}

static int padded_outputs(const KlNnStep *step, const KlConv *conv)
{
    return kl_round_up(conv->outputs, kl_nn_step_tensor_ops(step)->lanes);
}

/* Weights that come from further away must serve more tiles, but every thread needs some. */
static int choose_batch(const KlConv *conv, int tiles)
{
    int batch = conv->inputs * conv->outputs > CACHED_KERNELS ? 2 * BATCH : BATCH;
    int share = kl_ceil_div(tiles, kl_threads_for_cost(kl_conv_cost(conv) / SAVING));

    return MIN(batch, kl_round_up(MAX(share, 1), 4));
}

gboolean kl_conv_plan_winograd(KlNnStep *step, const KlConv *conv)
{
    const KlNnWindowAxis *y = &conv->window.axes[KL_Y];
    const KlNnWindowAxis *x = &conv->window.axes[KL_X];
    int lanes = kl_nn_step_tensor_ops(step)->lanes;
    KlWinograd winograd = {
        .input = { NULL, conv->inputs, y->input, x->input },
        .output = { NULL, conv->outputs, y->output, x->output },
        .left = x->pad,
        .top = y->pad,
        .tiles_across = kl_ceil_div(x->output, KL_WINOGRAD_TILE),
        .tiles_down = kl_ceil_div(y->output, KL_WINOGRAD_TILE),
        .activation = conv->activation,
        .element_ops = kl_nn_step_element_ops(step),
    };

    /* The plan refuses a result beyond the limit. */
    winograd.tiles = (int)MIN((double)conv->images * winograd.tiles_down * winograd.tiles_across,
                              KL_MAX_ELEMENTS);
    winograd.batch = choose_batch(conv, winograd.tiles);
    step->scratch_bytes = kl_winograd_scratch_floats(&winograd, lanes) * sizeof(float);
    step->table_floats =
        ((gint64)KL_WINOGRAD_TERMS * conv->inputs + 2) * padded_outputs(step, conv);
    step->blocks.can_read = conv->inputs % lanes == 0;
    step->blocks.can_write = conv->outputs % lanes == 0;

    Params params = { *conv, winograd, step->inputs[1]->data != NULL };

    return kl_nn_step_keep(step, params);
}

static void run_batch(const KlNnStep *step, int task, void *scratch)
{
    const KlWinograd *winograd = &((const Params *)step->params)->winograd;

    kl_nn_step_tensor_ops(step)->winograd->convolve(winograd, task * winograd->batch, scratch);
}

/* The table has the bias, the slopes and then the weights. */
void kl_conv_run_winograd(const KlNnStep *step)
{
    Params *params = step->params;
    const KlConv *conv = &params->conv;
    KlWinograd *winograd = &params->winograd;
    const float *bias = kl_nn_step_floats(step, KL_CONV_BIAS);
    const float *slopes = kl_nn_step_floats(step, KL_CONV_SLOPES);
    int outputs = padded_outputs(step, conv);

    winograd->input.data = step->inputs[0]->data;
    winograd->input.blocked = step->blocks.reads;
    winograd->output.data = step->outputs[0]->data;
    winograd->output.blocked = step->blocks.writes;
    winograd->bias = step->table->data;
    winograd->slopes = winograd->bias + outputs;
    winograd->weights = winograd->slopes + outputs;
    for (int i = 0; i < outputs; i++) {
        winograd->bias[i] = bias && i < conv->outputs ? bias[i] : 0;
        winograd->slopes[i] = slopes && i < conv->outputs ? slopes[i] : conv->activation.alpha;
    }
    if (!step->has_run || !params->constant_weights)
        kl_nn_step_tensor_ops(step)->winograd->transform_weights(winograd, step->inputs[1]->data);
    kl_nn_step_share(step, kl_ceil_div(winograd->tiles, winograd->batch),
                     kl_conv_cost(conv) / SAVING, run_batch);
}
