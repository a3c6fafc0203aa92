/* Where a recipe's steps put things. Points run from 0 to 1, and @source is the size of the image
 * that the first step gets. */
#pragma once

#include "recipe/recipe.h"

/* Just the steps that move pixels: what "before" needs to line up with the result. A model that
 * enlarges becomes a plain resize. */
KlRecipe *kl_recipe_geometry(const KlRecipe *self);

/* The same of one step, which it borrows. It has no filter if nothing moves. */
KlStep kl_step_geometry(const KlStep *self);

/* Of the input of step @index; or with the recipe's length, of its result. */
KlSize kl_recipe_input_size(const KlRecipe *self, guint index, KlSize source);

/* The point of the input of step @index that @shown of the result shows. */
KlPoint kl_recipe_origin(const KlRecipe *self, guint index, KlSize source, KlPoint shown);

/* The reverse. It lies outside the result if a step has cut the point off. */
KlPoint kl_recipe_destination(const KlRecipe *self, guint index, KlSize source, KlPoint point);

/* A copy whose result has at most @long_side pixels a side, or any size for 0. @source may be
 * empty, if it is not known. */
KlRecipe *kl_recipe_shrunk_to(const KlRecipe *self, int long_side, KlSize source);
