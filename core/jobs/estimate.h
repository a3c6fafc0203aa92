/* About how large an export will be, without making it. */
#pragma once

#include "codecs/codec.h"
#include "render/pipeline.h"

/* All zero is none. */
typedef struct {
    KlImage *patches; /* side by side, with the result's metadata; or all of a small result */
    double share;     /* of the result's pixels that they have */
} KlSpecimen;

/* Replaces @self with patches from all over the result of @recipe on the pipeline's @source. */
gboolean kl_specimen_take(KlSpecimen *self, KlImage *source, const KlRecipe *recipe,
                          KlPipeline *pipeline, GCancellable *cancel, GError **error);

/* The size of the whole result's file, by that of the patches'. */
gboolean kl_specimen_weigh(const KlSpecimen *self, const KlCodec *codec, KlEncodeOptions options,
                           GCancellable *cancel, guint64 *size_bytes, GError **error);
