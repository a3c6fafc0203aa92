/* However a model repaints a picture, the result stays within black and white, and is light and
 * dark in about the same places. Wrong ranges break one or the other. */
#include "scripts/onnx/finder/trial.h"

/* What it costs to take the output in another range than the input, as few models do. */
#define MISMATCH_COST 0.08

/* The lead that other settings need. */
#define CLEAR_LEAD 0.05

/* How an output compares with the input. The first four are shares of its levels. */
typedef struct {
    double outside, negative, far_negative, huge;
    double error;          /* the mean difference */
    double likeness;       /* the correlation of the lumas */
    double contrast;       /* the ratio of their deviations */
    double color_likeness; /* the correlation of red less blue */
} Look;

typedef struct {
    int range, output_range; /* their choices */
    Look look;
    double cost;
} Candidate;

static Look look_at(const KlTrial *trial, const KlSamples *output, const KlSamples *input)
{
    static const float weights[] = { 0.299f, 0.587f, 0.114f };
    KlModelSettings settings = kl_trial_settings(trial);
    gboolean in_color = settings.show == KL_SHOW_COLOR;
    int count = input->points;
    double share = 1.0 / count / 3;
    g_autofree float *luma = g_new0(float, 3 * count);
    float *warmth = luma + count, *own_warmth = warmth + count;
    /* A formula may brighten many times over, and count on the clipping. */
    float huge = settings.output->ends.is_trained ? 3 : 20;
    Look look = { 0 };

    for (int c = 0; c < 3; c++) {
        const float *values =
            kl_samples_channel(output, in_color ? settings.colors[c] : settings.channel);
        const float *own = kl_samples_channel(input, in_color ? c : 3);
        float offset = settings.output_levels.offset[c], scale = settings.output_levels.scale[c];

        for (int i = 0; i < count; i++) {
            float level =
                ((settings.squash ? 1 / (1 + expf(-values[i])) : values[i]) - offset) / scale;

            level = settings.residual ? own[i] + (float)settings.residual * level : level;
            look.outside += share * !(level > -0.1f && level < 1.1f);
            look.negative += share * (level < -0.15f);
            look.far_negative += share * (level < -0.5f);
            look.huge += share * (fabsf(level) > huge);
            level = level > 0 ? MIN(level, 1) : 0;
            look.error += share * fabsf(level - own[i]);
            luma[i] += weights[c] * level;
            warmth[i] += (float)(1 - c) * level;
            own_warmth[i] += (float)(1 - c) * own[i];
        }
    }
    look.likeness = kl_correlation(luma, kl_samples_channel(input, 3), count);
    look.contrast = kl_moments(luma, count).deviation /
                    fmax(kl_moments(kl_samples_channel(input, 3), count).deviation, 1e-6);
    look.color_likeness = kl_correlation(warmth, own_warmth, count);
    return look;
}

static double cost_of(Look look)
{
    return look.error + 0.5 * look.outside + 0.3 * (1 - fmax(look.likeness, 0)) +
           0.4 * fmax(0.5 - look.contrast, 0);
}

static void try_output_ranges(const KlTrial *trial, const KlSamples *output, const KlSamples *input,
                              Candidate *best)
{
    /* How seldom a model that gives a picture takes each range. */
    static const double rarities[KL_RANGE_STRETCH] = { 0, 0.002, 0.004, 0.04 };
    /* To a formula that raises the contrast, ImageNet's range would only lower it again. */
    int last =
        kl_trial_settings(trial).output->ends.is_trained ? KL_RANGE_IMAGENET : KL_RANGE_SIGNED;
    int count = kl_trial_is_open(trial, "output-range") ? 2 + last : 1;

    for (int i = 0; i < count; i++) {
        kl_trial_set(trial, "output-range", i);

        Candidate each = { kl_trial_get(trial, "range"), kl_trial_get(trial, "output-range"),
                           look_at(trial, output, input) };

        each.cost = cost_of(each.look) + (i > 0) * MISMATCH_COST + rarities[each.range];
        *best = each.cost < best->cost ? each : *best;
    }
}

/* @usual is the output for the settings as they are, which this leaves in any state. */
static Candidate find_best(const KlTrial *trial, const KlSamples *usual, const KlSamples *input)
{
    gboolean ends_in_tanh = kl_trial_settings(trial).output->ends.ends_in_tanh;
    int last = ends_in_tanh ? KL_RANGE_SIGNED : KL_RANGE_IMAGENET;
    Candidate best = { .cost = INFINITY };

    try_output_ranges(trial, usual, input, &best);
    for (int range = KL_RANGE_255; range <= last && kl_trial_is_open(trial, "range"); range++) {
        kl_trial_set(trial, "range", range);

        g_autoptr(KlSamples) output = kl_trial_run(trial, KL_SIGHT_PLAIN);

        if (output)
            try_output_ranges(trial, output, input, &best);
    }
    return best;
}

static gboolean is_blown(Look look)
{
    return look.huge > 0.3;
}

static gboolean is_suspect(const KlOutputOutline *output, Look look)
{
    if (is_blown(look) || look.contrast < 0.15 || look.likeness < 0.3 || look.far_negative > 0.03)
        return TRUE;
    return output->ends.is_trained &&
           (look.negative > 0.05 || look.outside > 0.5 || output->ends.ends_in_tanh ||
            (output->zoom.numerator > 1 && look.error > 0.04));
}

static gboolean replaces(const KlOutputOutline *output, Candidate best, Look usual)
{
    gboolean is_trained = output->ends.is_trained;
    Look look = best.look;

    if (is_blown(usual))
        return look.outside < 0.4 && look.contrast > 0.1;
    /* A tanh is there to keep a picture from -1 to 1. */
    if (is_trained && output->ends.ends_in_tanh)
        return best.cost < cost_of(usual) || usual.negative > 0.05;
    if (output->zoom.numerator > 1 && look.error < usual.error / 2 && look.likeness > 0.9)
        return TRUE;
    /* What is within its range, and not flat, may be meant to be unlike the picture. */
    if (usual.outside < 0.05 && usual.contrast > 0.15 && (look.likeness < 0.9 || look.error > 0.12))
        return FALSE;

    gboolean is_meant = !is_trained && usual.contrast > 0.15;

    /* Among numbers up to 255, the small constants of a formula would merely vanish. */
    if (is_meant && best.range == KL_RANGE_255)
        return FALSE;
    /* And a formula that is mostly clipped may be meant so, unless it then gives the picture. */
    return look.likeness > 0.6 && look.contrast > 0.35 && look.error < (is_meant ? 0.15 : 0.3) &&
           look.outside < (is_trained ? 0.15 : 0.03) && cost_of(look) < cost_of(usual) - CLEAR_LEAD;
}

static void choose_ranges(const KlTrial *trial, const KlSamples *output, const KlSamples *input,
                          Look usual)
{
    Candidate before = { kl_trial_get(trial, "range"), kl_trial_get(trial, "output-range") };
    Candidate best = find_best(trial, output, input);
    gboolean is_taken = replaces(kl_trial_settings(trial).output, best, usual);

    kl_trial_set(trial, "range", is_taken ? best.range : before.range);
    kl_trial_set(trial, "output-range", is_taken ? best.output_range : before.output_range);
    if (!is_taken && is_blown(usual))
        kl_trial_set_output_range(trial, KL_RANGE_STRETCH);
}

/* How much of the noise that is added to the picture comes out: 1 for a model that gives the noise.
 * Or 0, if it gives about as much without. */
static double noise_gain(const KlTrial *trial, const KlSamples *input)
{
    g_autoptr(KlSamples) noisy = kl_trial_input(trial, KL_SIGHT_NOISY);
    g_autoptr(KlSamples) calm = kl_trial_run(trial, KL_SIGHT_PLAIN);
    g_autoptr(KlSamples) loud = kl_trial_run(trial, KL_SIGHT_NOISY);
    double scale = kl_trial_settings(trial).feed.levels.scale[0];
    double both = 0, noise_power = 0, calm_power = 0;

    for (int i = 0; noisy && calm && loud && i < input->points; i++) {
        double noise = kl_samples_channel(noisy, 3)[i] - kl_samples_channel(input, 3)[i];

        both += noise * (loud->values[i] - calm->values[i]) / scale;
        noise_power += noise * noise;
        calm_power += pow(calm->values[i] / scale, 2);
    }
    return calm_power < noise_power ? both / noise_power : 0;
}

/* Some denoisers give the noise that they find. */
static gboolean find_residual(const KlTrial *trial, const KlSamples *input)
{
    int usual_range = kl_trial_get(trial, "range");

    for (int range = KL_RANGE_1; range <= KL_RANGE_255; range++) {
        if (!kl_trial_set(trial, "range", range) && range > KL_RANGE_1)
            break;

        double gain = noise_gain(trial, input);

        if (fabs(gain) > 0.35 && fabs(gain) < 1.3) {
            kl_trial_set(trial, "residual", gain > 0 ? KL_RESIDUAL_SUBTRACT : KL_RESIDUAL_ADD);
            if (kl_trial_settings(trial).show == KL_SHOW_LUMA)
                kl_trial_set(trial, "show", KL_SHOW_AS_EACH);
            return TRUE;
        }
    }
    kl_trial_set(trial, "range", usual_range);
    return FALSE;
}

/* With the ranges that have been chosen. */
static void judge_rest(const KlTrial *trial, Look look)
{
    KlModelSettings settings = kl_trial_settings(trial);

    if (settings.output->tiling == KL_TILES_ON_TRUST && look.likeness > 0.9 && look.error < 0.1)
        kl_trial_set(trial, "mode", FALSE);
    if (!settings.output->ends.is_trained)
        return;
    /* It is a mask, for which the picture's own colors make no sense. */
    if (settings.show == KL_SHOW_LUMA && settings.output->is_probability && look.likeness < 0.5)
        kl_trial_set(trial, "show", KL_SHOW_AS_GRAY);
    /* It has guessed the colors of the picture, with red for blue. */
    if (settings.layout->picture.channels == 1 && trial->is_users && look.color_likeness < -0.4)
        kl_trial_set(trial, "order", TRUE);
}

void kl_trial_judge_picture(const KlTrial *self)
{
    const KlOutputOutline *outline = kl_trial_settings(self).output;
    g_autoptr(KlSamples) input = kl_trial_input(self, KL_SIGHT_PLAIN);
    g_autoptr(KlSamples) output = input ? kl_trial_run(self, KL_SIGHT_PLAIN) : NULL;

    if (!output || kl_trial_settings(self).stretches)
        return;

    Look look = look_at(self, output, input);

    if (look.likeness < 0.7 && outline->ends.is_trained && kl_trial_is_open(self, "residual") &&
        !kl_trial_is_given(self, "output-range") && find_residual(self, input))
        return;
    if (is_suspect(outline, look)) {
        choose_ranges(self, output, input, look);
        g_free(output);
        output = kl_trial_run(self, KL_SIGHT_PLAIN);
    }
    if (output)
        judge_rest(self, look_at(self, output, input));
}
