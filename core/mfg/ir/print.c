/* The text of "check --emit ir". A value is %N, by its place; a slot is $N. */
#include "mfg/ir/program.h"

typedef struct {
    const KlMfgProgram *program;
    GString *out;
} Printer;

static void print_lower_case(Printer *self, const char *name)
{
    for (; *name; name++)
        g_string_append_c(self->out, g_ascii_tolower(*name));
}

static void print_slot(Printer *self, int slot)
{
    static const char *const fixed[] = { "width", "height", "seed" };
    static const char *const members[] = { "x",      "y",        "width", "height",
                                           "stride", "row_mask", "plane" };
    const KlMfgProgram *program = self->program;

    for (int p = 0; p < program->n_params; p++) {
        if (program->param_slots[p] == slot && kl_param_count_values(&program->params[p]) == 1) {
            g_string_append_printf(self->out, "$%s", program->params[p].id);
            return;
        }
    }
    for (const KlMfgTensor *t = program->tensors; t < program->tensors + program->n_tensors; t++) {
        if (t->part_slot > 0 && slot >= t->part_slot && slot < t->part_slot + KL_PART_SLOTS) {
            g_string_append_printf(self->out, "$%s.%s", t->name, members[slot - t->part_slot]);
            return;
        }
    }
    if (slot < KL_N_FIXED_SLOTS)
        g_string_append_printf(self->out, "$%s", fixed[slot]);
    else
        g_string_append_printf(self->out, "$%d", slot);
}

static void print_uniform(Printer *self, const char *before, KlUniform uniform)
{
    g_string_append(self->out, before);
    if (uniform.slot < 0)
        g_string_append_printf(self->out, "%d", uniform.constant.i);
    else
        print_slot(self, uniform.slot);
}

static gboolean is_leaf(const KlOp *op)
{
    return op->code >= KL_OP_CONSTANT && op->code <= KL_OP_Y;
}

static void print_value(Printer *self, KlCode code, int place)
{
    const KlOp *op = &code.ops[place];
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (op->code == KL_OP_CONSTANT && op->is_float)
        g_string_append_printf(self->out, "%sf",
                               g_ascii_formatd(text, sizeof text, "%.8g", op->constant.f));
    else if (op->code == KL_OP_CONSTANT)
        g_string_append_printf(self->out, "%d", op->constant.i);
    else if (op->code == KL_OP_GLOBAL)
        print_slot(self, op->index);
    else if (is_leaf(op))
        g_string_append_c(self->out, op->code == KL_OP_X ? 'x' : 'y');
    else
        g_string_append_printf(self->out, "%%%d", place);
}

/* In a form, A to C are the operands, T the tensor, W the word, F that as an operation, I the
 * index, S that as a slot, and E the edge rule. */
static const char *form_of(const KlOp *op)
{
    static const char *const forms[] = {
        [KL_OP_READ] = "T(A, B).W E",   [KL_OP_WRITE] = "write .W = A",
        [KL_OP_LOAD] = "T[A + B].W",    [KL_OP_STORE] = "T[A + B].W = C",
        [KL_OP_EXPORT] = "S = A",       [KL_OP_VARIABLE] = "variable A",
        [KL_OP_GET] = "get A",          [KL_OP_SET] = "set A = B",
        [KL_OP_FOLD] = "fold A by F B", [KL_OP_ARRAY] = "array of I",
        [KL_OP_GET_AT] = "get A[B]",    [KL_OP_SET_AT] = "set A[B] = C",
        [KL_OP_LOOP] = "loop A..<B",    [KL_OP_IF] = "if A",
        [KL_OP_ELSE] = "else",          [KL_OP_END] = "end",
    };
    static const char *const pure[] = { "", " A", " A, B", " A, B, C" };

    return kl_op_is_pure(op->code) ? pure[kl_pure_ops[op->code].n_operands] : forms[op->code];
}

static void print_op(Printer *self, KlCode code, const KlOp *op)
{
    if (kl_op_is_pure(op->code))
        print_lower_case(self, kl_pure_ops[op->code].name);
    for (const char *c = form_of(op); *c; c++) {
        if (*c >= 'A' && *c <= 'C')
            print_value(self, code, op->operands[*c - 'A']);
        else if (*c == 'T')
            g_string_append(self->out, self->program->tensors[op->index].name);
        else if (*c == 'W' || *c == 'I')
            g_string_append_printf(self->out, "%d", *c == 'W' ? op->word : op->index);
        else if (*c == 'F')
            print_lower_case(self, kl_pure_ops[op->word].name);
        else if (*c == 'S')
            print_slot(self, op->index);
        else if (*c == 'E')
            g_string_append(self->out, op->edge == KL_EDGE_CLAMP ? "clamped" : "running on");
        else
            g_string_append_c(self->out, *c);
    }
}

static void print_code(Printer *self, KlCode code, int indent)
{
    for (int place = 0; place < code.n_ops; place++) {
        const KlOp *op = &code.ops[place];
        gboolean has_value = !kl_op_assigns(op) && op->code != KL_OP_WRITE &&
                             op->code != KL_OP_STORE && op->code != KL_OP_EXPORT &&
                             op->code <= KL_OP_LOOP;

        if (is_leaf(op))
            continue;
        indent -= op->code == KL_OP_ELSE || op->code == KL_OP_END;
        g_string_append_printf(self->out, "%*s", 2 * indent, "");
        if (has_value)
            g_string_append_printf(self->out, "%%%d = ", place);
        print_op(self, code, op);
        g_string_append_printf(self->out, "%s%s\n", op->name ? "  # " : "",
                               op->name ? op->name : "");
        indent += op->code >= KL_OP_LOOP && op->code <= KL_OP_ELSE;
    }
}

static void print_tensor(Printer *self, const KlMfgTensor *tensor)
{
    g_string_append_printf(self->out, "tensor %s", tensor->name);
    for (int axis = 0; !tensor->endless && axis < tensor->rank; axis++)
        print_uniform(self, axis ? " × " : ", ", tensor->extents[axis]);
    g_string_append(self->out, tensor->endless ? ", endless:" : ":");
    for (const KlField *field = tensor->fields; field < tensor->fields + tensor->n_fields;
         field++) {
        g_string_append_printf(self->out, " %s", field->bits ? kl_scalar_name(field->type) : "_");
        if (field->bits && field->bits < kl_scalar_bits(field->type))
            g_string_append_printf(self->out, ":%d", field->bits);
    }
    g_string_append(self->out, tensor->fused ? ", fused\n" : "\n");
}

static void print_task(Printer *self, const KlTask *task)
{
    g_string_append_c(self->out, '\n');
    if (kl_task_fills_tensor(task))
        print_tensor(self, &self->program->tensors[task->tensor]);
    if (task->kind == KL_TASK_SETUP)
        g_string_append(self->out, "setup\n");
    if (task->kind == KL_TASK_PRINT) {
        g_string_append_printf(self->out, "print %s\n", task->name);
    } else if (task->kind == KL_TASK_SLIDE) {
        g_string_append(self->out, "  slide ");
        print_lower_case(self, kl_pure_ops[task->slide.fold].name);
        g_string_append_printf(self->out, " over %s at %c %c (",
                               self->program->tensors[task->slide.source].name,
                               "xy"[task->slide.axis], task -> slide.step > 0 ? '+' : '-');
        print_uniform(self, "", task->slide.from);
        print_uniform(self, "..<", task->slide.to);
        g_string_append(self->out, ")\n");
    } else if (task->interior.n_ops > 0) {
        g_string_append(self->out, "  interior\n");
        print_code(self, task->interior, 2);
        g_string_append(self->out, "  elsewhere\n");
        print_code(self, task->anywhere, 2);
    } else {
        print_code(self, task->anywhere.n_ops > 0 ? task->anywhere : task->body, 1);
    }
}

char *kl_program_print(const KlMfgProgram *self)
{
    Printer printer = { self, g_string_new(NULL) };

    for (const KlMfgTensor *t = self->tensors; t < self->tensors + self->n_tensors; t++) {
        if (t->kind != KL_TENSOR_COMPUTED && t->kind != KL_TENSOR_RESULT)
            print_tensor(&printer, t);
    }
    for (int i = 0; i < self->n_tasks; i++)
        print_task(&printer, &self->tasks[i]);
    return g_string_free(printer.out, FALSE);
}
