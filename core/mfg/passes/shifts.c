#include "mfg/passes/shifts.h"

/* Between them, these keep every read of an endless tensor within KL_ENDLESS_REACH. */
#define MAX_COUNTER 0x1p18
#define MAX_POSITION 0x1p22

enum {
    MAX_FACTOR = 1 << 12,
    /* Each loop that is looked at costs a walk over the task. */
    MAX_WALKED_OPERATIONS = 400000,
    MAX_COST_IN_BRANCH = 600,
    N_FACTORS = 2 + KL_MAX_SHIFTING_LOOPS,
};

/* So many times x, y and each counter, plus a function with this shift. */
typedef struct {
    int factors[N_FACTORS];
    KlShift shift;
} Form;

struct KlShifts {
    KlEdit *edit;
    KlCode code;
    int loops[KL_MAX_SHIFTING_LOOPS];
    int n_loops;
    int end; /* of the first loop */
    int *parents;
    Form *forms;
};

static gboolean has_fixed_bounds(KlCode code, const KlBounds *bounds, int loop)
{
    const int *ends = code.ops[loop].operands;

    return !code.ops[ends[0]].varies && !code.ops[ends[1]].varies &&
           kl_range_within(bounds[ends[0]].range, -MAX_COUNTER, MAX_COUNTER) &&
           kl_range_within(bounds[ends[1]].range, -MAX_COUNTER, MAX_COUNTER);
}

/* A staged value is computed for all elements, though a branch may have been taken by few. */
static gboolean is_costly_and_rare(KlCode code, int loop)
{
    gboolean rare = FALSE;
    int cost = 0;

    for (int place = 0; place < loop; place++)
        rare |= code.ops[place].code == KL_OP_IF && code.ops[place].varies &&
                kl_code_end_of(code, place) > loop;
    for (const KlOp *op = &code.ops[loop + 1]; rare && op < &code.ops[code.ops[loop].index]; op++)
        cost += op->code == KL_OP_LOOP ? MAX_COST_IN_BRANCH : kl_op_cost(op->code);
    return cost > MAX_COST_IN_BRANCH;
}

gboolean kl_loop_can_shift(KlEdit *edit, const KlBounds *bounds, int place)
{
    const KlTask *task = kl_edit_task(edit);
    KlRange positions[2];

    kl_survey_domain(edit->survey, task, positions);
    return !kl_range_is_empty(bounds[place].range) && has_fixed_bounds(task->body, bounds, place) &&
           !is_costly_and_rare(task->body, place) &&
           (edit->program->tensors[task->tensor].endless ||
            MAX(positions[0].max, positions[1].max) <= MAX_POSITION);
}

static void merge(KlShift *self, const KlShift *other)
{
    self->obstacle = MAX(self->obstacle, other->obstacle);
    for (int axis = 0; axis < 2; axis++) {
        if (!other->uses_axis[axis])
            continue;
        if (!self->uses_axis[axis])
            memcpy(self->steps[axis], other->steps[axis], sizeof self->steps[axis]);
        else if (memcmp(self->steps[axis], other->steps[axis], sizeof self->steps[axis]) != 0)
            self->obstacle = MAX(self->obstacle, KL_OBSTACLE_CENTRE);
        self->uses_axis[axis] = TRUE;
    }
}

/* The shift of any function of the form. */
static KlShift settle(const Form *form)
{
    const int *factors = form->factors;
    KlShift own = { .uses_axis = { factors[0] != 0, factors[1] != 0 } };
    int axis = factors[0] == 0;

    for (int i = 0; i < KL_MAX_SHIFTING_LOOPS; i++) {
        if (factors[2 + i] == 0)
            continue;
        if (factors[axis] == 0)
            own.obstacle = KL_OBSTACLE_WEIGHT;
        else if (factors[1 - axis] != 0 || ABS(factors[2 + i]) != ABS(factors[axis]))
            own.obstacle = KL_OBSTACLE_STRIDE;
        else
            own.steps[axis][i] = factors[2 + i] / factors[axis];
    }
    merge(&own, &form->shift);
    return own;
}

KlShift kl_shifts_get(const KlShifts *self, int place)
{
    KlShift shift = settle(&self->forms[place]);

    for (int i = 0; i < KL_MAX_SHIFTING_LOOPS; i++) {
        if (shift.steps[0][i] && shift.steps[1][i])
            shift.obstacle = MAX(shift.obstacle, KL_OBSTACLE_STRIDE);
    }
    return shift;
}

static void merge_value(const KlShifts *self, KlShift *shift, int place)
{
    KlShift other = settle(&self->forms[place]);

    merge(shift, &other);
}

static void add_multiple(const KlShifts *self, Form *form, int place, gint64 factor)
{
    merge(&form->shift, &self->forms[place].shift);
    for (int i = 0; i < N_FACTORS; i++) {
        gint64 sum = form->factors[i] + self->forms[place].factors[i] * factor;

        if (ABS(sum) > MAX_FACTOR)
            form->shift.obstacle = MAX(form->shift.obstacle, KL_OBSTACLE_STRIDE);
        else
            form->factors[i] = (int)sum;
    }
}

/* Whether the LOOP, IF or ELSE at @place is the first loop, or lies around it. */
static gboolean encloses(const KlShifts *self, int place)
{
    return place <= self->loops[0] && self->code.ops[place].index >= self->end;
}

static Form form_of_counter(const KlShifts *self, const KlBounds *bounds, int place)
{
    Form form = { .shift.obstacle = KL_OBSTACLE_WEIGHT };

    for (int i = 0; i < self->n_loops; i++) {
        if (self->loops[i] == place && has_fixed_bounds(self->code, bounds, place)) {
            form.factors[2 + i] = 1;
            form.shift.obstacle = KL_OBSTACLE_NONE;
        }
    }
    return form;
}

static Form form_of(const KlShifts *self, const KlBounds *bounds, int place)
{
    const KlOp *ops = self->code.ops;
    const KlOp *op = &ops[place];
    Form form = { 0 };

    if (op->code == KL_OP_X || op->code == KL_OP_Y) {
        form.factors[op->code == KL_OP_Y] = 1;
    } else if (op->code == KL_OP_LOOP && encloses(self, place)) {
        form = form_of_counter(self, bounds, place);
    } else if (op->code == KL_OP_ADD || op->code == KL_OP_SUB) {
        add_multiple(self, &form, op->operands[0], 1);
        add_multiple(self, &form, op->operands[1], op->code == KL_OP_ADD ? 1 : -1);
    } else if (op->code == KL_OP_MUL && (ops[op->operands[0]].code == KL_OP_CONSTANT ||
                                         ops[op->operands[1]].code == KL_OP_CONSTANT)) {
        int side = ops[op->operands[0]].code == KL_OP_CONSTANT;

        add_multiple(self, &form, op->operands[side], ops[op->operands[1 - side]].constant.i);
    } else {
        /* A variable keeps what it has gathered in earlier rounds. */
        if (op->code == KL_OP_VARIABLE || op->code == KL_OP_ARRAY)
            form = self->forms[place];
        for (int k = 0; k < kl_op_count_operands(op); k++)
            merge_value(self, &form.shift, op->operands[k]);
    }
    return form;
}

/* A variable depends on all that it is given, and on the loops and choices in which that happens.
 */
static gboolean note_assignment(KlShifts *self, int place)
{
    int target = self->code.ops[place].operands[0];
    KlShift *shift = &self->forms[target].shift;
    KlShift before = *shift;

    merge(shift, &self->forms[place].shift);
    for (int around = self->parents[place]; around > target; around = self->parents[around]) {
        int opener = around;

        while (self->code.ops[around].code == KL_OP_ELSE &&
               !(self->code.ops[opener].code == KL_OP_IF && self->code.ops[opener].index == around))
            opener--;
        if (!encloses(self, around))
            merge(shift, &self->forms[opener].shift);
        else if (self->code.ops[around].code == KL_OP_LOOP)
            shift->obstacle = KL_OBSTACLE_CARRIED;
    }
    return memcmp(&before, shift, sizeof before) != 0;
}

KlShifts *kl_shifts_find(KlEdit *edit, const KlBounds *bounds, int loop)
{
    KlShifts *self = g_new0(KlShifts, 1);
    KlCode code = kl_edit_task(edit)->body;

    *self = (KlShifts){ edit, code, .end = code.ops[loop].index,
                        .parents = kl_code_find_parents(code), .forms = g_new0(Form, code.n_ops) };
    for (int around = loop; around >= 0; around = self->parents[around]) {
        if (code.ops[around].code == KL_OP_LOOP && self->n_loops < KL_MAX_SHIFTING_LOOPS)
            self->loops[self->n_loops++] = around;
    }
    for (gboolean changed = TRUE; changed;) {
        changed = FALSE;
        for (int place = 0; place < code.n_ops; place++) {
            self->forms[place] = form_of(self, bounds, place);
            if (kl_op_assigns(&code.ops[place]))
                changed |= note_assignment(self, place);
        }
    }
    return self;
}

void kl_shifts_free(KlShifts *self)
{
    g_free(self->parents);
    g_free(self->forms);
    g_free(self);
}

typedef struct {
    const KlShifts *shifts;
    const int *places;
    int count;
} Staging;

/* Goes straight to the end of the loop, with every counter on the way at zero. */
static gboolean slice(KlRewrite *self, int place)
{
    const Staging *staging = self->data;
    const KlOp *op = &self->old.ops[place];
    int loop = staging->shifts->loops[0];

    if (op->code == KL_OP_WRITE)
        return TRUE;
    if ((op->code != KL_OP_LOOP && op->code != KL_OP_IF) || place > loop ||
        kl_code_end_of(self->old, place) < loop)
        return FALSE;
    self->ids[place] = kl_build_int(self->builder, 0);
    kl_rewrite_inside(self, op->index > loop ? place : op->index);
    for (int i = 0; place == loop && i < staging->count; i++)
        kl_build_write(self->builder, i, self->ids[staging->places[i]]);
    self->stopped = TRUE;
    return TRUE;
}

int kl_shifts_stage(const KlShifts *self, const int *places, int count, const char *suffix)
{
    KlMfgTensor endless = { .rank = 2,
                            .extents = { kl_uniform_int(1), kl_uniform_int(1) },
                            .endless = TRUE,
                            .n_fields = count };
    int tensor = kl_edit_add_tensor(self->edit, endless, suffix);
    KlCode body =
        kl_rewrite(self->edit, self->code, NULL, slice, &(Staging){ self, places, count });

    for (int i = 0; i < count; i++)
        self->edit->program->tensors[tensor].fields[i] =
            (KlField){ self->code.ops[places[i]].is_float ? KL_F32 : KL_I32, 32 };
    kl_edit_insert(self->edit, (KlTask){ KL_TASK_KERNEL, .tensor = tensor, .body = body });
    return tensor;
}

void kl_shifts_build_place(const KlShifts *self, KlRewrite *rewrite, const KlShift *shift,
                           gboolean own_loop, int at[2])
{
    for (int axis = 0; axis < 2; axis++) {
        at[axis] = kl_build_position(rewrite->builder, axis);
        for (int i = self->n_loops; i-- > !own_loop;) {
            if (shift->steps[axis][i])
                at[axis] =
                    kl_build2(rewrite->builder, shift->steps[axis][i] > 0 ? KL_OP_ADD : KL_OP_SUB,
                              at[axis], rewrite->ids[self->loops[i]]);
        }
    }
}

void kl_edit_each_loop(KlEdit *edit,
                       gboolean (*func)(KlEdit *edit, const KlBounds *bounds, int loop))
{
    int budget = MAX_WALKED_OPERATIONS;

    for (gboolean changed = kl_edit_task(edit)->kind == KL_TASK_KERNEL;
         changed && kl_code_has(kl_edit_task(edit)->body, KL_OP_LOOP) && kl_edit_has_room(edit);) {
        KlCode code = kl_edit_task(edit)->body;
        g_autofree KlBounds *bounds = kl_edit_survey(edit);

        changed = FALSE;
        for (int place = code.n_ops; place-- > 0 && !changed && budget > 0;) {
            if (code.ops[place].code == KL_OP_LOOP) {
                budget -= code.n_ops;
                changed = func(edit, bounds, place);
            }
        }
    }
}
