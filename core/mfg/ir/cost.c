#include "mfg/ir/program.h"
#include "mfg/limits.h"

/* For a loop whose length depends on the pixels, and could be anything. */
#define GUESSED_TRIPS 300.0
#define SLIDE_COST 40.0
/* One element has no others to share the work of a vector with. */
#define SETUP_SLOWNESS 30.0

/* Works out the values that are the same everywhere, and so the lengths of most loops. A value that
 * depends on the position is taken at the middle of the image, which serves for x - r ..< x + r. */
double kl_task_estimate_cost(const KlTask *task, const KlWord *slots)
{
    KlCode code = task->body;
    g_autofree KlWord *values = g_new0(KlWord, code.n_ops);
    g_autofree gboolean *unknown = g_new0(gboolean, code.n_ops);
    double repeats[KL_MFG_MAX_NESTING + 1] = { 1 };
    double cost = task->kind == KL_TASK_SLIDE ? SLIDE_COST : 1;
    int depth = 0;

    for (int i = 0; i < code.n_ops; i++) {
        const KlOp *op = &code.ops[i];
        KlWord operands[3] = { 0 };

        for (int k = 0; k < 3 && op->operands[k] != KL_NO_OPERAND; k++) {
            operands[k] = values[op->operands[k]];
            unknown[i] |= unknown[op->operands[k]];
        }
        cost += repeats[depth] * kl_op_cost(op->code);
        if (kl_op_is_pure(op->code)) {
            values[i] = kl_op_compute(op->code, operands);
        } else if (op->code == KL_OP_CONSTANT || op->code == KL_OP_GLOBAL) {
            values[i] = op->code == KL_OP_GLOBAL ? slots[op->index] : op->constant;
        } else if (op->code == KL_OP_LOOP) {
            double trips = (double)operands[1].i - operands[0].i;

            repeats[depth + 1] = repeats[depth] * (unknown[i] ? GUESSED_TRIPS : MAX(trips, 1));
            values[i].i = operands[0].i / 2 + operands[1].i / 2;
            depth++;
        } else if (op->code == KL_OP_IF) {
            repeats[depth + 1] = repeats[depth];
            depth++;
        } else if (op->code == KL_OP_END) {
            depth--;
        } else if (op->code == KL_OP_X || op->code == KL_OP_Y) {
            values[i].i = slots[op->code == KL_OP_X ? KL_SLOT_WIDTH : KL_SLOT_HEIGHT].i / 2;
        } else {
            unknown[i] = TRUE;
        }
    }
    return task->kind == KL_TASK_SETUP ? cost * SETUP_SLOWNESS : cost;
}
