/* A map has nothing to be compared with. Its own numbers tell what kind it is; and the right input
 * gives one that is sure of itself, and the same for the mirrored picture. */
#include "scripts/onnx/finder/kinds.h"

/* The lead in quality that another input needs over the default, or the default over the input that
 * is usual for such a model. */
#define CLEAR_LEAD 0.15

/* The sensitivity below which a model hardly sees a photo. MediaPipe's for selfies has 1.5, and
 * 0.04 for a 255th of its range. */
#define BLIND 0.08

/* A subject that covers less of the picture may be a fluke. */
#define LEAST_SUBJECT 0.03

/* Two maps are the same if they differ in less than this share of the subject. With less than the
 * second, the default is as right as the input that is usual for such a model. */
#define SAME_SHARE 0.2
#define VERY_SAME_SHARE 0.03

/* In the scale of logits, where a change shows however sure the model is. */
static double unsquashed(const KlOutputOutline *output, float value)
{
    return output->is_probability ? log(fmax(value, 1e-30) / fmax(1.0 - value, 1e-7)) : value;
}

/* How much the output changes when @sight gives way to a flat picture, for its size. */
static double sensitivity(const KlTrial *trial, KlSight sight)
{
    const KlOutputOutline *output = kl_trial_settings(trial).output;
    g_autoptr(KlSamples) seen = kl_trial_run(trial, sight);
    g_autoptr(KlSamples) flat = seen ? kl_trial_run(trial, KL_SIGHT_FLAT) : NULL;
    double change = 0, size = 1e-30;

    for (int i = 0; flat && i < seen->points * seen->channels; i++) {
        double value = unsquashed(output, seen->values[i]);

        change += pow(value - unsquashed(output, flat->values[i]), 2);
        size += value * value + output->is_probability;
    }
    return sqrt(change / size);
}

/* A model that wants 0 to 255 takes any picture from 0 to 1 for black. Any other gives nonsense
 * for 255, but is very sure of it; so quality cannot tell them apart. */
static gboolean wants_bytes(const KlTrial *trial)
{
    const KlOutputOutline *output = kl_trial_settings(trial).output;
    double blind = sensitivity(trial, KL_SIGHT_PLAIN);

    if (blind > BLIND)
        return FALSE;
    blind = fmax(blind, sensitivity(trial, KL_SIGHT_BLOCKS));
    /* With no change at all, a trained model has clipped its answer that there is nothing. */
    if (blind > 2 * BLIND || (blind == 0 && output->ends.is_trained))
        return FALSE;
    kl_trial_set(trial, "range", KL_RANGE_255);
    if (fmax(sensitivity(trial, KL_SIGHT_PLAIN), sensitivity(trial, KL_SIGHT_BLOCKS)) >
        fmax(6 * blind, 0.15))
        return TRUE;
    kl_trial_set(trial, "range", KL_RANGE_1);
    return FALSE;
}

/* The share of the picture that is not of its most common class. */
static double subject_of(const KlSamples *shares)
{
    double most = 0;

    for (int c = 0; c < shares->channels; c++) {
        double mean = kl_moments(kl_samples_channel(shares, c), shares->points).mean;

        most = fmax(most, shares->channels == 1 ? fmax(mean, 1 - mean) : mean);
    }
    return 1 - most;
}

/* 1 if both have the same classes in the same places, with no doubt; 0 if they are flat or unlike.
 */
static double agreement(const KlSamples *a, const KlSamples *b)
{
    double shared = 0, possible = 1e-9;

    for (int c = 0; c < a->channels; c++) {
        const float *first = kl_samples_channel(a, c), *second = kl_samples_channel(b, c);
        KlMoments of_first = kl_moments(first, a->points),
                  of_second = kl_moments(second, a->points);
        double mean = (of_first.mean + of_second.mean) / 2;

        shared +=
            kl_correlation(first, second, a->points) * of_first.deviation * of_second.deviation;
        possible += mean * (1 - mean);
    }
    return shared / possible;
}

static KlSamples *run_for_shares(const KlTrial *trial, KlSight sight, KlMapKind kind)
{
    KlSamples *samples = kl_trial_run(trial, sight);

    if (samples)
        kl_map_to_shares(samples, kind);
    return samples;
}

/* What the model makes of one input range. */
typedef struct {
    KlSamples *shares; /* NULL if it does not run */
    double quality;    /* from 0 to 1 */
} Attempt;

static void attempt_clear(Attempt *self)
{
    g_clear_pointer(&self->shares, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static Attempt attempt(const KlTrial *trial, KlModelRange range, KlMapKind kind)
{
    kl_trial_set(trial, "range", range);

    KlSamples *plain = run_for_shares(trial, KL_SIGHT_PLAIN, kind);
    g_autoptr(KlSamples) mirrored = plain ? run_for_shares(trial, KL_SIGHT_MIRRORED, kind) : NULL;

    if (!mirrored)
        return (Attempt){ plain };
    if (kind == KL_MAP_DEPTH)
        return (Attempt){ plain, kl_correlation(plain->values, mirrored->values, plain->points) };
    return (Attempt){ plain,
                      agreement(plain, mirrored) * fmin(subject_of(plain) / LEAST_SUBJECT, 1) };
}

/* A wider range makes any model surer. That is no reason to prefer it, if it finds the same. */
static gboolean find_the_same(const KlSamples *a, const KlSamples *b, double share)
{
    int differing = 0;

    for (int i = 0; i < a->points * a->channels; i++)
        differing += (a->values[i] > 0.5f) != (b->values[i] > 0.5f);
    return differing < share * subject_of(b) * a->points * MIN(a->channels, 2);
}

/* What nearly all published models of its form take. */
static KlModelRange customary_range(const KlTrial *trial, KlMapKind kind)
{
    KlModelSettings settings = kl_trial_settings(trial);
    const KlOutputOutline *output = settings.output;
    gboolean has_backbone = output->picture.channels >= KL_MANY_CHANNELS ||
                            output->ends.has_attention || kind == KL_MAP_DEPTH;
    gboolean is_u2_net = settings.layout->n_outputs == 7 && output->is_probability;

    if (!(has_backbone || is_u2_net) || settings.layout->picture.channels != 3)
        return KL_RANGE_1;
    return settings.layout->channels_last ? KL_RANGE_SIGNED : KL_RANGE_IMAGENET;
}

/* A formula is as sure as its author made it, so it is wrong only if it tells nothing apart. */
static gboolean finds_nothing(const KlTrial *trial, KlMapKind kind)
{
    g_autoptr(KlSamples) plain = run_for_shares(trial, KL_SIGHT_PLAIN, kind);
    g_autoptr(KlSamples) blocks = run_for_shares(trial, KL_SIGHT_BLOCKS, kind);

    return plain && blocks && plain->channels == 1 && kind != KL_MAP_DEPTH &&
           fminf(kl_quantile(plain->values, plain->points, 0),
                 kl_quantile(blocks->values, blocks->points, 0)) > 0.45;
}

/* The picture may have no subject, and a wrong input may make one up. */
static double quality_to_beat(Attempt usual)
{
    return fmax(usual.quality + CLEAR_LEAD, subject_of(usual.shares) < LEAST_SUBJECT ? 0.85 : 0.5);
}

static void choose_input(const KlTrial *trial, KlMapKind kind)
{
    static const KlModelRange ranges[] = { KL_RANGE_1, KL_RANGE_SIGNED, KL_RANGE_IMAGENET };
    const KlModelRange customary = customary_range(trial, kind);
    gboolean is_trained = kl_trial_settings(trial).output->ends.is_trained;
    /* Our own picture has no subject, and features have no quality. */
    gboolean can_tell = (trial->is_users || !is_trained) && kind != KL_MAP_FEATURES;
    g_auto(Attempt) usual = can_tell ? attempt(trial, customary, kind) : (Attempt){ 0 };

    kl_trial_set(trial, "range", customary);
    if (!usual.shares)
        return;

    double to_beat = is_trained ? quality_to_beat(usual) : 0.2;
    KlModelRange best = customary;

    for (guint i = 0; i < G_N_ELEMENTS(ranges) && (i == 0 || to_beat < 1); i++) {
        g_auto(Attempt) other =
            ranges[i] == customary ? (Attempt){ 0 } : attempt(trial, ranges[i], kind);

        if (!other.shares)
            continue;
        if (ranges[i] == KL_RANGE_1 && other.quality > 0.7 && kind != KL_MAP_DEPTH &&
            find_the_same(usual.shares, other.shares, VERY_SAME_SHARE)) {
            best = KL_RANGE_1;
            break;
        }
        if (other.quality > to_beat && !find_the_same(usual.shares, other.shares, SAME_SHARE)) {
            best = ranges[i];
            to_beat = other.quality + CLEAR_LEAD;
        }
    }
    kl_trial_set(trial, "range", best);
}

static gboolean may_want_other_input(const KlTrial *trial, KlMapKind kind)
{
    const KlModelEnds *ends = &kl_trial_settings(trial).output->ends;

    if (ends->normalises && ends->centres[1] != 0)
        return FALSE;
    return ends->is_trained || finds_nothing(trial, kind);
}

void kl_trial_judge_map(const KlTrial *self)
{
    g_autoptr(KlSamples) usual = kl_trial_run(self, KL_SIGHT_PLAIN);

    if (!usual || kl_trial_settings(self).show == KL_SHOW_LAB)
        return;
    if (!self->search->is_mask && !kl_trial_is_given(self, "channel") &&
        kl_map_is_lab(self, usual) && kl_trial_set(self, "show", KL_SHOW_AS_LAB))
        return;
    if (kl_trial_is_open(self, "range") && !wants_bytes(self)) {
        KlMapKind kind = kl_map_kind(self, usual);

        if (may_want_other_input(self, kind))
            choose_input(self, kind);
    }

    g_autoptr(KlSamples) output = kl_trial_run(self, KL_SIGHT_PLAIN);

    if (output)
        kl_map_choose_showing(self, output);
}
