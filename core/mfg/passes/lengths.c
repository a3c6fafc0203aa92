/* A slider is a length if it only sets how far the filter reads. Two things show that.
 *
 * Its value is followed through the program. It may reach coordinates and the bounds of loops; and
 * what it has gathered that way, it may weigh or divide, as a mean does. It must not reach the
 * result by any other way. And a survey must find that the reach grows with it in a straight line.
 */
#include "mfg/passes/facts.h"

enum {
    /* A reach that does not shrink with a draft is let pass, up to this many pixels. */
    SLACK = 4
};

/* What a value owes to what; the first two have a bit for each parameter. */
typedef struct {
    guint32 direct, gathered;
    guint32 image, position, extent; /* each 0 or 1 */
} Debt;

typedef struct {
    const KlMfgProgram *program;
    Debt *slots;
    Debt **fields;    /* of each tensor */
    guint32 reaching; /* the parameters that steer a read of the image */
} Trace;

static gboolean add_debt(Debt *self, Debt more)
{
    Debt before = *self;

    *self = (Debt){ before.direct | more.direct, before.gathered | more.gathered,
                    before.image | more.image, before.position | more.position,
                    before.extent | more.extent };
    return memcmp(self, &before, sizeof before) != 0;
}

static Debt debt_of_read(Trace *self, const KlOp *op, Debt place)
{
    Debt debt = self->fields[op->index][op->word];

    if (!debt.image) {
        debt.position = 0; /* that of the table itself */
        add_debt(&debt, place);
        return debt;
    }
    self->reaching |= place.direct;
    debt.gathered |= place.direct;
    return debt;
}

static gboolean compares_order(KlOpcode code)
{
    return (code >= KL_OP_LESS && code <= KL_OP_AT_MOST_U) || code == KL_OP_LESS_F ||
           code == KL_OP_AT_MOST_F;
}

static Debt debt_of(Trace *self, KlCode code, const KlOp *op, const Debt *debts)
{
    gboolean scales = op->code == KL_OP_MUL || op->code == KL_OP_MUL_F || op->code == KL_OP_DIV ||
                      op->code == KL_OP_DIV_U || op->code == KL_OP_DIV_F;
    gboolean with_zero = FALSE;
    Debt debt = { .position = op->code == KL_OP_X || op->code == KL_OP_Y };

    for (int k = 0; k < kl_op_count_operands(op); k++) {
        add_debt(&debt, debts[op->operands[k]]);
        with_zero |= kl_op_is_int(&code.ops[op->operands[k]], 0);
    }
    if (op->code == KL_OP_GLOBAL)
        return self->slots[op->index];
    if (op->code == KL_OP_READ)
        return debt_of_read(self, op, debt);
    if (scales)
        debt.direct &= ~debt.gathered;
    /* Asking whether a place is inside the image, or what share of it, is the same at any size. */
    if (debt.position && compares_order(op->code) && (debt.extent || with_zero))
        return (Debt){ .gathered = debt.gathered | debt.direct, .image = debt.image };
    if (debt.position && scales && debt.extent)
        debt.position = debt.extent = 0;
    return debt;
}

static gboolean note_assignment(KlCode code, const int *parents, int place, Debt *debts)
{
    int target = code.ops[place].operands[0];
    Debt debt = debts[place];

    for (int around = parents[place]; around > target; around = parents[around]) {
        Debt course = debts[around];

        course.position &= code.ops[around].code != KL_OP_LOOP;
        add_debt(&debt, course);
    }
    if (debt.image)
        debt.direct &= ~debt.gathered;
    return add_debt(&debts[target], debt);
}

static void trace_task(Trace *self, const KlTask *task)
{
    KlCode code = task->body;
    g_autofree Debt *debts = g_new0(Debt, code.n_ops);
    g_autofree int *parents = kl_code_find_parents(code);

    for (gboolean changed = TRUE; changed;) {
        changed = FALSE;
        for (int place = 0; place < code.n_ops; place++) {
            const KlOp *op = &code.ops[place];
            Debt debt = debt_of(self, code, op, debts);

            if (op->code == KL_OP_VARIABLE || op->code == KL_OP_ARRAY)
                add_debt(&debts[place], debt);
            else
                debts[place] = debt;
            if (kl_op_assigns(op))
                changed |= note_assignment(code, parents, place, debts);
            else if (op->code == KL_OP_WRITE)
                self->fields[task->tensor][op->word] = debt;
            else if (op->code == KL_OP_EXPORT)
                self->slots[op->index] = debt;
        }
    }
}

/* Returns what the result owes. */
static Debt trace(const KlMfgProgram *program, guint32 *reaching)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    Trace self = { program, kl_arena_array(arena, Debt, program->n_slots),
                   kl_arena_array(arena, Debt *, program->n_tensors) };
    Debt result = { 0 };

    for (int t = 0; t < program->n_tensors; t++)
        self.fields[t] = kl_arena_array(arena, Debt, program->tensors[t].n_fields);
    for (int i = 0; i < program->tensors[0].n_fields; i++)
        self.fields[0][i].image = 1;
    self.slots[KL_SLOT_WIDTH].extent = self.slots[KL_SLOT_HEIGHT].extent = 1;
    for (int p = 0; p < program->n_params; p++)
        self.slots[program->param_slots[p]].direct = 1U << p;
    for (int i = 0; i < program->n_tasks; i++)
        trace_task(&self, &program->tasks[i]);
    for (int i = 0; i < 4; i++)
        add_debt(&result, self.fields[program->goal][i]);
    *reaching = self.reaching;
    return result;
}

/* With the @chosen parameters at @share of their ranges, or if @from_zero of their greatest values.
 */
static int reach_at(const KlMfgProgram *program, guint32 chosen, double share, gboolean from_zero,
                    int side)
{
    double values[KL_MAX_VALUES];

    for (int p = 0; p < program->n_params; p++) {
        const KlParam *param = &program->params[p];
        double *value = values + kl_param_offset(program->params, p);
        double least = from_zero ? 0 : MAX(param->valid.min, 0);

        memcpy(value, param->initial, kl_param_value_bytes(param));
        if (chosen >> p & 1)
            *value = least + share * (param->valid.max - least);
    }
    return kl_mfg_find_reach(program, side, values).most;
}

static gboolean grows_evenly(const KlMfgProgram *program, int p)
{
    int reaches[3];

    if (program->params[p].type != KL_PARAM_INTEGER && program->params[p].type != KL_PARAM_NUMBER)
        return FALSE;
    for (int i = 0; i < 3; i++)
        reaches[i] = reach_at(program, 1U << p, i / 2.0, FALSE, KL_MFG_PROBED_SIDE);
    return reaches[2] > reaches[0] &&
           ABS(reaches[0] + reaches[2] - 2 * reaches[1]) <= SLACK + (reaches[2] - reaches[0]) / 8;
}

gboolean kl_mfg_find_lengths(const KlMfgProgram *program, guint32 *lengths)
{
    guint32 reaching = 0;
    Debt result = trace(program, &reaching);
    guint32 found = 0;

    for (int p = 0; !result.position && p < program->n_params; p++) {
        if ((reaching & ~result.direct) >> p & 1 && grows_evenly(program, p))
            found |= 1U << p;
    }
    *lengths = 0;
    if (result.position)
        return FALSE;

    /* Half of everything must reach half as far, and no other slider much further. */
    int whole = reach_at(program, found | reaching, 1, TRUE, KL_MFG_PROBED_SIDE);
    int near = found == reaching ? whole : reach_at(program, found, 1, TRUE, KL_MFG_PROBED_SIDE);
    int half = found ? reach_at(program, found, 0.5, TRUE, KL_MFG_PROBED_SIDE / 2) : near;

    if (whole >= KL_MFG_PROBED_SIDE / 8 || (!found && whole > 2 * SLACK) ||
        ABS(2 * half - near) > 2 * SLACK + near / 8)
        return FALSE;
    *lengths = found;
    return TRUE;
}
