/* Finds about how large an image's export would be, in a helper of its own. Use it on the main
 * thread. */
#pragma once

#include "engine/protocol/protocol.h"

typedef struct KlEstimator KlEstimator;

/* Only for the newest question. @size_bytes is 0 if it cannot be told. */
typedef void (*KlEstimateFunc)(guint64 size_bytes, void *data);

/* @source is NULL for the sample. */
KlEstimator *kl_estimator_new(KlSharedMemory *source, KlEstimateFunc done, void *data);
void kl_estimator_free(KlEstimator *self);

void kl_estimator_ask(KlEstimator *self, const KlRecipe *recipe, const KlCodec *codec,
                      KlEncodeOptions options);
