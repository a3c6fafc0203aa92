/* Recipes as the options of a command line. A recipe's words are the texts of -f, in their order
 * with those of --mask and --blend, which keep "--mask=" or "--blend=" in front. */
#pragma once

#include "recipe/recipe.h"

/* Gives @context those three options, ahead of any others. Parsing then appends to @words. */
void kl_arguments_add_options(GOptionContext *context, GStrvBuilder *words);

/* Whether @word belongs to the filter before it. */
gboolean kl_arguments_is_addition(const char *word);

/* Adds a step to @recipe, or something to its last. */
gboolean kl_arguments_read_word(KlRecipe *recipe, const char *word, KlModelOpener open_model,
                                GError **error);

/* Of all the @words. */
KlRecipe *kl_recipe_from_arguments(char *const *words, KlModelOpener open_model, GError **error);

/* A shell command that does the same to @input. Free with g_free(). */
char *kl_recipe_to_command(const KlRecipe *self, const char *input, const char *output);

/* The option for kl_step_format_briefly(), quoted likewise. Free with g_free(). */
char *kl_step_to_brief_option(const KlStep *self);
