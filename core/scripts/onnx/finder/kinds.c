#include "scripts/onnx/finder/kinds.h"

/* Those that `channel` can name. */
#define MAX_CHOICES 1000

typedef struct {
    float low, high;    /* but for a few */
    float typical;      /* the median of their magnitudes */
    double beyond_unit; /* the share that 0 to 1 is much too narrow for */
} Extent;

static Extent extent_of(const float *values, int count)
{
    g_autofree float *magnitudes = g_new(float, count);
    Extent extent = { kl_quantile(values, count, 0.02), kl_quantile(values, count, 0.98) };

    for (int i = 0; i < count; i++) {
        magnitudes[i] = fabsf(values[i]);
        extent.beyond_unit += (magnitudes[i] > 1.25f) / (double)count;
    }
    extent.typical = kl_quantile(magnitudes, count, 0.5);
    return extent;
}

/* Of one channel to the picture's luma. */
static double likeness(const KlTrial *trial, const float *values)
{
    g_autoptr(KlSamples) input = kl_trial_input(trial, KL_SIGHT_PLAIN);

    return input ? fabs(kl_correlation(values, kl_samples_channel(input, 3), input->points)) : 0;
}

static KlMapKind kind_of_channel(const KlTrial *trial, const float *values, int count)
{
    KlModelSettings settings = kl_trial_settings(trial);
    const KlModelEnds *ends = &settings.output->ends;
    gboolean is_trained = ends->is_trained;
    gboolean takes_bytes = settings.feed.levels.scale[0] == 255;
    Extent extent = extent_of(values, count);

    if (ends->ends_in_tanh &&
        (is_trained ? extent.low < -0.3f : extent.low < -0.5f && extent.typical > 0.5f))
        return KL_MAP_SIGNED;
    if (extent.low > -20 && extent.high > 100 && extent.high < 280 &&
        (takes_bytes || likeness(trial, values) > 0.8))
        return KL_MAP_BYTES;
    if (extent.low < -2 && extent.typical > 1.5f && extent.high < -30 * extent.low)
        return KL_MAP_LOGITS;
    if (extent.beyond_unit > 0.3)
        return KL_MAP_DEPTH;
    /* A depth may lie anywhere, and so between 0 and 1 too. */
    if (is_trained && extent.low >= 0 &&
        (ends->ends_in_relu || settings.output->picture.channel_axis < 0) &&
        (extent.high < 0.5f || extent.high > 1.1f || ends->has_attention))
        return KL_MAP_DEPTH;
    return KL_MAP_SHARES;
}

static int winner_at(const KlSamples *output, int point)
{
    int winner = 0;

    for (int c = 1; c < output->channels; c++) {
        if (kl_samples_channel(output, c)[point] > kl_samples_channel(output, winner)[point])
            winner = c;
    }
    return winner;
}

/* Layers have round numbers of channels, which are often cut off at zero; and where classes form
 * regions, the greatest feature changes from one place to the next. */
static gboolean are_features(const KlOutputOutline *outline, const KlSamples *output)
{
    int changes = 0;

    if (output->channels < KL_MANY_CHANNELS / 2)
        return FALSE;
    if (outline->ends.ends_in_relu)
        return TRUE;
    for (int i = 1; i < output->points && output->channels % KL_MANY_CHANNELS == 0; i++)
        changes += winner_at(output, i) != winner_at(output, i - 1);
    return changes > output->points / 4 || (output->channels >= 256 && output->channels % 64 == 0);
}

KlMapKind kl_map_kind(const KlTrial *trial, const KlSamples *output)
{
    const KlOutputOutline *outline = kl_trial_settings(trial).output;

    if (outline->is_probability)
        return KL_MAP_SHARES;
    if (output->channels == 1)
        return kind_of_channel(trial, output->values, output->points);
    if (are_features(outline, output))
        return KL_MAP_FEATURES;

    Extent all = extent_of(output->values, output->points * MIN(output->channels, 256));

    if (outline->ends.is_trained)
        return all.low < -0.1f || all.high > 1.1f ? KL_MAP_LOGITS : KL_MAP_SHARES;
    return all.low < -1.5f && output->channels != 3 ? KL_MAP_LOGITS : KL_MAP_SHARES;
}

/* The scores of two classes may be as large, but one rises where the other falls. */
gboolean kl_map_is_lab(const KlTrial *trial, const KlSamples *output)
{
    const KlOutputOutline *outline = kl_trial_settings(trial).output;

    if (output->channels != 2 || !outline->ends.is_trained)
        return FALSE;

    const float *a = kl_samples_channel(output, 0), *b = kl_samples_channel(output, 1);
    Extent extent = extent_of(output->values, 2 * output->points);
    float most = fmaxf(extent.high, -extent.low);

    return most > 8 && most < 128 && kl_correlation(a, b, output->points) > -0.6 &&
           fmin(kl_moments(a, output->points).deviation, kl_moments(b, output->points).deviation) >
               0.5;
}

static void softmax_at(KlSamples *output, int point)
{
    float most = kl_samples_channel(output, winner_at(output, point))[point];
    float sum = 0;

    for (int c = 0; c < output->channels; c++)
        sum += kl_samples_channel(output, c)[point] =
            expf(kl_samples_channel(output, c)[point] - most);
    for (int c = 0; c < output->channels; c++)
        kl_samples_channel(output, c)[point] /= sum;
}

void kl_map_to_shares(KlSamples *output, KlMapKind kind)
{
    if (kind == KL_MAP_LOGITS && output->channels > 1) {
        for (int i = 0; i < output->points; i++)
            softmax_at(output, i);
        return;
    }
    for (int i = 0; i < output->points * output->channels && kind < KL_MAP_DEPTH; i++) {
        float value = output->values[i];

        value = kind == KL_MAP_LOGITS   ? 1 / (1 + expf(-value))
                : kind == KL_MAP_BYTES  ? value / 255
                : kind == KL_MAP_SIGNED ? (value + 1) / 2
                                        : value;
        output->values[i] = CLAMP(value, 0, 1);
    }
}

/* ---- Showing ---- */

/* Each next one is that which varies most, and least like those before it. */
static void choose_three(const KlTrial *trial, const KlSamples *output)
{
    static const char *const colors[] = { "red", "green", "blue" };
    int chosen[3] = { 0 };

    for (int k = 0; k < 3; k++) {
        double most = -1;

        for (int c = 0; c < MIN(output->channels, MAX_CHOICES); c++) {
            const float *values = kl_samples_channel(output, c);
            double worth = kl_moments(values, output->points).deviation;

            for (int j = 0; j < k; j++)
                worth *= 1 - fabs(kl_correlation(values, kl_samples_channel(output, chosen[j]),
                                                 output->points));
            chosen[k] = worth > most ? c : chosen[k];
            most = fmax(worth, most);
        }
        kl_trial_set(trial, colors[k], chosen[k]);
        chosen[k] = kl_trial_get(trial, colors[k]);
    }
}

/* The class that fills most of the middle of the picture, and least of its border. The first is
 * the background. With no other in sight, it is people, where their number is known. */
static int find_subject(const KlTrial *trial, const KlSamples *output)
{
    g_autofree int *votes = g_new0(int, output->channels);
    int best = output->channels == 21 ? 15 : output->channels == 150 ? 12 : output->channels - 1;
    KlSize size = output->size;

    for (int i = 0; i < output->points && trial->is_users; i++) {
        int inset = MIN(MIN(i % size.width, size.width - 1 - i % size.width), i / size.width);

        votes[winner_at(output, i)] += inset > size.width / 8 ? 2 : -1;
    }
    for (int c = 1; c < MIN(output->channels, MAX_CHOICES); c++)
        best = votes[c] > MAX(votes[best], output->points / 50) ? c : best;
    return MIN(best, MAX_CHOICES - 1);
}

/* Whether the first three of four channels are the picture, as where the fourth is its alpha. */
static gboolean begins_with_colors(const KlTrial *trial, const KlSamples *output)
{
    g_autoptr(KlSamples) input =
        output->channels == 4 ? kl_trial_input(trial, KL_SIGHT_PLAIN) : NULL;

    return input && kl_correlation(output->values, input->values, 3 * input->points) > 0.9 &&
           kl_trial_settings(trial).output->ends.is_trained;
}

static void choose_channels(const KlTrial *trial, const KlSamples *output, KlMapKind kind)
{
    KlShow show = kl_trial_settings(trial).show;
    gboolean is_free = kl_trial_is_open(trial, "show") && show == KL_SHOW_CLASSES;
    gboolean wants_one = show == KL_SHOW_GRAY || show == KL_SHOW_ALPHA;

    if (is_free && kind == KL_MAP_FEATURES) {
        kl_trial_set(trial, "show", KL_SHOW_AS_CHANNELS);
        choose_three(trial, output);
    } else if (is_free && !trial->search->is_mask && begins_with_colors(trial, output)) {
        kl_trial_set(trial, "show", KL_SHOW_AS_CHANNELS);
    } else if ((is_free && trial->search->is_mask) ||
               (wants_one && output->channels > 4 && kind != KL_MAP_FEATURES)) {
        kl_trial_set(trial, "channel", 1 + find_subject(trial, output));
    }
}

static void choose_levels(const KlTrial *trial, const KlSamples *output, KlMapKind kind)
{
    static const KlModelRange ranges[] = {
        [KL_MAP_SHARES] = KL_RANGE_1,         [KL_MAP_BYTES] = KL_RANGE_255,
        [KL_MAP_SIGNED] = KL_RANGE_SIGNED,    [KL_MAP_DEPTH] = KL_RANGE_STRETCH,
        [KL_MAP_FEATURES] = KL_RANGE_STRETCH,
    };
    KlModelSettings settings = kl_trial_settings(trial);
    const float *shown = kl_samples_channel(
        output, settings.show == KL_SHOW_COLOR ? settings.colors[0] : settings.channel);
    Extent extent = extent_of(shown, output->points);
    float black = settings.output_levels.offset[0], span = settings.output_levels.scale[0];

    if (kind == KL_MAP_LOGITS && settings.show != KL_SHOW_COLOR) {
        kl_trial_set(trial, output->channels > 1 ? "softmax" : "sigmoid", TRUE);
        return;
    }
    /* A formula's output may be in the range of its input, whichever the user has given. */
    if (span != 1 && extent.low > black - span / 4 && extent.high < black + 1.25f * span &&
        (extent.low < -0.1f || extent.high > 1.25f) && kind != KL_MAP_FEATURES &&
        !settings.output->ends.is_trained)
        return;
    if (output->channels > 1 && kind != KL_MAP_FEATURES)
        kind = extent.beyond_unit > 0.3 || kind == KL_MAP_LOGITS ? KL_MAP_DEPTH : KL_MAP_SHARES;
    kl_trial_set_output_range(trial, ranges[kind]);
}

void kl_map_choose_showing(const KlTrial *trial, const KlSamples *output)
{
    KlMapKind kind = kl_map_kind(trial, output);

    if (output->channels > 1)
        choose_channels(trial, output, kind);

    KlModelSettings settings = kl_trial_settings(trial);

    if (!settings.squash && !settings.output->is_probability &&
        !kl_trial_is_given(trial, "output-range") &&
        (settings.show != KL_SHOW_CLASSES || output->channels == 1))
        choose_levels(trial, output, kind);
}
