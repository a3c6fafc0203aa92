/* Makes small pictures of files through their recipes, one at a time, in a helper of its own that
 * ends when it has had no work for a while. Use it on the main thread. */
#pragma once

#include "engine/protocol/protocol.h"

typedef struct KlGlancer KlGlancer;

/* Gets @pixels in KL_FORMAT_DISPLAY, or else @error. It may ask for the next. */
typedef void (*KlGlanceFunc)(GBytes *pixels, KlSize size, const GError *error, void *data);

KlGlancer *kl_glancer_new(KlGlanceFunc done, void *data);
void kl_glancer_free(KlGlancer *self);

/* Wait for the answer before the next. */
void kl_glancer_ask(KlGlancer *self, const char *path, const KlRecipe *recipe, KlSize bounds);
