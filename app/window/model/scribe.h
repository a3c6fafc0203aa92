/* One thread that does the window's work on the disk in the order given, so that a read sees every
 * write before it. */
#pragma once

#include <glib.h>

typedef struct KlScribe KlScribe;

typedef struct {
    void (*work)(void *data); /* on that thread */
    void (*done)(void *data); /* then on the main thread, unless the scribe has been freed */
    GDestroyNotify free_data;
    void *data;
} KlChore;

KlScribe *kl_scribe_new(void);

/* Waits for all the work. */
void kl_scribe_free(KlScribe *self);

void kl_scribe_push(KlScribe *self, KlChore chore);
