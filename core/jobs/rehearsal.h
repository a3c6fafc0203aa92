/* Finding out in a moment how long a device would take for a whole image. */
#pragma once

#include "compute/chooser.h"
#include "render/pipeline.h"

/* Runs @recipe on growing cuttings of @image, which also builds the programs that it needs. */
gboolean kl_rehearse(KlDevice *device, const KlImage *image, const KlRecipe *recipe,
                     gboolean with_transfers, KlEstimate *estimate, GError **error);

/* A new image with the middle of @source, of at most that size. */
KlImage *kl_pixels_cut_middle(const KlPixels *source, KlSize size, GError **error);
