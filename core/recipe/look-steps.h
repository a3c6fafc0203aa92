/* Which steps of a stack make its look, and which belong to its photo. */
#pragma once

#include "recipe/recipe.h"

/* Whether it would not suit another photo: it is framing, which is any step that moves pixels or
 * changes the size, or its mask was drawn on the picture. */
gboolean kl_step_belongs_to_photo(const KlStep *self);

/* Each of these makes a new recipe. The first has all other steps of @self. */
KlRecipe *kl_recipe_to_look(const KlRecipe *self);

/* The framing and the masked steps of a photo's @own stack, and then @look. Giving it a second time
 * changes nothing. */
KlRecipe *kl_recipe_with_look(const KlRecipe *own, const KlRecipe *look);

/* @self without the longest of the recipes in @looks that it ends with, if any. So one look takes
 * the place of another until the user changes that. */
KlRecipe *kl_recipe_before_look(const KlRecipe *self, const GPtrArray *looks);
