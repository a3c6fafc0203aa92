/* Elements run in step, 64 at a time, as on a GPU: each operation is one short loop over these
 * lanes, which the C compiler vectorises. Where lanes part ways, all go on computing, and a mask
 * says which of them may change a variable. That is safe because every address is clamped. */
#include "mfg/backends/host.h"

#include "mfg/ir/arithmetic.h"

enum {
    LANES = 64,
    /* For a costlier operation that is the same in all lanes, one lane works and the rest copy. */
    COST_OF_COPYING = 2,
};

typedef union {
    gint32 i[LANES];
    float f[LANES];
} Lanes;

typedef struct {
    const KlMachine *machine;
    const KlOp *ops;
    Lanes *values; /* of each operation; an array's first lane says where it is in @arrays */
    Lanes *arrays;
    Lanes x, y;
    int count; /* of the lanes in use */
    gboolean stopped;
} Batch;

#define X(name, n_operands, result, first, others, cost, formula, opencl)                          \
    static void run_##name(Lanes *restrict out, const Lanes *as, const Lanes *bs, const Lanes *cs, \
                           int count)                                                              \
    {                                                                                              \
        for (int lane = 0; lane < count; lane++) {                                                 \
            G_GNUC_UNUSED __auto_type a = as->first[lane];                                         \
            G_GNUC_UNUSED __auto_type b = bs->others[lane];                                        \
            G_GNUC_UNUSED __auto_type c = cs->others[lane];                                        \
            out->result[lane] = (formula);                                                         \
        }                                                                                          \
    }
KL_PURE_OPS(X)
#undef X

static void (*const pure_ops[])(Lanes *, const Lanes *, const Lanes *, const Lanes *, int) = {
#define X(name, ...) run_##name,
    KL_PURE_OPS(X)
#undef X
};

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
    gboolean once = op->uniform && kl_pure_ops[op->code].cost > COST_OF_COPYING;

    pure_ops[op->code](out, operand(self, op, 0), operand(self, op, 1), operand(self, op, 2),
                       once ? 1 : self->count);
    if (once)
        spread(out, out->i[0]);
}

static void transfer(const Batch *self, const KlOp *op, Lanes *restrict out)
{
    KlWord *restrict memory = self->machine->tensors[op->index] + op->word;
    gssize words = self->machine->program->tensors[op->index].words;
    const Lanes *row = operand(self, op, 0);
    const Lanes *column = operand(self, op, 1);
    const Lanes *stored = operand(self, op, 2);
    int count = self->count;

    if (op->code == KL_OP_STORE) {
        for (int lane = 0; lane < count; lane++)
            memory[(row->i[lane] + column->i[lane]) * words].i = stored->i[lane];
    } else if (op->uniform) {
        spread(out, memory[(row->i[0] + column->i[0]) * words].i);
    } else {
        for (int lane = 0; lane < count; lane++)
            out->i[lane] = memory[(row->i[lane] + column->i[lane]) * words].i;
    }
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
    gboolean in_step = self->ops[op->operands[1]].uniform;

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
        self->stopped |= self->machine->should_stop(self->machine->data);
        if (!any || self->stopped)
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

static void prepare(Batch *self, const KlTask *task)
{
    int local_words = 0;

    for (int place = 0; place < task->n_ops; place++) {
        const KlOp *op = &task->ops[place];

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

void KL_INTERPRETER(const KlMachine *machine, const KlTask *task, KlRect area)
{
    Lanes *memory = g_aligned_alloc0(task->n_ops + task->local_words, sizeof(Lanes), 64);
    Batch batch = { machine, task->ops, memory, memory + task->n_ops };
    int x = area.x;
    int y = area.y;

    prepare(&batch, task);
    while (y < kl_rect_bottom(area) && !machine->should_stop(machine->data)) {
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
        run(&batch, 0, task->n_ops, &mask);
    }
    g_aligned_free(memory);
}
