/* Writes out short loops of a fixed length. Their counters become constants, and so do the indices
 * of local tensors, whose elements then become plain values. A sort is left as a network of min and
 * max, less those whose outcome nobody reads. */
#include "mfg/passes/rewrite.h"

enum {
    MAX_TRIPS = 64,
    /* Operations, once written out. More are worth it where an array may vanish. */
    MAX_SIZE = 300,
    MAX_SIZE_WITH_ARRAYS = 2500,
    MAX_GROWTH = 6000,
    MAX_NEST_TRIPS = 4,
    MAX_NEST_GROWTH = 1000,
};

static gint64 count_trips(const KlOp *from, const KlOp *to)
{
    if (from->code != KL_OP_CONSTANT || to->code != KL_OP_CONSTANT)
        return G_MAXINT32;
    return MAX((gint64)to->constant.i - from->constant.i, 0);
}

/* Of the loop's body, if the loops in it are written out too; or very many if one cannot be. */
static double body_size(KlCode code, int loop)
{
    double size = 0;

    for (int place = loop + 1; place < code.ops[loop].index; place++) {
        const KlOp *op = &code.ops[place];

        if (op->code == KL_OP_LOOP) {
            size += (double)count_trips(&code.ops[op->operands[0]], &code.ops[op->operands[1]]) *
                    body_size(code, place);
            place = op->index;
        } else if (op->code == KL_OP_ARRAY) {
            size += op->index; /* each copy would need its own room */
        } else {
            size +=
                op->code == KL_OP_DIV || op->code == KL_OP_REM ? 1 : MIN(kl_op_cost(op->code), 6);
        }
    }
    return size;
}

static gboolean uses_array(KlCode code, int loop)
{
    for (const KlOp *op = &code.ops[loop]; op < &code.ops[code.ops[loop].index]; op++) {
        if ((op->code == KL_OP_GET_AT || op->code == KL_OP_SET_AT) &&
            code.ops[op->operands[0]].index <= MAX_TRIPS)
            return TRUE;
    }
    return FALSE;
}

static gboolean visit(KlRewrite *self, int place)
{
    double *growth = self->data;

    if (self->old.ops[place].code != KL_OP_LOOP)
        return FALSE;

    const KlOp *from = kl_builder_op(self->builder, kl_rewrite_operand(self, place, 0));
    gint64 trips =
        count_trips(from, kl_builder_op(self->builder, kl_rewrite_operand(self, place, 1)));
    double size = (double)trips * body_size(self->old, place);

    if (trips > 1 && (trips > MAX_TRIPS || *growth + size > MAX_GROWTH ||
                      size > (uses_array(self->old, place) ? MAX_SIZE_WITH_ARRAYS : MAX_SIZE)))
        return FALSE;

    double before = *growth;

    for (int trip = 0; trip < trips; trip++) {
        *growth = before;
        self->ids[place] = kl_build_int(self->builder, from->constant.i + trip);
        kl_rewrite_inside(self, place);
    }
    *growth = MAX(*growth, before + (trips > 1 ? size : 0));
    return TRUE;
}

static gboolean holds_long_loop(KlCode code, int loop)
{
    for (const KlOp *op = &code.ops[loop + 1]; op < &code.ops[code.ops[loop].index]; op++) {
        if (op->code == KL_OP_LOOP &&
            count_trips(&code.ops[op->operands[0]], &code.ops[op->operands[1]]) > MAX_NEST_TRIPS)
            return TRUE;
    }
    return FALSE;
}

static gboolean visit_nest(KlRewrite *self, int place)
{
    const KlOp *op = &self->old.ops[place];
    int *growth = self->data;
    gint64 trips = op->code == KL_OP_LOOP ? count_trips(&self->old.ops[op->operands[0]],
                                                        &self->old.ops[op->operands[1]])
                                          : 0;

    if (trips < 1 || trips > MAX_NEST_TRIPS ||
        *growth + trips * (op->index - place) > MAX_NEST_GROWTH ||
        !holds_long_loop(self->old, place))
        return FALSE;
    *growth += (int)(trips - 1) * (op->index - place);
    for (int trip = 0; trip < trips; trip++) {
        self->ids[place] =
            kl_build_int(self->builder, self->old.ops[op->operands[0]].constant.i + trip);
        kl_rewrite_inside(self, place);
    }
    return TRUE;
}

/* Before the windows: a short loop around long ones, as over Kuwahara's quarters, would hide them.
 */
void kl_pass_nests(KlEdit *edit)
{
    int growth = 0;

    if (kl_code_has(kl_edit_task(edit)->body, KL_OP_FOLD))
        kl_rewrite_task(edit, NULL, visit_nest, &growth);
}

static void explain(KlEdit *edit, KlCode before, KlCode after)
{
    for (const KlOp *array = before.ops; array != kl_code_end(before); array++) {
        gboolean remains = FALSE;

        if (array->code != KL_OP_ARRAY)
            continue;
        for (const KlOp *op = after.ops; op != kl_code_end(after); op++)
            remains |= op->code == KL_OP_ARRAY && g_strcmp0(op->name, array->name) == 0;
        kl_edit_note(edit,
                     remains ? _("The local tensor “%s” stays in memory: it is large, or an index "
                                 "depends on the image.")
                             : _("The local tensor “%s” became plain values, and any sort of it a "
                                 "network of min and max."),
                     array->name);
    }
}

void kl_pass_unroll(KlEdit *edit)
{
    KlCode before = kl_edit_task(edit)->body;
    double growth = 0;

    if (!kl_code_has(before, KL_OP_LOOP))
        return;
    kl_rewrite_task(edit, NULL, visit, &growth);
    if (growth > 0)
        kl_pass_ranges(edit);
    explain(edit, before, kl_edit_task(edit)->body);
}
