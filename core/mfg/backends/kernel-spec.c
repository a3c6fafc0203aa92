#include "mfg/backends/kernel-spec.h"

enum {
    /* A loop that is this short, and carries so few sums, has registers to spare. */
    MAX_WIDE_OPERATIONS = 24,
    MAX_WIDE_VARIABLES = 3,
};

/* Whether some read may be outside its part, other than by a surplus of a survey. */
static gboolean has_edges(const KlMfgProgram *program, const KlTask *task)
{
    const KlMfgTensor *own = &program->tensors[task->tensor];

    for (const KlOp *op = task->body.ops; op < task->body.ops + task->body.n_ops; op++) {
        if (!op->unclamped || program->tensors[op->index].endless)
            continue;
        for (int axis = 0; axis < 2; axis++) {
            if (op->unclamped >> axis & 1 &&
                (own->endless || task->body.ops[op->operands[axis]].code != (axis ? KL_OP_Y : KL_OP_X) ||
                 !kl_uniform_equal(own->extents[axis], program->tensors[op->index].extents[axis])))
                return TRUE;
        }
    }
    return FALSE;
}

/* Two registers for each value hide the time that an addition takes; four share a tap's overhead. */
static int count_lanes(KlCode code, int which, KlCpuLevel level)
{
    int per_register = level >= KL_CPU_AVX2 ? 8 : 4;
    int variables = 0;
    int work = 0;

    for (const KlOp *op = code.ops; op < code.ops + code.n_ops; op++) {
        variables += op->code == KL_OP_VARIABLE;
        work += op->varies & KL_VARIES_X && op->varies & KL_VARIES_COUNTER;
    }
    return per_register * (which == KL_CODE_INTERIOR && work > 0 && work <= MAX_WIDE_OPERATIONS &&
                                   variables <= MAX_WIDE_VARIABLES
                               ? 4
                               : 2);
}

static gboolean is_worth_compiling(const KlMfgProgram *program, const KlTask *task, int which)
{
    if (task->kind == KL_TASK_SETUP)
        return which == KL_CODE_ANYWHERE && kl_code_has(task->body, KL_OP_LOOP) &&
               kl_code_has(task->body, KL_OP_READ);

    const KlMfgTensor *tensor = &program->tensors[task->tensor];

    /* A table is too little work, unless it has loops. */
    if (task->kind != KL_TASK_KERNEL ||
        (tensor->rank == 1 && !kl_code_has(task->body, KL_OP_LOOP) &&
         (tensor->extents[0].slot >= 0 ? tensor->name != task->name
                                       : tensor->extents[0].constant.i <= 1024)))
        return FALSE;
    if (task->interior.n_ops == 0)
        return which == KL_CODE_ANYWHERE;
    return which == KL_CODE_INTERIOR || has_edges(program, task);
}

GBytes *kl_kernel_spec_new(const KlMfgProgram *program, const KlTask *task, int which,
                           KlCpuLevel level)
{
    if (!is_worth_compiling(program, task, which))
        return NULL;

    KlCode code = which == KL_CODE_INTERIOR ? task->interior : task->anywhere;
    gsize size_bytes = sizeof(KlKernelSpec) + code.n_ops * sizeof(KlSpecOp);
    KlKernelSpec *spec = g_malloc0(size_bytes);

    *spec = (KlKernelSpec){ level, count_lanes(code, which, level), task->kind == KL_TASK_SETUP,
                            kl_code_array_words(code), code.n_ops };
    for (int place = 0; place < code.n_ops; place++) {
        const KlOp *op = &code.ops[place];
        KlSpecOp *copy = &spec->ops[place];

        *copy = (KlSpecOp){ op->code,  op->is_float, { op->operands[0], op->operands[1], op->operands[2] },
                            op->index, op->word,     op->varies };
        if (op->code == KL_OP_LOAD || op->code == KL_OP_STORE) {
            const KlMfgTensor *tensor = &program->tensors[op->index];

            copy->word_bytes = tensor->word_bytes;
            copy->step = kl_tensor_step(tensor);
            copy->plane_slot = tensor->planar ? KL_PART_SLOT(tensor, plane) : -1;
        }
    }
    return g_bytes_new_take(spec, size_bytes);
}

char *kl_kernel_spec_name(GBytes *spec)
{
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, spec);

    return g_strdup_printf("kl_kernel_%.32s", digest);
}
