/* Watches the user's folder of filters, and compiles them on another thread to learn their titles.
 * It runs none of them. */
#pragma once

#include "filter/filter.h"

typedef struct KlFilterFolder KlFilterFolder;

typedef struct {
    char *path;
    const KlFilter *filter; /* NULL if it does not compile */
    char *problem;          /* why not, on one line */
} KlFolderEntry;

/* @listed gets an array of KlFolderEntry, which lasts until it returns: soon, and again after every
 * change. */
KlFilterFolder *kl_filter_folder_new(void (*listed)(const GArray *entries, void *data), void *data);
void kl_filter_folder_free(KlFilterFolder *self);
