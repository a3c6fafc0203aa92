/* Resize and Upsample: their sizes, and which inputs make each output. */
#include "nn/ops/resize.h"

enum {
    ROI = 1,
    SCALES,
    SIZES,
};

enum {
    STRETCH,
    NOT_LARGER,
    NOT_SMALLER,
};

/* In the order of their enumerations. */
static const char *const modes[] = { "nearest", "linear", "cubic", NULL };
static const char *const maps[] = {
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
    "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize", NULL,
};
static const char *const roundings[] = {
    "round_prefer_floor", "round_prefer_ceil", "floor", "ceil", NULL,
};
static const char *const policies[] = { "stretch", "not_larger", "not_smaller", NULL };

/* ---- Planning ---- */

/* Upsample, and the first Resize, which is much the same. */
static gboolean is_old(const KlNnNode *node)
{
    return node->op == &kl_op_upsample || node->opset < 11;
}

static int read_mode(const KlNnNode *node)
{
    if (is_old(node) && g_str_equal(kl_nn_node_text(node, "mode", ""), "bilinear"))
        return KL_NN_RESIZE_LINEAR;
    return kl_nn_node_choice(node, "mode", modes);
}

static gboolean check_choice(const KlNnNode *node, const char *name, const char *const *choices,
                             GError **error)
{
    return kl_nn_node_choice(node, name, choices) >= 0 || kl_fail_attribute(name, error);
}

static gboolean check(const KlNnNode *node, GError **error)
{
    if (read_mode(node) < 0)
        return kl_fail_attribute("mode", error);
    if (!isfinite(kl_nn_node_float(node, "cubic_coeff_a", 0)))
        return kl_fail_attribute("cubic_coeff_a", error);
    return check_choice(node, "coordinate_transformation_mode", maps, error) &&
           check_choice(node, "nearest_mode", roundings, error) &&
           check_choice(node, "keep_aspect_ratio_policy", policies, error);
}

/* Exporters write an empty list for one that they leave out. */
static int length_of(const KlTensor *list)
{
    return list ? kl_shape_elements(list->shape) : 0;
}

/* Any size beyond the limit becomes one that is refused later. */
static int to_size(double size)
{
    return (int)MIN(size, G_MAXINT);
}

static gboolean apply_scales(KlNnResize *self, const KlAxes *axes, const float *scales, int count,
                             GError **error)
{
    if (!scales || count != axes->count)
        return kl_fail_list("scales", error);
    for (int i = 0; i < count; i++) {
        KlNnResizeAxis *axis = &self->axes[axes->axes[i]];

        if (!isfinite(scales[i]) || scales[i] <= 0)
            return kl_fail_list("scales", error);
        axis->scale = scales[i];
        /* Rounded as a float, so that a scale that was computed from a size gives that size. */
        if (scales[i] != 1)
            axis->output = to_size((float)axis->input * scales[i]);
    }
    return TRUE;
}

static gboolean apply_sizes(KlNnResize *self, const KlAxes *axes, const KlTensor *sizes, int policy,
                            GError **error)
{
    double common = policy == NOT_LARGER ? INFINITY : 0;

    if (length_of(sizes) != axes->count)
        return kl_fail_list("sizes", error);
    for (int i = 0; i < axes->count; i++) {
        KlNnResizeAxis *axis = &self->axes[axes->axes[i]];
        gint64 size = ((const gint64 *)sizes->data)[i];

        if (size < 0 || (axis->input == 0 && size > 0))
            return kl_fail_list("sizes", error);
        axis->output = to_size((double)size);
        axis->scale = axis->input > 0 ? (double)size / axis->input : 1;
        common = policy == NOT_LARGER ? MIN(common, axis->scale) : MAX(common, axis->scale);
    }
    for (int i = 0; policy != STRETCH && i < axes->count; i++) {
        KlNnResizeAxis *axis = &self->axes[axes->axes[i]];

        axis->scale = common;
        axis->output = to_size(round(common * axis->input));
    }
    return TRUE;
}

static gboolean read_sizes(KlNnResize *self, const KlNnStep *step, const KlAxes *axes,
                           GError **error)
{
    const KlNnNode *node = step->node;
    const KlTensor *scales = kl_nn_step_list(step, is_old(node) ? 1 : SCALES, "scales");
    const KlTensor *sizes = kl_nn_step_input(step, SIZES);

    if (kl_nn_node_attribute(node, "height_scale")) {
        float oldest[] = { 1, 1, kl_nn_node_float(node, "height_scale", 0),
                           kl_nn_node_float(node, "width_scale", 0) };

        return apply_scales(self, axes, oldest, G_N_ELEMENTS(oldest), error);
    }
    if (length_of(sizes) == 0)
        return apply_scales(self, axes, scales ? scales->data : NULL, length_of(scales), error);
    if (length_of(scales) > 0)
        return kl_fail_list("scales", error);
    return apply_sizes(self, axes, sizes,
                       kl_nn_node_choice(node, "keep_aspect_ratio_policy", policies), error);
}

static gboolean read_crop(KlNnResize *self, const KlTensor *roi, const KlAxes *axes, GError **error)
{
    if (!roi || length_of(roi) != 2 * axes->count)
        return kl_fail_list("roi", error);
    for (int i = 0; i < axes->count; i++) {
        KlNnResizeAxis *axis = &self->axes[axes->axes[i]];

        axis->start = ((const float *)roi->data)[i];
        axis->end = ((const float *)roi->data)[axes->count + i];
        if (!isfinite(axis->start) || !isfinite(axis->end))
            return kl_fail_list("roi", error);
    }
    return TRUE;
}

/* Against aliasing, the curve is stretched to the spacing of the outputs. */
static double curve_scale(const KlNnResize *self, const KlNnResizeAxis *axis)
{
    return self->antialias ? MIN(axis->scale, 1) : 1;
}

static int count_taps(const KlNnResize *self, const KlNnResizeAxis *axis)
{
    int radius = self->mode == KL_NN_RESIZE_CUBIC ? 2 : 1;

    if (axis->output == 0 || (axis->scale == 1 && axis->start == 0 && axis->end == 1))
        return 0;
    if (self->mode == KL_NN_RESIZE_NEAREST)
        return 1;
    return to_size(2 * ceil(radius / curve_scale(self, axis)));
}

static gboolean plan(KlNnStep *step, GError **error)
{
    const KlNnNode *node = step->node;
    KlShape input = step->inputs[0]->shape;
    KlNnResize self = {
        .mode = read_mode(node),
        .map = is_old(node) ? KL_NN_MAP_ASYMMETRIC
                            : kl_nn_node_choice(node, "coordinate_transformation_mode", maps),
        .rounding =
            is_old(node) ? KL_NN_ROUND_OLD : kl_nn_node_choice(node, "nearest_mode", roundings),
        .antialias = kl_nn_node_int(node, "antialias", 0) != 0,
        .exclude_outside = kl_nn_node_int(node, "exclude_outside", 0) != 0,
        .cubic_a = kl_nn_node_float(node, "cubic_coeff_a", -0.75f),
        .extrapolation = kl_nn_node_float(node, "extrapolation_value", 0),
    };
    KlAxes axes;

    if (input.rank == 0)
        return kl_nn_step_fail_shapes(step, error);
    for (int i = 0; i < input.rank; i++)
        self.axes[i] = (KlNnResizeAxis){ input.dims[i], input.dims[i], .scale = 1, .end = 1 };
    if (!kl_resolve_axes(kl_nn_node_list(node, "axes"), input.rank, &axes, error) ||
        !read_sizes(&self, step, &axes, error) ||
        (self.map == KL_NN_MAP_TF_CROP_AND_RESIZE &&
         !read_crop(&self, kl_nn_step_input(step, ROI), &axes, error)))
        return FALSE;
    step->shape = input;
    for (int i = 0; i < input.rank; i++) {
        self.axes[i].taps = count_taps(&self, &self.axes[i]);
        step->shape.dims[i] = self.axes[i].output;
    }
    step->batch_inputs = self.axes[0].taps == 0;
    return kl_shape_check(step->shape, error) && kl_nn_resize_keep(&self, step);
}

/* ---- Taps ---- */

/* Where among the inputs @output lies. */
static double find_place(KlNnResizeMap map, const KlNnResizeAxis *axis, int output)
{
    double length = axis->scale * axis->input; /* before it was rounded down */
    double centred = (output + 0.5) / axis->scale - 0.5;
    double along = axis->output > 1 ? (double)output / (axis->output - 1) : 0.5;

    switch (map) {
    case KL_NN_MAP_HALF_PIXEL_SYMMETRIC:
        return centred + axis->input / 2.0 * (1 - axis->output / length);
    case KL_NN_MAP_PYTORCH_HALF_PIXEL:
        return axis->output > 1 ? centred : 0;
    case KL_NN_MAP_ALIGN_CORNERS:
        return axis->output > 1 ? output * (axis->input - 1.0) / (axis->output - 1) : 0;
    case KL_NN_MAP_ASYMMETRIC:
        return output / axis->scale;
    case KL_NN_MAP_TF_HALF_PIXEL_FOR_NN:
        return centred + 0.5;
    case KL_NN_MAP_TF_CROP_AND_RESIZE:
        return (axis->start * (1 - along) + axis->end * along) * (axis->input - 1);
    default:
        return centred;
    }
}

static double find_nearest(KlNnRounding rounding, double scale, double place)
{
    /* A scale such as 1/3 is a little off as a float, which must not tip a place over. */
    if (place < 0x1p22)
        place = (float)place;
    if (rounding == KL_NN_ROUND_PREFER_FLOOR)
        return ceil(place - 0.5);
    if (rounding == KL_NN_ROUND_PREFER_CEIL)
        return floor(place + 0.5);
    if (rounding == KL_NN_ROUND_CEIL || (rounding == KL_NN_ROUND_OLD && scale < 1))
        return ceil(place);
    return floor(place);
}

/* The weight of @input, before the weights are made to add up to 1. */
static double curve(const KlNnResize *self, const KlNnResizeAxis *axis, double place, gint64 input)
{
    double x = fabs((double)input - place) * curve_scale(self, axis);
    double a = self->cubic_a;

    if (axis->taps <= 1)
        return 1;
    if (self->exclude_outside && (input < 0 || input >= axis->input))
        return 0;
    if (self->mode == KL_NN_RESIZE_LINEAR)
        return MAX(1 - x, 0);
    if (x <= 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

KlNnTaps kl_nn_resize_taps(const KlNnResize *self, int axis, int output)
{
    const KlNnResizeAxis *along = &self->axes[axis];

    if (along->taps == 0)
        return (KlNnTaps){ .first = output, .total = 1 };

    KlNnTaps taps = { .place = find_place(self->map, along, output) };

    if (self->map == KL_NN_MAP_TF_CROP_AND_RESIZE &&
        (taps.place < 0 || taps.place > along->input - 1))
        return (KlNnTaps){ .outside = TRUE };
    if (self->mode == KL_NN_RESIZE_NEAREST)
        taps.first = (gint64)find_nearest(self->rounding, along->scale, taps.place);
    else
        taps.first = (gint64)floor(taps.place) + 1 - along->taps / 2;
    for (int tap = 0; tap < along->taps; tap++)
        taps.total += curve(self, along, taps.place, taps.first + tap);
    return taps;
}

double kl_nn_resize_weight(const KlNnResize *self, int axis, const KlNnTaps *taps, int tap,
                           int *input)
{
    const KlNnResizeAxis *along = &self->axes[axis];

    *input = (int)CLAMP(taps->first + tap, 0, along->input - 1);
    return taps->total == 0 ? 0 : curve(self, along, taps->place, taps->first + tap) / taps->total;
}

const KlOperator kl_op_resize = {
    .name = "Resize",
    .since = 10,
    .inputs = "f|ccs",
    .outputs = "f",
    .attributes = "antialias:i axes:I coordinate_transformation_mode:s cubic_coeff_a:f "
                  "exclude_outside:i extrapolation_value:f keep_aspect_ratio_policy:s mode:s "
                  "nearest_mode:s",
    .check = check,
    .plan = plan,
    .reference = kl_nn_resize_reference,
    .cpu = kl_nn_resize_cpu,
    .opencl = kl_nn_resize_opencl,
};

const KlOperator kl_op_upsample = {
    .name = "Upsample",
    .inputs = "f|c",
    .outputs = "f",
    .attributes = "height_scale:f mode:s scales:F width_scale:f",
    .check = check,
    .plan = plan,
    .reference = kl_nn_resize_reference,
    .cpu = kl_nn_resize_cpu,
    .opencl = kl_nn_resize_opencl,
};
