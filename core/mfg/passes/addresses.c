/* Lays the tensors out in memory, and flattens reads and writes to loads and stores.
 *
 * Every address of every program is made here. In a task's code for anywhere, each is clamped to
 * the part that is in memory. Its code for the interior leaves out the clamps of reads that are at
 * an offset from the element itself: it is only run where a survey of those offsets allows. */
#include "mfg/ir/linear.h"
#include "mfg/passes/rewrite.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* a pixel is read as whole words */

enum {
    /* With fewer reads and no loop, a second copy of a GPU's kernel would gain nothing. */
    MIN_READS_FOR_INTERIOR = 16,
    MAX_TENSORS_WITH_INTERIOR = 64,
};

static void lay_out_pixels(KlMfgTensor *tensor)
{
    KlScalar type = tensor->fields->type;
    int bits = kl_scalar_bits(type);

    for (int i = 0; i < 4; i++) {
        int bit = kl_mfg_swap_channel(i) * bits;

        tensor->fields[i] = (KlField){ type, bits, .word = bit / 32, .shift = bit % 32 };
    }
    tensor->n_words = bits / 8;
    tensor->word_bytes = 4;
}

static void lay_out_fields(KlMfgTensor *tensor, KlTarget target)
{
    int word_bits = 0;
    int used_bits = 0;

    for (int i = 0; i < tensor->n_fields; i++) {
        int bits = tensor->fields[i].bits;

        word_bits = tensor->feeds_window ? MAX(word_bits, bits) : MIN(word_bits + bits, 32);
    }
    word_bits = word_bits <= 8 ? 8 : word_bits <= 16 ? 16 : 32;
    for (KlField *field = tensor->fields; field < tensor->fields + tensor->n_fields; field++) {
        if (field->bits == 0)
            continue;
        if (tensor->feeds_window)
            field->bits = word_bits;
        used_bits = kl_round_up(used_bits, field->bits);
        field->word = used_bits / word_bits;
        field->shift = used_bits % word_bits;
        used_bits += field->bits;
    }
    tensor->word_bytes = word_bits / 8;
    tensor->n_words = kl_ceil_div(used_bits, word_bits);
    /* The host's vectors hold one word of many elements. A GPU can load two or four of one at once.
     */
    tensor->planar = target == KL_TARGET_HOST || tensor->n_words > 4;
    tensor->n_words += !tensor->planar && !tensor->fused && tensor->n_words == 3;
}

typedef struct {
    int first[2], last[2];
    int stride, row_mask, size;
} Part;

static Part part_of(const KlRewrite *self, const KlMfgTensor *tensor)
{
    static const char *const names[] = { "left", "top", "columns", "rows", "stride", "row_mask" };
    KlBuilder *b = self->builder;
    int width = tensor->extents[0].constant.i;
    int known[] = { 0, 0, width, tensor->extents[1].constant.i, width, -1 };
    gboolean on_host = tensor->planar && self->edit->options->target == KL_TARGET_HOST;
    gboolean may_be_ring = on_host && tensor->rank == 2;
    int ids[G_N_ELEMENTS(known)];

    for (int i = 0; i < (int)G_N_ELEMENTS(known); i++) {
        gboolean is_known = tensor->table || (i == 5 ? !may_be_ring : tensor->rank == 1 && i % 2);

        ids[i] = is_known ? kl_build_int(b, known[i])
                          : kl_build_global(b, tensor->part_slot + i, FALSE, names[i]);
    }

    Part part = { { ids[0], ids[1] }, .stride = on_host ? ids[4] : ids[2], .row_mask = ids[5] };

    for (int axis = 0; axis < 2; axis++)
        part.last[axis] =
            kl_build_with(b, kl_build2(b, KL_OP_ADD, ids[axis], ids[2 + axis]), KL_OP_SUB, 1);
    part.size = on_host ? kl_build_global(b, KL_PART_SLOT(tensor, plane), FALSE, "plane")
                        : kl_build2(b, KL_OP_MUL, ids[2], ids[3]);
    return part;
}

static int clamp(KlBuilder *b, int value, int first, int last)
{
    return kl_build2(b, KL_OP_MIN, kl_build2(b, KL_OP_MAX, value, first), last);
}

/* The number of the element in column 0 of row @y, whether or not the part holds that column. */
static int row_start(KlBuilder *b, const Part *part, int y)
{
    int row = kl_build2(b, KL_OP_SUB, y, part->first[1]);

    if (kl_builder_op(b, part->row_mask)->code != KL_OP_CONSTANT)
        row = kl_build2(b, KL_OP_AND, row, part->row_mask);
    return kl_build2(b, KL_OP_SUB, kl_build2(b, KL_OP_MUL, row, part->stride), part->first[0]);
}

typedef struct {
    gboolean interior;
    KlOp *body; /* to note in it which reads are unclamped */
    int *words; /* that have been written so far */
} Flattening;

/* The axes on which the interior can leave @read unclamped. On the host, that is so that a vector
 * of neighbours loads as one; clamping their common row costs little. A GPU also gains from a table
 * of weights without. */
static int find_unclamped(KlRewrite *self, const KlOp *read, const int at[2], int *rest)
{
    KlBuilder *b = self->builder;
    guint apart = KL_VARIES_X | KL_VARIES_Y | KL_VARIES_STATE;
    int axes = 0;

    if (self->edit->options->target == KL_TARGET_OPENCL &&
        self->edit->program->tensors[read->index].rank == 1 && !(read->varies & apart) &&
        read->varies & KL_VARIES_COUNTER) {
        *rest = at[0];
        return KL_VARIES_COUNTER;
    }
    *rest = kl_build_difference(b, at[0], kl_build_position(b, 0), apart);
    if (*rest != KL_NO_OPERAND)
        axes |= KL_VARIES_X;
    if (kl_build_difference(b, at[1], kl_build_position(b, 1), apart) != KL_NO_OPERAND)
        axes |= KL_VARIES_Y;
    if (read->edge == KL_EDGE_RUN_ON)
        return axes == (KL_VARIES_X | KL_VARIES_Y) ? axes : 0;
    if (self->edit->options->target == KL_TARGET_OPENCL)
        return axes;
    return kl_builder_op(b, at[1])->varies & (KL_VARIES_X | KL_VARIES_STATE) ? 0
                                                                             : axes & KL_VARIES_X;
}

/* An element's number, as two parts to be added. */
static void find_address(KlRewrite *self, int place, int address[2])
{
    const Flattening *flattening = self->data;
    const KlOp *read = &self->old.ops[place];
    KlBuilder *b = self->builder;
    Part part = part_of(self, &self->edit->program->tensors[read->index]);
    int at[] = { kl_rewrite_operand(self, place, 0), kl_rewrite_operand(self, place, 1) };
    int rest = KL_NO_OPERAND;
    int unclamped = flattening->interior ? find_unclamped(self, read, at, &rest) : 0;

    flattening->body[place].unclamped |= unclamped;
    if (read->edge == KL_EDGE_RUN_ON && !unclamped) {
        address[0] = kl_build_int(b, 0);
        address[1] = clamp(b, kl_build2(b, KL_OP_ADD, row_start(b, &part, at[1]), at[0]),
                           address[0], kl_build_with(b, part.size, KL_OP_SUB, 1));
        return;
    }
    address[0] = row_start(
        b, &part, unclamped & KL_VARIES_Y ? at[1] : clamp(b, at[1], part.first[1], part.last[1]));
    if (unclamped & KL_VARIES_X)
        address[0] = kl_build2(b, KL_OP_ADD, address[0], rest);
    address[1] = unclamped & KL_VARIES_X         ? kl_build_position(b, 0)
                 : unclamped & KL_VARIES_COUNTER ? rest
                                                 : clamp(b, at[0], part.first[0], part.last[0]);
}

static int flatten_read(KlRewrite *self, int place)
{
    const KlOp *read = &self->old.ops[place];
    const KlMfgTensor *tensor = &self->edit->program->tensors[read->index];
    KlField field = tensor->fields[read->word];
    KlOp load = { KL_OP_LOAD, read->is_float, .index = read->index, .word = field.word };

    find_address(self, place, load.operands);

    int value = kl_build_op(self->builder, load, 2);

    if (field.bits < 8 * tensor->word_bytes)
        value = kl_build1(
            self->builder,
            (field.bits == 8 ? KL_OP_BYTE_0 : KL_OP_HALF_0) + field.shift / field.bits, value);
    return field.bias ? kl_build_with(self->builder, value, KL_OP_ADD, field.bias) : value;
}

/* Gathers the fields into words, and stores all of those with the last. */
static void flatten_write(KlRewrite *self, int place)
{
    const Flattening *flattening = self->data;
    int index = kl_edit_task(self->edit)->tensor;
    const KlMfgTensor *tensor = &self->edit->program->tensors[index];
    KlField field = tensor->fields[self->old.ops[place].word];
    KlBuilder *b = self->builder;
    int *words = flattening->words;
    int value = kl_rewrite_operand(self, place, 0);

    if (field.bits < 32)
        value = kl_build_with(b, kl_build_with(b, value, KL_OP_SUB, field.bias), KL_OP_SHL,
                              field.shift);
    words[field.word] = words[field.word] == KL_NO_OPERAND
                            ? value
                            : kl_build2(b, KL_OP_OR, words[field.word], value);
    for (int later = place + 1; later < self->old.n_ops; later++) {
        if (self->old.ops[later].code == KL_OP_WRITE)
            return;
    }

    Part part = part_of(self, tensor);
    int start = row_start(b, &part, kl_build_position(b, 1));

    for (int w = 0; w < tensor->n_words; w++) {
        int word = words[w] == KL_NO_OPERAND ? kl_build_int(b, 0) : words[w];

        kl_build_op(b,
                    (KlOp){ KL_OP_STORE,
                            kl_builder_op(b, word)->is_float,
                            { start, kl_build_position(b, 0), word },
                            .index = index,
                            .word = w },
                    3);
    }
}

/* A survey may have found the clamp needless, but it does not speak for lanes that are switched
 * off. */
static gboolean guard_array(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    int index = kl_rewrite_operand(self, place, 1);

    if (kl_op_is_uniform(kl_builder_op(self->builder, index)))
        return FALSE;
    self->ids[op->operands[1]] =
        clamp(self->builder, index, kl_build_int(self->builder, 0),
              kl_build_int(self->builder, self->old.ops[op->operands[0]].index - 1));
    kl_rewrite_copy(self, place);
    self->ids[op->operands[1]] = index;
    return TRUE;
}

static gboolean is_as_written(const KlEdit *edit)
{
    return g_strcmp0(edit->options->last_pass, KL_NO_PASS) == 0;
}

/* A tap of a weighted sum is one instruction. This comes last, as it hides the sum from a survey.
 */
static gboolean fuse_product(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    KlBuilder *b = self->builder;
    int sum = kl_rewrite_variable(self, op->operands[0]);

    if (op->word != KL_OP_ADD_F || self->old.ops[op->operands[1]].code != KL_OP_MUL_F ||
        sum == KL_NO_OPERAND)
        return FALSE;
    kl_build_set(b, sum,
                 kl_build3(b, KL_OP_MUL_ADD, kl_rewrite_operand(self, op->operands[1], 0),
                           kl_rewrite_operand(self, op->operands[1], 1), kl_build_get(b, sum)));
    return TRUE;
}

static gboolean visit(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    const KlMfgTensor *tensors = self->edit->program->tensors;

    if (op->code == KL_OP_READ && !tensors[op->index].fused)
        return kl_rewrite_replace(self, place, flatten_read(self, place));
    if (op->code == KL_OP_FOLD && !is_as_written(self->edit))
        return fuse_product(self, place);
    if (op->code == KL_OP_GET_AT || op->code == KL_OP_SET_AT)
        return guard_array(self, place);
    if (op->code != KL_OP_WRITE || tensors[kl_edit_task(self->edit)->tensor].fused)
        return FALSE;
    flatten_write(self, place);
    return TRUE;
}

static KlCode flatten(KlEdit *edit, KlOp *body, gboolean interior)
{
    const KlTask *task = kl_edit_task(edit);
    int n_words = edit->program->tensors[task->tensor].n_words;
    g_autofree int *words = g_new(int, n_words);

    for (int w = 0; w < n_words; w++)
        words[w] = KL_NO_OPERAND;
    return kl_rewrite(edit, task->body, NULL, visit, &(Flattening){ interior, body, words });
}

static gboolean wants_interior(const KlEdit *edit)
{
    const KlTask *task = kl_edit_task(edit);
    const KlMfgTensor *tensors = edit->program->tensors;
    int reads = 0;

    if (task->kind != KL_TASK_KERNEL || is_as_written(edit))
        return FALSE;
    if (edit->options->target == KL_TARGET_HOST)
        return TRUE;
    for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
        if (op->code == KL_OP_READ && tensors[op->index].fused)
            return FALSE;
        reads += op->code == KL_OP_READ;
    }
    return !tensors[task->tensor].fused && edit->program->n_tensors <= MAX_TENSORS_WITH_INTERIOR &&
           (reads >= MIN_READS_FOR_INTERIOR || kl_code_has(task->body, KL_OP_LOOP));
}

static void flatten_task(KlEdit *edit)
{
    KlTask *task = kl_edit_task(edit);
    KlOp *body =
        kl_arena_take(edit->arena, g_memdup2(task->body.ops, task->body.n_ops * sizeof(KlOp)));
    KlCode interior = wants_interior(edit) ? flatten(edit, body, TRUE) : (KlCode){ 0 };

    task->anywhere = flatten(edit, body, FALSE);
    task->body.ops = body;
    for (int place = 0; place < task->body.n_ops; place++) {
        if (body[place].unclamped)
            task->interior = interior;
    }
}

void kl_pass_addresses(KlEdit *edit)
{
    KlMfgProgram *program = edit->program;

    for (KlMfgTensor *t = program->tensors; t < program->tensors + program->n_tensors; t++) {
        if (t->kind == KL_TENSOR_COMPUTED || t->kind == KL_TENSOR_TABLE)
            lay_out_fields(t, t->table ? KL_TARGET_OPENCL : edit->options->target);
        else
            lay_out_pixels(t);
        t->part_slot = program->n_slots;
        program->n_slots += KL_PART_SLOTS;
    }
    kl_edit_each_task(edit, flatten_task);
}
