/* Tries a model's graph on pictures of a few sizes, and reads its habits off the shapes. */
#include "scripts/onnx/outline.h"

#include "base/error.h"
#include "nn/part.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    MAX_CHANNELS = 4, /* of an input; a picture's sides are longer than that */
    MAX_LISTED_PORTS = 8,
    /* Tiles of a fixed size are exact as long as this share of their side is left to use. */
    LEAST_CORE_SHARE = 6,
    TRUSTED_TILE = 192,
    /* Of a patch of DINOv2, which gives nothing for the pixels beyond the last whole one. */
    ODD_PATCH = 14,
};

/* Free sizes are tried at multiples of these, since many models take only multiples of something.
 */
static const int usual_units[] = { 128, 384, 256, 120, 32, 8 * ODD_PATCH, 0 };

/* Planning attention takes long for a large picture. */
static const int attention_units[] = { 64, 8 * ODD_PATCH, 96, 128, 120, 256, 0 };

/* ---- Inputs ---- */

static KlShape scalar_shape(const KlPort *port)
{
    KlShape shape = port->has_shape ? port->shape : KL_SHAPE(1);

    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = ABS(shape.dims[i]);
    return shape;
}

static gboolean may_be_picture(const KlPort *port)
{
    int long_axes = 0;

    for (int i = 0; i < port->shape.rank; i++)
        long_axes += port->shape.dims[i] != 1;
    return port->type == KL_TENSOR_FLOAT && !port->carries_shape &&
           (!port->has_shape ||
            ((port->shape.rank == 3 || port->shape.rank == 4) && long_axes > 1));
}

static void copy_name(char name[KL_PORT_NAME_BYTES], const KlPort *port)
{
    const char *end = NULL;

    g_utf8_validate(port->name, (gssize)MIN(strlen(port->name), KL_PORT_NAME_BYTES - 1), &end);
    g_strlcpy(name, port->name, end - port->name + 1);
}

static gboolean sort_inputs(KlOutline *self, const KlModel *model)
{
    self->picture_port = -1;
    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        const KlPort *port = kl_model_input(model, i);

        /* It is held as a float, but neither a picture nor a slider gives only 0 and 1. */
        if (port->data_type == KL_DATA_BOOL)
            return FALSE;
        if (self->picture_port < 0 && may_be_picture(port)) {
            self->picture_port = i;
            continue;
        }
        if (port->carries_shape || kl_shape_elements(scalar_shape(port)) != 1 ||
            self->n_scalars == KL_MAX_MODEL_SCALARS)
            return FALSE;

        KlScalarOutline *scalar = &self->scalars[self->n_scalars++];

        *scalar = (KlScalarOutline){ i, .is_whole = port->type == KL_TENSOR_INT64 };
        copy_name(scalar->name, port);
    }
    return self->picture_port >= 0;
}

/* @rank is at least 3, or else there is no axis of channels. */
static KlPictureAxes usual_axes(int rank, gboolean channels_last)
{
    if (channels_last && rank >= 3)
        return (KlPictureAxes){ rank, { rank - 2, rank - 3 }, rank - 1 };
    return (KlPictureAxes){ rank, { rank - 1, rank - 2 }, rank - 3 };
}

/* Whether what @port declares allows the layout. */
static gboolean begin_layout(KlLayoutOutline *self, const KlPort *port, gboolean channels_last,
                             int channels)
{
    KlShape declared = port->has_shape ? port->shape : KL_SHAPE(-1, -1, -1, -1);
    KlPictureAxes picture = usual_axes(declared.rank, channels_last);
    int width = declared.dims[picture.axes[KL_ACROSS]];
    int height = declared.dims[picture.axes[KL_DOWN]];
    int given = declared.dims[picture.channel_axis];

    picture.channels = channels;
    *self = (KlLayoutOutline){ channels_last, picture };
    if (width != KL_DIM_UNKNOWN || height != KL_DIM_UNKNOWN) {
        self->fixed[KL_ACROSS] = width == KL_DIM_UNKNOWN ? height : width;
        self->fixed[KL_DOWN] = height == KL_DIM_UNKNOWN ? width : height;
        if (MIN(self->fixed[KL_ACROSS], self->fixed[KL_DOWN]) <= MAX_CHANNELS)
            return FALSE;
    }
    return (given == KL_DIM_UNKNOWN || given == channels) &&
           (declared.rank == 3 || ABS(declared.dims[0]) == 1);
}

void kl_outline_inputs(const KlOutline *self, const KlLayoutOutline *layout, const KlModel *model,
                       const int size[KL_DIRECTIONS], KlPlanInput *inputs)
{
    KlShape shape = { layout->picture.rank, { 1 } };

    shape.dims[layout->picture.channel_axis] = layout->picture.channels;
    for (int d = 0; d < KL_DIRECTIONS; d++)
        shape.dims[layout->picture.axes[d]] = size[d];
    inputs[self->picture_port] = (KlPlanInput){ shape };
    for (int i = 0; i < self->n_scalars; i++) {
        int port = self->scalars[i].port;

        inputs[port] = (KlPlanInput){ scalar_shape(kl_model_input(model, port)) };
    }
}

KlReach *kl_outline_reach(const KlOutline *self, const KlLayoutOutline *layout, KlModel *part,
                          const int size[KL_DIRECTIONS], GError **error)
{
    KlPlanInput inputs[KL_MAX_MODEL_SCALARS + 1];

    kl_outline_inputs(self, layout, part, size, inputs);
    return kl_reach_new(part, inputs, self->picture_port, layout->picture.axes, error);
}

/* ---- Outputs ---- */

/* Completes @self, whose two axes are known. FALSE if more than one other axis is long. */
static gboolean find_channels(KlPictureAxes *self, KlShape shape)
{
    self->rank = shape.rank;
    self->channel_axis = -1;
    self->channels = 1;
    for (int i = 0; i < shape.rank; i++) {
        if (i == self->axes[KL_ACROSS] || i == self->axes[KL_DOWN] || shape.dims[i] == 1)
            continue;
        if (self->channel_axis >= 0)
            return FALSE;
        self->channel_axis = i;
        self->channels = shape.dims[i];
    }
    return kl_shape_elements(shape) > 0;
}

/* Where the graph cannot be followed: the layout whose picture has most nearly the input's form. */
static gboolean guess_axes(KlOutputOutline *self, KlShape shape, gboolean channels_last)
{
    double least_error = log(2);
    gboolean found = FALSE;

    for (int other = 0; other < 2 && shape.rank >= 2; other++) {
        KlPictureAxes picture = usual_axes(shape.rank, channels_last != other);
        double width = shape.dims[picture.axes[KL_ACROSS]];
        double height = shape.dims[picture.axes[KL_DOWN]];

        if (MIN(width, height) < 2 || !find_channels(&picture, shape))
            continue;

        double error = fabs(log(width / height * self->probe[KL_DOWN] / self->probe[KL_ACROSS]));

        if (error < least_error) {
            least_error = error;
            self->picture = picture;
            found = TRUE;
        }
    }
    return found;
}

int kl_outline_margin(const KlOutputOutline *output, const KlReach *reach, int direction,
                      int length)
{
    const KlTrack *track = &reach->tracks[direction];
    double scale = kl_ratio_value(track->scale);
    double missing = length * scale - reach->shape.dims[track->axis];
    int shift = output->trim[direction] / 2;
    /* Where elements are not the result's pixels, those are mixed from their neighbours. */
    double mixed = kl_ratio_equal(track->scale, output->zoom) && scale == floor(scale) ? 0 : 2;

    return (int)ceil((MAX(MAX(track->before + shift, missing + track->after - shift), 0) + mixed) /
                     scale);
}

static KlTiling find_tiling(const KlOutputOutline *self, const KlLayoutOutline *layout,
                            const KlReach *reach)
{
    KlTiling tiling = KL_TILES_EXACTLY;

    for (int d = 0; d < KL_DIRECTIONS && layout->fixed[d]; d++) {
        int length = layout->fixed[d];
        int core = length - 2 * kl_outline_margin(self, reach, d, length);

        if (core >= MAX(length / LEAST_CORE_SHARE, self->alignment[d]))
            continue;
        if (self->has_statistics || self->alignment[d] > length / 2 ||
            self->trim[d] > kl_ratio_value(self->scale[d]) * length / 3)
            return KL_TILES_NEVER;
        tiling = KL_TILES_ROUGHLY;
    }
    return tiling;
}

/* @first is the reach at the probe's size. @second is that at @second_size, or NULL. */
static gboolean describe_output(KlOutputOutline *self, const KlLayoutOutline *layout,
                                const KlReach *first, const KlReach *second, const int *second_size)
{
    gboolean bounded = second ? kl_reach_agree(first, second) : first->bounded;

    for (int d = 0; d < KL_DIRECTIONS; d++)
        self->picture.axes[d] = first->tracks[d].axis;
    if (bounded ? !find_channels(&self->picture, first->shape)
                : !guess_axes(self, first->shape, layout->channels_last))
        return FALSE;
    if (second && (second->shape.rank != first->shape.rank ||
                   (self->picture.channel_axis >= 0 &&
                    second->shape.dims[self->picture.channel_axis] != self->picture.channels)))
        return FALSE;
    for (int d = 0; d < KL_DIRECTIONS; d++) {
        int length = first->shape.dims[self->picture.axes[d]];

        self->scale[d] = bounded ? first->tracks[d].scale : kl_ratio(length, self->probe[d]);
        if (second) {
            int growth = second->shape.dims[self->picture.axes[d]] - length;
            KlRatio slope = kl_ratio(MAX(growth, 0), second_size[d] - self->probe[d]);

            bounded &= kl_ratio_equal(slope, self->scale[d]);
            self->scale[d] = slope;
        }
        self->alignment[d] = bounded ? first->tracks[d].alignment : 1;
        if (self->scale[d].numerator > 0)
            self->trim[d] = (int)(self->probe[d] * kl_ratio_value(self->scale[d])) - length;
    }
    self->zoom = (KlRatio){ 1, 1 };
    if (kl_ratio_equal(self->scale[KL_ACROSS], self->scale[KL_DOWN]) &&
        kl_ratio_value(self->scale[KL_ACROSS]) > 1)
        self->zoom = self->scale[KL_ACROSS];
    self->has_statistics = bounded && first->statistics->len > 0;
    self->tiling = bounded ? find_tiling(self, layout, first) : KL_TILES_NEVER;
    return TRUE;
}

/* What trying a model has to go on. */
typedef struct {
    const KlOutline *outline;
    KlModel *model;
    GError *refusal; /* the first, unless some size was taken */
    gboolean has_run;
} Trial;

static KlReach *try_size(Trial *trial, const KlLayoutOutline *layout, KlModel *part,
                         const int size[KL_DIRECTIONS])
{
    KlReach *reach = kl_outline_reach(trial->outline, layout, part, size,
                                      trial->refusal ? NULL : &trial->refusal);

    trial->has_run |= reach != NULL;
    return reach;
}

static gboolean try_free_size(Trial *trial, const KlLayoutOutline *layout, KlModel *part, int unit,
                              KlOutputOutline *output)
{
    const int larger[] = { 4 * unit, 5 * unit };

    *output = (KlOutputOutline){ .probe = { 3 * unit, 2 * unit } };

    g_autoptr(KlReach) first = try_size(trial, layout, part, output->probe);
    g_autoptr(KlReach) second = first ? try_size(trial, layout, part, larger) : NULL;

    return second && describe_output(output, layout, first, second, larger) &&
           unit % output->alignment[KL_ACROSS] == 0 && unit % output->alignment[KL_DOWN] == 0;
}

/* Any other scale only comes of the size that was tried being cut down to whole patches. */
static gboolean has_plain_scale(const KlOutputOutline *output)
{
    for (int d = 0; d < KL_DIRECTIONS; d++) {
        KlRatio scale = output->scale[d];

        if (MIN(scale.numerator, scale.denominator) > 4)
            return FALSE;
    }
    return TRUE;
}

/* Padding tries the powers of two, but must be told of a multiple of ODD_PATCH. */
static void find_odd_alignment(Trial *trial, const KlLayoutOutline *layout, KlModel *part,
                               KlOutputOutline *output)
{
    for (int step = ODD_PATCH; step <= 8 * ODD_PATCH; step *= 2) {
        const int size[] = { output->probe[KL_ACROSS] + step, output->probe[KL_DOWN] + step };
        g_autoptr(KlReach) reach = try_size(trial, layout, part, size);

        output->alignment[KL_ACROSS] = output->alignment[KL_DOWN] = step;
        if (reach)
            return;
    }
}

static gboolean try_output(Trial *trial, const KlLayoutOutline *layout, KlModel *part,
                           gboolean has_attention, KlOutputOutline *output)
{
    int found = 0;

    if (layout->fixed[KL_ACROSS]) {
        g_autoptr(KlReach) reach = try_size(trial, layout, part, layout->fixed);

        *output = (KlOutputOutline){ .probe = { layout->fixed[0], layout->fixed[1] } };
        return reach && describe_output(output, layout, reach, NULL, NULL);
    }
    for (const int *unit = has_attention ? attention_units : usual_units; *unit; unit++) {
        KlOutputOutline candidate;

        if (!try_free_size(trial, layout, part, *unit, &candidate))
            continue;
        if (!found || candidate.tiling == KL_TILES_EXACTLY ||
            (!has_plain_scale(output) && has_plain_scale(&candidate))) {
            *output = candidate;
            found = *unit;
        }
        if (output->tiling == KL_TILES_EXACTLY || (has_attention && has_plain_scale(output)))
            break;
    }
    if (found && found % ODD_PATCH == 0 && output->tiling == KL_TILES_NEVER)
        find_odd_alignment(trial, layout, part, output);
    return found;
}

/* A model that enlarges, or a transformer that gives a picture like its input, mends details. It
 * would lose them on a reduced picture, and was trained on small pieces. */
static void consider_trust(Trial *trial, const KlLayoutOutline *layout, KlModel *part,
                           KlOutputOutline *output)
{
    static const int square[] = { TRUSTED_TILE, TRUSTED_TILE };

    if (output->tiling != KL_TILES_NEVER || output->picture.channels != layout->picture.channels ||
        (output->zoom.numerator == 1 && !output->ends.has_attention))
        return;
    for (int d = 0; d < KL_DIRECTIONS; d++) {
        if (output->trim[d] != 0 || output->zoom.denominator != 1 ||
            !kl_ratio_equal(output->scale[d], output->zoom))
            return;
    }

    g_autoptr(KlReach) reach =
        layout->fixed[KL_ACROSS] || output->alignment[KL_ACROSS] % ODD_PATCH == 0
            ? NULL
            : try_size(trial, layout, part, square);

    memcpy(output->trusted_tile, reach ? square : output->probe, sizeof square);
    output->tiling = KL_TILES_ON_TRUST;
    output->has_statistics = FALSE;
}

static gboolean try_layout(Trial *trial, KlLayoutOutline *layout)
{
    for (int i = 0; i < MIN(kl_model_n_outputs(trial->model), KL_MAX_MODEL_OUTPUTS); i++) {
        const char *last = kl_model_output_operator(trial->model, i);
        g_autoptr(KlModel) part = kl_model_part_for_output(trial->model, i);
        KlModelEnds ends = kl_model_ends(part, trial->outline->picture_port);
        KlOutputOutline *output = &layout->outputs[layout->n_outputs];

        if (!try_output(trial, layout, part, ends.has_attention, output))
            continue;
        output->port = i;
        output->ends = ends;
        output->is_probability = g_strcmp0(last, "Sigmoid") == 0 || g_strcmp0(last, "Softmax") == 0;
        copy_name(output->name, kl_model_output(trial->model, i));
        if (layout->n_outputs++ == 0)
            consider_trust(trial, layout, part, output);
    }
    return layout->n_outputs > 0;
}

/* ---- The whole ---- */

static char *list_ports(const KlModel *model, int count,
                        const KlPort *(*port_at)(const KlModel *, int))
{
    GString *list = g_string_new(count == 0 ? "—" : NULL);

    for (int i = 0; i < MIN(count, MAX_LISTED_PORTS); i++) {
        const KlPort *port = port_at(model, i);
        g_autofree char *shape = port->has_shape ? kl_shape_to_string(port->shape) : g_strdup("?");
        char name[KL_PORT_NAME_BYTES];

        copy_name(name, port);
        g_string_append_printf(list, "%s“%s” %s %s", i ? ", " : "", name,
                               kl_data_type_name(port->data_type), shape);
    }
    return g_string_free(g_string_append(list, count > MAX_LISTED_PORTS ? ", …" : ""), FALSE);
}

/* @cause may be NULL. */
static gboolean fail_as_no_filter(const KlModel *model, const GError *cause, GError **error)
{
    g_autofree char *inputs = list_ports(model, kl_model_n_inputs(model), kl_model_input);
    g_autofree char *outputs = list_ports(model, kl_model_n_outputs(model), kl_model_output);

    if (cause)
        /* Translators: two lists of tensors with their shapes, and another message. */
        return kl_fail(error, KL_ERROR_FILE,
                       _("This model does not run on a picture. It takes %s, and gives %s. %s"),
                       inputs, outputs, cause->message);
    /* Translators: two lists of tensors with their shapes. */
    return kl_fail(
        error, KL_ERROR_FILE,
        _("This model is not an image filter: it takes %s, and gives %s. A filter takes "
          "one picture of 1, 3 or 4 channels and any single numbers, and gives a picture"),
        inputs, outputs);
}

static gboolean same_ports(const KlLayoutOutline *a, const KlLayoutOutline *b)
{
    for (int i = 0; i < MIN(a->n_outputs, b->n_outputs); i++) {
        if (a->outputs[i].port != b->outputs[i].port)
            return FALSE;
    }
    return a->n_outputs == b->n_outputs;
}

KlModel *kl_outline_load_model(GBytes *bytes, GError **error)
{
    KlModel *model = kl_model_new(bytes, NULL, error);

    if (model)
        kl_model_make_outputs_real(model, KL_MAX_MODEL_OUTPUTS);
    return model;
}

gboolean kl_outline_init(KlOutline *self, KlModel *model, GError **error)
{
    static const int channel_counts[] = { 3, 1, MAX_CHANNELS };
    Trial trial = { self, model };

    memset(self, 0, sizeof *self);
    if (!sort_inputs(self, model))
        return fail_as_no_filter(model, NULL, error);
    for (int channels_last = 0; channels_last < 2; channels_last++) {
        KlLayoutOutline *layout = &self->layouts[self->n_layouts];
        gboolean found = FALSE;

        for (guint i = 0; i < G_N_ELEMENTS(channel_counts) && !found; i++)
            found = begin_layout(layout, kl_model_input(model, self->picture_port), channels_last,
                                 channel_counts[i]) &&
                    try_layout(&trial, layout);
        self->n_layouts += found && same_ports(layout, &self->layouts[0]);
    }

    g_autoptr(GError) refusal = trial.refusal;

    return self->n_layouts > 0 || fail_as_no_filter(model, trial.has_run ? NULL : refusal, error);
}
