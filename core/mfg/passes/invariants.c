/* What does not change need not be repeated. The sum of one term, n times, is a product; and a
 * field that is the same in all of a tensor's elements is a top-level value to those who read it,
 * as is the outcome of a loop that is the same for all. Together, these rid a blur of its alpha
 * when the image is opaque. */
#include "mfg/passes/rewrite.h"

#define MAX_BOUND 0x1p29

enum {
    MAX_ROUNDS = 4,
    MAX_EXPORTED_OUTCOMES = 8,
};

typedef struct {
    int *parents;
    gboolean changed;
} Round;

/* The place of the fixed value that @task writes to @field, or -1. */
static int find_fixed_field(const KlTask *task, int field)
{
    for (int place = 0; task && place < task->body.n_ops; place++) {
        const KlOp *op = &task->body.ops[place];

        if (op->code == KL_OP_WRITE && op->word == field && !op->varies)
            return op->operands[0];
    }
    return -1;
}

static gboolean forward_field(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    const KlTask *writer = kl_program_find_task(self->edit->program, op->index);
    int fixed = find_fixed_field(writer, op->word);

    if (fixed < 0 || writer->body.ops[fixed].code < KL_OP_CONSTANT)
        return FALSE;

    const KlOp *value = &writer->body.ops[fixed];

    return kl_rewrite_replace(
        self, place,
        value->code == KL_OP_CONSTANT
            ? kl_build_constant(self->builder, value->constant, op->is_float)
            : kl_build_global(self->builder, value->index, op->is_float, NULL));
}

static gboolean is_invariant_fold(const KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    int loop = ((const Round *)self->data)->parents[place];

    return op->code == KL_OP_FOLD && loop >= 0 && self->old.ops[loop].code == KL_OP_LOOP &&
           op->operands[1] < loop &&
           kl_range_within(kl_rewrite_operand_range(self, loop, 0), -MAX_BOUND, MAX_BOUND) &&
           kl_range_within(kl_rewrite_operand_range(self, loop, 1), -MAX_BOUND, MAX_BOUND);
}

static void fold_at_once(KlRewrite *self, int loop, int place)
{
    const KlOp *op = &self->old.ops[place];
    int all = kl_rewrite_repeat(self, loop, op->word, kl_rewrite_operand(self, place, 1));

    kl_rewrite_fold(self, op->operands[0], op->word,
                    kl_rewrite_unless_empty(self, loop, op->word, all));
}

static gboolean visit(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    Round *round = self->data;

    if (op->code != KL_OP_LOOP) {
        gboolean gone =
            op->code == KL_OP_READ ? forward_field(self, place) : is_invariant_fold(self, place);

        round->changed |= gone;
        return gone;
    }
    kl_rewrite_copy(self, place);
    for (int inner = place + 1; inner < op->index; inner++) {
        if (round->parents[inner] == place && is_invariant_fold(self, inner))
            fold_at_once(self, place, inner);
    }
    return TRUE;
}

static gboolean slice_outcome(KlRewrite *self, int place)
{
    const KlOp *export = self->data;

    if (place != export->operands[0])
        return self->old.ops[place].code == KL_OP_WRITE;
    kl_rewrite_copy(self, place);
    kl_build_op(self->builder,
                (KlOp){ KL_OP_EXPORT, .operands = { self->ids[place] }, .index = export->index },
                1);
    return self->stopped = TRUE;
}

static gboolean export_outcome(KlRewrite *self, int place)
{
    const gboolean *chosen = self->data;

    if (!chosen[place] || !kl_edit_has_room(self->edit))
        return FALSE;

    KlOp export = { .operands = { place }, .index = self->edit->program->n_slots++ };

    kl_edit_insert(self->edit,
                   (KlTask){ KL_TASK_SETUP, .body = kl_rewrite(self->edit, self->old, NULL,
                                                               slice_outcome, &export) });
    return kl_rewrite_replace(
        self, place,
        kl_build_global(self->builder, export.index, self->old.ops[place].is_float, NULL));
}

/* Outside any branch, so that nothing is computed that would not have been. */
static void export_outcomes(KlEdit *edit)
{
    KlCode code = kl_edit_task(edit)->body;
    g_autofree int *parents = kl_code_find_parents(code);
    g_autofree gboolean *chosen = kl_code_find_varying(code, KL_VARIES_X | KL_VARIES_Y);
    int count = 0;

    for (int place = 0; place < code.n_ops; place++) {
        chosen[place] = !chosen[place] && code.ops[place].code == KL_OP_GET && parents[place] < 0 &&
                        count < MAX_EXPORTED_OUTCOMES;
        count += chosen[place];
    }
    if (count > 0 && kl_edit_task(edit)->kind == KL_TASK_KERNEL)
        kl_rewrite_task(edit, NULL, export_outcome, chosen);
}

static gboolean export_field(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];

    if (op->code != KL_OP_WRITE || op->varies ||
        !kl_op_is_pure(self->old.ops[op->operands[0]].code) || !kl_edit_has_room(self->edit))
        return FALSE;
    kl_build_write(self->builder, op->word,
                   kl_build_global(self->builder,
                                   kl_edit_export(self->edit, self->old, op->operands[0]).slot,
                                   self->old.ops[op->operands[0]].is_float, NULL));
    return TRUE;
}

static gboolean writes_fixed_formula(KlCode code)
{
    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (op->code == KL_OP_WRITE && !op->varies && kl_op_is_pure(code.ops[op->operands[0]].code))
            return TRUE;
    }
    return FALSE;
}

void kl_pass_invariants(KlEdit *edit)
{
    Round round = { .changed = TRUE };

    for (int i = 0; round.changed && i < MAX_ROUNDS; i++) {
        g_autofree int *parents = kl_code_find_parents(kl_edit_task(edit)->body);
        g_autofree KlBounds *bounds =
            kl_code_has(kl_edit_task(edit)->body, KL_OP_FOLD) ? kl_edit_survey(edit) : NULL;

        round = (Round){ parents };
        kl_rewrite_task(edit, bounds, visit, &round);
    }
    export_outcomes(edit);
    if (writes_fixed_formula(kl_edit_task(edit)->body))
        kl_rewrite_task(edit, NULL, export_field, NULL);
}
