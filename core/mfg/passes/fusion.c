/* A GPU is held back by its memory, so a window, its terms and the kernel that reads it become one
 * launch, and pass their values through local memory. Where that kernel cannot join, a new one just
 * stores the window. */
#include "mfg/passes/rewrite.h"

static gboolean can_join(const KlMfgProgram *program, const KlTask *reader, int window)
{
    if (reader->kind != KL_TASK_KERNEL || program->tensors[reader->tensor].feeds_window)
        return FALSE;
    for (const KlOp *op = reader->body.ops; op != kl_code_end(reader->body); op++) {
        if (op->code == KL_OP_LOOP || op->code == KL_OP_ARRAY)
            return FALSE;
        if (op->code == KL_OP_READ &&
            (op->index == window ? reader->body.ops[op->operands[0]].code != KL_OP_X ||
                                       reader->body.ops[op->operands[1]].code != KL_OP_Y
                                 : program->tensors[op->index].fused))
            return FALSE;
    }
    return TRUE;
}

static gboolean has_one_reader_that_joins(const KlMfgProgram *program, int window)
{
    int readers = 0;
    gboolean joins = TRUE;

    for (const KlTask *task = program->tasks; task < program->tasks + program->n_tasks; task++) {
        g_autofree gboolean *reads = g_new0(gboolean, program->n_tensors);

        kl_task_mark_reads(task, reads);
        readers += reads[window];
        joins &= !reads[window] || can_join(program, task, window);
    }
    return readers == 1 && joins;
}

/* The slide gets a new tensor, and its own is filled by a copy of that. Returns the new one. */
static int add_copy(KlEdit *edit)
{
    g_autoptr(KlBuilder) b = kl_builder_new(NULL);
    KlTask slide = *kl_edit_task(edit);
    KlMfgTensor *stored = &edit->program->tensors[slide.tensor];

    slide.tensor = kl_edit_add_tensor(edit, *stored, "window");
    memcpy(edit->program->tensors[slide.tensor].fields, stored->fields,
           stored->n_fields * sizeof(KlField));
    stored->feeds_window = FALSE;
    kl_edit_insert(edit, slide);
    kl_builder_begin_task(b, (KlSpan){ 0 });

    int at[] = { kl_build_position(b, 0), kl_build_position(b, 1) };

    for (int i = 0; i < stored->n_fields; i++) {
        if (stored->fields[i].bits)
            kl_build_write(b, i,
                           kl_build_read(b, edit->program, slide.tensor, i, at, KL_EDGE_CLAMP));
    }
    kl_edit_task(edit)->kind = KL_TASK_KERNEL;
    kl_edit_task(edit)->body = kl_builder_end_task(b, edit->arena);
    return slide.tensor;
}

void kl_pass_fusion(KlEdit *edit)
{
    KlMfgProgram *program = edit->program;

    for (edit->index = 0; edit->index < program->n_tasks; edit->index++) {
        int window = kl_edit_task(edit)->tensor;

        if (kl_edit_task(edit)->kind != KL_TASK_SLIDE)
            continue;
        program->tensors[kl_edit_task(edit)->slide.source].fused = TRUE;
        if (!has_one_reader_that_joins(program, window))
            window = add_copy(edit);
        program->tensors[window].fused = TRUE;
    }
}
