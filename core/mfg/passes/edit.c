#include "mfg/passes/rewrite.h"

enum {
    MAX_ADDED_TENSORS = 160,
    MAX_ADDED_TASKS = 600,
    /* What is left when there is said to be no room: enough for any one step of a pass. */
    SPARE = 8,
    MAX_TENSORS_READ = 60,
};

KlEdit kl_edit_begin(const KlMfgProgram *program, const KlPassOptions *options, KlArena *output)
{
    KlArena *arena = kl_arena_new();
    KlMfgProgram *copy = kl_arena_take(output, g_memdup2(program, sizeof *program));
    KlEdit self = { copy,
                    options,
                    arena,
                    output,
                    .max_tensors = program->n_tensors + MAX_ADDED_TENSORS,
                    .max_tasks = program->n_tasks + MAX_ADDED_TASKS };

    /* The pass "fusion" may need one more of each for every tensor that was added. */
    copy->tensors = kl_arena_take(arena, g_new(KlMfgTensor, self.max_tensors + MAX_ADDED_TENSORS));
    copy->tasks = kl_arena_take(arena, g_new(KlTask, self.max_tasks + MAX_ADDED_TENSORS));
    memcpy(copy->tasks, program->tasks, program->n_tasks * sizeof(KlTask));
    for (int t = 0; t < program->n_tensors; t++) {
        const KlMfgTensor *tensor = &program->tensors[t];

        copy->tensors[t] = *tensor;
        copy->tensors[t].fields =
            kl_arena_take(output, g_memdup2(tensor->fields, tensor->n_fields * sizeof(KlField)));
    }
    copy->goal = options->shown ? options->shown : program->goal;
    return self;
}

static void keep_code(KlEdit *self, KlCode *code)
{
    code->ops = kl_arena_take(self->output, g_memdup2(code->ops, code->n_ops * sizeof(KlOp)));
}

KlMfgProgram *kl_edit_end(KlEdit *self)
{
    KlMfgProgram *program = self->program;

    program->tensors = kl_arena_take(
        self->output, g_memdup2(program->tensors, program->n_tensors * sizeof(KlMfgTensor)));
    program->tasks =
        kl_arena_take(self->output, g_memdup2(program->tasks, program->n_tasks * sizeof(KlTask)));
    for (int i = 0; i < program->n_tasks; i++) {
        keep_code(self, &program->tasks[i].body);
        keep_code(self, &program->tasks[i].anywhere);
        keep_code(self, &program->tasks[i].interior);
    }
    g_ptr_array_unref(self->arena);
    return program;
}

void kl_edit_each_task(KlEdit *self, void (*func)(KlEdit *edit))
{
    for (self->index = 0; self->index < self->program->n_tasks; self->index++) {
        if (kl_edit_task(self)->body.n_ops > 0)
            func(self);
    }
    g_clear_pointer(&self->survey, kl_survey_free);
}

KlBounds *kl_edit_survey(KlEdit *self)
{
    if (!self->survey)
        self->survey = kl_survey_new(self->program);
    kl_survey_advance(self->survey, self->index);
    return kl_survey_task(self->survey, kl_edit_task(self), NULL);
}

gboolean kl_edit_has_room(const KlEdit *self)
{
    const KlMfgProgram *program = self->program;
    g_autofree gboolean *reads = g_new0(gboolean, program->n_tensors);
    int count = 0;

    kl_task_mark_reads(kl_edit_task(self), reads);
    for (int t = 0; t < program->n_tensors; t++)
        count += reads[t];
    return count < MAX_TENSORS_READ && program->n_tensors + SPARE < self->max_tensors &&
           program->n_tasks + SPARE < self->max_tasks;
}

int kl_edit_add_tensor(KlEdit *self, KlMfgTensor tensor, const char *suffix)
{
    int index = self->program->n_tensors++;

    tensor.name = kl_arena_printf(self->output, "%s_%s%d", kl_edit_task(self)->name, suffix, index);
    tensor.kind = KL_TENSOR_COMPUTED;
    tensor.fields = kl_arena_array(self->output, KlField, tensor.n_fields);
    self->program->tensors[index] = tensor;
    return index;
}

void kl_edit_insert(KlEdit *self, KlTask task)
{
    KlTask *place = kl_edit_task(self);

    task.name = place->name;
    memmove(place + 1, place, (self->program->n_tasks++ - self->index++) * sizeof task);
    *place = task;
}

typedef struct {
    int place, slot;
} Export;

static gboolean copy_fixed(KlRewrite *self, int place)
{
    const Export *export = self->data;
    const KlOp *op = &self->old.ops[place];

    if (op->code == KL_OP_LOOP || op->code == KL_OP_IF)
        kl_rewrite_contents(self, place);
    else if (!op->varies && op->code <= KL_OP_GLOBAL)
        kl_rewrite_copy(self, place);
    if (place == export->place) {
        kl_build_op(self->builder,
                    (KlOp){ KL_OP_EXPORT, .operands = { self->ids[place] }, .index = export->slot },
                    1);
        self->stopped = TRUE;
    }
    return TRUE;
}

KlUniform kl_edit_export(KlEdit *self, KlCode code, int place)
{
    const KlOp *op = &code.ops[place];

    if (op->code == KL_OP_CONSTANT)
        return (KlUniform){ -1, op->constant };
    if (op->code == KL_OP_GLOBAL)
        return (KlUniform){ op->index };

    Export export = { place, self->program->n_slots++ };

    kl_edit_insert(
        self, (KlTask){ KL_TASK_SETUP, .body = kl_rewrite(self, code, NULL, copy_fixed, &export) });
    return (KlUniform){ export.slot };
}

void kl_edit_note(KlEdit *self, const char *format, ...)
{
    KlNote **link = &self->program->notes;
    KlNote note = { kl_edit_task(self)->name };
    va_list args;

    va_start(args, format);
    note.text = kl_arena_take(self->output, g_strdup_vprintf(format, args));
    va_end(args);
    for (; *link; link = &(*link)->next) {
        if ((*link)->name == note.name && g_str_equal((*link)->text, note.text))
            return;
    }
    *link = kl_arena_take(self->output, g_memdup2(&note, sizeof note));
}
