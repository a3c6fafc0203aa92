/* Ends a task: keeps what its stores need, and lists that in order. */
#include "mfg/ir/builder-private.h"

typedef struct {
    KlBuilder *builder;
    GPtrArray *live;
    GArray *ops;
    KlArena *arena;
} Listing;

static void keep(Listing *self, KlEntry *entry)
{
    if (entry && entry->live_in_task != self->builder->task) {
        entry->live_in_task = self->builder->task;
        g_ptr_array_add(self->live, entry);
    }
}

/* An operation needs its operands and the loop or if around it; a variable, all that set it. */
static void find_live(Listing *self)
{
    const KlBuilder *builder = self->builder;

    for (guint id = builder->first_id; id < builder->entries->len; id++) {
        KlEntry *entry = kl_builder_entry(builder, (int)id);
        KlOpcode code = entry->op.code;

        if (code == KL_OP_WRITE || code == KL_OP_STORE || code == KL_OP_EXPORT)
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

static KlOp *op_at(const Listing *self, int place)
{
    return &g_array_index(self->ops, KlOp, place);
}

static void list_entry(Listing *self, KlEntry *entry)
{
    KlOp op = entry->op;

    for (int k = 0; k < kl_op_count_operands(&op); k++)
        op.operands[k] = kl_builder_entry(self->builder, op.operands[k])->place;
    /* Names from the source last only as long as its context. */
    if (op.name && self->builder->context)
        op.name = kl_arena_take(self->arena, g_strdup(op.name));
    entry->place = (int)self->ops->len;
    g_array_append_val(self->ops, op);
}

/* Adds an ELSE or END, and tells the operation at @opener where it is. */
static int list_closer(Listing *self, KlOpcode code, int opener)
{
    KlOp op = { code, .operands = { KL_NO_OPERAND, KL_NO_OPERAND, KL_NO_OPERAND } };

    g_array_append_val(self->ops, op);
    return op_at(self, opener)->index = (int)self->ops->len - 1;
}

static void list_block(Listing *self, const KlBlock *block)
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

KlCode kl_builder_end_task(KlBuilder *self, KlArena *arena)
{
    Listing listing = { self, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(KlOp)), arena };

    find_live(&listing);
    g_ptr_array_sort(listing.live, compare_ids);
    for (guint i = 0; i < listing.live->len; i++) {
        KlEntry *entry = listing.live->pdata[i];

        if (!entry->block)
            list_entry(&listing, entry);
    }
    list_block(&listing, self->current);
    g_ptr_array_unref(listing.live);
    self->current->closed = TRUE;
    self->current = NULL;

    int count = (int)listing.ops->len;

    return (KlCode){ kl_arena_take(arena, g_array_free(listing.ops, FALSE)), count };
}
