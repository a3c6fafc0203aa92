#include "mfg/backends/kernel-spec.h"

enum {
    REGISTERS = 16,
    /* Twice the lanes take twice as long to compile. */
    MAX_OPERATIONS_WHEN_WIDEST = 400,
    MAX_INTERPRETED_TABLE = 1024,
    SLOW_COST = 30, /* of a function that is called */
};

/* Whether some read may be outside its part, other than by a surplus of a survey. */
static gboolean has_edges(const KlMfgProgram *program, const KlTask *task)
{
    const KlMfgTensor *own = &program->tensors[task->tensor];

    for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
        if (!op->unclamped || program->tensors[op->index].endless)
            continue;
        for (int axis = 0; axis < 2; axis++) {
            if (op->unclamped >> axis & 1 &&
                (own->endless ||
                 task->body.ops[op->operands[axis]].code != (axis ? KL_OP_Y : KL_OP_X) ||
                 !kl_uniform_equal(own->extents[axis], program->tensors[op->index].extents[axis])))
                return TRUE;
        }
    }
    return FALSE;
}

/* The most vectors that are alive at once. One from before a loop lives to the end of that, and
 * a load with one use is part of that. */
static int count_alive(KlCode code, const int *parents, const gboolean *wide)
{
    g_autofree int *last_uses = g_new0(int, code.n_ops);
    g_autofree int *deaths = g_new0(int, code.n_ops);
    g_autofree int *uses = kl_code_count_uses(code);
    int alive = 0;
    int most = 0;

    for (int place = 0; place < code.n_ops; place++) {
        for (int k = 0; k < kl_op_count_operands(&code.ops[place]); k++) {
            int value = code.ops[place].operands[k];
            int last = place;

            for (int around = parents[place]; around > value; around = parents[around])
                last = code.ops[around].code == KL_OP_LOOP ? code.ops[around].index : last;
            last_uses[value] = MAX(last_uses[value], last);
        }
    }
    for (int place = 0; place < code.n_ops; place++) {
        KlOpcode opcode = code.ops[place].code;

        if (wide[place] && last_uses[place] > 0 && opcode != KL_OP_X && opcode != KL_OP_ARRAY &&
            (opcode != KL_OP_LOAD || uses[place] > 1)) {
            alive++;
            deaths[last_uses[place]]++;
        }
        alive -= deaths[place];
        most = MAX(most, alive);
    }
    return most;
}

/* Several registers for each value hide the time that an operation takes, and share the overhead of
 * a tap or a call; as long as there are registers enough, or a call would spill them anyway. */
static int count_lanes(KlCode code, const int *parents, const gboolean *wide, KlCpuLevel level)
{
    int alive = count_alive(code, parents, wide);
    int registers = alive * 2 <= REGISTERS + 2 ? 2 : 1;
    gboolean calls = FALSE;

    for (int place = 0; place < code.n_ops; place++)
        calls |= wide[place] && kl_op_cost(code.ops[place].code) >= SLOW_COST;
    if (calls || (alive <= REGISTERS / 4 && kl_code_has(code, KL_OP_LOOP)))
        registers = code.n_ops <= MAX_OPERATIONS_WHEN_WIDEST ? 4 : 2;
    return registers * (level >= KL_CPU_AVX2 ? 8 : 4);
}

static gboolean loops_over_picture(const KlMfgProgram *program, KlCode code)
{
    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (op->code == KL_OP_READ && op->varies & KL_VARIES_COUNTER &&
            program->tensors[op->index].rank == 2 && !program->tensors[op->index].table)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_worth_compiling(const KlMfgProgram *program, const KlTask *task, int which)
{
    if (task->kind == KL_TASK_SETUP)
        return which == KL_CODE_ANYWHERE && loops_over_picture(program, task->body);

    const KlMfgTensor *tensor = &program->tensors[task->tensor];

    /* A table is too little work, unless it has loops. */
    if (task->kind != KL_TASK_KERNEL ||
        (tensor->rank == 1 && !kl_code_has(task->body, KL_OP_LOOP) &&
         (tensor->extents[0].slot >= 0 || tensor->extents[0].constant.i <= MAX_INTERPRETED_TABLE)))
        return FALSE;
    if (task->interior.n_ops == 0)
        return which == KL_CODE_ANYWHERE;
    return which == KL_CODE_INTERIOR || has_edges(program, task);
}

/* The input and the result are far from the caches. One access to each speaks for all. */
static void choose_prefetches(const KlMfgProgram *program, KlKernelSpec *spec, const int *parents)
{
    gboolean chosen[2] = { FALSE };

    for (int place = spec->n_ops; place-- > 0;) {
        KlSpecOp *op = &spec->ops[place];
        gboolean stores = op->code == KL_OP_STORE;

        if ((stores || op->code == KL_OP_LOAD) && !chosen[stores] && parents[place] < 0 &&
            program->tensors[op->index].kind <= KL_TENSOR_RESULT &&
            spec->ops[op->operands[1]].code == KL_OP_X) {
            op->prefetch_slot = KL_PART_SLOT(&program->tensors[op->index], stride);
            chosen[stores] = TRUE;
        }
    }
}

GBytes *kl_kernel_spec_new(const KlMfgProgram *program, const KlTask *task, int which,
                           KlCpuLevel level)
{
    if (!is_worth_compiling(program, task, which))
        return NULL;

    KlCode code = which == KL_CODE_INTERIOR ? task->interior : task->anywhere;
    gsize size_bytes = sizeof(KlKernelSpec) + code.n_ops * sizeof(KlSpecOp);
    KlKernelSpec *spec = g_malloc0(size_bytes);
    g_autofree int *parents = kl_code_find_parents(code);
    g_autofree gboolean *wide = kl_code_find_varying(code, KL_VARIES_X);
    int lanes = count_lanes(code, parents, wide, level);

    /* Little of the work is at the edges. */
    if (which == KL_CODE_ANYWHERE && task->interior.n_ops > 0)
        lanes = level >= KL_CPU_AVX2 ? 8 : 4;
    *spec = (KlKernelSpec){ level, lanes, task->kind == KL_TASK_SETUP, kl_code_array_words(code),
                            code.n_ops };
    for (int place = 0; place < code.n_ops; place++) {
        const KlOp *op = &code.ops[place];
        KlSpecOp *copy = &spec->ops[place];

        *copy = (KlSpecOp){
            op->code,  op->is_float, { op->operands[0], op->operands[1], op->operands[2] },
            op->index, op->word,     wide[place]
        };
        copy->masked = kl_op_assigns(op) && kl_code_is_masked(code, parents, wide, place);
        copy->for_row = op->code <= KL_OP_Y && !(op->varies & ~KL_VARIES_Y);
        if (op->code == KL_OP_LOAD || op->code == KL_OP_STORE) {
            const KlMfgTensor *tensor = &program->tensors[op->index];

            copy->word_bytes = tensor->word_bytes;
            copy->step = kl_tensor_step(tensor);
            copy->plane_slot = tensor->planar ? KL_PART_SLOT(tensor, plane) : -1;
        }
    }
    choose_prefetches(program, spec, parents);
    return g_bytes_new_take(spec, size_bytes);
}

char *kl_kernel_spec_name(GBytes *spec)
{
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, spec);

    return g_strdup_printf("kl_kernel_%.32s", digest);
}
