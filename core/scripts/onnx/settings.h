/* The parameters of a model as a filter, and what their values mean. */
#pragma once

#include "base/arena.h"
#include "filter/filter.h"
#include "scripts/onnx/outline.h"

/* How far a transparent pixel looks for a color to give the model. */
#define KL_MODEL_LENDING_REACH 6

/* kernels/model/convert.cl repeats these numbers, and that one. */
typedef enum {
    KL_SHOW_COLOR, /* the first three channels */
    KL_SHOW_GRAY,
    KL_SHOW_ALPHA,
    KL_SHOW_LUMA, /* in place of the input's own, whose color stays */
    KL_SHOW_CLASSES,
} KlShow;

/* For red, green and blue: an element is level x scale + offset, where a level is from 0 to 1. */
typedef struct {
    float scale[3], offset[3];
} KlLevels;

/* All that the network's input depends on, besides the picture. It has no gaps, so two compare as
 * memory. */
typedef struct {
    KlLevels levels;
    int reversed; /* blue comes first */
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
    int channel; /* where only one is shown; it may be beyond those of the chosen output */
    gboolean sigmoid;
    gboolean keeps_gray; /* the model's colors are not wanted on a gray picture */
    gboolean fits;       /* else it runs in tiles */
    int size;            /* the longer side of the reduced picture */
} KlModelSettings;

/* Gives @filter the parameters that @outline calls for, in memory of @arena. */
void kl_model_params_describe(KlFilter *filter, const KlOutline *outline, KlArena *arena);

/* What the @values of such a @filter mean. */
KlModelSettings kl_model_settings(const KlFilter *filter, const KlOutline *outline,
                                  const KlValue *values);
