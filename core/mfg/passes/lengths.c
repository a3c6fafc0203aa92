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

/* What a value owes to what. */
typedef struct {
    /* A bit for each parameter: it went into the value; it chose what was read; it set how many
     * terms were summed; something was divided by it. */
    guint32 direct, gathered, counted, divided;
    /* Each 0 or 1. A pattern repeats with the position, in pixels. */
    guint32 image, position, pattern, extent;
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

    *self = (Debt){ before.direct | more.direct,   before.gathered | more.gathered,
                    before.counted | more.counted, before.divided | more.divided,
                    before.image | more.image,     before.position | more.position,
                    before.pattern | more.pattern, before.extent | more.extent };
    return memcmp(self, &before, sizeof before) != 0;
}

static Debt debt_of_read(Trace *self, const KlOp *op, Debt place)
{
    Debt debt = self->fields[op->index][op->word];

    if (!debt.image) {
        debt.position = debt.pattern = 0; /* those of the table itself */
        add_debt(&debt, place);
        return debt;
    }
    self->reaching |= place.direct;
    debt.gathered |= place.direct;
    debt.pattern |= place.pattern;
    return debt;
}

static gboolean compares(KlOpcode code)
{
    return (code >= KL_OP_EQUAL && code <= KL_OP_AT_MOST_U) ||
           (code >= KL_OP_EQUAL_F && code <= KL_OP_AT_MOST_F);
}

static gboolean repeats(KlOpcode code)
{
    return code == KL_OP_REM || code == KL_OP_REM_U || code == KL_OP_REM_F || code == KL_OP_HASH ||
           (code >= KL_OP_SIN && code <= KL_OP_TAN);
}

/* Asking whether a place is inside the image or near its edge, or whether a length is nothing, is
 * the same at any size. So is holding a sum against a multiple of its count. */
static Debt debt_of_comparison(Debt debt, gboolean with_small_number)
{
    if (debt.position && !debt.pattern && (debt.extent || debt.direct || with_small_number))
        return (Debt){ .gathered = debt.gathered | debt.direct, .image = debt.image };
    debt.divided |= debt.direct;
    debt.direct &= with_small_number && !debt.image ? 0 : ~debt.gathered;
    return debt;
}

static Debt debt_of(Trace *self, KlCode code, const KlOp *op, const Debt *debts)
{
    gboolean divides = op->code == KL_OP_DIV || op->code == KL_OP_DIV_U || op->code == KL_OP_DIV_F;
    gboolean scales = divides || op->code == KL_OP_MUL || op->code == KL_OP_MUL_F;
    gboolean with_small_number = FALSE;
    Debt debt = { .position = op->code == KL_OP_X || op->code == KL_OP_Y };

    for (int k = 0; k < kl_op_count_operands(op); k++) {
        const KlOp *operand = &code.ops[op->operands[k]];

        add_debt(&debt, debts[op->operands[k]]);
        with_small_number |=
            operand->code == KL_OP_CONSTANT &&
            fabs(operand->is_float ? operand->constant.f : (double)operand->constant.i) <= 1;
    }
    if (op->code == KL_OP_GLOBAL)
        return self->slots[op->index];
    if (op->code == KL_OP_READ)
        return debt_of_read(self, op, debt);
    if (compares(op->code))
        return debt_of_comparison(debt, with_small_number);
    if (divides)
        debt.divided |= debts[op->operands[1]].direct | debts[op->operands[1]].gathered;
    if (scales)
        debt.direct &= ~debt.gathered;
    /* A share of the image's size is the same at any size, too. */
    if (debt.position && scales && debt.extent)
        debt.position = debt.extent = 0;
    debt.pattern |= debt.position && !debt.extent && repeats(op->code);
    return debt;
}

static gboolean note_assignment(KlCode code, const int *parents, int place, Debt *debts)
{
    const KlOp *op = &code.ops[place];
    gboolean sums = op->code == KL_OP_FOLD && (op->word == KL_OP_ADD || op->word == KL_OP_ADD_F);
    Debt debt = debts[place];

    for (int around = parents[place]; around > op->operands[0]; around = parents[around]) {
        Debt course = debts[around];

        if (code.ops[around].code == KL_OP_LOOP) {
            course.position = 0;
            course.counted |= sums && debt.image ? course.direct : 0;
        }
        add_debt(&debt, course);
    }
    if (debt.image)
        debt.direct &= ~debt.gathered;
    return add_debt(&debts[op->operands[0]], debt);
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

    for (int t = 0; t < program->n_tensors; t++) {
        self.fields[t] = kl_arena_array(arena, Debt, program->tensors[t].n_fields);
        for (int i = 0; i < program->tensors[t].n_fields; i++)
            self.fields[t][i].image = t == 0 || program->tensors[t].layer;
    }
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

typedef struct {
    const KlMfgProgram *program;
    guint32 steering; /* the sliders that steer a read */
    guint32 others;   /* the parameters that are not sliders, and are taken at any value */
} Probe;

static double least_of(const KlParam *param)
{
    return CLAMP(0, param->valid.min, param->valid.max);
}

/* With the @chosen sliders at @share of their greatest values, and the others that steer at their
 * least. */
static int reach_at(const Probe *self, guint32 chosen, double share, int side)
{
    const KlMfgProgram *program = self->program;
    KlValue values[KL_MAX_PARAMS];

    for (int p = 0; p < program->n_params; p++) {
        const KlParam *param = &program->params[p];

        values[p] = kl_param_initial(param);
        if (self->steering >> p & 1)
            values[p].numbers[0] = chosen >> p & 1 ? share * param->valid.max : least_of(param);
    }
    return kl_mfg_find_reach(program, side, values, self->others).most;
}

static gboolean is_about_half(int half, int whole)
{
    return ABS(2 * half - whole) <= 2 * SLACK + whole / 8;
}

/* Whether half of the image, with half of the @lengths, reaches half as far. */
static gboolean shrinks(const Probe *self, guint32 lengths)
{
    int whole = reach_at(self, self->steering, 1, KL_MFG_PROBED_SIDE);

    return (!lengths || whole < KL_MFG_PROBED_SIDE / 8) &&
           is_about_half(reach_at(self, self->steering, lengths ? 0.5 : 1, KL_MFG_PROBED_SIDE / 2),
                         whole);
}

static gboolean grows_evenly(const Probe *self, int p)
{
    const KlParam *param = &self->program->params[p];

    if (param->valid.max <= 0)
        return FALSE;

    double least = least_of(param) / param->valid.max;
    int reaches[3];

    for (int i = 0; i < 3; i++)
        reaches[i] = reach_at(self, 1U << p, least + (1 - least) * i / 2, KL_MFG_PROBED_SIDE);
    return reaches[2] > reaches[0] &&
           is_about_half(reaches[1] - reaches[0], reaches[2] - reaches[0]);
}

/* Either every slider that steers is a length, or none is, as they are shares of the image. */
gboolean kl_mfg_find_lengths(const KlMfgProgram *program, guint32 *lengths)
{
    Probe probe = { program };
    Debt result = trace(program, &probe.steering);
    gboolean all_lengths = TRUE;

    *lengths = 0;
    if (result.position || result.pattern)
        return FALSE;
    for (int p = 0; p < program->n_params; p++) {
        if (program->params[p].type != KL_PARAM_INTEGER &&
            program->params[p].type != KL_PARAM_NUMBER)
            probe.others |= 1U << p;
    }
    probe.steering &= ~probe.others;
    if (probe.steering & result.counted & ~result.divided)
        return FALSE;
    for (int p = 0; all_lengths && p < program->n_params; p++) {
        if (probe.steering >> p & 1)
            all_lengths = !(result.direct >> p & 1) && grows_evenly(&probe, p);
    }
    if (probe.steering && all_lengths && shrinks(&probe, probe.steering)) {
        *lengths = probe.steering;
        return TRUE;
    }
    return shrinks(&probe, 0);
}
