/* Elements run in step, 64 at a time, as on a GPU: each operation is one short loop over these
 * lanes, which the C compiler vectorises. Where lanes part ways, all go on computing, and a mask
 * says which of them may change a variable. That is safe because every address is clamped. */
#include "mfg/interpreter.h"

#include "mfg/arithmetic.h"

enum {
    LANES = 64,
    /* For a costlier operation that is the same in all lanes, one lane works and the rest copy. */
    COST_OF_COPYING = 2,
};

typedef KlWord Lanes[LANES];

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

static void (*const pure_ops[])(KlWord *, const KlWord *, const KlWord *, const KlWord *, int) = {
#define X(name, ...) run_##name,
    KL_PURE_OPS(X)
#undef X
};

static void spread(KlWord *out, KlWord value)
{
    for (int lane = 0; lane < LANES; lane++)
        out[lane].i = value.i;
}

static const KlWord *operand(const Batch *self, const KlOp *op, int index)
{
    return self->values[MAX(op->operands[index], 0)];
}

static void compute(const Batch *self, const KlOp *op, KlWord *out)
{
    gboolean once = op->uniform && kl_pure_ops[op->code].cost > COST_OF_COPYING;

    pure_ops[op->code](out, operand(self, op, 0), operand(self, op, 1), operand(self, op, 2),
                       once ? 1 : self->count);
    if (once)
        spread(out, out[0]);
}

static void transfer(const Batch *self, const KlOp *op, KlWord *restrict out)
{
    KlWord *restrict memory = self->machine->tensors[op->index] + op->word;
    gssize words = self->machine->program->tensors[op->index].words;
    const KlWord *row = operand(self, op, 0);
    const KlWord *column = operand(self, op, 1);
    const KlWord *stored = operand(self, op, 2);
    int count = self->count;

    if (op->code == KL_OP_STORE) {
        for (int lane = 0; lane < count; lane++)
            memory[(row[lane].i + column[lane].i) * words].i = stored[lane].i;
    } else if (op->uniform) {
        spread(out, memory[(row[0].i + column[0].i) * words]);
    } else {
        for (int lane = 0; lane < count; lane++)
            out[lane].i = memory[(row[lane].i + column[lane].i) * words].i;
    }
}

static void set(KlWord *restrict variable, const KlWord *value, const KlWord *mask)
{
    for (int lane = 0; lane < LANES; lane++)
        variable[lane].i = (value[lane].i & mask[lane].i) | (variable[lane].i & ~mask[lane].i);
}

static void use_array(const Batch *self, const KlOp *op, KlWord *out, const KlWord *mask)
{
    Lanes *array = self->arrays + operand(self, op, 0)[0].i;
    const KlWord *index = operand(self, op, 1);
    const KlWord *value = operand(self, op, 2);
    gboolean in_step = self->ops[op->operands[1]].uniform;

    if (in_step && op->code == KL_OP_GET_AT) {
        memcpy(out, array[index[0].i], sizeof(Lanes));
    } else if (in_step) {
        set(array[index[0].i], value, mask);
    } else if (op->code == KL_OP_GET_AT) {
        for (int lane = 0; lane < self->count; lane++)
            out[lane] = array[index[lane].i][lane];
    } else {
        for (int lane = 0; lane < self->count; lane++) {
            if (mask[lane].i)
                array[index[lane].i][lane] = value[lane];
        }
    }
}

static void run(Batch *self, int first, int end, const KlWord *mask);

static void run_loop(Batch *self, int place, const KlWord *outer_mask)
{
    const KlOp *loop = &self->ops[place];
    KlWord *restrict counter = self->values[place];
    const KlWord *limit = operand(self, loop, 1);
    Lanes mask;

    memcpy(counter, operand(self, loop, 0), sizeof(Lanes));
    memcpy(mask, outer_mask, sizeof mask);
    for (;;) {
        int any = 0;

        for (int lane = 0; lane < LANES; lane++) {
            mask[lane].i &= -(counter[lane].i < limit[lane].i);
            any |= mask[lane].i;
        }
        self->stopped |= self->machine->should_stop(self->machine->data);
        if (!any || self->stopped)
            return;
        run(self, place + 1, loop->index, mask);
        for (int lane = 0; lane < LANES; lane++)
            counter[lane].i = kl_add(counter[lane].i, 1);
    }
}

/* Runs the branch that the IF or ELSE at @place opens, in the lanes whose condition is @wanted. */
static int run_branch(Batch *self, int place, const KlWord *condition, gboolean wanted,
                      const KlWord *outer_mask)
{
    Lanes mask;
    int any = 0;

    for (int lane = 0; lane < LANES; lane++) {
        mask[lane].i = outer_mask[lane].i & -((condition[lane].i != 0) == wanted);
        any |= mask[lane].i;
    }
    if (any)
        run(self, place + 1, self->ops[place].index, mask);
    return self->ops[place].index;
}

static void run(Batch *self, int first, int end, const KlWord *mask)
{
    for (int place = first; place < end; place++) {
        const KlOp *op = &self->ops[place];
        KlWord *out = self->values[place];

        if (kl_op_is_pure(op->code)) {
            compute(self, op, out);
            continue;
        }
        switch (op->code) {
        case KL_OP_X:
        case KL_OP_Y:
            memcpy(out, op->code == KL_OP_X ? self->x : self->y, sizeof(Lanes));
            break;
        case KL_OP_LOAD:
        case KL_OP_STORE:
            transfer(self, op, out);
            break;
        case KL_OP_EXPORT:
            self->machine->slots[op->index] = operand(self, op, 0)[0];
            break;
        case KL_OP_VARIABLE:
        case KL_OP_GET:
            memcpy(out, operand(self, op, 0), sizeof(Lanes));
            break;
        case KL_OP_SET:
            set(self->values[op->operands[0]], operand(self, op, 1), mask);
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

static void prepare(Batch *self, const KlPass *pass)
{
    int local_words = 0;

    for (int place = 0; place < pass->n_ops; place++) {
        const KlOp *op = &pass->ops[place];

        if (op->code == KL_OP_CONSTANT) {
            spread(self->values[place], op->constant);
        } else if (op->code == KL_OP_GLOBAL) {
            spread(self->values[place], self->machine->slots[op->index]);
        } else if (op->code == KL_OP_ARRAY) {
            self->values[place][0].i = local_words;
            local_words += op->index;
        }
    }
}

void KL_INTERPRETER(const KlMachine *machine, const KlPass *pass, KlRect area)
{
    Lanes *memory = g_aligned_alloc0(pass->n_ops + pass->local_words, sizeof(Lanes), 64);
    Batch batch = { machine, pass->ops, memory, memory + pass->n_ops };
    int x = area.x;
    int y = area.y;

    prepare(&batch, pass);
    while (y < kl_rect_bottom(area) && !machine->should_stop(machine->data)) {
        Lanes mask = { 0 };

        for (batch.count = 0; batch.count < LANES && y < kl_rect_bottom(area);) {
            int count = MIN(LANES - batch.count, kl_rect_right(area) - x);

            for (int i = 0; i < count; i++) {
                batch.x[batch.count + i].i = x + i;
                batch.y[batch.count + i].i = y;
                mask[batch.count + i].i = -1;
            }
            batch.count += count;
            x += count;
            if (x == kl_rect_right(area)) {
                x = area.x;
                y++;
            }
        }
        run(&batch, 0, pass->n_ops, mask);
    }
    g_aligned_free(memory);
}
