/* A rule counts the elements at each end of an axis that a tile gets wrong, because they saw its
 * edge. An operator with no rule makes a model run as a whole. */
#include "nn/reach-rules.h"

#include "nn/ops/activation.h"
#include "nn/ops/conv-transpose.h"
#include "nn/ops/pad.h"
#include "nn/ops/reduce.h"
#include "nn/ops/resize.h"
#include "nn/ops/slice.h"

#include <math.h>

/* Beyond this, for a margin or an alignment, tiles are of no use. */
#define MAX_LENGTH (1 << 14)

/* Moves one direction from the first input of @step to its result. */
typedef gboolean (*Rule)(const KlNnStep *step, KlTrack *track);

static gboolean align_to(KlTrack *track, int multiple)
{
    gint64 alignment = (gint64)kl_ratio(track->alignment, multiple).numerator * multiple;

    track->alignment = (int)MIN(alignment, MAX_LENGTH);
    return alignment < MAX_LENGTH;
}

static gboolean set_margins(KlTrack *track, double before, double after)
{
    track->before = (int)CLAMP(ceil(before), 0, MAX_LENGTH);
    track->after = (int)CLAMP(ceil(after), 0, MAX_LENGTH);
    return MAX(track->before, track->after) < MAX_LENGTH;
}

static gboolean multiply_scale(KlTrack *track, int up, int down)
{
    if (up < 1 || down < 1)
        return FALSE;

    KlRatio factor = kl_ratio(up, down);

    if (MAX(factor.numerator, factor.denominator) > MAX_LENGTH)
        return FALSE;
    track->scale = kl_ratio(track->scale.numerator * factor.numerator,
                            track->scale.denominator * factor.denominator);
    return track->scale.numerator < MAX_LENGTH && align_to(track, track->scale.denominator);
}

/* An axis of @from elements is spread or gathered evenly over @to. */
static gboolean stretch(KlTrack *track, int from, int to)
{
    return multiply_scale(track, to, from) &&
           set_margins(track, (double)track->before * to / from, (double)track->after * to / from);
}

static gboolean slide(KlTrack *track, KlNnWindowAxis window)
{
    double reach = (window.kernel - 1.0) * window.dilation;
    double last = floor((window.input - 1.0 - track->after + window.pad - reach) / window.stride);

    return multiply_scale(track, 1, window.stride) &&
           set_margins(track, ((double)track->before + window.pad) / window.stride,
                       window.output - 1 - last);
}

static int input_length(const KlNnStep *step, const KlTrack *track)
{
    return step->inputs[0]->shape.dims[track->axis];
}

static int window_axis(const KlNnStep *step, const KlTrack *track)
{
    return KL_WINDOW_AXES - step->shape.rank + track->axis;
}

/* ---- Rules ---- */

static gboolean follow_window(const KlNnStep *step, KlTrack *track)
{
    const KlTensor *weights = kl_nn_step_input(step, 1);
    KlNnStep copy = *step;
    KlNnWindow window;

    if (track->axis < 2 || step->outputs[1] ||
        !kl_nn_window_plan(&window, &copy, weights ? &weights->shape : NULL, NULL))
        return FALSE;
    /* Some exporters write a global average as a window of the full size. */
    if (step->node->op == &kl_op_average_pool && step->shape.dims[track->axis] == 1) {
        track->axis = -1;
        return TRUE;
    }
    return slide(track, window.axes[window_axis(step, track)]);
}

static gboolean follow_conv_transpose(const KlNnStep *step, KlTrack *track)
{
    if (track->axis < 2)
        return FALSE;

    KlNnWindowAxis window = ((const KlConv *)step->params)->window.axes[window_axis(step, track)];
    double reach = (window.kernel - 1.0) * window.dilation;

    return multiply_scale(track, window.stride, 1) &&
           set_margins(track, (track->before - 1.0) * window.stride - window.pad + reach + 1,
                       window.output + window.pad -
                           ((double)window.input - track->after) * window.stride);
}

static gboolean follow_pad(const KlNnStep *step, KlTrack *track)
{
    const KlPad *pad = step->params;

    return pad->mode != KL_PAD_WRAP &&
           set_margins(track, (double)track->before + pad->before[track->axis],
                       (double)track->after + pad->after[track->axis]);
}

static gboolean follow_slice(const KlNnStep *step, KlTrack *track)
{
    const KlSlice *slice = step->params;
    KlNnWindowAxis window = {
        input_length(step, track),  step->shape.dims[track->axis], 1, slice->steps[track->axis], 1,
        -slice->starts[track->axis]
    };

    return window.stride > 0 && slide(track, window);
}

static gboolean follow_resize(const KlNnStep *step, KlTrack *track)
{
    const KlNnResize *resize = step->params;
    KlNnResizeAxis axis = resize->axes[track->axis];
    int reach = kl_ceil_div(axis.taps, 2);

    if (axis.taps == 0)
        return TRUE;
    /* These place an output by the length of the whole axis. */
    if (resize->map == KL_NN_MAP_ALIGN_CORNERS || resize->map == KL_NN_MAP_TF_CROP_AND_RESIZE ||
        fabs(axis.scale * axis.input - axis.output) > 1e-3)
        return FALSE;
    return set_margins(track, (double)track->before + reach, (double)track->after + reach) &&
           stretch(track, axis.input, axis.output);
}

static gboolean follow_blocks(const KlNnStep *step, KlTrack *track)
{
    return track->axis >= 2 &&
           stretch(track, input_length(step, track), step->shape.dims[track->axis]);
}

/* The axis may take in those after it, or give up its finest part to them, as in a pixel shuffle.
 */
static gboolean follow_view(const KlNnStep *step, KlTrack *track)
{
    int outer = kl_shape_product(step->inputs[0]->shape, 0, track->axis);
    int from = input_length(step, track);

    for (int axis = 0; axis < step->shape.rank; axis++) {
        int to = step->shape.dims[axis];

        if (to > 1 && kl_shape_product(step->shape, 0, axis) == outer) {
            track->axis = axis;
            return from > 1 && (to % from == 0 || from % to == 0) && stretch(track, from, to);
        }
    }
    return FALSE;
}

static gboolean follow_transpose(const KlNnStep *step, KlTrack *track)
{
    const KlTensor *order = kl_nn_node_list(step->node, "perm");
    int rank = step->shape.rank;

    for (int axis = 0; axis < rank; axis++) {
        gint64 from = order ? ((const gint64 *)order->data)[axis] : rank - 1 - axis;

        if ((from + rank) % rank == track->axis) {
            track->axis = axis;
            return TRUE;
        }
    }
    return FALSE;
}

/* A reduced picture can stand in for a mean or an extreme over the picture. A sum would grow with
 * its size. */
static gboolean follow_reduce(const KlNnStep *step, KlTrack *track)
{
    const KlOperator *op = step->node->op;
    guint axes = ((const KlReduce *)step->params)->axes;

    if (axes & 1U << track->axis) {
        track->axis = -1;
        return op == &kl_op_reduce_mean || op == &kl_op_reduce_max || op == &kl_op_reduce_min;
    }
    if (step->shape.rank < step->inputs[0]->shape.rank)
        track->axis -= __builtin_popcount(axes & ((1U << track->axis) - 1));
    return TRUE;
}

static gboolean follow_plane_average(const KlNnStep *step, KlTrack *track)
{
    gboolean in_plane = track->axis >= 2;

    track->axis = -1;
    return in_plane;
}

static gboolean follow_per_channel(const KlNnStep *step, KlTrack *track)
{
    return track->axis >= 2;
}

static int named_axis(const KlNnStep *step, int fallback)
{
    int rank = step->inputs[0]->shape.rank;

    return (int)(kl_nn_node_int(step->node, "axis", fallback) + rank) % rank;
}

static gboolean follow_softmax(const KlNnStep *step, KlTrack *track)
{
    return step->node->opset < 13 ? track->axis < named_axis(step, 1)
                                  : track->axis != named_axis(step, -1);
}

static gboolean follow_layer_norm(const KlNnStep *step, KlTrack *track)
{
    for (int i = 1; i < step->n_inputs; i++) {
        if (step->inputs[i] && step->inputs[i]->shape.rank >= step->shape.rank - track->axis &&
            step->inputs[i]
                    ->shape.dims[step->inputs[i]->shape.rank - step->shape.rank + track->axis] > 1)
            return FALSE;
    }
    return track->axis < named_axis(step, -1);
}

/* Channels may be repeated, but not the picture. */
static gboolean follow_tile(const KlNnStep *step, KlTrack *track)
{
    return step->shape.dims[track->axis] == input_length(step, track);
}

static gboolean follow_gather(const KlNnStep *step, KlTrack *track)
{
    int axis = named_axis(step, 0);

    if (track->axis == axis)
        return FALSE;
    if (track->axis > axis)
        track->axis += step->inputs[1]->shape.rank - 1;
    return TRUE;
}

static gboolean follow_mat_mul(const KlNnStep *step, KlTrack *track)
{
    return step->inputs[1]->shape.rank == 2 && track->axis < step->shape.rank - 1;
}

static Rule find_rule(const KlOperator *op)
{
    static const struct {
        const KlOperator *op;
        Rule rule;
    } rules[] = {
        { &kl_op_arg_max, follow_reduce },
        { &kl_op_arg_min, follow_reduce },
        { &kl_op_average_pool, follow_window },
        { &kl_op_batch_normalization, follow_per_channel },
        { &kl_op_conv, follow_window },
        { &kl_op_conv_transpose, follow_conv_transpose },
        { &kl_op_depth_to_space, follow_blocks },
        { &kl_op_gather, follow_gather },
        { &kl_op_global_average_pool, follow_plane_average },
        { &kl_op_global_max_pool, follow_plane_average },
        { &kl_op_instance_normalization, follow_per_channel },
        { &kl_op_instance_statistics, follow_plane_average },
        { &kl_op_layer_normalization, follow_layer_norm },
        { &kl_op_log_softmax, follow_softmax },
        { &kl_op_mat_mul, follow_mat_mul },
        { &kl_op_max_pool, follow_window },
        { &kl_op_pad, follow_pad },
        { &kl_op_reduce_max, follow_reduce },
        { &kl_op_reduce_mean, follow_reduce },
        { &kl_op_reduce_min, follow_reduce },
        { &kl_op_reduce_prod, follow_reduce },
        { &kl_op_reduce_sum, follow_reduce },
        { &kl_op_resize, follow_resize },
        { &kl_op_slice, follow_slice },
        { &kl_op_softmax, follow_softmax },
        { &kl_op_space_to_depth, follow_blocks },
        { &kl_op_split, follow_slice },
        { &kl_op_tile, follow_tile },
        { &kl_op_transpose, follow_transpose },
        { &kl_op_upsample, follow_resize },
    };

    for (guint i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].op == op)
            return rules[i].rule;
    }
    return op->kind == KL_OPERATOR_VIEW ? follow_view : NULL;
}

/* ---- Operators that work place by place, on any of their inputs ---- */

static gboolean works_in_place(const KlOperator *op)
{
    static const KlOperator *const ops[] = {
        &kl_op_add,    &kl_op_and,           &kl_op_cast,
        &kl_op_concat, &kl_op_div,           &kl_op_equal,
        &kl_op_expand, &kl_op_greater,       &kl_op_greater_or_equal,
        &kl_op_less,   &kl_op_less_or_equal, &kl_op_max,
        &kl_op_min,    &kl_op_mod,           &kl_op_mul,
        &kl_op_or,     &kl_op_pow,           &kl_op_prelu,
        &kl_op_sub,    &kl_op_where,         &kl_op_xor,
    };

    for (guint i = 0; i < G_N_ELEMENTS(ops); i++) {
        if (ops[i] == op)
            return TRUE;
    }
    return kl_operator_is_unary(op);
}

static gboolean is_operand(const KlNnStep *step, int input)
{
    return step->inputs[input] && !kl_operator_plans_with(step->node->op, input);
}

/* The axis of the result with which the first axis of an operand lines up. */
static int first_axis(const KlNnStep *step, int input)
{
    int room = MAX(step->shape.rank - step->inputs[input]->shape.rank, 0);

    return room > 0 && input == 1 ? (int)CLAMP(kl_nn_node_int(step->node, "axis", room), 0, room)
                                  : room;
}

/* The axes of the result along which an operand that is no map stays the same. */
static guint even_axes_of(const KlNnStep *step, int input, const KlTrace *trace)
{
    KlShape shape = step->inputs[input]->shape;
    guint uneven = 0;

    for (int axis = 0; axis < shape.rank; axis++)
        uneven |= (guint)(shape.dims[axis] > 1) << axis;
    return ~((uneven & ~trace->even_axes) << first_axis(step, input));
}

static gboolean meet(const KlNnStep *step, const KlTrace *inputs, int direction, KlTrack *track)
{
    guint even_axes = G_MAXUINT;

    *track = (KlTrack){ .axis = -1, .alignment = 1 };
    for (int i = 0; i < step->n_inputs; i++) {
        KlTrack other = inputs[i].tracks[direction];

        if (!inputs[i].is_map) {
            even_axes &= is_operand(step, i) ? even_axes_of(step, i, &inputs[i]) : G_MAXUINT;
            continue;
        }

        int axis = other.axis + first_axis(step, i);

        if (other.axis < 0 || step->inputs[i]->shape.dims[other.axis] != step->shape.dims[axis] ||
            (track->axis >= 0 &&
             (track->axis != axis || !kl_ratio_equal(track->scale, other.scale))) ||
            !align_to(track, other.alignment))
            return FALSE;
        track->axis = axis;
        track->scale = other.scale;
        track->before = MAX(track->before, other.before);
        track->after = MAX(track->after, other.after);
    }
    return track->axis >= 0 && (even_axes & 1U << track->axis);
}

gboolean kl_trace_map(const KlNnStep *step, const KlTrace *inputs, KlTrace *result)
{
    KlTrack *tracks = result->tracks;
    Rule rule = find_rule(step->node->op);

    *result = inputs[0];
    if (works_in_place(step->node->op)) {
        result->is_map = TRUE;
        return meet(step, inputs, KL_ACROSS, &tracks[KL_ACROSS]) &&
               meet(step, inputs, KL_DOWN, &tracks[KL_DOWN]);
    }
    for (int i = 1; i < step->n_inputs; i++) {
        if (inputs[i].is_map)
            return FALSE;
    }
    for (int d = 0; d < KL_DIRECTIONS; d++) {
        if (!rule || (tracks[d].axis >= 0 && !rule(step, &tracks[d])))
            return FALSE;
    }
    if (tracks[KL_ACROSS].axis < 0 && tracks[KL_DOWN].axis < 0)
        *result = (KlTrace){ 0 };
    return !result->is_map || tracks[KL_ACROSS].axis != tracks[KL_DOWN].axis;
}

guint kl_trace_even_axes(const KlNnStep *step, const KlTrace *inputs)
{
    const KlOperator *op = step->node->op;
    guint even_axes = G_MAXUINT;

    if (find_rule(op) == follow_resize)
        return even_axes_of(step, 0, &inputs[0]);
    if (op == &kl_op_concat)
        even_axes = ~(1U << named_axis(step, 0));
    else if (!works_in_place(op))
        return 0;
    for (int i = 0; i < step->n_inputs; i++) {
        if (is_operand(step, i))
            even_axes &= even_axes_of(step, i, &inputs[i]);
    }
    return even_axes;
}
