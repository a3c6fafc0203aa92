/* Ends a task: keeps what its stores need, and lists that in order. */
#include "mfg/ir/builder-private.h"
#include "mfg/limits.h"

#include <glib/gi18n-lib.h>

typedef struct {
    KlBuilder *builder;
    GPtrArray *live;
    GArray *ops;
    KlArena *arena;
} Flattening;

static void keep(Flattening *self, KlEntry *entry)
{
    if (entry && entry->live_in_task != self->builder->task) {
        entry->live_in_task = self->builder->task;
        g_ptr_array_add(self->live, entry);
    }
}

/* An operation needs its operands and the loop or if around it; a variable, all that set it. */
static void find_live(Flattening *self)
{
    const KlBuilder *builder = self->builder;

    for (guint id = builder->first_id; id < builder->entries->len; id++) {
        KlEntry *entry = kl_builder_entry(builder, (int)id);

        if (entry->op.code == KL_OP_STORE || entry->op.code == KL_OP_EXPORT)
            keep(self, entry);
    }
    for (guint i = 0; i < self->live->len; i++) {
        KlEntry *entry = self->live->pdata[i];

        for (int k = 0; k < 3 && entry->op.operands[k] != KL_NO_OPERAND; k++)
            keep(self, kl_builder_entry(builder, entry->op.operands[k]));
        keep(self, entry->block ? entry->block->owner : NULL);
        keep(self, entry->next_write);
    }
}

static KlOp *op_at(const Flattening *self, int place)
{
    return &g_array_index(self->ops, KlOp, place);
}

static void list_entry(Flattening *self, KlEntry *entry)
{
    KlOp op = entry->op;

    op.uniform = kl_op_is_pure(op.code) || op.code == KL_OP_CONSTANT || op.code == KL_OP_GLOBAL ||
                 op.code == KL_OP_LOAD || op.code == KL_OP_LOOP;
    for (int k = 0; k < 3 && op.operands[k] != KL_NO_OPERAND; k++) {
        op.operands[k] = kl_builder_entry(self->builder, op.operands[k])->place;
        op.uniform &= op_at(self, op.operands[k])->uniform;
    }
    op.name = op.name ? kl_arena_take(self->arena, g_strdup(op.name)) : NULL;
    entry->place = (int)self->ops->len;
    g_array_append_val(self->ops, op);
}

/* Adds an ELSE or END, and tells the operation at @opener where it is. */
static int list_closer(Flattening *self, KlOpcode code, int opener)
{
    KlOp op = { code, .operands = { KL_NO_OPERAND, KL_NO_OPERAND, KL_NO_OPERAND } };

    g_array_append_val(self->ops, op);
    return op_at(self, opener)->index = (int)self->ops->len - 1;
}

static void list_block(Flattening *self, const KlBlock *block)
{
    for (KlEntry *entry = block->first; entry; entry = entry->next) {
        if (entry->live_in_task != self->builder->task)
            continue;
        list_entry(self, entry);
        if (!entry->body)
            continue;

        int opener = entry->place;

        list_block(self, entry->body);
        if (entry->otherwise) {
            opener = list_closer(self, KL_OP_ELSE, opener);
            list_block(self, entry->otherwise);
        }
        list_closer(self, KL_OP_END, opener);
    }
}

static int compare_ids(const void *a, const void *b)
{
    return (*(KlEntry *const *)a)->id - (*(KlEntry *const *)b)->id;
}

/* Returns how many bytes of arguments it takes as a kernel. */
static int summarise(KlTask *task, KlArena *arena)
{
    gboolean is_read[KL_MFG_MAX_TENSORS] = { 0 };
    int reads[KL_MFG_MAX_TENSORS];
    int globals = 0;

    for (int i = 0; i < task->n_ops; i++) {
        const KlOp *op = &task->ops[i];

        if (op->code == KL_OP_LOAD && !is_read[op->index]) {
            is_read[op->index] = TRUE;
            reads[task->n_reads++] = op->index;
        }
        globals += op->code == KL_OP_GLOBAL;
        task->has_loops |= op->code == KL_OP_LOOP;
        task->local_words += op->code == KL_OP_ARRAY ? op->index : 0;
    }
    task->reads = kl_arena_take(arena, g_memdup2(reads, task->n_reads * sizeof *reads));
    return 8 * (task->n_reads + 1) + 4 * globals;
}

void kl_builder_end_task(KlBuilder *self, KlTask *task, KlArena *arena)
{
    Flattening flattening = { self, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(KlOp)),
                              arena };

    find_live(&flattening);
    g_ptr_array_sort(flattening.live, compare_ids);
    for (guint i = 0; i < flattening.live->len; i++) {
        KlEntry *entry = flattening.live->pdata[i];

        if (!entry->block)
            list_entry(&flattening, entry);
    }
    list_block(&flattening, self->current);
    g_ptr_array_unref(flattening.live);
    task->n_ops = (int)flattening.ops->len;
    task->ops = kl_arena_take(arena, g_array_free(flattening.ops, FALSE));
    self->current->closed = TRUE;
    self->current = NULL;

    if (summarise(task, arena) > KL_MFG_MAX_ARGUMENT_BYTES && task->kind == KL_TASK_KERNEL)
        kl_context_fail(self->context, self->span,
                        _("This tensor uses too many top-level values and tensors: the limit is %d "
                          "values, and a tensor counts as two"),
                        KL_MFG_MAX_ARGUMENT_BYTES / 4);
}
