/* A watch that keeps a journal, and passes all on to another watch. */
#pragma once

#include "filter/journal.h"
#include "render/pipeline.h"

typedef struct {
    KlWatch watch; /* for a pipeline */
    KlWatch outer;
    KlJournal *journal; /* it may be changed between renders, and be NULL */
} KlRecorder;

/* @outer and @wishes may be NULL. @self must not move afterwards. */
void kl_recorder_init(KlRecorder *self, const KlWatch *outer, const KlWishes *wishes);
