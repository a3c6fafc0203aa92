/* Makes a loop that moves with the element count from zero, the same for all elements:
 *
 *     for i in x - r ..< x + r + 1            for k in 0 ..< 2 r + 1, with i = x - r + k
 *     for i in max(x - r, 0) ..< x + r + 1    the same, but a term counts only if i >= 0
 *
 * Neighbours then run in step, and the loop may turn out to be a window. */
#include "mfg/ir/linear.h"
#include "mfg/passes/rewrite.h"

#define MAX_BOUND 0x1p29
#define MAX_OFFSET 0x1p16

typedef struct {
    int moving; /* the bound, if it were not cut */
    int cut;    /* where it is cut off, or KL_NO_OPERAND */
} Bound;

typedef struct {
    int guard; /* whether the terms count, in the loop that is being built; or KL_NO_OPERAND */
    int loop;  /* the old place of that loop */
} Guard;

/* A bound may be a moving value, cut by @cutter with a fixed one, plus a constant. */
static Bound split_bound(KlRewrite *self, int place, KlOpcode cutter)
{
    const KlOp *ops = self->old.ops;
    KlBuilder *b = self->builder;
    Bound whole = { self->ids[place], KL_NO_OPERAND };
    int extra = kl_build_int(b, 0);

    if (ops[place].code == KL_OP_ADD && kl_op_is_int(&ops[ops[place].operands[1]], 1)) {
        extra = kl_rewrite_operand(self, place, 1);
        place = ops[place].operands[0];
    }
    for (int k = 0; ops[place].code == cutter && k < 2; k++) {
        const KlBounds *moving = &self->bounds[ops[place].operands[k]];
        int cut = ops[place].operands[1 - k];

        if (!ops[cut].varies && kl_range_within(self->bounds[cut].range, -MAX_BOUND, MAX_BOUND) &&
            (kl_range_within(moving->offset[0], -MAX_OFFSET, MAX_OFFSET) ||
             kl_range_within(moving->offset[1], -MAX_OFFSET, MAX_OFFSET)))
            return (Bound){ kl_build2(b, KL_OP_ADD, kl_rewrite_operand(self, place, k), extra),
                            kl_build2(b, KL_OP_ADD, self->ids[cut], extra) };
    }
    return whole;
}

/* Whether extra trips of the loop can be made harmless, by changing the terms of its folds. */
static gboolean only_folds(KlCode code, int loop)
{
    for (const KlOp *op = &code.ops[loop]; op < &code.ops[code.ops[loop].index]; op++) {
        if (kl_op_assigns(op) && op->code != KL_OP_FOLD && op->operands[0] < loop)
            return FALSE;
    }
    return TRUE;
}

static int both(KlBuilder *b, int so_far, int condition)
{
    return so_far == KL_NO_OPERAND ? condition : kl_build2(b, KL_OP_AND, so_far, condition);
}

/* The axis that @bound moves along, one for one, and in @offset its distance from there; or -1. */
static int find_axis(KlBuilder *b, int bound, int *offset)
{
    for (int axis = 0; axis < 2; axis++) {
        if ((*offset = kl_build_difference(b, bound, kl_build_position(b, axis), G_MAXUINT)) !=
            KL_NO_OPERAND)
            return axis;
    }
    return -1;
}

/* Leaves out the trips that count for no element, or a wide window would be slow on a small image.
 */
static gboolean trim_trips(KlRewrite *self, Bound from, Bound to, int trips[2])
{
    KlBuilder *b = self->builder;
    const KlMfgTensor *own = &self->edit->program->tensors[kl_edit_task(self->edit)->tensor];
    int offset = KL_NO_OPERAND;
    int axis = find_axis(b, from.moving, &offset);

    if (axis < 0 || kl_survey_uniform(self->edit->survey, own->extents[axis]).max > MAX_BOUND)
        return FALSE;
    if (from.cut != KL_NO_OPERAND) {
        int last_start = kl_build2(b, KL_OP_ADD, kl_build_uniform(b, own->extents[axis]),
                                   kl_build_with(b, offset, KL_OP_SUB, 1));

        trips[0] = kl_build_with(b, kl_build2(b, KL_OP_SUB, from.cut, last_start), KL_OP_MAX, 0);
    }
    if (to.cut != KL_NO_OPERAND)
        trips[1] = kl_build2(b, KL_OP_MIN, trips[1], kl_build2(b, KL_OP_SUB, to.cut, offset));
    return TRUE;
}

static gboolean restart_loop(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    GArray *guards = self->data;
    KlBuilder *b = self->builder;
    Bound from = split_bound(self, op->operands[0], KL_OP_MAX);
    Bound to = split_bound(self, op->operands[1], KL_OP_MIN);
    int trips[] = { kl_build_int(b, 0), kl_build_difference(b, to.moving, from.moving, G_MAXUINT) };
    Guard guard = { KL_NO_OPERAND, place };

    if (trips[1] == KL_NO_OPERAND || !kl_builder_op(b, from.moving)->varies ||
        !kl_range_within(kl_rewrite_operand_range(self, place, 0), -MAX_BOUND, MAX_BOUND) ||
        !kl_range_within(kl_rewrite_operand_range(self, place, 1), -MAX_BOUND, MAX_BOUND))
        return FALSE;
    if ((from.cut != KL_NO_OPERAND || to.cut != KL_NO_OPERAND) &&
        !(only_folds(self->old, place) && trim_trips(self, from, to, trips)))
        return FALSE;

    int index = kl_build2(b, KL_OP_ADD, from.moving,
                          kl_rewrite_begin_loop(self, place, trips[0], trips[1]));

    /* An extra trip repeats the nearest real one, so it reads nothing new. */
    self->ids[place] = index;
    if (from.cut != KL_NO_OPERAND) {
        guard.guard = kl_build2(b, KL_OP_AT_MOST, from.cut, index);
        self->ids[place] = kl_build2(b, KL_OP_MAX, self->ids[place], from.cut);
    }
    if (to.cut != KL_NO_OPERAND) {
        guard.guard = both(b, guard.guard, kl_build2(b, KL_OP_LESS, index, to.cut));
        self->ids[place] =
            kl_build2(b, KL_OP_MIN, self->ids[place], kl_build_with(b, to.cut, KL_OP_SUB, 1));
    }
    g_array_append_val(guards, guard);
    kl_rewrite_inside(self, place);
    g_array_set_size(guards, guards->len - 1);
    kl_rewrite_end_loop(self, place);
    return TRUE;
}

static gboolean visit(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    const GArray *guards = self->data;

    if (op->code != KL_OP_FOLD)
        return op->code == KL_OP_LOOP && op->varies & (KL_VARIES_X | KL_VARIES_Y) &&
               restart_loop(self, place);

    int term = kl_rewrite_operand(self, place, 1);
    int nothing = kl_build_constant(self->builder, kl_fold_identity(op->word),
                                    kl_pure_ops[op->word].is_float);

    for (guint i = guards->len; i-- > 0;) {
        Guard guard = g_array_index(guards, Guard, i);

        if (guard.guard != KL_NO_OPERAND && op->operands[0] < guard.loop)
            term = kl_build_select(self->builder, guard.guard, term, nothing);
    }
    kl_rewrite_fold(self, op->operands[0], op->word, term);
    return TRUE;
}

static gboolean has_moving_loop(KlCode code)
{
    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (op->code == KL_OP_LOOP && op->varies & (KL_VARIES_X | KL_VARIES_Y))
            return TRUE;
    }
    return FALSE;
}

void kl_pass_loops(KlEdit *edit)
{
    if (!has_moving_loop(kl_edit_task(edit)->body))
        return;

    g_autofree KlBounds *bounds = kl_edit_survey(edit);
    g_autoptr(GArray) guards = g_array_new(FALSE, FALSE, sizeof(Guard));

    kl_rewrite_task(edit, bounds, visit, guards);
    kl_pass_ranges(edit);
}
