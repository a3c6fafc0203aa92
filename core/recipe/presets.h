/* Steps that come with a mask, for the commonest jobs. */
#pragma once

#include "recipe/recipe.h"

typedef struct {
    KlFilter face; /* only its words and its category; it never runs */
    const char *filter, *settings;
    const char *mask, *mask_settings;
    gboolean spares_subject; /* so a model that finds one does better than that mask */
} KlPreset;

/* What a window offers to add: kl_filters(), and then the presets' faces. Ends with NULL. */
const KlFilter *const *kl_offers(void);

/* The one with that @face, or NULL. */
const KlPreset *kl_preset_of(const KlFilter *face);

/* For an input of @size. @model is NULL, or one that finds a subject. The caller must release it.
 */
KlStep kl_preset_step(const KlPreset *self, const KlFilter *model, KlSize size);

/* A mask as it starts in a window, with @more settings or NULL. The caller must release it. */
KlStep kl_mask_start(const KlFilter *filter, const char *more, KlSize size);
