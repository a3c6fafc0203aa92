/* Finds the sums, minima and maxima among the accumulators of reduce. "acc = max(acc, v)" becomes a
 * FOLD of v, which is what rsum gives in the first place, and what the later passes understand. */
#include "mfg/passes/rewrite.h"

enum {
    MAX_CHAIN = 16,
    MAX_NESTED_FOLDS = 3,
};

typedef struct {
    int gets, sets; /* within its loops */
    int get, set;   /* the places of the last */
    KlOpcode fold;  /* or KL_N_PURE_OPS */
} Accumulator;

typedef struct {
    KlCode code;
    int *uses, *parents;
    Accumulator *accumulators; /* by the place of the variable */
} Search;

/* The fold that the operation at @place is a step of, or KL_N_PURE_OPS. */
static KlOpcode step_kind(KlCode code, int place)
{
    const KlOp *op = &code.ops[place];

    switch (op->code) {
    case KL_OP_ADD:
    case KL_OP_SUB:
        return KL_OP_ADD;
    case KL_OP_ADD_F:
    case KL_OP_SUB_F:
        return KL_OP_ADD_F;
    case KL_OP_MIN:
    case KL_OP_MAX:
    case KL_OP_MIN_F:
    case KL_OP_MAX_F:
        return op->code;
    default:
        return KL_N_PURE_OPS;
    }
}

/* Whether the value at @place is the accumulator @get, folded with other values. It counts the uses
 * of @get on the way. Each link is used only by the next, so no other value sees a partial result.
 */
static gboolean is_chain(const Search *self, int place, int get, KlOpcode *fold, int *uses,
                         int depth)
{
    const KlOp *op = &self->code.ops[place];

    if (place == get) {
        ++*uses;
        return TRUE;
    }
    if (place < get || self->uses[place] != 1 || depth > MAX_CHAIN)
        return FALSE;
    if (op->code == KL_OP_SELECT || op->code == KL_OP_SELECT_F)
        return is_chain(self, op->operands[1], get, fold, uses, depth + 1) &&
               is_chain(self, op->operands[2], get, fold, uses, depth + 1);

    KlOpcode kind = step_kind(self->code, place);

    for (int k = 0; kind != KL_N_PURE_OPS && k < (op->code == kind ? 2 : 1); k++) {
        KlOpcode found = *fold;
        int counted = *uses;

        if (is_chain(self, op->operands[k], get, &found, &counted, depth + 1) &&
            (found == KL_N_PURE_OPS || found == kind)) {
            *fold = kind;
            *uses = counted;
            return TRUE;
        }
    }
    return FALSE;
}

/* What the chain that ends at @place folds in; KL_NO_OPERAND for nothing. */
static int build_term(KlRewrite *self, int place, const Accumulator *accumulator)
{
    const KlOp *op = &self->old.ops[place];
    KlBuilder *b = self->builder;
    KlOpcode fold = accumulator->fold;
    KlOpcode found = fold;
    int uses = 0;

    if (place == accumulator->get)
        return KL_NO_OPERAND;
    if (op->code == KL_OP_SELECT || op->code == KL_OP_SELECT_F) {
        int terms[2];

        for (int k = 0; k < 2; k++) {
            terms[k] = build_term(self, op->operands[1 + k], accumulator);
            if (terms[k] == KL_NO_OPERAND)
                terms[k] = kl_build_constant(b, kl_fold_identity(fold), op->is_float);
        }
        return kl_build_select(b, kl_rewrite_operand(self, place, 0), terms[0], terms[1]);
    }

    int side = !is_chain(self->data, op->operands[0], accumulator->get, &found, &uses, 0);
    int earlier = build_term(self, op->operands[side], accumulator);
    int term = kl_rewrite_operand(self, place, 1 - side);

    if (op->code != fold)
        term = op->is_float ? kl_build1(b, KL_OP_NEGATE_F, term)
                            : kl_build2(b, KL_OP_SUB, kl_build_int(b, 0), term);
    return earlier == KL_NO_OPERAND ? term : kl_build2(b, fold, earlier, term);
}

static gboolean make_folds(KlRewrite *self, int place)
{
    const Search *search = self->data;
    const KlOp *op = &self->old.ops[place];

    if (op->code != KL_OP_SET || search->accumulators[op->operands[0]].fold == KL_N_PURE_OPS)
        return FALSE;

    const Accumulator *accumulator = &search->accumulators[op->operands[0]];

    kl_rewrite_fold(self, op->operands[0], accumulator->fold,
                    build_term(self, op->operands[1], accumulator));
    return TRUE;
}

static gboolean find_accumulators(Search *self)
{
    gboolean found = FALSE;

    for (int place = 0; place < self->code.n_ops; place++) {
        const KlOp *op = &self->code.ops[place];

        self->accumulators[place].fold = KL_N_PURE_OPS;
        if ((op->code != KL_OP_GET && op->code != KL_OP_SET) ||
            self->parents[place] == self->parents[op->operands[0]])
            continue;

        Accumulator *accumulator = &self->accumulators[op->operands[0]];

        ++*(op->code == KL_OP_GET ? &accumulator->gets : &accumulator->sets);
        *(op->code == KL_OP_GET ? &accumulator->get : &accumulator->set) = place;
    }
    for (Accumulator *a = self->accumulators; a < self->accumulators + self->code.n_ops; a++) {
        KlOpcode fold = KL_N_PURE_OPS;
        int uses = 0;

        if (a->gets == 1 && a->sets == 1 && self->parents[a->get] == self->parents[a->set] &&
            is_chain(self, self->code.ops[a->set].operands[1], a->get, &fold, &uses, 0) &&
            uses == self->uses[a->get])
            a->fold = fold;
        found |= a->fold != KL_N_PURE_OPS;
    }
    return found;
}

static gboolean is_only_set_to(KlCode code, int variable, int value)
{
    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (kl_op_assigns(op) && op->operands[0] == variable &&
            (op->code != KL_OP_SET || op->operands[1] != value))
            return FALSE;
    }
    return TRUE;
}

/* The place of what the accumulator at @get starts as, if it is only ever replaced by @value; or
 * -1. */
static int start_of(KlCode code, int get, int value)
{
    int variable = code.ops[get].operands[0];

    if (code.ops[get].code != KL_OP_GET || code.ops[variable].word ||
        !is_only_set_to(code, variable, value))
        return -1;
    return code.ops[variable].operands[0];
}

static gboolean is_natural(const KlRewrite *self, int place)
{
    return self->bounds[place].range.min >= 0;
}

/* ifel(a < b, a, b) is min(a, b). A float accumulator that starts as a number stays one that way.
 */
static int find_comparison(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    const KlOp *test = &self->old.ops[op->operands[0]];
    int taken = op->operands[1];
    int kept = op->operands[2];
    gboolean least = test->operands[0] == taken && test->operands[1] == kept;
    KlOpcode code = least ? KL_OP_MIN : KL_OP_MAX;

    if (!least && (test->operands[0] != kept || test->operands[1] != taken))
        return KL_NO_OPERAND;
    if (test->code == KL_OP_LESS_F || test->code == KL_OP_AT_MOST_F) {
        int start = start_of(self->old, kept, place);

        if (start < 0 || self->bounds[start].may_be_nan)
            return KL_NO_OPERAND;
        code = least ? KL_OP_MIN_F : KL_OP_MAX_F;
    } else if (test->code < KL_OP_LESS || test->code > KL_OP_AT_MOST_U ||
               (test->code > KL_OP_AT_MOST &&
                !(is_natural(self, taken) && is_natural(self, kept)))) {
        return KL_NO_OPERAND;
    }
    return kl_build2(self->builder, code, self->ids[kept], self->ids[taken]);
}

/* A flag, ifel(found, 1, acc), only moves one way. */
static int find_flag(KlRewrite *self, int place)
{
    const KlOp *ops = self->old.ops;
    const KlOp *op = &ops[place];

    for (int k = 1; !op->is_float && k < 3; k++) {
        const KlOp *raised = &ops[op->operands[3 - k]];
        int start =
            raised->code == KL_OP_CONSTANT ? start_of(self->old, op->operands[k], place) : -1;
        int arms[3] = { self->ids[op->operands[0]], self->ids[op->operands[1]],
                        self->ids[op->operands[2]] };

        if (start < 0 || ops[start].code != KL_OP_CONSTANT)
            continue;
        arms[k] = self->ids[start];
        return kl_build2(
            self->builder, raised->constant.i > ops[start].constant.i ? KL_OP_MAX : KL_OP_MIN,
            self->ids[op->operands[k]], kl_build_select(self->builder, arms[0], arms[1], arms[2]));
    }
    return KL_NO_OPERAND;
}

/* Of truth values, || is max and && is min; and each is its own test. */
static int find_logic(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];

    if (!(op->varies & KL_VARIES_STATE) ||
        !kl_range_within(kl_rewrite_operand_range(self, place, 0), 0, 1) ||
        !kl_range_within(kl_rewrite_operand_range(self, place, 1), 0, op->code != KL_OP_UNEQUAL))
        return KL_NO_OPERAND;
    if (op->code == KL_OP_UNEQUAL)
        return kl_rewrite_operand(self, place, 0);
    return kl_build2(self->builder, op->code == KL_OP_OR ? KL_OP_MAX : KL_OP_MIN,
                     kl_rewrite_operand(self, place, 0), kl_rewrite_operand(self, place, 1));
}

static gboolean find_extremes(KlRewrite *self, int place)
{
    KlOpcode code = self->old.ops[place].code;

    if (kl_range_is_empty(self->bounds[place].range))
        return FALSE;
    if (code == KL_OP_AND || code == KL_OP_OR || code == KL_OP_UNEQUAL)
        return kl_rewrite_replace(self, place, find_logic(self, place));
    return (code == KL_OP_SELECT || code == KL_OP_SELECT_F) &&
           (kl_rewrite_replace(self, place, find_comparison(self, place)) ||
            kl_rewrite_replace(self, place, find_flag(self, place)));
}

/* A fold that goes on from an outer accumulator starts afresh instead, and joins it afterwards. */
static gboolean restart_inner(KlRewrite *self, int place)
{
    const Search *search = self->data;
    const KlOp *op = &self->old.ops[place];
    int variable = op->code == KL_OP_GET ? op->operands[0] : place;
    KlOpcode fold = search->accumulators[variable].fold;

    if (fold == KL_N_PURE_OPS ||
        self->old.ops[self->old.ops[variable].operands[0]].code != KL_OP_GET)
        return make_folds(self, place);

    int *start = &self->ids[self->old.ops[variable].operands[0]];
    int outer = *start;

    *start = kl_build_constant(self->builder, kl_fold_identity(fold), op->is_float);
    kl_rewrite_copy(self, place);
    *start = outer;
    if (op->code == KL_OP_GET && search->parents[place] == search->parents[variable])
        self->ids[place] = kl_build2(self->builder, fold, outer, self->ids[place]);
    return TRUE;
}

static gboolean find_folds(KlEdit *edit)
{
    KlCode code = kl_edit_task(edit)->body;
    g_autofree int *uses = kl_code_count_uses(code);
    g_autofree int *parents = kl_code_find_parents(code);
    g_autofree Accumulator *accumulators = g_new0(Accumulator, code.n_ops);
    Search search = { code, uses, parents, accumulators };
    gboolean found = find_accumulators(&search);

    if (found)
        kl_rewrite_task(edit, NULL, restart_inner, &search);
    return found;
}

void kl_pass_reductions(KlEdit *edit)
{
    KlCode code = kl_edit_task(edit)->body;

    if (!kl_code_has(code, KL_OP_SET) || !kl_code_has(code, KL_OP_LOOP))
        return;

    g_autofree KlBounds *bounds = kl_edit_survey(edit);

    kl_rewrite_task(edit, bounds, find_extremes, NULL);
    for (int depth = 0; depth < MAX_NESTED_FOLDS && find_folds(edit); depth++)
        continue;
}
