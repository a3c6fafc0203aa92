/* Keeps masks on the same part of a photo of size @source, whatever crops, turns and resizes come
 * before them. A filter that bends the picture counts as leaving it where it is. */
#pragma once

#include "recipe/recipe.h"

/* The input of step @index of a recipe. */
typedef struct {
    const KlRecipe *recipe;
    guint index;
} KlStage;

/* A reference to what the @masks of one stage are at another. */
KlRecipe *kl_masks_carry(KlRecipe *masks, KlStage from, KlStage to, KlSize source);

/* Does that for each step of @self that shares its masks with a step of @before. No two steps of
 * one recipe may share theirs. */
void kl_recipe_keep_masks_in_place(KlRecipe *self, const KlRecipe *before, KlSize source);
