/* Which steps of a stack make its look, and which belong to its photo. Each returns a new recipe.
 */
#pragma once

#include "recipe/recipe.h"

/* What of @self would suit another photo: not its framing, which is every step that moves pixels or
 * changes the size, and no step whose mask was drawn on the picture. */
KlRecipe *kl_recipe_to_look(const KlRecipe *self);

/* The framing and the masked steps of a photo's @own stack, and then @look. Giving it a second time
 * changes nothing. */
KlRecipe *kl_recipe_with_look(const KlRecipe *own, const KlRecipe *look);

/* @self without the longest of the recipes in @looks that it ends with, if any. So one look takes
 * the place of another until the user changes that. */
KlRecipe *kl_recipe_before_look(const KlRecipe *self, const GPtrArray *looks);
