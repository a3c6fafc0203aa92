/* Finds the values that a recipe's steps and masks leave unsettled. That is always done on the CPU,
 * from a small copy of one picture, so that it comes out the same wherever the recipe is to run. */
#pragma once

#include "image/image.h"
#include "recipe/recipe.h"

/* Settles the last step of @recipe, whose steps before it are settled. @source may be NULL, as if
 * it told nothing. Fails only if it is cancelled. */
gboolean kl_settle_last(KlRecipe *recipe, KlImage *source, gboolean is_mask, GCancellable *cancel,
                        GError **error);

/* Settles all of @recipe by @source; or for NULL, by the first of @paths that is a picture in a
 * regular file. That list ends with NULL, and may be NULL. */
void kl_settle_recipe(KlRecipe *recipe, KlImage *source, char *const *paths);
