/* Makes a sum, a minimum or a maximum over a window cost the same at any width. If the term is a
 * shifted image, the loop becomes two tasks before the kernel: one computes the term once for each
 * element, and the other slides the window over that. The kernel just reads the outcome.
 *
 * That read may be the term of a loop further out. So a square comes apart into a row and a column.
 */
#include "mfg/passes/shifts.h"

enum {
    /* A window that is never longer than this is quicker to unroll. */
    MAX_UNROLLED_WINDOW = 5,
    /* The tiles of so many fill a GPU's local memory. */
    MAX_FIELDS = 6,
};

/* The folds of one loop that can slide together. */
typedef struct {
    const KlShifts *shifts;
    int loop;
    KlShift shift;
    KlOpcode fold;
    int places[MAX_FIELDS], terms[MAX_FIELDS];
    int count;
    int tensor; /* of the outcome */
} Window;

static const char *counter_name(const KlEdit *edit, int loop)
{
    const char *name = kl_edit_task(edit)->body.ops[loop].name;

    return name ? name : "_";
}

static void explain_sliding(KlEdit *edit, const Window *window)
{
    const char *counter = counter_name(edit, window->loop);

    if (window->fold == KL_OP_ADD || window->fold == KL_OP_ADD_F)
        kl_edit_note(edit, _("The sum over %s slides, so it costs the same at any width."),
                     counter);
    else if (window->fold == KL_OP_MIN || window->fold == KL_OP_MIN_F)
        kl_edit_note(edit, _("The minimum over %s slides, so it costs the same at any width."),
                     counter);
    else
        kl_edit_note(edit, _("The maximum over %s slides, so it costs the same at any width."),
                     counter);
}

static void explain_obstacle(KlEdit *edit, int loop, KlObstacle obstacle)
{
    const char *counter = counter_name(edit, loop);

    if (obstacle == KL_OBSTACLE_WEIGHT)
        kl_edit_note(edit,
                     _("The loop over %s cannot slide: a term depends on the counter itself, as a "
                       "weight or a computed offset does."),
                     counter);
    else if (obstacle == KL_OBSTACLE_CENTRE)
        kl_edit_note(edit,
                     _("The loop over %s cannot slide: a term mixes places that move differently, "
                       "such as a neighbor and the center."),
                     counter);
    else if (obstacle == KL_OBSTACLE_STRIDE)
        kl_edit_note(edit,
                     _("The loop over %s cannot slide: it does not go along a row or a column, one "
                       "element at a time."),
                     counter);
    else if (obstacle == KL_OBSTACLE_CARRIED)
        kl_edit_note(edit,
                     _("The loop over %s cannot slide: each step depends on the one before, and "
                       "not as in a sum, a minimum or a maximum."),
                     counter);
}

/* Returns what stood in the way of the loop's other work. */
static KlObstacle gather_folds(Window *self, KlCode code)
{
    KlObstacle obstacle = KL_OBSTACLE_NONE;

    for (int place = self->loop + 1; place < code.ops[self->loop].index; place++) {
        const KlOp *op = &code.ops[place];

        if (op->code == KL_OP_LOOP || op->code == KL_OP_IF)
            place = kl_code_end_of(code, place);
        if (op->code == KL_OP_SET)
            obstacle = MAX(obstacle, KL_OBSTACLE_CARRIED);
        if (op->code != KL_OP_FOLD)
            continue;

        KlShift shift = kl_shifts_get(self->shifts, op->operands[1]);

        obstacle = MAX(obstacle, shift.obstacle);
        if (!kl_shift_moves(&shift) || self->count == MAX_FIELDS ||
            (self->count > 0 &&
             ((int)self->fold != op->word || !kl_shift_equal(&shift, &self->shift))))
            continue;
        self->shift = shift;
        self->fold = op->word;
        self->places[self->count] = place;
        self->terms[self->count++] = op->operands[1];
    }
    return obstacle;
}

static void add_tasks(KlEdit *edit, Window *self)
{
    KlCode code = kl_edit_task(edit)->body;
    int axis = self->shift.steps[0][0] == 0;
    KlSlideTask slide = { kl_shifts_stage(self->shifts, self->terms, self->count, "terms"),
                          self->fold, axis, self->shift.steps[axis][0] };
    KlMfgTensor *terms = &edit->program->tensors[slide.source];

    slide.from = kl_edit_export(edit, code, code.ops[self->loop].operands[0]);
    slide.to = kl_edit_export(edit, code, code.ops[self->loop].operands[1]);
    terms->feeds_window = TRUE;
    self->tensor = kl_edit_add_tensor(edit, *terms, "window");
    memcpy(edit->program->tensors[self->tensor].fields, terms->fields,
           self->count * sizeof(KlField));
    kl_edit_insert(edit, (KlTask){ KL_TASK_SLIDE, .tensor = self->tensor, .slide = slide });
}

static void fold_outcome(KlRewrite *self, const Window *window, int field)
{
    KlBuilder *b = self->builder;
    int loop = window->loop;
    int at[2];

    kl_shifts_build_place(window->shifts, self, &window->shift, FALSE, at);

    int outcome = kl_build_read(b, self->edit->program, window->tensor, field, at, KL_EDGE_CLAMP);

    /* A slide is at least one element long, but a loop may be empty. */
    outcome = kl_rewrite_unless_empty(self, loop, window->fold, outcome);
    kl_rewrite_fold(self, self->old.ops[window->places[field]].operands[0], window->fold, outcome);
}

static gboolean visit(KlRewrite *self, int place)
{
    const Window *window = self->data;

    if (place == window->loop) {
        kl_rewrite_copy(self, place);
        for (int field = 0; field < window->count; field++)
            fold_outcome(self, window, field);
        return TRUE;
    }
    for (int field = 0; field < window->count; field++) {
        if (place == window->places[field])
            return TRUE;
    }
    return FALSE;
}

static gboolean reads_by_position(KlCode code, int loop)
{
    for (const KlOp *op = &code.ops[loop]; op < &code.ops[code.ops[loop].index]; op++) {
        if (op->code == KL_OP_READ && op->varies & (KL_VARIES_X | KL_VARIES_Y))
            return TRUE;
    }
    return FALSE;
}

static gboolean try_loop(KlEdit *edit, const KlBounds *bounds, int loop)
{
    KlCode code = kl_edit_task(edit)->body;
    gboolean explains = reads_by_position(code, loop);

    if (bounds[loop].range.max - bounds[loop].range.min < MAX_UNROLLED_WINDOW)
        return FALSE;
    if (!kl_loop_can_shift(edit, bounds, loop)) {
        if (explains)
            kl_edit_note(edit,
                         _("The loop over %s cannot slide: its length differs from place to place "
                           "or has no known limit, or it is costly work in a branch."),
                         counter_name(edit, loop));
        return FALSE;
    }

    g_autoptr(KlShifts) shifts = kl_shifts_find(edit, bounds, loop);
    Window window = { shifts, loop };
    KlObstacle obstacle = gather_folds(&window, code);

    if (window.count == 0 && kl_split_terms(edit, bounds, shifts, loop))
        return TRUE;
    if (window.count == 0) {
        if (explains)
            explain_obstacle(edit, loop, obstacle);
        return FALSE;
    }
    explain_sliding(edit, &window);
    add_tasks(edit, &window);
    kl_rewrite_task(edit, bounds, visit, &window);
    kl_rewrite_task(edit, NULL, NULL, NULL);
    return TRUE;
}

void kl_pass_windows(KlEdit *edit)
{
    kl_edit_each_loop(edit, try_loop);
}
