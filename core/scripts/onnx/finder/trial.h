/* Runs of a model on a small picture, with settings that are being tried. Private to the finder. */
#pragma once

#include "scripts/onnx/settings.h"

/* The values of a picture or an output at the points of a grid, a channel after another. */
typedef struct {
    KlSize size;
    int points, channels;
    float values[];
} KlSamples;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlSamples, g_free)

static inline float *kl_samples_channel(const KlSamples *self, int channel)
{
    return (float *)self->values + (gsize)channel * self->points;
}

typedef struct {
    double mean, deviation;
} KlMoments;

KlMoments kl_moments(const float *values, int count);

/* 0 if either stays the same. */
double kl_correlation(const float *a, const float *b, int count);

/* The value that a @share of them is below. */
float kl_quantile(const float *values, int count, double share);

/* What a model is shown. The samples of each lie over the same places of the picture. */
typedef enum {
    KL_SIGHT_PLAIN,
    KL_SIGHT_MIRRORED,
    KL_SIGHT_NOISY,
    KL_SIGHT_FLAT,
    KL_SIGHT_BLOCKS, /* another picture, of all colors */
    KL_N_SIGHTS,
} KlSight;

typedef struct {
    const KlSearch *search; /* whose values are those that are being tried */
    const KlOutline *outline;
    KlImage *picture;
    gboolean is_users; /* that is, unless it would tell nothing */
    int long_side;     /* to which it is reduced, for a model that takes any size */
    KlBuffer **sights; /* each is made once, so that the device knows a run that it has done */
} KlTrial;

/* With @needs_color, a gray picture tells nothing. */
gboolean kl_trial_choose_picture(KlTrial *self, gboolean needs_color);

KlModelSettings kl_trial_settings(const KlTrial *self);

/* The index of the choice that the setting @id has. */
int kl_trial_get(const KlTrial *self, const char *id);

/* Whether the model has that setting, and the user has not given it; and whether the user has. */
gboolean kl_trial_is_open(const KlTrial *self, const char *id);
gboolean kl_trial_is_given(const KlTrial *self, const char *id);

/* Does nothing unless it is open. Returns whether it now has that value. */
gboolean kl_trial_set(const KlTrial *self, const char *id, int choice);

/* The same for the output's range, which stays `auto` if that comes to the same. */
gboolean kl_trial_set_output_range(const KlTrial *self, KlModelRange range);

/* The output's own numbers, with 0 for one that is not finite. NULL if the model does not run. */
KlSamples *kl_trial_run(const KlTrial *self, KlSight sight);

/* Red, green, blue and luma, from 0 to 1, at the same points. NULL likewise. */
KlSamples *kl_trial_input(const KlTrial *self, KlSight sight);

/* The judges. Each leaves its choice in the values. */
void kl_trial_judge_picture(const KlTrial *self);
void kl_trial_judge_map(const KlTrial *self);
