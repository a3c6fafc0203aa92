/* In a loop that cannot slide, each tap still unpacks and converts the same pixels as its
 * neighbours' taps do. This moves that work to a tensor, where it is done once. It pays where that
 * tensor stays in a cache: on the host. */
#include "mfg/passes/shifts.h"

enum {
    MAX_FIELDS = 8,
    MIN_SAVED_COST = 24,
    MAX_COUNTED_COST = 1000,
};

typedef struct {
    const KlShifts *shifts;
    KlShift shift;
    int places[MAX_FIELDS];
    int count;
    int tensor;
} Taps;

static gboolean can_stage(const KlShifts *shifts, KlCode code, int place)
{
    KlShift shift = kl_shifts_get(shifts, place);

    return code.ops[place].code <= KL_OP_READ && code.ops[place].varies & KL_VARIES_TENSOR &&
           kl_shift_moves(&shift);
}

static void offer(Taps *self, int place)
{
    KlShift shift = kl_shifts_get(self->shifts, place);

    for (int i = 0; i < self->count; i++) {
        if (self->places[i] == place)
            return;
    }
    if (self->count < MAX_FIELDS && (self->count == 0 || kl_shift_equal(&shift, &self->shift))) {
        self->shift = shift;
        self->places[self->count++] = place;
    }
}

/* How often a value with this @shift is computed for each element. */
static double count_taps(KlCode code, const KlBounds *bounds, const int *parents, int loop,
                         KlShift shift)
{
    double taps = 1;

    for (int i = 0; loop >= 0 && i < KL_MAX_SHIFTING_LOOPS; loop = parents[loop]) {
        if (code.ops[loop].code != KL_OP_LOOP)
            continue;
        if (shift.steps[0][i] || shift.steps[1][i])
            taps *= bounds[loop].range.max - bounds[loop].range.min + 1;
        i++;
    }
    return taps;
}

/* Takes the shifted values that something else uses, if they cost more than a read. */
static void gather_values(Taps *self, KlCode code, const KlBounds *bounds, int loop)
{
    g_autofree int *parents = kl_code_find_parents(code);
    g_autofree int *costs = g_new0(int, code.n_ops);

    for (int place = loop + 1; place < code.ops[loop].index; place++) {
        const KlOp *op = &code.ops[place];
        gboolean staged = parents[place] == loop && can_stage(self->shifts, code, place);

        for (int k = 0; k < kl_op_count_operands(op); k++) {
            int operand = op->operands[k];

            if (staged)
                costs[place] = MIN(costs[place] + costs[operand], MAX_COUNTED_COST);
            else if (costs[operand] > 0 &&
                     (costs[operand] + 2) * (count_taps(code, bounds, parents, loop,
                                                        kl_shifts_get(self->shifts, operand)) -
                                             1) >=
                         MIN_SAVED_COST)
                offer(self, operand);
        }
        if (staged && op->code != KL_OP_READ)
            costs[place] += kl_op_cost(op->code);
    }
}

static gboolean visit(KlRewrite *self, int place)
{
    const Taps *taps = self->data;
    int at[2];

    for (int field = 0; field < taps->count; field++) {
        if (place != taps->places[field])
            continue;
        kl_shifts_build_place(taps->shifts, self, &taps->shift, TRUE, at);
        return kl_rewrite_replace(self, place,
                                  kl_build_read(self->builder, self->edit->program, taps->tensor,
                                                field, at, KL_EDGE_CLAMP));
    }
    return FALSE;
}

static gboolean try_loop(KlEdit *edit, const KlBounds *bounds, int loop)
{
    if (!kl_loop_can_shift(edit, bounds, loop))
        return FALSE;

    g_autoptr(KlShifts) shifts = kl_shifts_find(edit, bounds, loop);
    const char *counter = kl_edit_task(edit)->body.ops[loop].name;
    Taps taps = { shifts };

    gather_values(&taps, kl_edit_task(edit)->body, bounds, loop);
    if (taps.count == 0)
        return FALSE;
    kl_edit_note(edit,
                 _("What the loop over %s makes of each neighbor is worked out once, not at "
                   "every step."),
                 counter ? counter : "_");
    taps.tensor = kl_shifts_stage(shifts, taps.places, taps.count, "taps");
    kl_rewrite_task(edit, NULL, visit, &taps);
    return TRUE;
}

void kl_pass_taps(KlEdit *edit)
{
    kl_edit_each_loop(edit, try_loop);
}
