/* Looks into one filter, and times it, in a helper of its own: the preview keeps its pace, and a
 * work-group that makes a kernel crash costs only that answer. Use it on the main thread. */
#pragma once

#include "engine/protocol/protocol.h"

typedef struct KlLab KlLab;

typedef struct {
    const KlRecipe *before; /* the steps that make the input */
    const KlStep *subject;
    const char *backend; /* not auto */

    gboolean inspects; /* the tensors at @point; or else it asks for a lap */
    KlPoint point;
    KlSize group;            /* as for kl_lap_run() */
    const KlStep *yardstick; /* whose picture the subject's is compared with */
} KlLabQuestion;

/* An inspection has only the journal. */
typedef struct {
    KlJournal *journal;
    KlDeviceLabel device;
    double copy_gb_per_s;
    double difference; /* see kl_pictures_compare() */
    GBytes *map;       /* likewise; or NULL */
    KlSize map_size;
    char *failure; /* instead of all that */
} KlLabAnswer;

void kl_lab_answer_clear(KlLabAnswer *self);

/* Takes what @answer holds. It may ask the next question. */
typedef void (*KlLabFunc)(KlLabAnswer answer, void *data);

/* @source is NULL for the sample. */
KlLab *kl_lab_new(KlSharedMemory *source, KlLabFunc answered, void *data);
void kl_lab_free(KlLab *self);

/* Copies @question, which replaces any that has not been answered. */
void kl_lab_ask(KlLab *self, const KlLabQuestion *question);

/* There will be no answer to the last question. */
void kl_lab_withdraw(KlLab *self);
