/* A folder that has the stack of each photo that was edited; docs/photos.md has its format. A photo
 * is known by its bytes, so it can be renamed. All of this waits for the disk, and any number of
 * threads and processes may share a store. */
#pragma once

#include "recipe/recipe.h"

#include <gio/gio.h>

/* The paths in a stored recipe start here. */
#define KL_EDIT_STORE_ROOT "/"

/* One photo's file. Reference counted; one thread at a time. */
typedef struct KlOriginal KlOriginal;

/* @contents may be NULL, and the file is then read if need be. */
KlOriginal *kl_original_new(GFile *file, GBytes *contents);
KlOriginal *kl_original_ref(KlOriginal *self);
void kl_original_unref(KlOriginal *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlOriginal, kl_original_unref)

/* Any thread may borrow it. */
GFile *kl_original_file(const KlOriginal *self);

/* An array that owns originals, with a reference to @first unless that is NULL. */
GPtrArray *kl_original_list_of(KlOriginal *first);

/* Recipes as JSON. Each may be NULL. */
typedef struct {
    char *recipe;
    char *earlier; /* what that replaced while the photo was not open, for Undo */
} KlEdits;

void kl_edits_clear(KlEdits *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlEdits, kl_edits_clear)

/* Leaves @edits empty for a photo that has none. */
gboolean kl_edit_store_read(const char *store, KlOriginal *photo, KlEdits *edits, GError **error);

/* With no recipe, the photo has no edits any more. Fails rather than replace what a newer Kernlens
 * wrote. */
gboolean kl_edit_store_write(const char *store, KlOriginal *photo, const KlEdits *edits,
                             GError **error);
