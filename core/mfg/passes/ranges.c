/* Takes out what the ranges of values make needless: a clamp that never bites, a branch that is
 * never taken, a conversion's care for numbers that cannot occur. It also puts clamps that were
 * written by hand into the reads that they guard, where an interior can do without them. */
#include "mfg/passes/rewrite.h"

/* An innermost loop of no more trips than this need not ask whether it should stop. */
#define SHORT_LOOP 4096

static gboolean is_extent(const KlOp *op, KlUniform extent)
{
    return extent.slot < 0 ? kl_op_is_int(op, extent.constant.i)
                           : op->code == KL_OP_GLOBAL && op->index == extent.slot;
}

/* Whether the value at @place is @extent - 1. */
static gboolean is_last_index(KlCode code, int place, KlUniform extent)
{
    const KlOp *op = &code.ops[place];

    return (extent.slot < 0 && kl_op_is_int(op, extent.constant.i - 1)) ||
           (op->code == KL_OP_SUB && is_extent(&code.ops[op->operands[0]], extent) &&
            kl_op_is_int(&code.ops[op->operands[1]], 1));
}

/* Whether the value at @place is less than @extent: being no more than x, it may be so because the
 * task's own tensor has that extent. */
static gboolean is_below(const KlRewrite *self, int place, KlUniform extent)
{
    const KlTask *task = kl_edit_task(self->edit);
    const KlMfgTensor *own = &self->edit->program->tensors[task->tensor];

    for (int axis = 0; task->kind == KL_TASK_KERNEL && !own->endless && axis < 2; axis++) {
        if (kl_uniform_equal(own->extents[axis], extent) &&
            self->bounds[place].offset[axis].max <= 0)
            return TRUE;
    }
    return self->bounds[place].range.max < kl_survey_uniform(self->edit->survey, extent).min;
}

/* The place of what the index at @place clamps to a tensor of this @extent; or -1 if it may lie
 * outside the tensor. */
static int strip_clamp(const KlRewrite *self, int place, KlUniform extent)
{
    gboolean has_floor = FALSE;
    gboolean has_ceiling = FALSE;

    for (int step = 0; step < 2; step++) {
        const KlOp *op = &self->old.ops[place];

        for (int k = 0; k < 2 && (op->code == KL_OP_MIN || op->code == KL_OP_MAX); k++) {
            if (op->code == KL_OP_MAX ? kl_op_is_int(&self->old.ops[op->operands[k]], 0)
                                      : is_last_index(self->old, op->operands[k], extent)) {
                *(op->code == KL_OP_MAX ? &has_floor : &has_ceiling) = TRUE;
                place = op->operands[1 - k];
                break;
            }
        }
    }
    return (has_floor || self->bounds[place].range.min >= 0) &&
                   (has_ceiling || is_below(self, place, extent))
               ? place
               : -1;
}

static int simplify_read(KlRewrite *self, const KlOp *op)
{
    const KlMfgTensor *tensor = &self->edit->program->tensors[op->index];
    int at[2];

    for (int axis = 0; axis < 2; axis++) {
        int bare =
            tensor->endless ? -1 : strip_clamp(self, op->operands[axis], tensor->extents[axis]);

        if (bare < 0 && op->edge == KL_EDGE_RUN_ON)
            return KL_NO_OPERAND;
        at[axis] = self->ids[bare < 0 ? op->operands[axis] : bare];
    }
    return kl_build_read(self->builder, self->edit->program, op->index, op->word, at,
                         KL_EDGE_CLAMP);
}

/* Whether the value at @a is never more than that at @b. */
static gboolean is_at_most(const KlRewrite *self, int a, int b)
{
    const KlMfgTensor *own = &self->edit->program->tensors[kl_edit_task(self->edit)->tensor];
    const KlBounds *low = &self->bounds[a];
    const KlBounds *high = &self->bounds[b];

    if (self->old.ops[a].is_float)
        return low->range.max <= high->range.min && !low->may_be_nan && !high->may_be_nan;
    for (int axis = 0; !own->endless && axis < 2; axis++) {
        if (is_last_index(self->old, b, own->extents[axis]) &&
            is_below(self, a, own->extents[axis]))
            return TRUE;
    }
    return low->range.max <= high->range.min;
}

/* (v × 257) >> 8 is v, for a byte. */
static int undo_widening(const KlRewrite *self, int place)
{
    const KlOp *ops = self->old.ops;
    const KlOp *product = &ops[ops[place].operands[0]];

    if (kl_op_is_int(&ops[ops[place].operands[1]], 8) && product->code == KL_OP_MUL &&
        kl_op_is_int(&ops[product->operands[1]], 257) &&
        kl_range_within(self->bounds[product->operands[0]].range, 0, 255))
        return self->ids[product->operands[0]];
    return KL_NO_OPERAND;
}

/* f32(x) + f32(i) is f32(x + i), in which a window can be seen. For a pixel's channels, it
 * would only add a conversion. */
static int add_as_integers(KlRewrite *self, int place)
{
    const KlOp *ops = self->old.ops;
    int integers[2];

    for (int k = 0; k < 2; k++) {
        const KlOp *side = &ops[ops[place].operands[k]];

        if (side->code != KL_OP_TO_FLOAT || side->varies & KL_VARIES_TENSOR ||
            !kl_range_within(kl_rewrite_operand_range(self, place, k), -0x1p23, 0x1p23))
            return KL_NO_OPERAND;
        integers[k] = self->ids[side->operands[0]];
    }
    return kl_build1(self->builder, KL_OP_TO_FLOAT,
                     kl_build2(self->builder,
                               ops[place].code == KL_OP_ADD_F ? KL_OP_ADD : KL_OP_SUB, integers[0],
                               integers[1]));
}

static int simplify_pure(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    const KlBounds *a = &self->bounds[op->operands[0]];
    KlRange b = op->operands[1] == KL_NO_OPERAND ? (KlRange){ 0, G_MAXINT32 }
                                                 : kl_rewrite_operand_range(self, place, 1);

    switch (op->code) {
    case KL_OP_MIN:
    case KL_OP_MIN_F:
    case KL_OP_MAX:
    case KL_OP_MAX_F:
        for (int low = 0; low < 2; low++) {
            if (is_at_most(self, op->operands[low], op->operands[1 - low]))
                return kl_rewrite_operand(
                    self, place, op->code == KL_OP_MIN || op->code == KL_OP_MIN_F ? low : 1 - low);
        }
        return KL_NO_OPERAND;
    case KL_OP_AND:
        return b.min == b.max && kl_range_within(a->range, 0, b.max) &&
                       ((guint)b.max & ((guint)b.max + 1)) == 0
                   ? kl_rewrite_operand(self, place, 0)
                   : KL_NO_OPERAND;
    case KL_OP_ADD_F:
    case KL_OP_SUB_F:
        return add_as_integers(self, place);
    case KL_OP_SHR:
        return undo_widening(self, place);
    case KL_OP_TO_INT:
    case KL_OP_TO_SMALL:
        return !a->may_be_nan && a->range.max < b.max + 1 &&
                       a->range.min > (op->code == KL_OP_TO_INT ? G_MININT32 : -1)
                   ? kl_build1(self->builder, KL_OP_FIT_INT, kl_rewrite_operand(self, place, 0))
                   : KL_NO_OPERAND;
    default:
        return KL_NO_OPERAND;
    }
}

static gboolean simplify_loop(KlRewrite *self, int place)
{
    KlRange counter = self->bounds[place].range;

    if (kl_range_is_empty(counter))
        return TRUE;
    kl_rewrite_copy(self, place);
    kl_builder_op(self->builder, self->ids[place])->word =
        counter.max - counter.min < SHORT_LOOP &&
        !kl_code_has((KlCode){ &self->old.ops[place + 1], self->old.ops[place].index - place },
                     KL_OP_LOOP);
    return TRUE;
}

static gboolean visit(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    const KlBounds *bounds = &self->bounds[place];

    if (op->code == KL_OP_LOOP)
        return simplify_loop(self, place);
    if (op->code > KL_OP_READ || kl_range_is_empty(bounds->range))
        return FALSE;
    /* A float that is zero has a sign, which its range does not tell. */
    if (kl_bounds_are_exact(bounds) && !(op->is_float && bounds->range.min == 0))
        return kl_rewrite_replace(
            self, place,
            kl_build_constant(self->builder, kl_bounds_word(bounds, op->is_float), op->is_float));
    if (op->code == KL_OP_READ)
        return kl_rewrite_replace(self, place, simplify_read(self, op));
    return kl_op_is_pure(op->code) && kl_rewrite_replace(self, place, simplify_pure(self, place));
}

void kl_pass_ranges(KlEdit *edit)
{
    g_autofree KlBounds *bounds = kl_edit_survey(edit);

    kl_rewrite_task(edit, bounds, visit, NULL);
}
