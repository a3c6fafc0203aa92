/* Looks: recipes under a name, which suit any photo. Some come with Kernlens, and the user's are
 * files in a folder of their data. All of this may run on any thread. */
#pragma once

#include "recipe/recipe.h"

/* In characters, so that any name fits a file's. */
#define KL_MAX_LOOK_NAME 60

typedef struct {
    char *name;          /* what --recipe and kl_look_find() take */
    char *title;         /* for people: translated, unless the user wrote it */
    const char *summary; /* translated; or empty */
    char *path;          /* NULL unless it is the user's */
} KlLook;

KlLook *kl_look_copy(const KlLook *self);
void kl_look_free(KlLook *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlLook, kl_look_free)

/* It need not exist. Free with g_free(). */
char *kl_looks_folder(void);

/* An array of KlLook. It touches no file. */
GPtrArray *kl_looks_bundled(void);

/* The user's by name, and then the bundled ones whose names those leave free. It opens no look. */
GPtrArray *kl_looks_list(void);

/* By its name or its title, in any letter case. Fails with KL_ERROR_USAGE, and lists the names. */
KlLook *kl_look_find(const char *name, GError **error);

/* Whether a bundled look would answer to @name. It touches no file. */
gboolean kl_look_name_is_bundled(const char *name);

/* As kl_recipe_load(), so a user's look may name an OpenCL filter. A bundled one never fails. */
KlRecipe *kl_look_load(const KlLook *self, KlModelOpener open_model, GError **error);

/* Keeps @recipe as the user's look @name, in the place of any that has that name. */
gboolean kl_look_save(const char *name, const KlRecipe *recipe, GError **error);

/* One of the user's. */
gboolean kl_look_delete(const KlLook *self, GError **error);

/* What --recipe means: the file at @name if there is one, or else that look. */
KlRecipe *kl_recipe_open(const char *name, KlModelOpener open_model, GError **error);
