/* Elements run in step, 64 at a time, as on a GPU: each operation is one short loop over these
 * lanes, which the C compiler vectorises. Where lanes part ways, all go on computing, and a mask
 * says which of them may change a variable. That is safe because no address can leave its buffer.
 */
#include "mfg/backends/host-private.h"
#include "mfg/ir/arithmetic.h"

enum {
    LANES = 64,
    /* For a costlier operation that is the same in all lanes, one lane works and the rest copy. */
    COST_OF_COPYING = 2,
};

typedef union {
    gint32 i[LANES];
    KlWord words[LANES];
} Lanes;

typedef struct {
    const KlMachine *machine;
    const KlOp *ops;
    Lanes *values; /* of each operation; an array's first lane says where it is in @arrays */
    Lanes *arrays;
    Lanes x, y;
    int count; /* of the lanes in use */
} Batch;

#define X(name, n_operands, result, first, others, cost, formula, opencl)                          \
    static void run_##name(KlWord *restrict out, const KlWord *as, const KlWord *bs,               \
                           const KlWord *cs, int count)                                            \
    {                                                                                              \
        for (int lane = 0; lane < count; lane++) {                                                 \
            G_GNUC_UNUSED __auto_type a = as[lane].first;                                          \
            G_GNUC_UNUSED __auto_type b = bs[lane].others;                                         \
            G_GNUC_UNUSED __auto_type c = cs[lane].others;                                         \
            out[lane].result = (formula);                                                          \
        }                                                                                          \
    }
KL_PURE_OPS(X)
#undef X

static KlLaneFunc *const pure_ops[] = {
#define X(name, ...) run_##name,
    KL_PURE_OPS(X)
#undef X
};

static KlLaneFunc *find_function(KlOpcode code)
{
    KlLaneFunc *ours = KL_FOR_SET(kl_find_vector_function)(code);

    return ours ? ours : pure_ops[code];
}

static void spread(Lanes *out, gint32 value)
{
    for (int lane = 0; lane < LANES; lane++)
        out->i[lane] = value;
}

static const Lanes *operand(const Batch *self, const KlOp *op, int index)
{
    return &self->values[MAX(op->operands[index], 0)];
}

static void compute(const Batch *self, const KlOp *op, Lanes *out)
{
    gboolean costly = kl_pure_ops[op->code].cost > COST_OF_COPYING;
    gboolean once = costly && kl_op_is_uniform(op);
    KlLaneFunc *func =
        costly && !self->machine->by_libm ? find_function(op->code) : pure_ops[op->code];

    func(out->words, operand(self, op, 0)->words, operand(self, op, 1)->words,
         operand(self, op, 2)->words, once ? 1 : self->count);
    if (once)
        spread(out, out->i[0]);
}

#define TRANSFER(Word)                                                                             \
    for (int lane = 0; op->code == KL_OP_STORE && lane < count; lane++)                            \
        ((Word *)memory)[(row->i[lane] + column->i[lane]) * step] = (Word)stored->i[lane];         \
    for (int lane = 0; op->code == KL_OP_LOAD && lane < count; lane++)                             \
        out->i[lane] = ((const Word *)memory)[(row->i[lane] + column->i[lane]) * step];

static void transfer(const Batch *self, const KlOp *op, Lanes *restrict out)
{
    const KlMfgTensor *tensor = &self->machine->program->tensors[op->index];
    gsize plane = tensor->planar ? self->machine->slots[KL_PART_SLOT(tensor, plane)].i : 1;
    void *restrict memory =
        self->machine->tensors[op->index] + op->word * plane * tensor->word_bytes;
    gssize step = kl_tensor_step(tensor);
    const Lanes *row = operand(self, op, 0);
    const Lanes *column = operand(self, op, 1);
    const Lanes *stored = operand(self, op, 2);
    int count = kl_op_is_uniform(op) ? 1 : self->count;

    if (tensor->word_bytes == 1) {
        TRANSFER(guint8)
    } else if (tensor->word_bytes == 2) {
        TRANSFER(guint16)
    } else {
        TRANSFER(gint32)
    }
    if (kl_op_is_uniform(op))
        spread(out, out->i[0]);
}

static void set(Lanes *restrict variable, const Lanes *value, const Lanes *mask)
{
    for (int lane = 0; lane < LANES; lane++)
        variable->i[lane] = (value->i[lane] & mask->i[lane]) | (variable->i[lane] & ~mask->i[lane]);
}

static void use_array(const Batch *self, const KlOp *op, Lanes *out, const Lanes *mask)
{
    Lanes *array = self->arrays + operand(self, op, 0)->i[0];
    const Lanes *index = operand(self, op, 1);
    const Lanes *value = operand(self, op, 2);
    gboolean in_step = kl_op_is_uniform(&self->ops[op->operands[1]]);

    if (in_step && op->code == KL_OP_GET_AT) {
        *out = array[index->i[0]];
    } else if (in_step) {
        set(&array[index->i[0]], value, mask);
    } else if (op->code == KL_OP_GET_AT) {
        for (int lane = 0; lane < self->count; lane++)
            out->i[lane] = array[index->i[lane]].i[lane];
    } else {
        for (int lane = 0; lane < self->count; lane++) {
            if (mask->i[lane])
                array[index->i[lane]].i[lane] = value->i[lane];
        }
    }
}

static void run(Batch *self, int first, int end, const Lanes *mask);

static void run_loop(Batch *self, int place, const Lanes *outer_mask)
{
    const KlOp *loop = &self->ops[place];
    Lanes *counter = &self->values[place];
    const Lanes *limit = operand(self, loop, 1);
    Lanes mask = *outer_mask;

    *counter = *operand(self, loop, 0);
    for (;;) {
        int any = 0;

        for (int lane = 0; lane < LANES; lane++) {
            mask.i[lane] &= -(counter->i[lane] < limit->i[lane]);
            any |= mask.i[lane];
        }
        if (!any || g_atomic_int_get(self->machine->stop))
            return;
        run(self, place + 1, loop->index, &mask);
        for (int lane = 0; lane < LANES; lane++)
            counter->i[lane] = kl_add(counter->i[lane], 1);
    }
}

/* Runs the branch that the IF or ELSE at @place opens, in the lanes whose condition is @wanted. */
static int run_branch(Batch *self, int place, const Lanes *condition, gboolean wanted,
                      const Lanes *outer_mask)
{
    Lanes mask;
    int any = 0;

    for (int lane = 0; lane < LANES; lane++) {
        mask.i[lane] = outer_mask->i[lane] & -((condition->i[lane] != 0) == wanted);
        any |= mask.i[lane];
    }
    if (any)
        run(self, place + 1, self->ops[place].index, &mask);
    return self->ops[place].index;
}

static void run(Batch *self, int first, int end, const Lanes *mask)
{
    for (int place = first; place < end; place++) {
        const KlOp *op = &self->ops[place];
        Lanes *out = &self->values[place];

        if (kl_op_is_pure(op->code)) {
            compute(self, op, out);
            continue;
        }
        switch (op->code) {
        case KL_OP_X:
        case KL_OP_Y:
            *out = op->code == KL_OP_X ? self->x : self->y;
            break;
        case KL_OP_LOAD:
        case KL_OP_STORE:
            transfer(self, op, out);
            break;
        case KL_OP_EXPORT:
            self->machine->slots[op->index].i = operand(self, op, 0)->i[0];
            break;
        case KL_OP_VARIABLE:
        case KL_OP_GET:
            *out = *operand(self, op, 0);
            break;
        case KL_OP_SET:
            set(&self->values[op->operands[0]], operand(self, op, 1), mask);
            break;
        case KL_OP_FOLD:
            pure_ops[op->word](out->words, operand(self, op, 0)->words, operand(self, op, 1)->words,
                               operand(self, op, 1)->words, LANES);
            set(&self->values[op->operands[0]], out, mask);
            break;
        case KL_OP_GET_AT:
        case KL_OP_SET_AT:
            use_array(self, op, out, mask);
            break;
        case KL_OP_LOOP:
            run_loop(self, place, mask);
            place = op->index;
            break;
        case KL_OP_IF:
            place = run_branch(self, place, operand(self, op, 0), TRUE, mask);
            place = run_branch(self, place, operand(self, op, 0), FALSE, mask);
            break;
        default: /* set once, by prepare() */
            break;
        }
    }
}

static void prepare(Batch *self, KlCode code)
{
    int local_words = 0;

    for (int place = 0; place < code.n_ops; place++) {
        const KlOp *op = &code.ops[place];

        if (op->code == KL_OP_CONSTANT) {
            spread(&self->values[place], op->constant.i);
        } else if (op->code == KL_OP_GLOBAL) {
            spread(&self->values[place], self->machine->slots[op->index].i);
        } else if (op->code == KL_OP_ARRAY) {
            self->values[place].i[0] = local_words;
            local_words += op->index;
        }
    }
}

static void interpret(const KlMachine *machine, KlCode code, KlRect area)
{
    Lanes *memory = g_aligned_alloc0(code.n_ops + kl_code_array_words(code), sizeof(Lanes), 64);
    Batch batch = { machine, code.ops, memory, memory + code.n_ops };
    int x = area.x;
    int y = area.y;

    prepare(&batch, code);
    while (y < kl_rect_bottom(area) && !g_atomic_int_get(machine->stop)) {
        Lanes mask = { 0 };

        for (batch.count = 0; batch.count < LANES && y < kl_rect_bottom(area);) {
            int count = MIN(LANES - batch.count, kl_rect_right(area) - x);

            for (int i = 0; i < count; i++) {
                batch.x.i[batch.count + i] = x + i;
                batch.y.i[batch.count + i] = y;
                mask.i[batch.count + i] = -1;
            }
            batch.count += count;
            x += count;
            if (x == kl_rect_right(area)) {
                x = area.x;
                y++;
            }
        }
        run(&batch, 0, code.n_ops, &mask);
    }
    g_aligned_free(memory);
}

static void slide(const KlMachine *machine, const KlTask *task, KlRect area, gboolean starts,
                  void *scratch)
{
    if (task->slide.axis == 0)
        KL_FOR_SET(kl_slide_along)(machine, task, area, scratch);
    else
        KL_FOR_SET(kl_slide_down)(machine, task, area, starts, scratch);
}

const KlHostOps KL_FOR_SET(kl_host_ops) = { interpret, slide, find_function, pure_ops };
