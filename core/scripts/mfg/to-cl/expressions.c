#include "scripts/mfg/to-cl/writer.h"

static const char *const own_helpers[KL_N_HELPERS] = {
    [KL_HELPER_NEAREST] = ("// Outside a tensor, a sampler reads the nearest element\n"
                           "int nearest(int x, int y, int width, int height)\n"
                           "{\n"
                           "    return clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1);\n"
                           "}"),
    [KL_HELPER_RUN_ON] = ("// Without a sampler, the end of a row runs on into the next\n"
                          "int run_on(int x, int y, int width, int height)\n"
                          "{\n"
                          "    return clamp((int)((uint)y * width + x), 0, width * height - 1);\n"
                          "}"),
    [KL_HELPER_NEGATE] =
        ("// That id is 0. With a plain 0, NVIDIA's driver can lose the sign in min() and max()\n"
         "int negate(int a) { return (int)((uint)get_global_id(2) - (uint)a); }"),
};

const char *kl_writer_operand(KlWriter *self, KlExpression expression, KlLevel loosest)
{
    return expression.level > loosest ? kl_writer_printf(self, "(%s)", expression.text)
                                      : expression.text;
}

static const char *as_int(KlWriter *self, KlExpression expression)
{
    return expression.is_narrow ? kl_writer_printf(self, "(int)%s", expression.text)
                                : expression.text;
}

KlExpression kl_writer_constant(KlWriter *self, const KlOp *op)
{
    const char *text = kl_opencl_constant(self->arena, op);

    if (strchr(text, ' '))
        return (KlExpression){ text, KL_LEVEL_SUM };
    return (KlExpression){ text, *text == '-' ? KL_LEVEL_CAST : KL_LEVEL_NAME };
}

const char *kl_writer_extent(KlWriter *self, const KlMfgTensor *tensor, int axis)
{
    KlUniform extent = tensor->extents[axis];

    return extent.slot < 0 ? kl_writer_printf(self, "%d", extent.constant.i)
                           : self->slots[extent.slot].text;
}

/* ---- Arithmetic ---- */

static KlRange range_of(const KlOperation *self, int operand)
{
    return self->bounds[self->op->operands[operand]].range;
}

static double largest_size(KlRange range)
{
    return kl_range_is_empty(range) ? 0 : fmax(-range.min, range.max);
}

/* C's operator, where the values are known never to overflow and never to divide by zero. */
static const char *find_plain_formula(const KlOperation *self, KlOpcode code)
{
    if (kl_pure_ops[code].n_operands != 2)
        return NULL;

    KlRange a = range_of(self, 0);
    KlRange b = range_of(self, 1);
    gboolean is_fold = self->op->code == KL_OP_FOLD; /* then a is the range of all of its sums */

    switch (code) {
    case KL_OP_ADD:
        return largest_size(is_fold ? a : kl_range_add(a, b)) < G_MAXINT32 ? "a + b" : NULL;
    case KL_OP_SUB:
        return largest_size(kl_range_add(a, kl_range_negate(b))) < G_MAXINT32 ? "a - b" : NULL;
    case KL_OP_MUL:
        return largest_size(a) * largest_size(b) < G_MAXINT32 ? "a * b" : NULL;
    case KL_OP_DIV:
        return b.min > 0 || b.max < -1 ? "a / b" : NULL;
    case KL_OP_REM:
        return b.min > 0 || b.max < -1 ? "a % b" : NULL;
    case KL_OP_SHL:
        return a.min >= 0 && kl_range_within(b, 0, 30) && ldexp(a.max, (int)b.max) < G_MAXINT32
                   ? "a << b"
                   : NULL;
    default:
        return NULL;
    }
}

static const char *choose_formula(KlWriter *self, const KlOperation *operation)
{
    const KlOp *op = operation->op;
    KlOpcode code = op->code == KL_OP_FOLD ? (KlOpcode)op->word : op->code;
    const char *plain = find_plain_formula(operation, code);
    const char *negation = kl_op_negation(operation->ops, op);

    /* See kl_op_negation(). What only bounds a loop is far from any min() or max(). */
    if (negation && (!plain || operation->is_compared || !kl_op_is_uniform(op))) {
        self->needs[KL_HELPER_NEGATE] = TRUE;
        return negation;
    }
    if (negation)
        return strchr(negation, 'b') ? "-b" : "-a";
    self->needs[code] |= !plain;
    return plain ? plain : kl_pure_ops[code].opencl;
}

static gboolean is_call(const char *formula)
{
    return g_ascii_isalpha(formula[0]) && g_ascii_isalpha(formula[1]);
}

static KlLevel level_of(const char *formula)
{
    const char *space = strchr(formula, ' ');

    if (is_call(formula))
        return KL_LEVEL_NAME;
    if (!space || g_str_has_suffix(formula, ")"))
        return KL_LEVEL_CAST;
    if (strchr("*/%", space[1]))
        return KL_LEVEL_PRODUCT;
    if (strchr("+-", space[1]))
        return KL_LEVEL_SUM;
    return space[1] == '?' ? KL_LEVEL_CHOICE : KL_LEVEL_COMPARISON;
}

/* For the operand whose letter is @at. Around operators on bits, brackets are kinder than C needs.
 */
static KlLevel loosest_operand(const char *formula, const char *at)
{
    KlLevel level = level_of(formula);

    if (level == KL_LEVEL_CAST || (at > formula && at[-1] == ')') || strpbrk(formula, "&|^") ||
        strstr(formula, "<<") || strstr(formula, ">>"))
        return KL_LEVEL_CAST;
    return at == formula && level <= KL_LEVEL_SUM ? level : level - 1;
}

static gboolean is_operand(const char *formula, const char *at)
{
    return *at >= 'a' && *at <= 'c' && !g_ascii_isalnum(at[1]) &&
           (at == formula || (!g_ascii_isalnum(at[-1]) && at[-1] != '_'));
}

KlExpression kl_writer_compute(KlWriter *self, const KlOperation *operation)
{
    const char *formula = choose_formula(self, operation);
    GString *text = g_string_new(NULL);

    for (const char *at = formula; *at; at++) {
        if (!is_operand(formula, at))
            g_string_append_c(text, *at);
        else if (*formula == '-' && *operation->operands[*at - 'a'].text == '-')
            g_string_append_printf(text, "(%s)", operation->operands[*at - 'a'].text);
        else if (is_call(formula))
            g_string_append(text, as_int(self, operation->operands[*at - 'a']));
        else
            g_string_append(text, kl_writer_operand(self, operation->operands[*at - 'a'],
                                                    loosest_operand(formula, at)));
    }
    return (KlExpression){ kl_arena_take(self->arena, g_string_free(text, FALSE)),
                           level_of(formula) };
}

/* ---- Indices ---- */

static KlExpression flatten(KlWriter *self, const KlMfgTensor *tensor, const KlExpression at[2])
{
    if (tensor->rank == 1)
        return at[0];
    return (KlExpression){ kl_writer_printf(self, "%s * %s + %s",
                                            kl_writer_operand(self, at[1], KL_LEVEL_PRODUCT),
                                            kl_writer_extent(self, tensor, 0),
                                            kl_writer_operand(self, at[0], KL_LEVEL_PRODUCT)),
                           KL_LEVEL_SUM };
}

KlExpression kl_writer_own_index(KlWriter *self)
{
    return flatten(self, &self->program->tensors[self->task->tensor],
                   (KlExpression[]){ { self->position[0] }, { self->position[1] } });
}

static gboolean is_inside(KlWriter *self, const KlOperation *read, int axis)
{
    KlUniform extent = self->program->tensors[read->op->index].extents[axis];
    const KlMfgTensor *own = &self->program->tensors[self->task->tensor];

    return (read->ops[read->op->operands[axis]].code == (axis ? KL_OP_Y : KL_OP_X) &&
            kl_uniform_equal(own->extents[axis], extent)) ||
           kl_range_within(range_of(read, axis), 0,
                           kl_survey_uniform(self->survey, extent).min - 1);
}

KlExpression kl_writer_index(KlWriter *self, const KlOperation *read)
{
    const KlMfgTensor *tensor = &self->program->tensors[read->op->index];
    const KlExpression *at = read->operands;
    gboolean runs_on = read->op->edge == KL_EDGE_RUN_ON;

    if (is_inside(self, read, 0) && (tensor->rank == 1 || is_inside(self, read, 1)))
        return flatten(self, tensor, at);
    if (tensor->rank == 1)
        return (KlExpression){ kl_writer_printf(self, "clamp(%s, 0, %s - 1)", as_int(self, at[0]),
                                                kl_writer_extent(self, tensor, 0)) };
    self->needs[runs_on ? KL_HELPER_RUN_ON : KL_HELPER_NEAREST] = TRUE;
    return (KlExpression){ kl_writer_printf(
        self, "%s(%s, %s, %s, %s)", runs_on ? "run_on" : "nearest", at[0].text, at[1].text,
        kl_writer_extent(self, tensor, 0), kl_writer_extent(self, tensor, 1)) };
}

void kl_writer_append_helpers(KlWriter *self, GString *text)
{
    const char *heading = "\n// In MFG, integers wrap, conversions saturate, and nothing traps\n";

    for (int i = 0; i < KL_N_HELPERS; i++) {
        if (self->needs[i] && i >= KL_N_PURE_OPS) {
            g_string_append_printf(text, "\n%s\n", own_helpers[i]);
        } else if (self->needs[i] && kl_opencl_helper(i)) {
            g_string_append_printf(text, "%s%s\n", heading, kl_opencl_helper(i));
            heading = "";
        }
    }
}
