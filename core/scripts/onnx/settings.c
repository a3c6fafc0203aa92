#include "scripts/onnx/settings.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_CHANNEL_CHOICES = 1000,
    MAX_SCALAR = 1000000,
};

typedef enum {
    RANGE_1,
    RANGE_255,
    RANGE_SIGNED,
    RANGE_IMAGENET,
    RANGE_STRETCH, /* only of an output */
} Range;

/* Those after the first are in the order of Range. */
static const KlChoice ranges[] = {
    { "auto", N_("Automatic") },
    { "1", N_("0 to 1") },
    { "255", N_("0 to 255") },
    { "signed", N_("−1 to 1") },
    { "imagenet", N_("ImageNet") },
    { "stretch", N_("Least to Greatest") },
    { 0 },
};

/* In the order of KlShow. The last is like the first, but lets a model color a gray picture. */
static const KlChoice shows[] = {
    { "auto", N_("Automatic") },
    { "gray", N_("Gray") },
    { "alpha", N_("Cutout") },
    { "luma", N_("Brightness") },
    { "classes", N_("Classes") },
    { "color", N_("Color, Even on Gray") },
    { 0 },
};

static const KlChoice orders[] = { { "rgb", N_("RGB") }, { "bgr", N_("BGR") }, { 0 } };
static const KlChoice layouts[] = { { "nchw", N_("Channels First") },
                                    { "nhwc", N_("Channels Last") } };
static const KlChoice modes[] = { { "tile", N_("In Tiles") }, { "fit", N_("Fitted") }, { 0 } };

/* ---- Describing ---- */

/* The parameters that make a difference to a model, and those that do not. */
typedef struct {
    KlArena *arena;
    GArray *shown, *idle;
} Params;

static void add(Params *params, gboolean applies, KlParam param)
{
    g_array_append_val(applies ? params->shown : params->idle, param);
}

static void add_choice(Params *params, gboolean applies, const char *id, const char *label,
                       const KlChoice *choices, int initial)
{
    add(params, applies,
        (KlParam){ id, label, KL_PARAM_CHOICE, .initial = { initial }, .choices = choices });
}

/* What is true of at least one output. */
typedef struct {
    int channels; /* the most */
    gboolean has_color, is_raw, tiles, has_free_size;
} Outputs;

static Outputs look_at_outputs(const KlOutline *outline)
{
    Outputs any = { 0 };

    for (int i = 0; i < outline->n_layouts; i++) {
        const KlLayoutOutline *layout = &outline->layouts[i];

        any.has_free_size |= !layout->fixed[KL_ACROSS];
        any.has_color |= layout->picture.channels > 1;
        for (int j = 0; j < layout->n_outputs; j++) {
            const KlOutputOutline *output = &layout->outputs[j];

            any.channels = MAX(any.channels, output->picture.channels);
            any.has_color |= output->picture.channels == 3;
            any.is_raw |= !output->is_probability;
            any.tiles |= output->tiling != KL_TILES_NEVER;
        }
    }
    return any;
}

static void add_outputs(Params *params, const KlLayoutOutline *layout)
{
    KlChoice *choices = kl_arena_array(params->arena, KlChoice, layout->n_outputs + 1);

    for (int i = 0; i < layout->n_outputs; i++) {
        const KlOutputOutline *output = &layout->outputs[i];

        choices[i].id = kl_arena_printf(params->arena, "%d", output->port);
        choices[i].label = *output->name ? output->name : choices[i].id;
    }
    add_choice(params, layout->n_outputs > 1, "output", _("Output"), choices, 0);
}

static void add_channels(Params *params, int channels)
{
    int count = MIN(channels, MAX_CHANNEL_CHOICES);
    KlChoice *choices = kl_arena_array(params->arena, KlChoice, count + 2);

    choices[0] = (KlChoice){ "all", _("All") };
    for (int i = 1; i <= count; i++)
        choices[i].id = choices[i].label = kl_arena_printf(params->arena, "%d", i - 1);
    add_choice(params, channels > 1, "channel", _("Channel"), choices, 0);
}

/* A user's filter is shown as it is, so its words are translated here. Stops at a NULL id. */
static const KlChoice *translate(Params *params, const KlChoice *choices, int count)
{
    KlChoice *copy = kl_arena_array(params->arena, KlChoice, count + 1);

    for (int i = 0; i < count && choices[i].id; i++)
        copy[i] = (KlChoice){ choices[i].id, _(choices[i].label) };
    return copy;
}

#define TRANSLATE_ALL(params, choices) translate(params, choices, G_N_ELEMENTS(choices))

/* A model that finds things in a picture of a fixed size must see all of it. */
static gboolean prefers_tiles(const KlLayoutOutline *layout)
{
    const KlOutputOutline *output = &layout->outputs[0];

    return output->tiling == KL_TILES_EXACTLY &&
           (!layout->fixed[KL_ACROSS] || !output->has_statistics ||
            output->picture.channels == layout->picture.channels);
}

static gboolean is_taken(const GArray *params, const char *id)
{
    for (guint i = 0; i < params->len; i++) {
        if (kl_name_matches(id, g_array_index(params, KlParam, i).id))
            return TRUE;
    }
    return FALSE;
}

/* Its name, made fit to be typed after a colon or a comma. */
static void add_scalar(Params *params, const KlScalarOutline *scalar)
{
    char *id = kl_arena_take(params->arena, g_strdup(*scalar->name ? scalar->name : "input"));

    g_strdelimit(id, ":,= \t\r\n", '_');
    while (is_taken(params->shown, id) || is_taken(params->idle, id))
        id = kl_arena_printf(params->arena, "%s_", id);
    add(params, TRUE,
        (KlParam){ id, *scalar->name ? scalar->name : id,
                   scalar->is_whole ? KL_PARAM_INTEGER : KL_PARAM_NUMBER,
                   .valid = { -MAX_SCALAR, MAX_SCALAR }, .slider = { 0, scalar->is_whole ? 10 : 2 },
                   .initial = { 1 } });
}

static void add_settings(Params *params, const KlOutline *outline)
{
    const KlLayoutOutline *first = &outline->layouts[0];
    Outputs any = look_at_outputs(outline);

    add_outputs(params, first);
    add_channels(params, any.channels);
    add_choice(params, TRUE, "show", _("Show As"), TRANSLATE_ALL(params, shows), 0);
    add(params, any.is_raw,
        (KlParam){ "sigmoid", _("Sigmoid"), KL_PARAM_SWITCH, .valid = { 0, 1 } });
    add_choice(params, TRUE, "range", _("Input Range"),
               translate(params, ranges + 1, RANGE_STRETCH), RANGE_1);
    add_choice(params, any.is_raw, "output-range", _("Output Range"), TRANSLATE_ALL(params, ranges),
               0);
    add_choice(params, any.has_color, "order", _("Color Order"), TRANSLATE_ALL(params, orders), 0);
    add_choice(params, outline->n_layouts > 1, "layout", _("Layout"),
               translate(params, &layouts[first->channels_last], outline->n_layouts), 0);
    add_choice(params, any.tiles, "mode", _("Run"), TRANSLATE_ALL(params, modes) + !any.tiles,
               any.tiles && !prefers_tiles(first));
    add(params, any.has_free_size,
        (KlParam){ "size", _("Fitted Size"), KL_PARAM_INTEGER, .valid = { 16, 16384 },
                   .slider = { 128, 2048 }, .initial = { 1024 } });
}

void kl_model_params_describe(KlFilter *filter, const KlOutline *outline, KlArena *arena)
{
    Params params = { arena, g_array_new(FALSE, FALSE, sizeof(KlParam)),
                      g_array_new(FALSE, FALSE, sizeof(KlParam)) };

    add_settings(&params, outline);

    guint n_settings = params.shown->len;

    /* They come first, as what people change most; but the settings have the pick of the names. */
    for (int i = 0; i < outline->n_scalars; i++)
        add_scalar(&params, &outline->scalars[i]);
    for (guint i = 0; i < n_settings; i++)
        add(&params, TRUE, g_array_index(params.shown, KlParam, i));
    g_array_remove_range(params.shown, 0, n_settings);
    filter->n_params = (int)params.shown->len;
    filter->n_idle_params = (int)params.idle->len;
    g_array_append_vals(params.shown, params.idle->data, params.idle->len);
    g_array_unref(params.idle);
    filter->params = kl_arena_take(arena, g_array_free(params.shown, FALSE));
}

/* ---- Reading ---- */

/* 0 for an idle parameter. */
static int value_of(const KlFilter *filter, const KlValue *values, const char *id)
{
    for (int i = 0; i < filter->n_params; i++) {
        if (g_str_equal(filter->params[i].id, id))
            return (int)values[i].numbers[0];
    }
    return 0;
}

static KlLevels levels_of(Range range, gboolean in_color)
{
    static const float imagenet_means[] = { 0.485f, 0.456f, 0.406f, 0.449f };
    static const float imagenet_deviations[] = { 0.229f, 0.224f, 0.225f, 0.226f };
    KlLevels levels;

    for (int c = 0; c < 3; c++) {
        levels.scale[c] = range == RANGE_255 ? 255 : range == RANGE_SIGNED ? 2 : 1;
        levels.offset[c] = range == RANGE_SIGNED ? -1 : 0;
        if (range == RANGE_IMAGENET) {
            levels.scale[c] = 1 / imagenet_deviations[in_color ? c : 3];
            levels.offset[c] = -imagenet_means[in_color ? c : 3] * levels.scale[c];
        }
    }
    return levels;
}

static KlShow usual_show(const KlModelSettings *self, gboolean has_channel)
{
    int inputs = self->layout->picture.channels;
    int outputs = self->output->picture.channels;

    if (outputs == 1)
        return inputs == 1 ? KL_SHOW_LUMA : KL_SHOW_GRAY;
    if (has_channel)
        return KL_SHOW_GRAY;
    return outputs == 3 || outputs == inputs ? KL_SHOW_COLOR : KL_SHOW_CLASSES;
}

static Range usual_output_range(const KlModelSettings *self, Range input)
{
    gboolean is_picture = self->show == KL_SHOW_COLOR || self->show == KL_SHOW_LUMA;

    if (self->sigmoid || self->output->is_probability || (input == RANGE_IMAGENET && !is_picture))
        return RANGE_1;
    return input;
}

KlModelSettings kl_model_settings(const KlFilter *filter, const KlOutline *outline,
                                  const KlValue *values)
{
    KlModelSettings self = { value_of(filter, values, "layout"),
                             value_of(filter, values, "output") };
    Range range = value_of(filter, values, "range");
    int output_range = value_of(filter, values, "output-range");
    int channel = value_of(filter, values, "channel");

    self.layout = &outline->layouts[self.layout_index];
    self.output = &self.layout->outputs[self.output_index];
    self.feed.levels = levels_of(range, self.layout->picture.channels > 1);
    self.feed.reversed = value_of(filter, values, "order");
    for (int i = 0; i < outline->n_scalars && i < filter->n_params; i++)
        self.feed.scalars[i] = (float)values[i].numbers[0];

    int show = value_of(filter, values, "show");

    self.show = show == KL_SHOW_COLOR || show > KL_SHOW_CLASSES ? usual_show(&self, channel > 0)
                                                                : (KlShow)show;
    /* A model that takes gray and gives colors has no other purpose. */
    self.keeps_gray =
        show == KL_SHOW_COLOR && self.show == KL_SHOW_COLOR && self.layout->picture.channels > 1;
    /* Of two classes, the first is the background. */
    self.channel = channel > 0 ? channel - 1 : self.output->picture.channels - 1;
    self.sigmoid = value_of(filter, values, "sigmoid") && !self.output->is_probability;
    self.output_levels =
        levels_of(output_range > 0 ? (Range)(output_range - 1) : usual_output_range(&self, range),
                  self.show == KL_SHOW_COLOR);
    self.stretches = output_range - 1 == RANGE_STRETCH;
    self.fits =
        self.stretches || value_of(filter, values, "mode") || self.output->tiling == KL_TILES_NEVER;
    self.size = value_of(filter, values, "size");
    return self;
}
