/* A term may not slide, though its parts do. The sum of left + right is two sums; that of a
 * neighbour times a factor is the factor times one; and a choice that the loop does not change can
 * be made after it. This gives each such part a fold of its own, for the pass "windows". */
#include "mfg/passes/shifts.h"

enum {
    MAX_PARTS = 32,
    MAX_VISITS = 64,
};

typedef struct {
    const KlShifts *shifts;
    KlCode code;
    const KlBounds *bounds;
    int loop;
    gboolean *chosen; /* for each place: a fold that is taken apart */
    struct {
        int place;
        KlOpcode fold;
        int variable, outcome; /* new values */
    } parts[MAX_PARTS];
    int n_parts;
    int visits;
} Split;

typedef enum {
    WHOLE, /* it does not come apart */
    STILL,
    SHIFTED,
    JOINED, /* both operands are terms */
    SCALED, /* one is, and the other is still */
    CHOSEN,
} Shape;

/* A factor that may be infinite or NaN would spoil other sums than it did. */
static gboolean is_factor(const Split *self, const KlOp *op, int side)
{
    const KlBounds *bounds = &self->bounds[op->operands[side]];

    if (op->operands[side] >= self->loop)
        return FALSE;
    if (op->code == KL_OP_DIV_F &&
        (side == 0 || (bounds->range.min <= 0 && bounds->range.max >= 0)))
        return FALSE;
    return !bounds->may_be_nan && isfinite(bounds->range.min) && isfinite(bounds->range.max);
}

static Shape shape_of(const Split *self, int place, KlOpcode fold)
{
    const KlOp *op = &self->code.ops[place];
    KlShift shift = kl_shifts_get(self->shifts, place);
    gboolean sums = fold == KL_OP_ADD || fold == KL_OP_ADD_F;

    if (place < self->loop)
        return STILL;
    if (kl_shift_moves(&shift))
        return SHIFTED;
    if (op->code == fold || (sums && (op->code == KL_OP_SUB || op->code == KL_OP_SUB_F)))
        return JOINED;
    if ((op->code == KL_OP_SELECT || op->code == KL_OP_SELECT_F) && op->operands[0] < self->loop)
        return CHOSEN;
    if (sums && (op->code == KL_OP_MUL || op->code == KL_OP_MUL_F || op->code == KL_OP_DIV_F) &&
        (is_factor(self, op, 0) || is_factor(self, op, 1)))
        return SCALED;
    return WHOLE;
}

/* Whether operand @k of a term of this @shape is a term too. */
static gboolean is_term(const Split *self, const KlOp *op, Shape shape, int k)
{
    return shape == JOINED || (shape == CHOSEN && k > 0) ||
           (shape == SCALED && op->operands[k] >= self->loop);
}

static int find_part(const Split *self, int place, KlOpcode fold)
{
    int i = 0;

    while (i < self->n_parts && (self->parts[i].place != place || self->parts[i].fold != fold))
        i++;
    return i;
}

static gboolean comes_apart(Split *self, int place, KlOpcode fold)
{
    const KlOp *op = &self->code.ops[place];
    Shape shape = shape_of(self, place, fold);

    if (shape == WHOLE || ++self->visits > MAX_VISITS)
        return FALSE;
    if (shape == SHIFTED && find_part(self, place, fold) == self->n_parts) {
        if (self->n_parts == MAX_PARTS)
            return FALSE;
        self->parts[self->n_parts].place = place;
        self->parts[self->n_parts++].fold = fold;
    }
    for (int k = 0; k < kl_op_count_operands(op); k++) {
        if (is_term(self, op, shape, k) && !comes_apart(self, op->operands[k], fold))
            return FALSE;
    }
    return TRUE;
}

/* The fold of the term at @place over the whole loop. */
static int build_outcome(KlRewrite *self, int place, KlOpcode fold)
{
    const Split *split = self->data;
    const KlOp *op = &self->old.ops[place];
    Shape shape = shape_of(split, place, fold);
    int operands[3] = { KL_NO_OPERAND, KL_NO_OPERAND, KL_NO_OPERAND };

    if (shape == STILL)
        return kl_rewrite_repeat(self, split->loop, fold, self->ids[place]);
    if (shape == SHIFTED)
        return split->parts[find_part(split, place, fold)].outcome;
    for (int k = 0; k < kl_op_count_operands(op); k++)
        operands[k] = is_term(split, op, shape, k) ? build_outcome(self, op->operands[k], fold)
                                                   : kl_rewrite_operand(self, place, k);
    return kl_build3(self->builder, op->code, operands[0], operands[1], operands[2]);
}

static gboolean visit(KlRewrite *self, int place)
{
    Split *split = self->data;
    const KlOp *loop = &self->old.ops[place];
    KlBuilder *b = self->builder;

    if (place != split->loop)
        return split->chosen[place];
    for (int i = 0; i < split->n_parts; i++) {
        KlOpcode fold = split->parts[i].fold;

        split->parts[i].variable = kl_build_variable(
            b, kl_build_constant(b, kl_fold_identity(fold), kl_pure_ops[fold].is_float));
    }
    kl_rewrite_begin_loop(self, place, kl_rewrite_operand(self, place, 0),
                          kl_rewrite_operand(self, place, 1));
    kl_rewrite_inside(self, place);
    for (int i = 0; i < split->n_parts; i++)
        kl_build_fold(b, split->parts[i].variable, split->parts[i].fold,
                      self->ids[split->parts[i].place]);
    kl_rewrite_end_loop(self, place);
    for (int i = 0; i < split->n_parts; i++)
        split->parts[i].outcome = kl_build_get(b, split->parts[i].variable);
    for (const KlOp *op = loop; op < &self->old.ops[loop->index]; op++) {
        if (split->chosen[op - self->old.ops])
            kl_rewrite_fold(
                self, op->operands[0], op->word,
                kl_rewrite_unless_empty(self, place, op->word,
                                        build_outcome(self, op->operands[1], op->word)));
    }
    return TRUE;
}

gboolean kl_split_terms(KlEdit *edit, const KlBounds *bounds, const KlShifts *shifts, int loop)
{
    KlCode code = kl_edit_task(edit)->body;
    g_autofree gboolean *chosen = g_new0(gboolean, code.n_ops);
    Split split = { shifts, code, bounds, loop, chosen };
    gboolean any = FALSE;

    for (int place = loop + 1; place < code.ops[loop].index; place++) {
        const KlOp *op = &code.ops[place];
        int n_parts = split.n_parts;

        if (op->code == KL_OP_LOOP || op->code == KL_OP_IF)
            place = kl_code_end_of(code, place);
        if (op->code != KL_OP_FOLD)
            continue;
        split.visits = 0;
        chosen[place] = comes_apart(&split, op->operands[1], op->word);
        split.n_parts = chosen[place] ? split.n_parts : n_parts;
        any |= chosen[place];
    }
    if (any) {
        kl_rewrite_task(edit, bounds, visit, &split);
        kl_rewrite_task(edit, NULL, NULL, NULL);
    }
    return any;
}
