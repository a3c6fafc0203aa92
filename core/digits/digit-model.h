/* What makes an ONNX model a digit model. Exports differ, and this finds out how. */
#pragma once

#include "nn/model.h"

#define KL_N_DIGITS 10

/* An output of this name holds, for each digit, the log of its probability over that of there being
 * no digit. So its softmax is the usual ten scores, and its level tells a digit from a scribble. */
#define KL_ODDS_AGAINST_NONE "log_odds_against_none"

/* The values that a model expects for paper and for ink. Its graph does not say. */
typedef enum {
    KL_RANGE_UNIT,  /* 0 to 1 */
    KL_RANGE_BYTE,  /* 0 to 255 */
    KL_RANGE_MNIST, /* less MNIST's mean, over its standard deviation */
} KlInputRange;

/* Reads "1", "255" or "mnist". Fails with KL_ERROR_USAGE. */
gboolean kl_input_range_parse(const char *text, KlInputRange *range, GError **error);

/* A model gets value * scale + offset, for a value from 0 to 1. */
float kl_input_range_scale(KlInputRange range);
float kl_input_range_offset(KlInputRange range);

/* Our own, which takes KL_RANGE_UNIT. data/models/digits.md describes it. */
KlModel *kl_digit_model_bundled(GError **error);

/* The shape to give @model: its own, with the symbolic dimensions filled in. With one channel,
 * NCHW, NHWC and a flat vector are the same numbers in the same order. It may hold several images,
 * if the batch size is fixed. Fails, showing the declared shape, if the model takes anything else.
 */
gboolean kl_digit_model_input_shape(const KlModel *model, KlShape *shape, GError **error);
