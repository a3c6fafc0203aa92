#include "mfg/passes/rewrite.h"

enum {
    MAX_TRACKED_ELEMENTS = 256
};

typedef struct KlHeld {
    int depth;     /* of new loops and branches, where it was declared */
    int value;     /* of a variable; or the new variable, if it is real */
    gboolean real; /* for as long as a loop or a choice that changes it lasts */
    int *elements; /* of a small array: each one's value, or KL_NO_OPERAND */
} KlHeld;

gboolean kl_rewrite_replace(KlRewrite *self, int place, int id)
{
    if (id == KL_NO_OPERAND)
        return FALSE;

    KlOp *op = kl_builder_op(self->builder, id);

    if (!op->name && op->code != KL_OP_CONSTANT)
        op->name = self->old.ops[place].name;
    self->ids[place] = id;
    return TRUE;
}

static void forget_elements(KlRewrite *self, int array)
{
    for (int i = 0; self->held[array].elements && i < self->old.ops[array].index; i++)
        self->held[array].elements[i] = KL_NO_OPERAND;
}

static void make_real(KlRewrite *self, int variable)
{
    KlHeld *held = &self->held[variable];
    KlOp op = self->old.ops[variable];

    op.operands[0] = held->value;
    held->value = kl_build_op(self->builder, op, 1);
    held->real = TRUE;
}

/* On the way into the loop or the choice at @place, and on the way out. */
static void cross(KlRewrite *self, int place, gboolean entering)
{
    int end = kl_code_end_of(self->old, place);

    self->depth -= !entering;
    for (const KlOp *op = &self->old.ops[place]; op < &self->old.ops[end]; op++) {
        int target = op->operands[0];

        if (!kl_op_assigns(op) || target > place || self->held[target].depth != self->depth)
            continue;
        if (op->code == KL_OP_SET_AT) {
            forget_elements(self, target);
        } else if (entering && !self->held[target].real) {
            make_real(self, target);
        } else if (!entering && self->held[target].real) {
            self->held[target].value = kl_build_get(self->builder, self->held[target].value);
            self->held[target].real = FALSE;
        }
    }
    self->depth += entering;
}

static void visit_range(KlRewrite *self, int first, int end)
{
    for (int place = first; place < end && !self->stopped; place++) {
        KlOpcode code = self->old.ops[place].code;

        if (!self->visit || !self->visit(self, place))
            kl_rewrite_copy(self, place);
        if (code == KL_OP_LOOP || code == KL_OP_IF)
            place = kl_code_end_of(self->old, place);
    }
}

void kl_rewrite_inside(KlRewrite *self, int place)
{
    visit_range(self, place + 1, self->old.ops[place].index);
}

void kl_rewrite_contents(KlRewrite *self, int place)
{
    kl_rewrite_inside(self, place);
    if (self->old.ops[place].code == KL_OP_IF)
        kl_rewrite_inside(self, self->old.ops[place].index);
}

int kl_rewrite_begin_loop(KlRewrite *self, int place, int from, int to)
{
    cross(self, place, TRUE);
    kl_rewrite_replace(self, place, kl_build_loop(self->builder, from, to));
    kl_builder_op(self->builder, self->ids[place])->word = self->old.ops[place].word;
    return self->ids[place];
}

void kl_rewrite_end_loop(KlRewrite *self, int place)
{
    kl_build_end_loop(self->builder);
    cross(self, place, FALSE);
}

static void copy_choice(KlRewrite *self, int place)
{
    int condition = kl_rewrite_operand(self, place, 0);
    const KlOp *test = kl_builder_op(self->builder, condition);
    int openers[] = { place, self->old.ops[place].index };
    KlBlock *branches[2];

    if (test->code == KL_OP_CONSTANT) {
        kl_rewrite_inside(self, openers[test->constant.i == 0]);
        return;
    }
    cross(self, place, TRUE);
    for (int i = 0; i < 2; i++) {
        kl_build_branch(self->builder);
        kl_rewrite_inside(self, openers[i]);
        branches[i] = kl_build_end_branch(self->builder);
    }
    kl_build_choice(self->builder, condition, branches[0], branches[1], NULL, NULL, 0);
    cross(self, place, FALSE);
}

void kl_rewrite_fold(KlRewrite *self, int variable, KlOpcode code, int term)
{
    KlHeld *held = &self->held[variable];

    if (held->real)
        kl_build_fold(self->builder, held->value, code, term);
    else
        held->value = kl_build2(self->builder, code, held->value, term);
}

int kl_rewrite_repeat(KlRewrite *self, int loop, KlOpcode code, int term)
{
    KlBuilder *b = self->builder;
    int trips = kl_build2(b, KL_OP_SUB, kl_rewrite_operand(self, loop, 1),
                          kl_rewrite_operand(self, loop, 0));

    if (code == KL_OP_ADD_F)
        return kl_build2(b, KL_OP_MUL_F, term, kl_build1(b, KL_OP_TO_FLOAT, trips));
    return code == KL_OP_ADD ? kl_build2(b, KL_OP_MUL, term, trips) : term;
}

int kl_rewrite_unless_empty(KlRewrite *self, int loop, KlOpcode code, int value)
{
    KlBuilder *b = self->builder;

    if (kl_rewrite_operand_range(self, loop, 0).max < kl_rewrite_operand_range(self, loop, 1).min)
        return value;
    return kl_build_select(
        b,
        kl_build2(b, KL_OP_LESS, kl_rewrite_operand(self, loop, 0),
                  kl_rewrite_operand(self, loop, 1)),
        value, kl_build_constant(b, kl_fold_identity(code), kl_pure_ops[code].is_float));
}

int kl_rewrite_variable(const KlRewrite *self, int variable)
{
    return self->held[variable].real ? self->held[variable].value : KL_NO_OPERAND;
}

static void copy_variable_op(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    KlHeld *held = &self->held[op->code == KL_OP_VARIABLE ? place : op->operands[0]];

    if (op->code == KL_OP_VARIABLE)
        *held = (KlHeld){ self->depth, kl_rewrite_operand(self, place, 0) };
    else if (op->code == KL_OP_GET)
        kl_rewrite_replace(self, place,
                           held->real ? kl_build_get(self->builder, held->value) : held->value);
    else if (op->code == KL_OP_FOLD)
        kl_rewrite_fold(self, op->operands[0], op->word, kl_rewrite_operand(self, place, 1));
    else if (held->real)
        kl_build_set(self->builder, held->value, kl_rewrite_operand(self, place, 1));
    else
        held->value = kl_rewrite_operand(self, place, 1);
}

static int copy_as_it_is(KlRewrite *self, int place)
{
    KlOp op = self->old.ops[place];
    int count = kl_op_count_operands(&op);

    for (int k = 0; k < count; k++)
        op.operands[k] = self->ids[op.operands[k]];
    if (kl_op_is_pure(op.code))
        return kl_build3(self->builder, op.code, op.operands[0], op.operands[1], op.operands[2]);
    if (op.code == KL_OP_CONSTANT)
        return kl_build_constant(self->builder, op.constant, op.is_float);
    if (op.code == KL_OP_GLOBAL)
        return kl_build_global(self->builder, op.index, op.is_float, NULL);
    if (op.code == KL_OP_X || op.code == KL_OP_Y)
        return kl_build_position(self->builder, op.code == KL_OP_Y);
    return kl_build_op(self->builder, op, count);
}

static void declare_array(KlRewrite *self, int place)
{
    KlHeld *held = &self->held[place];

    held->depth = self->depth;
    if (!held->elements && self->old.ops[place].index <= MAX_TRACKED_ELEMENTS)
        held->elements = g_new(int, self->old.ops[place].index);
    forget_elements(self, place);
    self->ids[place] = copy_as_it_is(self, place);
}

/* The array is always set, too. If nothing gets from it in the end, the builder drops that. */
static void copy_array_op(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    const KlHeld *held = &self->held[op->operands[0]];
    const KlOp *index = kl_builder_op(self->builder, kl_rewrite_operand(self, place, 1));
    int *element = held->elements && index->code == KL_OP_CONSTANT &&
                           (guint)index->constant.i < (guint)self->old.ops[op->operands[0]].index
                       ? &held->elements[index->constant.i]
                       : NULL;

    if (op->code == KL_OP_GET_AT && element && *element != KL_NO_OPERAND) {
        self->ids[place] = *element;
        return;
    }
    self->ids[place] = copy_as_it_is(self, place);
    if (op->code == KL_OP_SET_AT && element && held->depth == self->depth)
        *element = kl_rewrite_operand(self, place, 2);
    else if (op->code == KL_OP_SET_AT)
        forget_elements(self, op->operands[0]);
}

void kl_rewrite_copy(KlRewrite *self, int place)
{
    KlOpcode code = self->old.ops[place].code;

    if (code == KL_OP_LOOP) {
        kl_rewrite_begin_loop(self, place, kl_rewrite_operand(self, place, 0),
                              kl_rewrite_operand(self, place, 1));
        kl_rewrite_inside(self, place);
        kl_rewrite_end_loop(self, place);
    } else if (code == KL_OP_IF) {
        copy_choice(self, place);
    } else if (code >= KL_OP_VARIABLE && code <= KL_OP_FOLD) {
        copy_variable_op(self, place);
    } else if (code == KL_OP_ARRAY) {
        declare_array(self, place);
    } else if (code == KL_OP_GET_AT || code == KL_OP_SET_AT) {
        copy_array_op(self, place);
    } else {
        kl_rewrite_replace(self, place, copy_as_it_is(self, place));
    }
}

KlCode kl_rewrite(KlEdit *edit, KlCode old, const KlBounds *bounds, KlVisit visit, void *data)
{
    g_autoptr(KlBuilder) builder = kl_builder_new(NULL);
    g_autofree int *ids = g_new0(int, old.n_ops);
    g_autofree KlHeld *held = g_new0(KlHeld, old.n_ops);
    KlRewrite self = { edit, old, bounds, visit, data, builder, ids, .held = held };

    kl_builder_begin_task(builder, (KlSpan){ 0 });
    visit_range(&self, 0, old.n_ops);
    for (int place = 0; place < old.n_ops; place++)
        g_free(held[place].elements);
    return kl_builder_end_task(builder, edit->arena);
}

void kl_rewrite_task(KlEdit *edit, const KlBounds *bounds, KlVisit visit, void *data)
{
    KlCode body = kl_rewrite(edit, kl_edit_task(edit)->body, bounds, visit, data);

    kl_edit_task(edit)->body = body;
}
