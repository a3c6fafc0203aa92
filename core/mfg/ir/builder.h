/* Builds the operations of one task after another, and tidies them as it goes: it folds constants,
 * computes nothing twice, moves work out of loops, and drops what nothing needs.
 *
 * An operation is known by a number. Constants and globals can be used in any task; the others only
 * in their own, until their loop or branch ends. */
#pragma once

#include "mfg/context.h"
#include "mfg/ir/program.h"

typedef struct KlBuilder KlBuilder;
typedef struct KlBlock KlBlock;

/* With a @context, a task that grows beyond a limit is an error there. A pass has none. */
KlBuilder *kl_builder_new(KlContext *context);
void kl_builder_free(KlBuilder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlBuilder, kl_builder_free)

KlOp *kl_builder_op(const KlBuilder *self, int id);

/* Errors are about @span. */
void kl_builder_begin_task(KlBuilder *self, KlSpan span);

/* The operations, which live in @arena. */
KlCode kl_builder_end_task(KlBuilder *self, KlArena *arena);

/* After an error: leaves the loops and branches that were begun since @block was the current one,
 * or with NULL the whole task. More can be built in that task, but it cannot be ended. */
KlBlock *kl_builder_current(const KlBuilder *self);
void kl_builder_back_out(KlBuilder *self, const KlBlock *block);

int kl_build_constant(KlBuilder *self, KlWord value, gboolean is_float);
int kl_build_int(KlBuilder *self, gint32 value);
int kl_build_float(KlBuilder *self, float value);
int kl_build_global(KlBuilder *self, int slot, gboolean is_float, const char *name);
int kl_build_uniform(KlBuilder *self, KlUniform uniform);
int kl_build_position(KlBuilder *self, int axis);

/* A pure operation. */
int kl_build3(KlBuilder *self, KlOpcode code, int a, int b, int c);

static inline int kl_build2(KlBuilder *self, KlOpcode code, int a, int b)
{
    return kl_build3(self, code, a, b, KL_NO_OPERAND);
}

static inline int kl_build1(KlBuilder *self, KlOpcode code, int a)
{
    return kl_build3(self, code, a, KL_NO_OPERAND, KL_NO_OPERAND);
}

/* With an integer constant. */
static inline int kl_build_with(KlBuilder *self, int a, KlOpcode code, gint32 constant)
{
    return kl_build2(self, code, a, kl_build_int(self, constant));
}

/* Of floats or of integers, as @b is. */
int kl_build_select(KlBuilder *self, int a, int b, int c);

/* Any other operation but those of control. Its first @n_operands count. */
int kl_build_op(KlBuilder *self, KlOp op, int n_operands);

int kl_build_read(KlBuilder *self, const KlMfgProgram *program, int tensor, int field,
                  const int at[2], KlEdge edge);
void kl_build_write(KlBuilder *self, int field, int value);

int kl_build_variable(KlBuilder *self, int initial);
int kl_build_get(KlBuilder *self, int variable);
void kl_build_set(KlBuilder *self, int variable, int value);
void kl_build_fold(KlBuilder *self, int variable, KlOpcode code, int term);

/* Returns the counter. */
int kl_build_loop(KlBuilder *self, int from, int to);
void kl_build_end_loop(KlBuilder *self);

/* Declares a variable or an array before the innermost @loops loops. */
int kl_build_outside(KlBuilder *self, int loops, KlOp op, int n_operands);

/* What is built between these two runs only if a later kl_build_choice() says so. */
void kl_build_branch(KlBuilder *self);
KlBlock *kl_build_end_branch(KlBuilder *self);

/* Runs one of two branches. Each has made @count values; those of @then are replaced by the
 * outcome. */
void kl_build_choice(KlBuilder *self, int condition, KlBlock *then, KlBlock *otherwise,
                     int *then_values, const int *other_values, int count);
