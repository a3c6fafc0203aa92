/* A bind line has only whole numbers and a few operators, while MFG can work a size out in any way.
 * So a buffer and its grid may be larger than their tensor: each kernel finds the true size itself.
 */
#include "scripts/mfg/to-cl/writer.h"

enum {
    MAX_TERMS = 64,
    /* Where only the range of a size is known, its buffer always takes the most. */
    MAX_ASSUMED_LENGTH = 1 << 20,
    MAX_ASSUMED_SIDE = 4096,
};

/* A whole number that is no less than a value. */
typedef struct {
    gboolean is_known, is_exact;
    KlExpression term; /* with no text if the constant is all */
    double constant;   /* that is added to it */
} Bound;

typedef struct {
    KlWriter *writer;
    double most_assumed;
    int terms;
} Search;

static const Bound none;

static Bound bound_value(Search *self, int task, int place);

static Bound number(double value, gboolean is_exact)
{
    return (Bound){ TRUE, is_exact, .constant = value };
}

static Bound inexact(Bound bound)
{
    bound.is_exact = FALSE;
    return bound;
}

static KlExpression write_out(KlWriter *writer, Bound bound)
{
    const char *term = bound.term.text ? bound.term.text : "0";

    if (!bound.term.text && bound.constant >= 0)
        return (KlExpression){ kl_writer_printf(writer, "%.0f", fabs(bound.constant)) };
    if (bound.constant == 0)
        return bound.term;
    return (KlExpression){ kl_writer_printf(writer, "%s %c %.0f", term,
                                            bound.constant < 0 ? '-' : '+', fabs(bound.constant)),
                           KL_LEVEL_SUM };
}

static double compute(double a, const char *how, double b)
{
    if (g_ascii_isalpha(*how))
        return g_str_equal(how, "min") ? fmin(a, b) : fmax(a, b);
    return *how == '*' ? a * b : floor(a / b);
}

/* With one of the operators + - * and /, or else the function @how. */
static Bound combine(Search *self, Bound a, const char *how, Bound b)
{
    KlWriter *writer = self->writer;
    KlLevel level = strchr("+-", *how) ? KL_LEVEL_SUM : KL_LEVEL_PRODUCT;
    Bound result = { TRUE, a.is_exact && b.is_exact };

    if (!a.is_known || !b.is_known)
        return none;
    if (level == KL_LEVEL_SUM && !b.term.text)
        return (Bound){ TRUE, result.is_exact, a.term,
                        *how == '+' ? a.constant + b.constant : a.constant - b.constant };
    if (*how == '+' && !a.term.text)
        return combine(self, b, how, a);
    if (!a.term.text && !b.term.text)
        return number(compute(a.constant, how, b.constant), result.is_exact);

    KlExpression left = write_out(writer, a);
    KlExpression right = write_out(writer, b);

    if (g_ascii_isalpha(*how))
        result.term.text = kl_writer_printf(writer, "%s(%s, %s)", how, left.text, right.text);
    else
        result.term = (KlExpression){ kl_writer_printf(writer, "%s %s %s",
                                                       kl_writer_operand(writer, left, level), how,
                                                       kl_writer_operand(writer, right, level - 1)),
                                      level };
    return result;
}

static Bound bound_by_range(Search *self, const KlBounds *bounds)
{
    double most = ceil(bounds->range.max);

    if (bounds->may_be_nan || !(fabs(most) <= G_MAXINT32) ||
        (most > self->most_assumed && !kl_bounds_are_exact(bounds)))
        return none;
    return number(most, bounds->range.min == most);
}

/* Of @a, which is not negative, times a float of at most @factor. */
static Bound scale(Search *self, Bound a, double factor)
{
    if (!(factor > 0 && factor <= self->most_assumed))
        return none;
    if (factor > 1)
        return combine(self, a, "*", number(ceil(factor), FALSE));
    if (factor > 0.5)
        return inexact(a);
    return combine(self, combine(self, a, "/", number(floor(fmin(1 / factor, G_MAXINT32)), FALSE)),
                   "+", number(1, FALSE));
}

static Bound bound_product(Search *self, const Bound operands[2], const KlRange ranges[2])
{
    if (ranges[0].min < 0 || ranges[1].min < 0)
        return none;
    for (int k = 0; k < 2; k++) {
        if (ranges[k].max <= 1 && !operands[k].is_exact)
            return scale(self, operands[1 - k], ranges[k].max);
    }
    return combine(self, operands[0], "*", operands[1]);
}

static Bound bound_quotient(Search *self, const Bound operands[2], const KlRange ranges[2],
                            gboolean is_float)
{
    if (ranges[0].min < 0 || ranges[1].min <= 0)
        return none;
    if (!operands[1].is_exact)
        return scale(self, operands[0], 1 / ranges[1].min);

    Bound quotient = combine(self, operands[0], "/", operands[1]);

    return is_float ? combine(self, quotient, "+", number(1, FALSE)) : quotient;
}

static Bound bound_binary(Search *self, const KlOp *op, const Bound operands[2],
                          const KlRange ranges[2])
{
    Bound a = operands[0];
    Bound b = operands[1];

    switch (op->code) {
    case KL_OP_ADD:
    case KL_OP_ADD_F:
        return ranges[0].min + ranges[1].min < G_MININT32 ? none : combine(self, a, "+", b);
    case KL_OP_SUB:
    case KL_OP_SUB_F:
        if (ranges[0].min - ranges[1].max < G_MININT32 || ranges[1].min <= G_MININT32)
            return none;
        return combine(self, a, "-", b.is_exact ? b : number(floor(ranges[1].min), FALSE));
    case KL_OP_MUL:
    case KL_OP_MUL_F:
        return bound_product(self, operands, ranges);
    case KL_OP_DIV:
    case KL_OP_DIV_F:
        return bound_quotient(self, operands, ranges, op->is_float);
    case KL_OP_SHR:
        if (ranges[0].min < 0 || !kl_range_within(ranges[1], 0, 30))
            return none;
        return combine(self, a, "/", number(exp2(ranges[1].min), ranges[1].min == ranges[1].max));
    case KL_OP_MIN:
    case KL_OP_MIN_F:
        if (!a.is_known || !b.is_known)
            return inexact(a.is_known ? a : b);
        return combine(self, a, "min", b);
    case KL_OP_MAX:
    case KL_OP_MAX_F:
        return combine(self, a, "max", b);
    default:
        return none;
    }
}

static Bound bound_slot(Search *self, int index)
{
    KlWriter *writer = self->writer;
    const KlWrittenSlot *slot = &writer->slots[index];

    if (slot->formula)
        return (Bound){ TRUE, TRUE, { slot->formula } };
    if (slot->declaration || writer->setups[slot->task].name)
        return bound_by_range(self, kl_survey_slot(writer->survey, index));
    return bound_value(self, slot->task,
                       writer->program->tasks[slot->task].body.ops[slot->place].operands[0]);
}

static Bound bound_operation(Search *self, int task, const KlOp *op)
{
    Bound operands[3] = { 0 };
    KlRange ranges[3] = { 0 };

    for (int k = 0; k < kl_op_count_operands(op); k++) {
        operands[k] = bound_value(self, task, op->operands[k]);
        ranges[k] = self->writer->bounds[task][op->operands[k]].range;
    }
    switch (op->code) {
    case KL_OP_GLOBAL:
        return bound_slot(self, op->index);
    case KL_OP_TO_FLOAT: /* None of these takes a value past a whole number. */
    case KL_OP_TO_INT:
    case KL_OP_FIT_INT:
    case KL_OP_FLOOR:
    case KL_OP_CEIL:
    case KL_OP_TRUNC:
    case KL_OP_ROUND:
        return operands[0];
    case KL_OP_SELECT:
    case KL_OP_SELECT_F:
        return inexact(combine(self, operands[1], "max", operands[2]));
    default:
        return bound_binary(self, op, operands, ranges);
    }
}

static Bound bound_value(Search *self, int task, int place)
{
    const KlBounds *bounds = &self->writer->bounds[task][place];
    const KlOp *op = &self->writer->program->tasks[task].body.ops[place];
    Bound bound =
        bounds->may_be_nan || ++self->terms > MAX_TERMS ? none : bound_operation(self, task, op);

    return bound.is_known ? bound : bound_by_range(self, bounds);
}

const char *kl_writer_bound_extent(KlWriter *self, const KlMfgTensor *tensor, int axis,
                                   gboolean factor)
{
    Search search = { self, tensor->rank == 1 ? MAX_ASSUMED_LENGTH : MAX_ASSUMED_SIDE };
    KlUniform extent = tensor->extents[axis];
    Bound bound =
        extent.slot < 0 ? number(extent.constant.i, TRUE) : bound_slot(&search, extent.slot);

    if (!bound.is_known)
        return NULL;
    return kl_writer_operand(self, write_out(self, bound),
                             factor ? KL_LEVEL_CAST : KL_LEVEL_CHOICE);
}
