#include "mfg/ir/program.h"

const char *kl_scalar_name(KlScalar type)
{
    static const char *const names[] = {
        [KL_I32] = "i32", [KL_U32] = "u32", [KL_F32] = "f32", [KL_U8] = "u8", [KL_U16] = "u16",
    };

    return names[type];
}

const KlTask *kl_program_find_task(const KlMfgProgram *self, int tensor)
{
    for (const KlTask *task = self->tasks; task < self->tasks + self->n_tasks; task++) {
        if (kl_task_fills_tensor(task) && task->tensor == tensor)
            return task;
    }
    return NULL;
}

void kl_task_mark_reads(const KlTask *task, gboolean *reads)
{
    if (task->kind == KL_TASK_SLIDE)
        reads[task->slide.source] = TRUE;
    for (int place = 0; place < task->body.n_ops; place++) {
        if (task->body.ops[place].code == KL_OP_READ)
            reads[task->body.ops[place].index] = TRUE;
    }
}

static void mark_slot(KlUniform uniform, gboolean *used)
{
    if (uniform.slot >= 0)
        used[uniform.slot] = TRUE;
}

static void mark_extents(const KlMfgTensor *tensor, gboolean *used)
{
    mark_slot(tensor->extents[0], used);
    mark_slot(tensor->extents[1], used);
}

void kl_task_mark_slots(const KlMfgProgram *program, const KlTask *task, gboolean *used)
{
    if (kl_task_fills_tensor(task))
        mark_extents(&program->tensors[task->tensor], used);
    if (task->kind == KL_TASK_PRINT)
        mark_slot(task->printed, used);
    if (task->kind == KL_TASK_SLIDE) {
        mark_slot(task->slide.from, used);
        mark_slot(task->slide.to, used);
    }
    for (int place = 0; place < task->body.n_ops; place++) {
        if (task->body.ops[place].code == KL_OP_GLOBAL)
            used[task->body.ops[place].index] = TRUE;
    }
}

static guint32 gather_bits(const gboolean *chosen, const guint32 *bits, int count)
{
    guint32 all = 0;

    for (int i = 0; i < count; i++)
        all |= chosen[i] ? bits[i] : 0;
    return all;
}

guint32 *kl_program_find_dependencies(const KlMfgProgram *self)
{
    guint32 *of_tasks = g_new0(guint32, self->n_tasks);
    g_autofree guint32 *of_slots = g_new0(guint32, self->n_slots);
    g_autofree guint32 *of_tensors = g_new0(guint32, self->n_tensors);

    for (int p = 0; p < self->n_params; p++) {
        for (int i = 0; i < kl_param_count_values(&self->params[p]); i++)
            of_slots[self->param_slots[p] + i] = 1U << p;
    }
    for (int i = 0; i < self->n_tasks; i++) {
        const KlTask *task = &self->tasks[i];
        g_autofree gboolean *slots = g_new0(gboolean, self->n_slots);
        g_autofree gboolean *tensors = g_new0(gboolean, self->n_tensors);

        kl_task_mark_slots(self, task, slots);
        kl_task_mark_reads(task, tensors);
        of_tasks[i] = gather_bits(slots, of_slots, self->n_slots) |
                      gather_bits(tensors, of_tensors, self->n_tensors);
        if (kl_task_fills_tensor(task))
            of_tensors[task->tensor] = of_tasks[i];
        for (int place = 0; place < task->body.n_ops; place++) {
            if (task->body.ops[place].code == KL_OP_EXPORT)
                of_slots[task->body.ops[place].index] = of_tasks[i];
        }
    }
    return of_tasks;
}

void kl_program_fill_slots(const KlMfgProgram *self, KlSize image, const KlValue *values,
                           KlWord *slots)
{
    slots[KL_SLOT_WIDTH].i = image.width;
    slots[KL_SLOT_HEIGHT].i = image.height;
    for (int p = 0; p < self->n_params; p++) {
        const KlParam *param = &self->params[p];
        const double *own = values ? values[p].numbers : param->initial;

        for (int i = 0; i < kl_param_count_values(param); i++) {
            /* The passes rely on the range. */
            double value = CLAMP(own[param->type == KL_PARAM_COLOR ? kl_mfg_swap_channel(i) : i],
                                 param->valid.min, param->valid.max);

            slots[self->param_slots[p] + i] = kl_param_is_whole(param)
                                                  ? (KlWord){ .i = (gint32)value }
                                                  : (KlWord){ .f = (float)value };
        }
    }
}
