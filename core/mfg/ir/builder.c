#include "mfg/ir/builder-private.h"
#include "mfg/limits.h"

#include <glib/gi18n-lib.h>

/* A branch that costs no more than this runs always, so that vectors need not part ways. */
enum {
    CHEAP_BRANCH = 28,
    ENTRIES_AT_ONCE = 64,
};

static guint hash_entry(const void *entry)
{
    const KlOp *op = &((const KlEntry *)entry)->op;
    guint hash = op->code * 31u + op->word;

    for (int i = 0; i < 3; i++)
        hash = hash * 1000003u + op->operands[i];
    return hash * 1000003u + op->index;
}

static gboolean entries_equal(const void *left, const void *right)
{
    const KlOp *a = &((const KlEntry *)left)->op;
    const KlOp *b = &((const KlEntry *)right)->op;

    return a->code == b->code && a->is_float == b->is_float && a->index == b->index &&
           a->word == b->word && a->edge == b->edge &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

KlBuilder *kl_builder_new(KlContext *context)
{
    KlBuilder *self = g_new0(KlBuilder, 1);

    self->context = context;
    self->arena = kl_arena_new();
    self->entries = g_ptr_array_new();
    self->known = g_hash_table_new(hash_entry, entries_equal);
    return self;
}

void kl_builder_free(KlBuilder *self)
{
    g_hash_table_unref(self->known);
    g_ptr_array_unref(self->entries);
    g_ptr_array_unref(self->arena);
    g_free(self);
}

KlOp *kl_builder_op(const KlBuilder *self, int id)
{
    return &kl_builder_entry(self, id)->op;
}

static KlBlock *open_block(KlBuilder *self)
{
    KlBlock *block = kl_arena_array(self->arena, KlBlock, 1);

    block->parent = self->current;
    block->depth = self->current ? self->current->depth + 1 : 0;
    if (self->context && block->depth > KL_MFG_MAX_NESTING)
        kl_context_stop(self->context, self->span,
                        _("Loops and choices are nested too deeply here: the limit is %d levels"),
                        KL_MFG_MAX_NESTING);
    self->current = block;
    return block;
}

static KlBlock *close_block(KlBuilder *self)
{
    KlBlock *block = self->current;

    block->closed = TRUE;
    self->current = block->parent;
    return block;
}

KlBlock *kl_builder_current(const KlBuilder *self)
{
    return self->current;
}

void kl_builder_back_out(KlBuilder *self, const KlBlock *block)
{
    while (self->current != block)
        close_block(self);
}

void kl_builder_begin_task(KlBuilder *self, KlSpan span)
{
    self->span = span;
    self->task++;
    self->first_id = (int)self->entries->len;
    open_block(self);
}

static guint8 own_variation(KlOpcode code)
{
    switch (code) {
    case KL_OP_X:
        return KL_VARIES_X;
    case KL_OP_Y:
        return KL_VARIES_Y;
    case KL_OP_LOOP:
        return KL_VARIES_COUNTER;
    case KL_OP_READ:
    case KL_OP_LOAD:
        return KL_VARIES_TENSOR;
    default:
        return code == KL_OP_VARIABLE || code == KL_OP_ARRAY ? KL_VARIES_STATE : 0;
    }
}

static KlEntry *new_entry(KlBuilder *self, KlOp op, int n_operands)
{
    if (self->context && self->current &&
        (int)self->entries->len - self->first_id > KL_MFG_MAX_OPERATIONS)
        kl_context_stop(self->context, self->span,
                        _("With its functions inlined, this takes more than the limit of %d "
                          "operations. Use a loop or an intermediate tensor"),
                        KL_MFG_MAX_OPERATIONS);

    if (self->entries->len % ENTRIES_AT_ONCE == 0)
        self->spare = kl_arena_array(self->arena, KlEntry, ENTRIES_AT_ONCE);

    KlEntry *entry = self->spare++;

    op.varies = own_variation(op.code);
    for (int i = 0; i < n_operands; i++)
        op.varies |= kl_builder_op(self, op.operands[i])->varies;
    for (int i = n_operands; i < 3; i++)
        op.operands[i] = KL_NO_OPERAND;
    entry->op = op;
    entry->id = (int)self->entries->len;
    g_ptr_array_add(self->entries, entry);
    return entry;
}

static void append(KlBlock *block, KlEntry *entry)
{
    *(block->last ? &block->last->next : &block->first) = entry;
    block->last = entry;
    entry->block = block;
    entry->next = NULL;
}

/* As far out of the loops around us as its operands allow, but never out of a branch. */
static KlBlock *outermost_block(const KlBuilder *self, const KlOp *op)
{
    KlBlock *block = self->current;
    /* A load may have no clamps, and so must run only where its read did. */
    int needed = op->code == KL_OP_LOAD ? block->depth : 0;

    for (int i = 0; i < 3 && op->operands[i] != KL_NO_OPERAND; i++) {
        const KlBlock *home = kl_builder_entry(self, op->operands[i])->block;

        needed = MAX(needed, home ? home->depth : 0);
    }
    while (block->is_loop && block->depth > needed)
        block = block->parent;
    return block;
}

/* For an operation that always gives the same value. */
static int find_or_add(KlBuilder *self, KlOp op, int n_operands)
{
    KlEntry key = { op };

    for (int i = n_operands; i < 3; i++)
        key.op.operands[i] = KL_NO_OPERAND;

    KlEntry *entry = g_hash_table_lookup(self->known, &key);

    if (entry && !(entry->block && entry->block->closed))
        return entry->id;
    entry = new_entry(self, op, n_operands);
    if (n_operands > 0)
        append(outermost_block(self, &entry->op), entry);
    g_hash_table_add(self->known, entry);
    return entry->id;
}

int kl_build_constant(KlBuilder *self, KlWord value, gboolean is_float)
{
    return find_or_add(self, (KlOp){ KL_OP_CONSTANT, is_float, .constant = value }, 0);
}

int kl_build_int(KlBuilder *self, gint32 value)
{
    return kl_build_constant(self, (KlWord){ .i = value }, FALSE);
}

int kl_build_float(KlBuilder *self, float value)
{
    return kl_build_constant(self, (KlWord){ .f = value }, TRUE);
}

int kl_build_global(KlBuilder *self, int slot, gboolean is_float, const char *name)
{
    return find_or_add(self, (KlOp){ KL_OP_GLOBAL, is_float, .index = slot, .name = name }, 0);
}

int kl_build_uniform(KlBuilder *self, KlUniform uniform)
{
    return uniform.slot < 0 ? kl_build_int(self, uniform.constant.i)
                            : kl_build_global(self, uniform.slot, FALSE, NULL);
}

int kl_build_position(KlBuilder *self, int axis)
{
    return find_or_add(self, (KlOp){ axis ? KL_OP_Y : KL_OP_X }, 0);
}

static gboolean is_constant(const KlBuilder *self, int id, KlWord value)
{
    const KlOp *op = kl_builder_op(self, id);

    return op->code == KL_OP_CONSTANT && op->constant.i == value.i;
}

/* Whether no bit of the value can lie outside the constant @mask. */
static gboolean fits_mask(const KlBuilder *self, int id, int mask)
{
    const KlOp *op = kl_builder_op(self, id);
    int bits = -1;

    if (op->code == KL_OP_AND && op->operands[1] == mask)
        return TRUE;
    if (op->code >= KL_OP_BYTE_0 && op->code <= KL_OP_HALF_1)
        bits = op->code < KL_OP_HALF_0 ? G_MAXUINT8 : G_MAXUINT16;
    else if (op->code == KL_OP_TO_SMALL)
        bits = (int)kl_builder_op(self, op->operands[1])->constant.f;
    return is_constant(self, mask, (KlWord){ .i = bits });
}

/* The operand that is already the result, if there is one. */
static int shortcut(const KlBuilder *self, KlOpcode code, int a, int b, int c)
{
    static const KlWord zero = { .i = 0 }, one = { .i = 1 }, float_one = { .f = 1 };

    switch (code) {
    case KL_OP_ADD:
    case KL_OP_OR:
        return is_constant(self, a, zero) ? b : is_constant(self, b, zero) ? a : KL_NO_OPERAND;
    case KL_OP_AND:
        return fits_mask(self, a, b) ? a : KL_NO_OPERAND;
    case KL_OP_SUB:
    case KL_OP_SHL:
    case KL_OP_SHR:
    case KL_OP_SHR_U:
        return is_constant(self, b, zero) ? a : KL_NO_OPERAND;
    case KL_OP_MUL:
        if (is_constant(self, a, zero) || is_constant(self, b, zero))
            return is_constant(self, a, zero) ? a : b;
        return is_constant(self, a, one) ? b : is_constant(self, b, one) ? a : KL_NO_OPERAND;
    case KL_OP_MUL_F:
        return is_constant(self, a, float_one)   ? b
               : is_constant(self, b, float_one) ? a
                                                 : KL_NO_OPERAND;
    case KL_OP_DIV_F:
        return is_constant(self, b, float_one) ? a : KL_NO_OPERAND;
    case KL_OP_SELECT:
    case KL_OP_SELECT_F:
        if (b == c || is_constant(self, a, zero))
            return c;
        return kl_builder_op(self, a)->code == KL_OP_CONSTANT ? b : KL_NO_OPERAND;
    default:
        return KL_NO_OPERAND;
    }
}

int kl_build3(KlBuilder *self, KlOpcode code, int a, int b, int c)
{
    const KlOpInfo *info = &kl_pure_ops[code];
    KlOp op = { code, info->is_float, { a, b, c } };
    KlWord values[3] = { 0 };
    int constants = 0;

    for (int i = 0; i < 3 && op.operands[i] != KL_NO_OPERAND; i++) {
        values[i] = kl_builder_op(self, op.operands[i])->constant;
        constants += kl_builder_op(self, op.operands[i])->code == KL_OP_CONSTANT;
    }
    if (constants == info->n_operands)
        return kl_build_constant(self, kl_op_compute(code, values), info->is_float);

    int same = shortcut(self, code, a, b, c);

    return same != KL_NO_OPERAND ? same : find_or_add(self, op, info->n_operands);
}

int kl_build_select(KlBuilder *self, int a, int b, int c)
{
    return kl_build3(self, kl_builder_op(self, b)->is_float ? KL_OP_SELECT_F : KL_OP_SELECT, a, b,
                     c);
}

static int add_to_block(KlBuilder *self, KlBlock *block, KlOp op, int n_operands)
{
    KlEntry *entry = new_entry(self, op, n_operands);

    if (kl_op_assigns(&op)) {
        KlEntry *target = kl_builder_entry(self, op.operands[0]);

        entry->next_write = target->next_write;
        target->next_write = entry;
    }
    append(block, entry);
    return entry->id;
}

int kl_build_op(KlBuilder *self, KlOp op, int n_operands)
{
    if (op.code == KL_OP_READ || op.code == KL_OP_LOAD)
        return find_or_add(self, op, n_operands);
    return add_to_block(self, self->current, op, n_operands);
}

int kl_build_read(KlBuilder *self, const KlMfgProgram *program, int tensor, int field,
                  const int at[2], KlEdge edge)
{
    gboolean is_float = program->tensors[tensor].fields[field].type == KL_F32;

    return kl_build_op(
        self,
        (KlOp){
            KL_OP_READ, is_float, { at[0], at[1] }, .index = tensor, .word = field, .edge = edge },
        2);
}

void kl_build_write(KlBuilder *self, int field, int value)
{
    kl_build_op(self, (KlOp){ KL_OP_WRITE, .operands = { value }, .word = field }, 1);
}

int kl_build_outside(KlBuilder *self, int loops, KlOp op, int n_operands)
{
    KlBlock *block = self->current;

    while (loops-- > 0)
        block = block->parent;
    return add_to_block(self, block, op, n_operands);
}

int kl_build_variable(KlBuilder *self, int initial)
{
    KlOp op = { KL_OP_VARIABLE, kl_builder_op(self, initial)->is_float, { initial } };

    return kl_build_op(self, op, 1);
}

int kl_build_get(KlBuilder *self, int variable)
{
    return kl_build_op(
        self, (KlOp){ KL_OP_GET, kl_builder_op(self, variable)->is_float, { variable } }, 1);
}

void kl_build_set(KlBuilder *self, int variable, int value)
{
    kl_build_op(self, (KlOp){ KL_OP_SET, .operands = { variable, value } }, 2);
}

void kl_build_fold(KlBuilder *self, int variable, KlOpcode code, int term)
{
    kl_build_op(self, (KlOp){ KL_OP_FOLD, .operands = { variable, term }, .word = code }, 2);
}

/* A loop joins its block only when it ends, so that what was moved out of it comes first. */
int kl_build_loop(KlBuilder *self, int from, int to)
{
    KlEntry *loop = new_entry(self, (KlOp){ KL_OP_LOOP, .operands = { from, to } }, 2);

    loop->block = loop->body = open_block(self);
    loop->body->is_loop = TRUE;
    loop->body->owner = loop;
    return loop->id;
}

void kl_build_end_loop(KlBuilder *self)
{
    KlEntry *loop = close_block(self)->owner;

    append(self->current, loop);
}

void kl_build_branch(KlBuilder *self)
{
    open_block(self);
}

KlBlock *kl_build_end_branch(KlBuilder *self)
{
    return close_block(self);
}

static gboolean is_cheap(const KlBlock *branch)
{
    int cost = 0;

    for (const KlEntry *entry = branch->first; entry; entry = entry->next) {
        if (!kl_op_is_pure(entry->op.code) && entry->op.code != KL_OP_READ)
            return FALSE;
        cost += kl_op_cost(entry->op.code);
    }
    return cost <= CHEAP_BRANCH;
}

static void run_always(KlBuilder *self, KlBlock *branch)
{
    for (KlEntry *entry = branch->first, *next = NULL; entry; entry = next) {
        next = entry->next;
        append(self->current, entry);
    }
}

void kl_build_choice(KlBuilder *self, int condition, KlBlock *then, KlBlock *otherwise,
                     int *then_values, const int *other_values, int count)
{
    if (is_cheap(then) && is_cheap(otherwise)) {
        run_always(self, then);
        run_always(self, otherwise);
        for (int i = 0; i < count; i++)
            then_values[i] = kl_build_select(self, condition, then_values[i], other_values[i]);
        return;
    }
    for (int i = 0; i < count; i++) {
        gboolean is_float = kl_builder_op(self, then_values[i])->is_float;
        int outcome = kl_build_variable(self, kl_build_constant(self, (KlWord){ 0 }, is_float));

        kl_builder_op(self, outcome)->word = TRUE;
        add_to_block(self, then, (KlOp){ KL_OP_SET, .operands = { outcome, then_values[i] } }, 2);
        add_to_block(self, otherwise, (KlOp){ KL_OP_SET, .operands = { outcome, other_values[i] } },
                     2);
        then_values[i] = outcome;
    }

    KlEntry *choice = new_entry(self, (KlOp){ KL_OP_IF, .operands = { condition } }, 1);

    choice->body = then;
    choice->otherwise = otherwise;
    then->owner = otherwise->owner = choice;
    append(self->current, choice);
    for (int i = 0; i < count; i++)
        then_values[i] = kl_build_get(self, then_values[i]);
}
