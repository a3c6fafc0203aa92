/* A digit model as a plain value, which a client can give to one helper after another. */
#pragma once

#include "digits/digit-model.h"
#include "engine/protocol/protocol.h"

/* All zero, it is the bundled model. */
typedef struct {
    KlSharedMemory *file;
    char *folder; /* where its external data are, or NULL */
    KlInputRange range;
} KlModelSource;

/* Replaces what @self holds with a copy of @other. */
void kl_model_source_set(KlModelSource *self, const KlModelSource *other);
void kl_model_source_clear(KlModelSource *self);
