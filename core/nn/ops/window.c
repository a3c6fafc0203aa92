#include "nn/ops/window.h"

/* For strides, padding and a kernel's reach, so that every position fits an int. */
#define MAX_LENGTH (1 << 24)

static const char *auto_pad(const KlNnNode *node)
{
    return kl_nn_node_text(node, "auto_pad", "NOTSET");
}

static gboolean check_list(const KlNnNode *node, const char *name, int min, GError **error)
{
    const KlTensor *list = kl_nn_node_list(node, name);

    for (int i = 0; list && i < list->shape.dims[0]; i++) {
        gint64 value = ((const gint64 *)list->data)[i];

        if (value < min || value > MAX_LENGTH)
            return kl_fail_attribute(name, error);
    }
    return TRUE;
}

gboolean kl_nn_window_check(const KlNnNode *node, GError **error)
{
    static const char *const modes[] = { "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "", NULL };

    if (!g_strv_contains(modes, auto_pad(node)))
        return kl_fail_attribute("auto_pad", error);
    return check_list(node, "kernel_shape", 1, error) && check_list(node, "strides", 1, error) &&
           check_list(node, "dilations", 1, error) && check_list(node, "pads", 0, error) &&
           check_list(node, "output_padding", 0, error) &&
           check_list(node, "output_shape", 0, error);
}

static gboolean check_length(const KlNnNode *node, const char *name, int length, GError **error)
{
    const KlTensor *list = kl_nn_node_list(node, name);

    return !list || list->shape.dims[0] == length || kl_fail_attribute(name, error);
}

static int entry(const KlNnNode *node, const char *name, int index, int fallback)
{
    const KlTensor *list = kl_nn_node_list(node, name);

    return list ? (int)((const gint64 *)list->data)[index] : fallback;
}

/* Settles the padding and the output's size. FALSE if the kernel does not fit. */
static gboolean fit_axis(KlNnWindowAxis *axis, const KlNnNode *node)
{
    gint64 reach = (gint64)(axis->kernel - 1) * axis->dilation + 1;

    if (axis->input < 1 || axis->kernel < 1 || reach > MAX_LENGTH)
        return FALSE;
    if (g_str_has_prefix(auto_pad(node), "SAME")) {
        axis->output = kl_ceil_div(axis->input, axis->stride);

        int total = MAX((axis->output - 1) * axis->stride + (int)reach - axis->input, 0);

        axis->pad = g_str_equal(auto_pad(node), "SAME_UPPER") ? total / 2 : total - total / 2;
        axis->pad_end = total - axis->pad;
        return TRUE;
    }
    if (g_str_equal(auto_pad(node), "VALID"))
        axis->pad = axis->pad_end = 0;

    gboolean round_up = kl_nn_node_int(node, "ceil_mode", 0) != 0;
    int travel = axis->input + axis->pad + axis->pad_end - (int)reach;

    travel += round_up ? axis->stride - 1 : 0;
    axis->output = travel / axis->stride + 1;
    /* Rounding up never adds a window that starts beyond the input. */
    if (round_up && kl_nn_window_position(axis, axis->output - 1, 0) >= axis->input)
        axis->output--;
    return travel >= 0;
}

/* The same for a window that spreads each input over the outputs. Here the padding crops, and an
 * output that the taps do not fill has its empty places at the end. */
static gboolean fit_transposed_axis(KlNnWindowAxis *axis, const KlNnNode *node, int index)
{
    gint64 reach = (gint64)(axis->kernel - 1) * axis->dilation + 1;
    gint64 full =
        (gint64)(axis->input - 1) * axis->stride + reach + entry(node, "output_padding", index, 0);

    if (axis->input < 1 || axis->kernel < 1 || reach > MAX_LENGTH || full > KL_MAX_ELEMENTS)
        return FALSE;
    if (g_str_has_prefix(auto_pad(node), "SAME") || kl_nn_node_list(node, "output_shape")) {
        axis->output = entry(node, "output_shape", index, axis->input * axis->stride);

        int total = MAX((int)full - axis->output, 0);

        axis->pad = g_str_equal(auto_pad(node), "SAME_UPPER") ? total / 2 : total - total / 2;
        axis->pad_end = total - axis->pad;
        return TRUE;
    }
    if (g_str_equal(auto_pad(node), "VALID"))
        axis->pad = axis->pad_end = 0;
    axis->output = (int)full - axis->pad - axis->pad_end;
    return axis->output > 0;
}

gboolean kl_nn_window_plan(KlNnWindow *self, KlNnStep *step, const KlShape *weights, GError **error)
{
    const KlNnNode *node = step->node;
    KlShape input = step->inputs[0]->shape;
    int n_axes = input.rank - 2;

    if (n_axes < 1 || n_axes > KL_WINDOW_AXES || (weights && weights->rank != input.rank))
        return kl_nn_step_fail_shapes(step, error);
    if (!check_length(node, "kernel_shape", n_axes, error) ||
        !check_length(node, "strides", n_axes, error) ||
        !check_length(node, "dilations", n_axes, error) ||
        !check_length(node, "output_padding", n_axes, error) ||
        !check_length(node, "output_shape", n_axes, error) ||
        !check_length(node, "pads", 2 * n_axes, error))
        return FALSE;
    step->shape = input;
    for (int i = 0; i < KL_WINDOW_AXES; i++)
        self->axes[i] = (KlNnWindowAxis){ 1, 1, 1, 1, 1 };
    for (int i = 0; i < n_axes; i++) {
        KlNnWindowAxis *axis = &self->axes[KL_WINDOW_AXES - n_axes + i];

        *axis = (KlNnWindowAxis){
            .input = input.dims[2 + i],
            .kernel = entry(node, "kernel_shape", i, weights ? weights->dims[2 + i] : 0),
            .stride = entry(node, "strides", i, 1),
            .dilation = entry(node, "dilations", i, 1),
            .pad = entry(node, "pads", i, 0),
            .pad_end = entry(node, "pads", n_axes + i, 0),
        };
        if (weights && axis->kernel != weights->dims[2 + i])
            return kl_fail_attribute("kernel_shape", error);
        if (node->op == &kl_op_conv_transpose ? !fit_transposed_axis(axis, node, i)
                                              : !fit_axis(axis, node))
            return kl_nn_step_fail_shapes(step, error);
        step->shape.dims[2 + i] = axis->output;
    }
    return kl_shape_check(step->shape, error);
}
