/* What kind of map an output is, and how such a one is shown. Private to the finder. */
#pragma once

#include "scripts/onnx/finder/trial.h"

/* As many as the classes of Cityscapes, and more. */
#define KL_MANY_CHANNELS 16

typedef enum {
    KL_MAP_SHARES, /* from 0 to 1 */
    KL_MAP_BYTES,
    KL_MAP_SIGNED,
    KL_MAP_LOGITS,
    KL_MAP_DEPTH, /* or anything else that has no unit */
    KL_MAP_FEATURES,
} KlMapKind;

KlMapKind kl_map_kind(const KlTrial *trial, const KlSamples *output);

/* Whether it is the a* and b* of a colorizer. */
gboolean kl_map_is_lab(const KlTrial *trial, const KlSamples *output);

/* Turns logits and the like into shares from 0 to 1. Depths and features stay. */
void kl_map_to_shares(KlSamples *output, KlMapKind kind);

/* Chooses all that concerns the output. */
void kl_map_choose_showing(const KlTrial *trial, const KlSamples *output);
