/* The tensors, slots and tasks of the formulas are put side by side, under new numbers. The code of
 * their results is joined, and each read of the input but the first formula's becomes the value
 * that the formula before it wrote. */
#include "mfg/passes/compose.h"

#include "mfg/limits.h"
#include "mfg/passes/rewrite.h"

enum {
    /* Compiling takes longer than in proportion. */
    MAX_OPS = 4000,
    /* Each may be an argument of an OpenCL kernel. */
    MAX_TENSORS = KL_MFG_MAX_ARGUMENT_BYTES / 16,
};

static gboolean reads_own_pixel(KlCode code, const KlOp *read)
{
    return code.ops[read->operands[0]].code == KL_OP_X &&
           code.ops[read->operands[1]].code == KL_OP_Y;
}

gboolean kl_mfg_is_formula(const KlMfgProgram *program)
{
    for (int t = 1; t < program->n_tensors; t++) {
        const KlMfgTensor *tensor = &program->tensors[t];

        if (tensor->kind == KL_TENSOR_PICTURE ||
            (tensor->kind == KL_TENSOR_COMPUTED && tensor->rank > 1))
            return FALSE;
    }
    for (const KlTask *task = program->tasks; task < program->tasks + program->n_tasks; task++) {
        gboolean is_result = task->kind == KL_TASK_KERNEL && task->tensor == program->goal;

        if (task->kind == KL_TASK_PRINT || kl_code_has(task->body, KL_OP_LOOP))
            return FALSE;
        for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
            if (op->code == KL_OP_READ && op->index == 0 &&
                !(is_result && reads_own_pixel(task->body, op)))
                return FALSE;
        }
    }
    return TRUE;
}

typedef struct {
    KlMfgProgram *whole;
    KlArena *arena;
    GArray *result;         /* of KlOp: the code of all results so far */
    int *ends;              /* of each formula in that */
    int *depths;            /* that each formula writes */
    int first_slot;         /* where those of the formula that is being added go */
    int first_tensor, goal; /* likewise; and the number that its result had */

    /* While the joined code is built again. */
    int count, current;
    int pixel[4], written[4];
} Composition;

static int slot_of(const Composition *self, int slot)
{
    return slot < KL_N_FIXED_SLOTS ? slot : slot - KL_N_FIXED_SLOTS + self->first_slot;
}

/* No formula keeps its result. */
static int tensor_of(const Composition *self, int tensor)
{
    return tensor == 0 ? 0 : self->first_tensor + tensor - 1 - (tensor > self->goal);
}

static void append_code(const Composition *self, GArray *ops, KlCode code)
{
    int start = (int)ops->len;

    for (int place = 0; place < code.n_ops; place++) {
        KlOp op = code.ops[place];

        for (int k = kl_op_count_operands(&op); k-- > 0;)
            op.operands[k] += start;
        if (op.code == KL_OP_GLOBAL || op.code == KL_OP_EXPORT)
            op.index = slot_of(self, op.index);
        else if (op.code == KL_OP_READ)
            op.index = tensor_of(self, op.index);
        else if (op.code == KL_OP_IF || op.code == KL_OP_ELSE)
            op.index += start;
        g_array_append_val(ops, op);
    }
}

static void add_task(Composition *self, KlTask task)
{
    GArray *ops = g_array_new(FALSE, FALSE, sizeof(KlOp));

    append_code(self, ops, task.body);
    task.body.ops = kl_arena_take(self->arena, g_array_free(ops, FALSE));
    task.tensor = tensor_of(self, task.tensor);
    self->whole->tasks[self->whole->n_tasks++] = task;
}

static void add_formula(Composition *self, const KlMfgProgram *formula)
{
    KlMfgProgram *whole = self->whole;

    self->first_slot = whole->n_slots;
    self->first_tensor = whole->n_tensors;
    self->goal = formula->goal;
    whole->n_slots += formula->n_slots - KL_N_FIXED_SLOTS;
    for (int p = 0; p < formula->n_params; p++) {
        whole->params[whole->n_params] = formula->params[p];
        whole->param_slots[whole->n_params++] = slot_of(self, formula->param_slots[p]);
    }
    for (int t = 1; t < formula->n_tensors; t++) {
        KlMfgTensor tensor = formula->tensors[t];

        for (int axis = 0; axis < 2; axis++)
            tensor.extents[axis].slot = slot_of(self, tensor.extents[axis].slot);
        if (t != formula->goal)
            whole->tensors[whole->n_tensors++] = tensor;
    }
    for (const KlTask *task = formula->tasks; task < formula->tasks + formula->n_tasks; task++) {
        if (task == kl_program_find_task(formula, formula->goal))
            append_code(self, self->result, task->body);
        else
            add_task(self, *task);
    }
    self->depths[self->count] = formula->tensors[formula->goal].fields[0].bits;
    self->ends[self->count++] = (int)self->result->len;
}

static gboolean hand_over(KlRewrite *rewrite, int place)
{
    Composition *self = rewrite->data;
    const KlOp *op = &rewrite->old.ops[place];
    KlBuilder *b = rewrite->builder;

    if (place >= self->ends[self->current]) {
        memcpy(self->pixel, self->written, sizeof self->pixel);
        self->current++;
    }
    if (op->code == KL_OP_READ && op->index == 0 && self->current > 0) {
        int value = self->pixel[op->word % 4];

        return kl_rewrite_replace(rewrite, place,
                                  op->word < 4 ? kl_build_with(b, value, KL_OP_SHR, 8) : value);
    }
    if (op->code != KL_OP_WRITE || self->current == self->count - 1)
        return FALSE;

    int bits = self->depths[self->current];
    int stored =
        kl_build_with(b, kl_rewrite_operand(rewrite, place, 0), KL_OP_AND, (1 << bits) - 1);

    self->written[op->word] = bits == 8 ? kl_build_with(b, stored, KL_OP_MUL, 257) : stored;
    return TRUE;
}

gboolean kl_formula_load_add(KlFormulaLoad *load, const KlMfgProgram *formula)
{
    load->n_params += formula->n_params;
    load->n_tensors += formula->n_tensors;
    load->n_tasks += formula->n_tasks;
    load->n_ops += kl_program_find_task(formula, formula->goal)->body.n_ops;
    return load->n_params <= KL_MAX_PARAMS && load->n_ops <= MAX_OPS &&
           load->n_tensors <= MAX_TENSORS;
}

KlMfgProgram *kl_mfg_compose(const KlMfgProgram *const *formulas, int count, KlArena *arena)
{
    KlFormulaLoad load = { 0 };

    for (int i = 0; i < count; i++)
        kl_formula_load_add(&load, formulas[i]);

    KlMfgProgram *whole = kl_arena_array(arena, KlMfgProgram, 1);
    g_autoptr(GArray) result = g_array_new(FALSE, FALSE, sizeof(KlOp));
    g_autofree int *ends = g_new(int, count);
    g_autofree int *depths = g_new(int, count);
    Composition self = { whole, arena, result, ends, depths };

    *whole = (KlMfgProgram){
        .params = kl_arena_array(arena, KlParam, load.n_params),
        .param_slots = kl_arena_array(arena, int, load.n_params),
        .tensors = kl_arena_array(arena, KlMfgTensor, load.n_tensors),
        .n_tensors = 1,
        .tasks = kl_arena_array(arena, KlTask, load.n_tasks),
        .n_slots = KL_N_FIXED_SLOTS,
    };
    whole->tensors[0] = formulas[0]->tensors[0];
    for (int i = 0; i < count; i++)
        add_formula(&self, formulas[i]);
    whole->goal = whole->n_tensors++;
    whole->tensors[whole->goal] = formulas[count - 1]->tensors[self.goal];

    KlCode joined = { (const KlOp *)(void *)result->data, (int)result->len };

    whole->tasks[whole->n_tasks++] =
        (KlTask){ KL_TASK_KERNEL, "fused", whole->goal,
                  kl_rewrite(&(KlEdit){ .arena = arena }, joined, NULL, hand_over, &self) };
    return whole;
}
