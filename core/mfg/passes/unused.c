/* Drops the fields, tensors and top-level values that the goal does not need, from the last task to
 * the first. */
#include "mfg/passes/rewrite.h"

typedef struct {
    gboolean **fields; /* of each tensor */
    gboolean *slots;
} Used;

static gboolean is_unused(const Used *used, const KlTask *task, const KlOp *op)
{
    return (op->code == KL_OP_WRITE && !used->fields[task->tensor][op->word]) ||
           (op->code == KL_OP_EXPORT && !used->slots[op->index]);
}

static gboolean visit(KlRewrite *self, int place)
{
    return is_unused(self->data, kl_edit_task(self->edit), &self->old.ops[place]);
}

/* Returns whether anything is left of the task. */
static gboolean trim_task(KlEdit *edit, Used *used)
{
    KlTask *task = kl_edit_task(edit);
    KlMfgTensor *tensor = &edit->program->tensors[task->tensor];
    gboolean needed = task->kind == KL_TASK_PRINT;

    for (int i = 0; kl_task_fills_tensor(task) && i < tensor->n_fields; i++) {
        needed |= used->fields[task->tensor][i];
        if (!used->fields[task->tensor][i])
            tensor->fields[i].bits = 0;
        else if (task->kind == KL_TASK_SLIDE)
            used->fields[task->slide.source][i] = TRUE;
    }
    for (int place = 0; place < task->body.n_ops; place++) {
        if (is_unused(used, task, &task->body.ops[place])) {
            kl_rewrite_task(edit, NULL, visit, used);
            break;
        }
    }
    for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
        if (op->code == KL_OP_READ)
            used->fields[op->index][op->word] = TRUE;
    }
    return needed || task->body.n_ops > 0;
}

void kl_pass_unused(KlEdit *edit)
{
    KlMfgProgram *program = edit->program;
    g_autoptr(KlArena) arena = kl_arena_new();
    Used used = { kl_arena_array(arena, gboolean *, program->n_tensors),
                  kl_arena_array(arena, gboolean, program->n_slots) };

    for (int t = 0; t < program->n_tensors; t++) {
        used.fields[t] = kl_arena_array(arena, gboolean, program->tensors[t].n_fields);
        for (int i = 0; t == program->goal && i < program->tensors[t].n_fields; i++)
            used.fields[t][i] = TRUE;
    }
    for (edit->index = program->n_tasks - 1; edit->index >= 0; edit->index--) {
        KlTask *task = kl_edit_task(edit);

        if (trim_task(edit, &used))
            kl_task_mark_slots(program, task, used.slots);
        else
            memmove(task, task + 1, (--program->n_tasks - edit->index) * sizeof *task);
    }
}
