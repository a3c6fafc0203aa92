/* The parameters of a model as a filter. */
#pragma once

#include "base/arena.h"
#include "filter/filter.h"
#include "scripts/onnx/outline.h"

/* In the order of the choices of `range`. Those of `output-range` have `auto` in front. */
typedef enum {
    KL_RANGE_1,
    KL_RANGE_255,
    KL_RANGE_SIGNED,
    KL_RANGE_IMAGENET,
    KL_RANGE_100,
    KL_RANGE_STRETCH, /* only of an output */
} KlModelRange;

/* The choices of `show`. The first five are in the order of KlShow. */
typedef enum {
    KL_SHOW_AS_AUTO,
    KL_SHOW_AS_GRAY,
    KL_SHOW_AS_ALPHA,
    KL_SHOW_AS_LUMA,
    KL_SHOW_AS_CLASSES,
    KL_SHOW_AS_COLOR, /* like the first, but lets a model color a gray picture */
    KL_SHOW_AS_CHANNELS,
    KL_SHOW_AS_LAB,
    KL_SHOW_AS_EACH,
} KlShowAs;

/* Those of `residual`. */
enum {
    KL_RESIDUAL_NONE,
    KL_RESIDUAL_SUBTRACT,
    KL_RESIDUAL_ADD,
};

/* Gives @filter the parameters that @outline calls for, in memory of @arena. */
void kl_model_params_describe(KlFilter *filter, const KlOutline *outline, KlArena *arena);

/* The place of the setting @id among them, or -1 if it makes no difference to this model. */
int kl_model_param_index(const KlFilter *filter, const KlOutline *outline, const char *id);
