/* A pass changes code by building it again, one operation after another, and stepping in where it
 * has something better. The builder then folds, shares and drops as it did the first time.
 *
 * On the way, a variable is only a name for a value, except within a loop or a choice that changes
 * it; and so is an element of a small array. That is how an unrolled sort becomes plain min and
 * max.
 */
#pragma once

#include "mfg/ir/builder.h"
#include "mfg/passes/edit.h"

typedef struct KlRewrite KlRewrite;

/* Returns FALSE to have the operation at @place copied. For a LOOP or an IF, that is all of it. */
typedef gboolean (*KlVisit)(KlRewrite *self, int place);

struct KlRewrite {
    KlEdit *edit;
    KlCode old;
    const KlBounds *bounds; /* of the old operations, or NULL */
    KlVisit visit;
    void *data;
    KlBuilder *builder;
    int *ids;         /* the new value for each old place */
    gboolean stopped; /* set it, outside any new loop or branch, to drop the rest */
    struct KlHeld *held;
    int depth;
};

/* Without a @visit, this just tidies. */
KlCode kl_rewrite(KlEdit *edit, KlCode old, const KlBounds *bounds, KlVisit visit, void *data);

/* The same for the body of the edit's task, which it replaces. */
void kl_rewrite_task(KlEdit *edit, const KlBounds *bounds, KlVisit visit, void *data);

static inline int kl_rewrite_operand(const KlRewrite *self, int place, int index)
{
    return self->ids[self->old.ops[place].operands[index]];
}

static inline KlRange kl_rewrite_operand_range(const KlRewrite *self, int place, int index)
{
    return self->bounds[self->old.ops[place].operands[index]].range;
}

/* For a visit to return: the operation at @place is now @id, unless that is KL_NO_OPERAND. */
gboolean kl_rewrite_replace(KlRewrite *self, int place, int id);

void kl_rewrite_copy(KlRewrite *self, int place);

/* Visits what the LOOP, IF or ELSE at @place holds, as if it stood in the open. */
void kl_rewrite_inside(KlRewrite *self, int place);

/* The same, but for both branches of an IF. */
void kl_rewrite_contents(KlRewrite *self, int place);

/* Around kl_rewrite_inside(), for a loop with other bounds. The first returns the new counter. */
int kl_rewrite_begin_loop(KlRewrite *self, int place, int from, int to);
void kl_rewrite_end_loop(KlRewrite *self, int place);

/* A FOLD of the variable at the old place @variable. */
void kl_rewrite_fold(KlRewrite *self, int variable, KlOpcode code, int term);

/* The new variable for that one; KL_NO_OPERAND while it is only a name. */
int kl_rewrite_variable(const KlRewrite *self, int variable);

/* For a fold of @code over the old @loop, whose bounds are far from overflowing: the fold of a
 * @term that is the same in every trip; and @value, or the fold's identity if there is no trip. */
int kl_rewrite_repeat(KlRewrite *self, int loop, KlOpcode code, int term);
int kl_rewrite_unless_empty(KlRewrite *self, int loop, KlOpcode code, int value);
