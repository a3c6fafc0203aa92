/* Reads every look on another thread, since one may name a model or a picture. It runs none. */
#pragma once

#include "recipe/looks.h"

#include <gio/gio.h>

typedef struct {
    KlLook *look;
    KlRecipe *recipe; /* empty if it cannot be read */
    char *problem;    /* why not; or NULL */
} KlLookEntry;

void kl_look_entries_read_async(GCancellable *cancel, GAsyncReadyCallback done, void *data);

/* An array of KlLookEntry, in the order of kl_looks_list(); or NULL if it was cancelled. */
GArray *kl_look_entries_read_finish(GAsyncResult *result);

/* The recipe of each of the @entries. */
GPtrArray *kl_look_entries_list_recipes(const GArray *entries);
