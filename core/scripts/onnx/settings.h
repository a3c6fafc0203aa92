/* What the values of a model's parameters mean. */
#pragma once

#include "scripts/onnx/params.h"

/* How far a transparent pixel looks for a color to give the model. */
#define KL_MODEL_LENDING_REACH 6

/* kernels/model/convert.cl repeats these numbers, and that one. */
typedef enum {
    KL_SHOW_COLOR, /* three channels */
    KL_SHOW_GRAY,
    KL_SHOW_ALPHA,
    KL_SHOW_LUMA, /* in place of the input's own, whose color stays */
    KL_SHOW_CLASSES,
    KL_SHOW_LAB, /* the last two channels are a* and b*, for the input's lightness */
} KlShow;

/* What is done to an element before it is read as a level. convert.cl repeats these too. */
typedef enum {
    KL_SQUASH_NONE,
    KL_SQUASH_SIGMOID,
    KL_SQUASH_SOFTMAX, /* over all channels */
} KlSquash;

/* For a KlFeed's color. */
#define KL_ALL_COLORS (-1)

/* For red, green and blue: an element is level x scale + offset, where a level is from 0 to 1. */
typedef struct {
    float scale[3], offset[3];
} KlLevels;

/* All that the network's input depends on, besides the picture. It has no gaps, so two compare as
 * memory. */
typedef struct {
    KlLevels levels;
    int reversed; /* blue comes first */
    int color;    /* the only one that a model of one channel gets, instead of the luma */
    float scalars[KL_MAX_MODEL_SCALARS];
} KlFeed;

typedef struct {
    int layout_index, output_index;
    const KlLayoutOutline *layout;
    const KlOutputOutline *output;
    KlFeed feed;
    KlLevels output_levels;
    gboolean stretches; /* those are yet to be found, from the output itself */
    KlShow show;
    int channel;   /* where only one is shown; it may be beyond those of the chosen output */
    int colors[3]; /* the channels of red, green and blue; likewise */
    KlSquash squash;
    int residual;        /* -1 or 1 if the output is to be taken from the picture, or added to it */
    gboolean each_color; /* the model runs three times, with another feed.color */
    gboolean keeps_gray; /* the model's colors are not wanted on a gray picture */
    gboolean fits;       /* else it runs in tiles */
    int size;            /* the longer side of the reduced picture */
} KlModelSettings;

/* What the @values of a model's @filter mean. */
KlModelSettings kl_model_settings(const KlFilter *filter, const KlOutline *outline,
                                  const KlValue *values);

/* Makes @self the settings of the run for one @color. */
void kl_model_settings_take_color(KlModelSettings *self, int color);

/* The greatest of the channels that @self shows. */
int kl_model_settings_last_channel(const KlModelSettings *self);

/* As KlFilter's hides(). */
gboolean kl_model_hides(const KlFilter *filter, const KlOutline *outline, const KlValue *values,
                        int param);
