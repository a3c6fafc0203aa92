/* The main window. It makes the models and the parts, and lays the parts out. */
#pragma once

#include "recipe/recipe.h"

#include <adwaita.h>

#define KL_TYPE_WINDOW (kl_window_get_type())
G_DECLARE_FINAL_TYPE(KlWindow, kl_window, KL, WINDOW, AdwApplicationWindow)

/* What a window starts with. */
typedef struct {
    char *page; /* "filters" or "digits" */
    GPtrArray
        *files; /* of GFile; they open on that page, and the filters have the sample otherwise */
    KlRecipe *recipe;
    gboolean names_filters; /* in that or among the files, if only none */
    guint n_foreign;        /* so many of its first steps came from a recipe file */
    char *broken_path;      /* a filter that belongs in it but does not compile, or NULL */
    guint broken_index;
    gboolean has_backend; /* or else the window takes the one that it remembers */
    KlBackend backend;
} KlStartup;

/* Opens a window, and asks what there is to ask. */
void kl_window_start(GtkApplication *application, const KlStartup *startup);
