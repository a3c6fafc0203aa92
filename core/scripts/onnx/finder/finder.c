#include "scripts/onnx/finder/finder.h"

#include "scripts/onnx/finder/trial.h"

/* A model that finds things needs more pixels to know them by than one that repaints. */
enum {
    UPSCALER_SIDE = 96,
    PICTURE_SIDE = 160,
    MAP_SIDE = 320,
    FEATURE_CHANNELS = 16, /* from so many on, an output may be a layer's own */
};

static gboolean is_named(const KlOutputOutline *output, const char *word)
{
    g_autofree char *name = g_ascii_strdown(output->name, -1);

    return strstr(name, word) != NULL;
}

/* Besides its result, a model may give what helped to train it: guesses from half-way, mostly
 * smaller ones, and features. */
static gboolean is_better(const KlOutputOutline *output, const KlOutputOutline *than)
{
    double gain = kl_ratio_value(output->scale[KL_ACROSS]) / kl_ratio_value(than->scale[KL_ACROSS]);

    if (is_named(output, "aux") != is_named(than, "aux"))
        return is_named(than, "aux");
    if (than->picture.channels >= FEATURE_CHANNELS && output->picture.channels <= 4)
        return gain >= 1 && !is_named(than, "logit");
    if (output->picture.channels != than->picture.channels)
        return FALSE;
    if (gain != 1)
        return gain > 1 && kl_ratio_value(than->scale[KL_ACROSS]) < 1 &&
               than->scale[KL_ACROSS].numerator > 0;
    return (is_named(output, "fuse") || is_named(output, "final") || is_named(output, "matte")) &&
           !is_named(than, "fuse") && !is_named(than, "final") && !is_named(than, "matte");
}

static void choose_output(const KlTrial *trial)
{
    const KlLayoutOutline *layout = kl_trial_settings(trial).layout;
    int wanted = kl_trial_get(trial, "channel");
    int best = 0;

    for (int i = 1; i < layout->n_outputs; i++) {
        if (layout->outputs[i].picture.channels >= wanted &&
            is_better(&layout->outputs[i], &layout->outputs[best]))
            best = i;
    }
    kl_trial_set(trial, "output", best);
}

/* A mean tells what it is taken from, and the red of photos is brighter than their blue. */
static void read_means(const KlTrial *trial)
{
    KlModelSettings settings = kl_trial_settings(trial);
    const KlModelEnds *ends = &settings.output->ends;
    const KlLevels *levels = &settings.feed.levels;
    gboolean is_of_bytes = ends->centres[1] > 80 && ends->centres[1] < 160;
    gboolean is_of_one = ends->centres[1] > 0.3 && ends->centres[1] < 0.6;

    if (kl_trial_is_given(trial, "mean") || kl_trial_is_given(trial, "scale")) {
        if (-levels->offset[1] / levels->scale[1] > 2 || fabsf(levels->scale[1]) < 0.05)
            kl_trial_set(trial, "range", KL_RANGE_255);
        return;
    }
    if (is_of_bytes || (ends->centres[1] == 0 && fabsf(ends->gain * 255 - 1) < 0.01))
        kl_trial_set(trial, "range", KL_RANGE_255);
    if (fabsf(ends->centres[1] - 50) < 1 && settings.layout->picture.channels == 1)
        kl_trial_set(trial, "range", KL_RANGE_100);
    if ((is_of_bytes || is_of_one) && ends->is_trained &&
        ends->centres[0] < 0.97 * ends->centres[1] && ends->centres[1] < ends->centres[2])
        kl_trial_set(trial, "order", TRUE);
}

/* The input's range is no longer in question once a mean or a scale has told it. */
static guint32 without_range(const KlTrial *trial)
{
    gboolean is_told = kl_trial_is_given(trial, "mean") || kl_trial_is_given(trial, "scale") ||
                       kl_trial_get(trial, "range") != KL_RANGE_1;
    int index = kl_model_param_index(trial->search->filter, trial->outline, "range");

    return trial->search->unsettled & ~((guint32)is_told << index);
}

static gboolean gives_picture(const KlModelSettings *settings)
{
    int channels = settings->output->picture.channels;

    return settings->show == KL_SHOW_LUMA ||
           (settings->show == KL_SHOW_COLOR && (channels == 3 || channels == 4));
}

gboolean kl_model_find_settings(const KlSearch *search, const KlOutline *outline, GError **error)
{
    KlSearch own = *search;
    KlBuffer *sights[KL_N_SIGHTS] = { NULL };
    KlTrial trial = { &own, outline, .sights = sights };

    choose_output(&trial);
    read_means(&trial);
    own.unsettled = without_range(&trial);

    KlModelSettings settings = kl_trial_settings(&trial);
    gboolean is_picture = gives_picture(&settings);
    gboolean enlarges = settings.output->zoom.numerator > 1;

    /* Fitted, it would make the picture smaller before it makes it larger. */
    if (enlarges && settings.output->tiling != KL_TILES_NEVER)
        kl_trial_set(&trial, "mode", FALSE);
    trial.long_side = enlarges ? UPSCALER_SIDE : is_picture ? PICTURE_SIDE : MAP_SIDE;
    if (kl_trial_choose_picture(&trial, is_picture)) {
        (is_picture ? kl_trial_judge_picture : kl_trial_judge_map)(&trial);
        kl_image_unref(trial.picture);
    }
    for (int i = 0; i < KL_N_SIGHTS; i++)
        g_clear_pointer(&sights[i], kl_buffer_free);
    return !g_cancellable_set_error_if_cancelled(search->cancel, error);
}
