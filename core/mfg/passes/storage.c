/* Stores each integer field of an intermediate in as few bits as hold all that it can be. */
#include "mfg/passes/edit.h"

typedef struct {
    const KlMfgProgram *program;
    KlRange **ranges; /* of each tensor's fields */
} Ranges;

static void widen(const KlSurvey *survey, void *data)
{
    const Ranges *self = data;

    for (int t = 0; t < self->program->n_tensors; t++) {
        for (int i = 0; self->ranges[t] && i < self->program->tensors[t].n_fields; i++)
            self->ranges[t][i] =
                kl_range_hull(self->ranges[t][i], kl_survey_field(survey, t, i)->range);
    }
}

static gboolean may_shrink(const KlField *field)
{
    return field->type != KL_F32 && field->bits > 8;
}

/* A window works on its words as they are, so it can have no bias. */
static gboolean shrink(const KlMfgTensor *tensor, KlField *field, KlRange range)
{
    for (int bits = 8; may_shrink(field) && bits < field->bits; bits *= 2) {
        double most = bits == 8 ? G_MAXUINT8 : G_MAXUINT16;

        if (!kl_range_within(range, 0, most) &&
            (tensor->feeds_window || range.max - range.min > most))
            continue;
        field->bias = kl_range_within(range, 0, most) ? 0 : (gint32)range.min;
        field->bits = bits;
        return TRUE;
    }
    return FALSE;
}

static void shrink_tensor(KlEdit *edit, const Ranges *ranges)
{
    int index = kl_edit_task(edit)->tensor;
    KlMfgTensor *tensor = &edit->program->tensors[index];
    gboolean shrunk = FALSE;
    int bytes = 0;

    for (int i = 0; i < tensor->n_fields; i++) {
        shrunk |= shrink(tensor, &tensor->fields[i], ranges->ranges[index][i]);
        bytes += tensor->fields[i].bits / 8;
    }
    if (shrunk && tensor->name == kl_edit_task(edit)->name)
        kl_edit_note(edit,
                     ngettext("Its values are small, so an element needs only %d byte.",
                              "Its values are small, so an element needs only %d bytes.", bytes),
                     bytes);
}

void kl_pass_storage(KlEdit *edit)
{
    const KlMfgProgram *program = edit->program;
    g_autoptr(KlArena) arena = kl_arena_new();
    Ranges ranges = { program, kl_arena_array(arena, KlRange *, program->n_tensors) };
    gboolean any = FALSE;

    for (int t = 0; t < program->n_tensors; t++) {
        const KlMfgTensor *tensor = &program->tensors[t];

        if (tensor->kind != KL_TENSOR_COMPUTED)
            continue;
        ranges.ranges[t] = kl_arena_array(arena, KlRange, tensor->n_fields);
        for (int i = 0; i < tensor->n_fields; i++) {
            ranges.ranges[t][i] = KL_RANGE_EMPTY;
            any |= may_shrink(&tensor->fields[i]);
        }
    }
    if (any)
        kl_survey_cases(program, widen, &ranges);
    for (edit->index = 0; any && edit->index < program->n_tasks; edit->index++) {
        if (kl_task_fills_tensor(kl_edit_task(edit)) && ranges.ranges[kl_edit_task(edit)->tensor])
            shrink_tensor(edit, &ranges);
    }
}
