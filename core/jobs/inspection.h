/* What one pixel is at each stage inside a filter with code. */
#pragma once

#include "filter/journal.h"
#include "render/pipeline.h"

/* What a step that follows @recipe would be given of @image. It may be @image itself. */
KlImage *kl_inspection_input(KlDevice *device, KlImage *image, const KlRecipe *recipe,
                             const KlWatch *watch, GCancellable *cancel, GError **error);

/* A journal whose tensors are read at @point, from 0 to 1: the @input, each of the tensors of the
 * filter of @step, and its result. */
KlJournal *kl_inspection_run(KlDevice *device, KlImage *input, const KlStep *step, KlPoint point,
                             const KlWatch *watch, GCancellable *cancel, GError **error);
