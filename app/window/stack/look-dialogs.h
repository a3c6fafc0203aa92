/* The questions that go with saving and deleting a look, and then the deed. */
#pragma once

#include "recipe/looks.h"

#include <gtk/gtk.h>

/* Asks for a name for kl_recipe_to_look() of @stack. */
void kl_look_ask_to_save(GtkWindow *window, const KlRecipe *stack);

/* One of the user's. */
void kl_look_ask_to_delete(GtkWindow *window, const KlLook *look);
