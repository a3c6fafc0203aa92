/* Small pictures of what a recipe, and each filter after it, does to an image. They are made on the
 * CPU, from a small copy, and leave out the steps that need OpenCL or a model. */
#pragma once

#include "image/image.h"
#include "recipe/recipe.h"

/* @image itself in KL_FORMAT_DISPLAY, within @bounds. */
KlImage *kl_thumbnail_plain(KlImage *image, KlSize bounds, GError **error);

/* A copy of @image within @bounds, in its own format and colours. */
KlImage *kl_thumbnail_shrink(KlImage *image, KlSize bounds, GError **error);

/* The result of @recipe on a @photo of that size, from a @small copy of it. Like the first. */
KlImage *kl_thumbnail_of_result(KlImage *small, KlSize photo, const KlRecipe *recipe, KlSize bounds,
                                GError **error);

/* The same at the size that comes of it, in its own format and colours. */
KlImage *kl_thumbnail_filter(KlImage *small, KlSize photo, const KlRecipe *recipe, GError **error);

/* One KlImage like the first for each of kl_offers() as it would follow the steps of @recipe, and
 * then for each recipe in @looks as it would follow kl_recipe_before_look(). */
GPtrArray *kl_thumbnails_render(KlImage *image, const KlRecipe *recipe, const GPtrArray *looks,
                                KlSize bounds, GError **error);
