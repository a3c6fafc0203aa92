/* A folder in the user's state folder, for when the window is killed. Its owner keeps it locked, so
 * one that can be locked was left behind. */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    int lock; /* the kernel lets go of it however the process ends */
} KlOwnFolder;

/* @kind names the folder that holds all of its sort. */
KlOwnFolder *kl_own_folder_new(const char *kind, GError **error);

/* An array that owns those that were left behind, the last changed first. */
GPtrArray *kl_own_folder_claim_all(const char *kind);

/* Leaves it for the next start. */
void kl_own_folder_free(KlOwnFolder *self);

/* Deletes it, and frees @self. */
void kl_own_folder_discard(KlOwnFolder *self);
