/* Moves work that is the same for all elements out of a kernel, as if it had been a top-level let.
 */
#include "mfg/passes/rewrite.h"

enum {
    MIN_COST = 4,
    MAX_EXPORTS = 32,
};

static gboolean visit(KlRewrite *self, int place)
{
    const gboolean *chosen = self->data;

    if (!chosen[place] || !kl_edit_has_room(self->edit))
        return FALSE;
    return kl_rewrite_replace(self, place,
                              kl_build_global(self->builder,
                                              kl_edit_export(self->edit, self->old, place).slot,
                                              self->old.ops[place].is_float, NULL));
}

void kl_pass_uniforms(KlEdit *edit)
{
    KlCode code = kl_edit_task(edit)->body;
    g_autofree int *costs = g_new0(int, code.n_ops);
    g_autofree gboolean *chosen = g_new0(gboolean, code.n_ops);
    int count = 0;

    for (int place = 0; kl_edit_task(edit)->kind == KL_TASK_KERNEL && place < code.n_ops; place++) {
        const KlOp *op = &code.ops[place];
        gboolean fixed = kl_op_is_pure(op->code) && !op->varies;

        costs[place] = fixed ? kl_op_cost(op->code) : 0;
        for (int k = 0; k < kl_op_count_operands(op); k++) {
            int operand = op->operands[k];

            if (fixed) {
                costs[place] = MIN(costs[place] + costs[operand], MIN_COST);
            } else if (costs[operand] >= MIN_COST && !chosen[operand] && count < MAX_EXPORTS) {
                chosen[operand] = TRUE;
                count++;
            }
        }
    }
    if (count > 0)
        kl_rewrite_task(edit, NULL, visit, chosen);
}
