/* Gets a GPU ready for a recipe on another thread, while the CPU goes on with the work. */
#pragma once

#include "image/image.h"
#include "recipe/recipe.h"

typedef struct KlGpuStart KlGpuStart;

/* It is timed on @image. With @any_device, one that is no GPU will do. NULL if there can be no more
 * threads. */
KlGpuStart *kl_gpu_start_new(const KlRecipe *recipe, KlImage *image, gboolean any_device);

/* Never waits for a driver: a start that is still under way tidies up after itself. */
void kl_gpu_start_free(KlGpuStart *self);

gboolean kl_gpu_start_is_over(KlGpuStart *self);

/* Once it is over: the device, with its programs built, and its time for that image. If that is
 * NULL and there is no @error, this computer has no GPU. */
KlDevice *kl_gpu_start_take(KlGpuStart *self, double *ms_per_pixel, GError **error);
