#include "scripts/onnx/settings.h"

typedef struct {
    const KlFilter *filter;
    const KlOutline *outline;
    const KlValue *values;
} Values;

/* Zero for a setting that makes no difference. */
static KlValue value_of(Values from, const char *id)
{
    int index = kl_model_param_index(from.filter, from.outline, id);

    return index < 0 ? (KlValue){ 0 } : from.values[index];
}

static int choice_of(Values from, const char *id)
{
    return (int)*value_of(from, id).numbers;
}

static KlLevels levels_of(KlModelRange range, gboolean in_color)
{
    static const float imagenet_means[] = { 0.485f, 0.456f, 0.406f, 0.449f };
    static const float imagenet_deviations[] = { 0.229f, 0.224f, 0.225f, 0.226f };
    static const float spans[] = { [KL_RANGE_1] = 1,
                                   [KL_RANGE_255] = 255,
                                   [KL_RANGE_SIGNED] = 2,
                                   [KL_RANGE_100] = 100,
                                   [KL_RANGE_STRETCH] = 1 };
    KlLevels levels;

    for (int c = 0; c < 3; c++) {
        levels.scale[c] = spans[range];
        levels.offset[c] = range == KL_RANGE_SIGNED ? -1 : 0;
        if (range == KL_RANGE_IMAGENET) {
            levels.scale[c] = 1 / imagenet_deviations[in_color ? c : 3];
            levels.offset[c] = -imagenet_means[in_color ? c : 3] * levels.scale[c];
        }
    }
    return levels;
}

/* For gray, three numbers are averaged. */
static float number_for(KlValue list, int color, gboolean in_color, float otherwise)
{
    int count = 0;
    const double *numbers = kl_number_list_from_data(list.data, &count);

    if (count < 3)
        return count > 0 ? (float)numbers[0] : otherwise;
    return (float)(in_color ? numbers[color] : (numbers[0] + numbers[1] + numbers[2]) / 3);
}

/* The range, less the user's mean, times the user's scale. */
static KlLevels input_levels(Values from, gboolean in_color)
{
    KlLevels levels = levels_of(choice_of(from, "range"), in_color);

    for (int c = 0; c < 3; c++) {
        float scale = number_for(value_of(from, "scale"), c, in_color, 1);

        levels.offset[c] -= number_for(value_of(from, "mean"), c, in_color, 0);
        levels.offset[c] *= scale;
        levels.scale[c] *= scale;
    }
    return levels;
}

static KlLevels output_levels(const KlModelSettings *self, Values from)
{
    int chosen = choice_of(from, "output-range");
    gboolean in_color = self->show == KL_SHOW_COLOR || self->each_color;
    gboolean is_picture = in_color || self->show == KL_SHOW_LUMA;
    gboolean is_normalised = choice_of(from, "range") == KL_RANGE_IMAGENET ||
                             value_of(from, "mean").data || value_of(from, "scale").data;

    if (chosen > 0)
        return levels_of(chosen - 1, in_color);
    if (self->squash || self->output->is_probability || (is_normalised && !is_picture))
        return levels_of(KL_RANGE_1, in_color);
    return input_levels(from, in_color);
}

static gboolean picks_colors(Values from)
{
    int red = kl_model_param_index(from.filter, from.outline, "red");

    for (int i = red; red >= 0 && i < MIN(red + 3, from.filter->n_params); i++) {
        if (!kl_param_is_initial(&from.filter->params[i], from.values[i]))
            return TRUE;
    }
    return FALSE;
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

static KlShowAs show_as(Values from)
{
    KlShowAs chosen = choice_of(from, "show");

    return chosen == KL_SHOW_AS_AUTO && choice_of(from, "channel") == 0 && picks_colors(from)
               ? KL_SHOW_AS_CHANNELS
               : chosen;
}

static void read_show(KlModelSettings *self, Values from)
{
    static const char *const colors[] = { "red", "green", "blue" };
    KlShowAs show = show_as(from);
    int channel = choice_of(from, "channel");
    int inputs = self->layout->picture.channels;

    if (show == KL_SHOW_AS_CHANNELS)
        self->show = KL_SHOW_COLOR;
    else if (show == KL_SHOW_AS_LAB && self->output->picture.channels > 1)
        self->show = KL_SHOW_LAB;
    else if (show == KL_SHOW_AS_AUTO || show > KL_SHOW_AS_CLASSES)
        self->show = usual_show(self, channel > 0 || choice_of(from, "softmax"));
    else
        self->show = (KlShow)show;
    self->each_color = show == KL_SHOW_AS_EACH && self->show == KL_SHOW_LUMA;
    /* A model that takes gray and gives colors has no other purpose. */
    self->keeps_gray = show == KL_SHOW_AS_AUTO && self->show == KL_SHOW_COLOR && inputs > 1;
    /* Of two classes, the first is the background. */
    self->channel = channel > 0 ? channel - 1 : self->output->picture.channels - 1;
    for (int c = 0; c < 3; c++)
        self->colors[c] = show == KL_SHOW_AS_CHANNELS ? choice_of(from, colors[c])
                          : self->feed.reversed       ? 2 - c
                                                      : c;
}

KlModelSettings kl_model_settings(const KlFilter *filter, const KlOutline *outline,
                                  const KlValue *values)
{
    static const int signs[] = { [KL_RESIDUAL_SUBTRACT] = -1, [KL_RESIDUAL_ADD] = 1 };
    Values from = { filter, outline, values };
    KlModelSettings self = { choice_of(from, "layout"), choice_of(from, "output") };

    self.layout = &outline->layouts[self.layout_index];
    self.output = &self.layout->outputs[self.output_index];
    self.feed.reversed = choice_of(from, "order");
    self.feed.color = KL_ALL_COLORS;
    for (int i = 0; i < outline->n_scalars; i++)
        self.feed.scalars[i] = (float)values[i].numbers[0];
    read_show(&self, from);
    self.feed.levels = input_levels(from, self.layout->picture.channels > 1 || self.each_color);
    if (!self.output->is_probability && choice_of(from, "sigmoid"))
        self.squash = KL_SQUASH_SIGMOID;
    if (!self.output->is_probability && choice_of(from, "softmax") &&
        self.output->picture.channels > 1)
        self.squash = KL_SQUASH_SOFTMAX;
    if (self.show == KL_SHOW_COLOR || self.show == KL_SHOW_LUMA)
        self.residual = signs[choice_of(from, "residual")];
    self.output_levels = output_levels(&self, from);
    /* A difference has no black level. */
    for (int c = 0; c < 3 && self.residual; c++)
        self.output_levels.offset[c] = 0;
    self.stretches = choice_of(from, "output-range") - 1 == KL_RANGE_STRETCH;
    self.fits = self.stretches || choice_of(from, "mode") || self.output->tiling == KL_TILES_NEVER;
    self.size = choice_of(from, "size");
    return self;
}

void kl_model_settings_take_color(KlModelSettings *self, int color)
{
    KlLevels *both[] = { &self->feed.levels, &self->output_levels };

    self->feed.color = color;
    for (guint i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->scale[0] = both[i]->scale[color];
        both[i]->offset[0] = both[i]->offset[color];
    }
}

int kl_model_settings_last_channel(const KlModelSettings *self)
{
    const int *colors = self->colors;

    return self->show == KL_SHOW_COLOR
               ? MAX(MAX(colors[0], colors[1]), MAX(colors[2], self->channel))
               : self->channel;
}

/* A value that is not the default always shows, so that it can be put back. */
gboolean kl_model_hides(const KlFilter *filter, const KlOutline *outline, const KlValue *values,
                        int param)
{
    Values from = { filter, outline, values };
    KlModelSettings settings = kl_model_settings(filter, outline, values);
    gboolean shows_one = settings.show == KL_SHOW_GRAY || settings.show == KL_SHOW_ALPHA;
    gboolean shows_lab = settings.show == KL_SHOW_LAB;
    gboolean shows_three = show_as(from) == KL_SHOW_AS_CHANNELS;
    gboolean shows_classes =
        settings.show == KL_SHOW_CLASSES && settings.output->picture.channels > 1;
    const struct {
        const char *id;
        gboolean is_of_use;
    } uses[] = {
        { "mode", !settings.stretches },
        { "red", shows_three },
        { "green", shows_three },
        { "blue", shows_three },
        { "channel", !shows_three && !shows_lab },
        { "softmax", shows_one || shows_three },
        { "sigmoid", !shows_lab && !shows_classes && settings.squash != KL_SQUASH_SOFTMAX },
        { "output-range", !shows_lab && !shows_classes },
        { "residual",
          (settings.show == KL_SHOW_COLOR && !shows_three) || settings.show == KL_SHOW_LUMA },
    };

    for (guint i = 0; i < G_N_ELEMENTS(uses); i++) {
        if (param == kl_model_param_index(filter, outline, uses[i].id))
            return !uses[i].is_of_use && kl_param_is_initial(&filter->params[param], values[param]);
    }
    return FALSE;
}
