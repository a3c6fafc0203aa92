#include "mfg/ir/survey.h"

#include "mfg/limits.h"

enum {
    /* A variable that still grows after so many rounds may be anything; and then, so may all. */
    PATIENT_ROUNDS = 3,
    MAX_ROUNDS = 8,
    MAX_SCANNED_ELEMENTS = 64,
};

typedef struct {
    KlBounds bounds;
    gboolean given;
} Slot;

struct KlSurvey {
    const KlMfgProgram *program;
    GArray *slots;     /* of Slot */
    GPtrArray *fields; /* for each tensor, an array of KlBounds */
    int surveyed;      /* tasks */
};

static Slot *slot_at(const KlSurvey *self, int slot)
{
    return &g_array_index(self->slots, Slot, slot);
}

static KlBounds bounds_in(KlRange range)
{
    KlBounds bounds = kl_bounds_of_anything(FALSE);

    bounds.range = range;
    bounds.tight = range.min == range.max;
    return bounds;
}

static KlBounds scan_table(const KlMfgTensor *table, KlRange columns, KlRange rows)
{
    KlBounds bounds = { KL_RANGE_EMPTY };

    for (int y = (int)rows.min; y <= rows.max; y++) {
        for (int x = (int)columns.min; x <= columns.max; x++) {
            KlBounds element = kl_bounds_of_word(table->table[y * table->extents[0].constant.i + x],
                                                 table->fields->type == KL_F32);

            kl_bounds_include(&bounds, &element);
        }
    }
    return bounds;
}

static KlRange indices_of_table(const KlMfgTensor *table, int axis)
{
    return (KlRange){ 0, table->extents[axis].constant.i - 1 };
}

static void add_tensor(KlSurvey *self, const KlMfgTensor *tensor)
{
    KlBounds *fields = g_new(KlBounds, tensor->n_fields);

    for (int i = 0; i < tensor->n_fields; i++) {
        int bits = kl_scalar_bits(tensor->fields[i].type);

        if (tensor->kind == KL_TENSOR_TABLE)
            fields[i] = bounds_in(tensor->table_range);
        else if (bits < 32)
            fields[i] = bounds_in((KlRange){ 0, (1 << bits) - 1 });
        else
            fields[i] = kl_bounds_of_anything(tensor->fields[i].type == KL_F32);
    }
    for (int axis = 0; tensor->kind == KL_TENSOR_PICTURE && axis < 2; axis++)
        kl_survey_set_slot(self, tensor->extents[axis].slot, (KlRange){ 1, KL_MFG_MAX_SIDE });
    g_ptr_array_add(self->fields, fields);
}

static void catch_up(KlSurvey *self)
{
    g_array_set_size(self->slots, self->program->n_slots);
    while ((int)self->fields->len < self->program->n_tensors)
        add_tensor(self, &self->program->tensors[self->fields->len]);
}

KlSurvey *kl_survey_new(const KlMfgProgram *program)
{
    KlSurvey *self = g_new0(KlSurvey, 1);

    *self = (KlSurvey){ program, g_array_new(FALSE, TRUE, sizeof(Slot)),
                        g_ptr_array_new_with_free_func(g_free) };
    catch_up(self);
    kl_survey_set_slot(self, KL_SLOT_WIDTH, (KlRange){ 1, KL_MFG_MAX_SIDE });
    kl_survey_set_slot(self, KL_SLOT_HEIGHT, (KlRange){ 1, KL_MFG_MAX_SIDE });
    for (int p = 0; p < program->n_params; p++) {
        const KlParam *param = &program->params[p];
        KlRange range = param->valid;

        if (!kl_param_is_whole(param))
            range = (KlRange){ (float)range.min, (float)range.max };
        for (int i = 0; i < kl_param_count_values(param); i++)
            kl_survey_set_slot(self, program->param_slots[p] + i, range);
    }
    return self;
}

void kl_survey_free(KlSurvey *self)
{
    g_array_unref(self->slots);
    g_ptr_array_unref(self->fields);
    g_free(self);
}

void kl_survey_set_slot(KlSurvey *self, int slot, KlRange range)
{
    *slot_at(self, slot) = (Slot){ bounds_in(range), TRUE };
}

void kl_survey_set_input(KlSurvey *self, int field, KlRange range)
{
    ((KlBounds *)self->fields->pdata[0])[field] = bounds_in(range);
}

void kl_survey_set_slots(KlSurvey *self, const KlWord *slots, guint32 unsettled)
{
    const KlMfgProgram *program = self->program;

    for (int slot = KL_SLOT_WIDTH; slot <= KL_SLOT_HEIGHT; slot++)
        slot_at(self, slot)->bounds = kl_bounds_of_word(slots[slot], FALSE);
    for (const KlMfgTensor *t = program->tensors; t < program->tensors + program->n_tensors; t++) {
        for (int axis = 0; t->file && axis < 2 && slots[t->extents[axis].slot].i > 0; axis++)
            slot_at(self, t->extents[axis].slot)->bounds =
                kl_bounds_of_word(slots[t->extents[axis].slot], FALSE);
    }
    for (int p = 0; p < program->n_params; p++) {
        for (int i = 0; !(unsettled >> p & 1) && i < kl_param_count_values(&program->params[p]);
             i++) {
            int slot = program->param_slots[p] + i;

            slot_at(self, slot)->bounds =
                kl_bounds_of_word(slots[slot], !kl_param_is_whole(&program->params[p]));
        }
    }
}

void kl_survey_set_exports(KlSurvey *self, const KlTask *task, const KlWord *slots)
{
    for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
        if (op->code == KL_OP_EXPORT)
            *slot_at(self, op->index) = (Slot){
                kl_bounds_of_word(slots[op->index], task->body.ops[op->operands[0]].is_float), TRUE
            };
    }
}

const KlBounds *kl_survey_slot(const KlSurvey *self, int slot)
{
    return &slot_at(self, slot)->bounds;
}

KlRange kl_survey_uniform(const KlSurvey *self, KlUniform uniform)
{
    return uniform.slot < 0 ? (KlRange){ uniform.constant.i, uniform.constant.i }
                            : kl_survey_slot(self, uniform.slot)->range;
}

const KlBounds *kl_survey_field(const KlSurvey *self, int tensor, int field)
{
    return (const KlBounds *)self->fields->pdata[tensor] + field;
}

KlRange kl_survey_run(const KlSurvey *self, const KlSlideTask *slide)
{
    KlRange from = kl_survey_uniform(self, slide->from);
    KlRange run = { from.min, MAX(kl_survey_uniform(self, slide->to).max - 1, from.max) };

    return slide->step > 0 ? run : kl_range_negate(run);
}

void kl_survey_domain(const KlSurvey *self, const KlTask *task, KlRange positions[2])
{
    const KlMfgTensor *tensor = &self->program->tensors[task->tensor];

    for (int axis = 0; axis < 2; axis++) {
        if (!kl_task_fills_tensor(task))
            positions[axis] = (KlRange){ 0, 0 };
        else if (tensor->endless)
            positions[axis] = (KlRange){ -KL_ENDLESS_REACH, KL_ENDLESS_REACH };
        else
            positions[axis] =
                (KlRange){ 0, MAX(kl_survey_uniform(self, tensor->extents[axis]).max, 1) - 1 };
    }
}

/* One task on its way. A variable or an array has one interval for all that it ever holds. */
typedef struct {
    const KlSurvey *survey;
    const KlTask *task;
    const KlOp *ops;
    KlRange positions[2];
    KlBounds *values;
    struct {
        int got_in_round; /* of a variable */
        int depth;        /* at which it was declared */
    } * states;
    KlRange repeats[KL_MFG_MAX_NESTING + 2]; /* of each loop or branch around us */
    int depth, round;
    gboolean unsettled;
} Walk;

static void narrow_to(KlRange *range, KlRange other)
{
    *range = (KlRange){ MAX(range->min, other.min), MIN(range->max, other.max) };
}

static KlRange offset_from_operands(const KlOp *op, const KlBounds *a, const KlBounds *b, int axis)
{
    KlRange p = a->offset[axis];
    KlRange q = b->offset[axis];
    KlRange offset = kl_range_add(p, op->code == KL_OP_ADD ? b->range : kl_range_negate(b->range));

    if (op->code == KL_OP_ADD)
        narrow_to(&offset, kl_range_add(q, a->range));
    if (op->code == KL_OP_MIN)
        return (KlRange){ MIN(p.min, q.min), MIN(p.max, q.max) };
    if (op->code == KL_OP_MAX)
        return (KlRange){ MAX(p.min, q.min), MAX(p.max, q.max) };
    return op->code == KL_OP_LOOP ? (KlRange){ p.min, q.max - 1 } : offset;
}

static gboolean may_wrap(const Walk *self, const KlOp *op)
{
    KlRange a = self->values[op->operands[0]].range;
    KlRange b = self->values[op->operands[1]].range;

    return (op->code == KL_OP_ADD || op->code == KL_OP_SUB) &&
           !kl_range_within(kl_range_add(a, op->code == KL_OP_ADD ? b : kl_range_negate(b)),
                            G_MININT32, G_MAXINT32);
}

static void find_offsets(const Walk *self, const KlOp *op, KlBounds *value)
{
    gboolean follows = op->code == KL_OP_ADD || op->code == KL_OP_SUB || op->code == KL_OP_MIN ||
                       op->code == KL_OP_MAX || op->code == KL_OP_LOOP;

    for (int axis = 0; axis < 2; axis++) {
        KlRange offset = kl_range_add(value->range, kl_range_negate(self->positions[axis]));

        if (op->code == (axis ? KL_OP_Y : KL_OP_X))
            offset = (KlRange){ 0, 0 };
        else if (op->code == KL_OP_SELECT)
            narrow_to(&offset, value->offset[axis]);
        else if (follows && !may_wrap(self, op))
            narrow_to(&offset, offset_from_operands(op, &self->values[op->operands[0]],
                                                    &self->values[op->operands[1]], axis));
        value->offset[axis] = offset;
    }
}

static KlBounds read_element(const Walk *self, const KlOp *op)
{
    const KlMfgTensor *tensor = &self->survey->program->tensors[op->index];
    KlBounds bounds = *kl_survey_field(self->survey, op->index, op->word);
    KlRange x = self->values[op->operands[0]].range;
    KlRange y = self->values[op->operands[1]].range;

    if (tensor->table && kl_range_within(x, 0, indices_of_table(tensor, 0).max) &&
        kl_range_within(y, 0, indices_of_table(tensor, 1).max) &&
        (x.max - x.min + 1) * (y.max - y.min + 1) <= MAX_SCANNED_ELEMENTS)
        bounds = scan_table(tensor, x, y);
    bounds.tight = kl_bounds_are_exact(&bounds);
    return bounds;
}

static void assign(Walk *self, int variable, const KlBounds *value)
{
    KlBounds *held = &self->values[variable];

    if (!kl_bounds_include(held, value) || self->states[variable].got_in_round != self->round)
        return;
    self->unsettled = TRUE;
    if (self->round > PATIENT_ROUNDS)
        *held = kl_bounds_of_anything(self->ops[variable].is_float);
}

static void fold(Walk *self, const KlOp *op)
{
    KlBounds *held = &self->values[op->operands[0]];
    KlRange count = { 1, 1 };

    for (int depth = self->states[op->operands[0]].depth; depth < self->depth; depth++) {
        count.min = MIN(count.min * self->repeats[depth].min, 1e30);
        count.max = MIN(count.max * self->repeats[depth].max, 1e30);
    }
    *held = kl_bounds_fold(op->word, held, &self->values[op->operands[1]], count);
}

static void declare(Walk *self, int place)
{
    const KlOp *op = &self->ops[place];
    KlBounds *held = &self->values[place];

    self->states[place].depth = self->depth;
    if (self->round > MAX_ROUNDS)
        *held = kl_bounds_of_anything(op->is_float);
    else if (op->code == KL_OP_VARIABLE && !op->word)
        kl_bounds_include(held, &self->values[op->operands[0]]);
}

static KlBounds get(Walk *self, int variable)
{
    KlBounds value = self->values[variable];

    self->states[variable].got_in_round = self->round;
    if (kl_range_is_empty(value.range))
        return kl_bounds_of_anything(self->ops[variable].is_float);
    value.tight = FALSE;
    return value;
}

static void walk(Walk *self, int first, int end);

static void walk_inside(Walk *self, int opener, KlRange repeats)
{
    if (repeats.max <= 0)
        return;
    self->repeats[self->depth++] = repeats;
    walk(self, opener + 1, self->ops[opener].index);
    self->depth--;
}

static void walk_loop(Walk *self, int place)
{
    const KlOp *op = &self->ops[place];
    const KlBounds *from = &self->values[op->operands[0]];
    const KlBounds *to = &self->values[op->operands[1]];
    KlRange trips = kl_range_add(to->range, kl_range_negate(from->range));
    KlBounds counter = { { from->range.min, to->range.max - 1 } };

    for (int axis = 0; axis < 2; axis++)
        narrow_to(&trips, kl_range_add(to->offset[axis], kl_range_negate(from->offset[axis])));
    if (trips.max <= 0)
        return;
    counter.tight = from->tight && to->tight && trips.min > 0;
    find_offsets(self, op, &counter);
    self->values[place] = counter;
    walk_inside(self, place, (KlRange){ MAX(trips.min, 0), trips.max });
}

static void walk_choice(Walk *self, int place)
{
    KlRange condition = self->values[self->ops[place].operands[0]].range;
    gboolean always = condition.min > 0 || condition.max < 0;
    gboolean never = condition.min == 0 && condition.max == 0;

    walk_inside(self, place, (KlRange){ always, !never });
    walk_inside(self, self->ops[place].index, (KlRange){ never, !always });
}

static KlBounds value_of(Walk *self, const KlOp *op)
{
    const KlBounds *operands[3] = { 0 };

    switch (op->code) {
    case KL_OP_CONSTANT:
        return kl_bounds_of_word(op->constant, op->is_float);
    case KL_OP_GLOBAL:
        return *kl_survey_slot(self->survey, op->index);
    case KL_OP_X:
    case KL_OP_Y:
        return (KlBounds){ self->positions[op->code == KL_OP_Y], .tight = TRUE };
    case KL_OP_READ:
        return read_element(self, op);
    case KL_OP_GET:
    case KL_OP_GET_AT:
        return get(self, op->operands[0]);
    case KL_OP_WRITE:
    case KL_OP_EXPORT:
        return self->values[op->operands[0]];
    default:
        for (int k = 0; k < kl_pure_ops[op->code].n_operands; k++)
            operands[k] = &self->values[op->operands[k]];
        return kl_bounds_compute(op->code, operands, self->task->kind == KL_TASK_SETUP);
    }
}

static void walk(Walk *self, int first, int end)
{
    for (int place = first; place < end; place++) {
        const KlOp *op = &self->ops[place];

        if (op->code == KL_OP_LOOP || op->code == KL_OP_IF) {
            (op->code == KL_OP_LOOP ? walk_loop : walk_choice)(self, place);
            place = kl_code_end_of(self->task->body, place);
        } else if (op->code == KL_OP_VARIABLE || op->code == KL_OP_ARRAY) {
            declare(self, place);
        } else if (op->code == KL_OP_FOLD) {
            fold(self, op);
        } else if (kl_op_assigns(op)) {
            assign(self, op->operands[0],
                   &self->values[op->operands[op->code == KL_OP_SET ? 1 : 2]]);
        } else {
            self->values[place] = value_of(self, op);
            if (!op->is_float)
                find_offsets(self, op, &self->values[place]);
        }
    }
}

KlBounds *kl_survey_task(const KlSurvey *self, const KlTask *task, const KlRange *positions)
{
    int count = task->body.n_ops;
    Walk state = { self, task, task->body.ops, .values = g_new(KlBounds, count) };

    state.states = g_malloc0_n(count, sizeof *state.states);
    if (positions)
        memcpy(state.positions, positions, sizeof state.positions);
    else
        kl_survey_domain(self, task, state.positions);
    for (int place = 0; place < count; place++)
        state.values[place] = (KlBounds){ KL_RANGE_EMPTY };
    do {
        state.round++;
        state.unsettled = FALSE;
        walk(&state, 0, count);
        /* A folded variable starts afresh in each round. */
        for (int place = 0; state.unsettled && place < count; place++) {
            if (state.ops[place].code == KL_OP_FOLD)
                state.values[state.ops[place].operands[0]] = (KlBounds){ KL_RANGE_EMPTY };
        }
    } while (state.unsettled);
    g_free(state.states);
    return state.values;
}

/* The pass "storage" may have learnt more from its cases than one survey can. */
static void set_field(KlSurvey *self, int tensor, int index, KlBounds bounds)
{
    KlField field = self->program->tensors[tensor].fields[index];

    if (field.bits < 32)
        bounds.range = kl_range_clamp(
            bounds.range, (KlRange){ field.bias, field.bias + ldexp(1, field.bits) - 1 });
    ((KlBounds *)self->fields->pdata[tensor])[index] = bounds;
}

static void survey_slide(KlSurvey *self, const KlTask *task)
{
    const KlSlideTask *slide = &task->slide;
    KlRange length = kl_range_add(kl_survey_uniform(self, slide->to),
                                  kl_range_negate(kl_survey_uniform(self, slide->from)));
    KlBounds zero = kl_bounds_of_word((KlWord){ 0 }, FALSE);

    for (int i = 0; i < self->program->tensors[task->tensor].n_fields; i++) {
        KlBounds bounds = *kl_survey_field(self, slide->source, i);

        if (slide->fold == KL_OP_ADD || slide->fold == KL_OP_ADD_F)
            bounds = kl_bounds_fold(slide->fold, &zero, &bounds,
                                    (KlRange){ MAX(length.min, 1), MAX(length.max, 1) });
        set_field(self, task->tensor, i, bounds);
    }
}

void kl_survey_advance(KlSurvey *self, int end)
{
    catch_up(self);
    for (; self->surveyed < end; self->surveyed++) {
        const KlTask *task = &self->program->tasks[self->surveyed];
        g_autofree KlBounds *values = kl_survey_task(self, task, NULL);

        if (task->kind == KL_TASK_SLIDE)
            survey_slide(self, task);
        for (int place = 0; place < task->body.n_ops; place++) {
            const KlOp *op = &task->body.ops[place];

            if (op->code == KL_OP_WRITE)
                set_field(self, task->tensor, op->word, values[place]);
            else if (op->code == KL_OP_EXPORT && !slot_at(self, op->index)->given)
                slot_at(self, op->index)->bounds = values[place];
        }
    }
}
