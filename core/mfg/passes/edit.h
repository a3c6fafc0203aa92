/* What the passes share: their own copy of the program, and the means to add to it. */
#pragma once

#include "mfg/ir/survey.h"
#include "mfg/passes/passes.h"

#include <glib/gi18n-lib.h>

typedef struct {
    KlMfgProgram *program;
    const KlPassOptions *options;
    KlArena *arena;  /* lasts as long as the edit */
    KlArena *output; /* and this as long as the result */
    int index;       /* of the task that is being worked on */
    KlSurvey *survey;
    int max_tensors, max_tasks;
} KlEdit;

KlEdit kl_edit_begin(const KlMfgProgram *program, const KlPassOptions *options, KlArena *output);

/* Returns the program, without all that the passes have left behind. */
KlMfgProgram *kl_edit_end(KlEdit *self);

/* Calls @func for each task that has a body, in order; not for those that it inserts. */
void kl_edit_each_task(KlEdit *self, void (*func)(KlEdit *edit));

/* Valid until a task is inserted. */
static inline KlTask *kl_edit_task(const KlEdit *self)
{
    return &self->program->tasks[self->index];
}

/* The bounds of the task's operations, for any image and any parameters. Free with g_free(). */
KlBounds *kl_edit_survey(KlEdit *self);

/* Whether the task may be given a few more tensors and setups. A pass leaves it alone if not. */
gboolean kl_edit_has_room(const KlEdit *self);

/* Returns its number. It is named after the task, with @suffix, and its fields are as yet zeros. */
int kl_edit_add_tensor(KlEdit *self, KlMfgTensor tensor, const char *suffix);

/* Puts @task before the one that is being worked on, and gives it the same name. */
void kl_edit_insert(KlEdit *self, KlTask task);

/* The value at @place, which must not vary, as a later task can use it: by way of a new setup, if
 * need be. */
KlUniform kl_edit_export(KlEdit *self, KlCode code, int place);

/* Says something about the task, once. */
void kl_edit_note(KlEdit *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The passes. Each has a file of its name. */
void kl_pass_pixels(KlEdit *edit);
void kl_pass_reductions(KlEdit *edit);
void kl_pass_nests(KlEdit *edit); /* in unroll.c */
void kl_pass_ranges(KlEdit *edit);
void kl_pass_loops(KlEdit *edit);
void kl_pass_invariants(KlEdit *edit);
void kl_pass_windows(KlEdit *edit);
void kl_pass_taps(KlEdit *edit);
void kl_pass_unroll(KlEdit *edit);
void kl_pass_tables(KlEdit *edit);
void kl_pass_unused(KlEdit *edit);
void kl_pass_storage(KlEdit *edit);
void kl_pass_arithmetic(KlEdit *edit);
void kl_pass_uniforms(KlEdit *edit);
void kl_pass_fusion(KlEdit *edit);
void kl_pass_addresses(KlEdit *edit);
