#include "mfg/backends/opencl.h"

/* What arithmetic.h is to C. Each is printed only if the program needs it. */
static const char *const helpers[KL_N_PURE_OPS] = {
    [KL_OP_ADD] = "int add(int a, int b) { return (int)((uint)a + (uint)b); }",
    [KL_OP_SUB] = "int sub(int a, int b) { return (int)((uint)a - (uint)b); }",
    [KL_OP_MUL] = "int mul(int a, int b) { return (int)((uint)a * (uint)b); }",
    /* With no branch, the divisions of a tuple share most of their work. */
    [KL_OP_DIV] = ("int quotient(int a, int b)\n"
                   "{\n"
                   "    bool traps = b == 0 || b == -1;\n"
                   "    return (int)((uint)(a / (traps ? 1 : b)) * (uint)(traps ? b : 1));\n"
                   "}"),
    [KL_OP_REM] = "int rest(int a, int b) { return a % (b == 0 || b == -1 ? 1 : b); }",
    [KL_OP_DIV_U] = "int quotient_u(uint a, uint b) { return a / max(b, 1u) * (b != 0); }",
    [KL_OP_REM_U] = "int rest_u(uint a, uint b) { return a % max(b, 1u); }",
    [KL_OP_POWER] = ("int power(uint base, uint exponent)\n"
                     "{\n"
                     "    uint result = 1;\n"
                     "    for (; exponent; exponent >>= 1, base *= base)\n"
                     "        result *= exponent & 1 ? base : 1;\n"
                     "    return result;\n"
                     "}"),
    [KL_OP_HASH] = ("int hash(uint a, uint b)\n"
                    "{\n"
                    "    uint bits = a ^ (b * 0x9e3779b9u + 0x7f4a7c15u);\n"
                    "    bits = (bits ^ bits >> 16) * 0x85ebca6bu;\n"
                    "    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;\n"
                    "    return bits ^ bits >> 16;\n"
                    "}"),
    [KL_OP_TO_INT] =
        ("int to_int(float a)\n"
         "{\n"
         "    return a >= 0x1p31f ? INT_MAX : a > -0x1p31f ? (int)a : a < 0 ? INT_MIN : 0;\n"
         "}"),
    [KL_OP_TO_UNSIGNED] =
        "int to_unsigned(float a) { return a >= 0x1p32f ? UINT_MAX : a > 0 ? (uint)a : 0; }",
    [KL_OP_TO_SMALL] =
        "int to_small(float a, float most) { return (int)(a > 0 ? fmin(a, most) : 0); }",
};

static gboolean holds_floats(const KlMfgTensor *tensor)
{
    for (int i = 0; i < tensor->n_fields; i++) {
        if (tensor->fields[i].type != KL_F32)
            return FALSE;
    }
    return TRUE;
}

/* An element that fits a vector is one, so that it moves in one access. */
static gboolean is_vector(const KlMfgTensor *tensor)
{
    return tensor->words == 2 || tensor->words == 4;
}

static const char *element_type(KlPrinter *self, const KlMfgTensor *tensor)
{
    const char *scalar = holds_floats(tensor) ? "float" : "int";

    return is_vector(tensor) ? kl_arena_printf(self->arena, "%s%d", scalar, tensor->words) : scalar;
}

/* The element, if it is a scalar or a vector, and else its word. */
static const char *address(KlPrinter *self, const KlOp *op, const char *row, const char *column)
{
    int words = self->program->tensors[op->index].words;
    const char *name = kl_printer_tensor_name(self, op->index);
    const char *place =
        g_str_equal(row, "0") ? column : kl_arena_printf(self->arena, "%s + %s", row, column);

    if (words > 4)
        return kl_arena_printf(self->arena, "%s[(%s) * %d + %d]", name, place, words, op->word);
    return kl_arena_printf(self->arena, "%s[%s]", name, place);
}

static const char *load(KlPrinter *self, const KlOp *op, const char *row, const char *column)
{
    const KlMfgTensor *tensor = &self->program->tensors[op->index];
    const char *word = address(self, op, row, column);

    if (is_vector(tensor))
        word = kl_arena_printf(self->arena, "%s.%c", word, "xyzw"[op->word]);
    return op->is_float && !holds_floats(tensor)
               ? kl_arena_printf(self->arena, "as_float(%s)", word)
               : word;
}

static void store(KlPrinter *self, const KlOp *const *ops, const char *row, const char *column,
                  const char *const *words)
{
    const KlMfgTensor *tensor = &self->program->tensors[ops[0]->index];
    g_autoptr(GString) vector = g_string_new(NULL);

    for (int w = 0; w < tensor->words; w++) {
        const char *word = ops[w]->is_float && !holds_floats(tensor)
                               ? kl_arena_printf(self->arena, "as_int(%s)", words[w])
                               : words[w];

        if (is_vector(tensor))
            g_string_append_printf(vector, "%s%s", w ? ", " : "", word);
        else
            kl_printer_line(self, "%s = %s;", address(self, ops[w], row, column), word);
    }
    if (is_vector(tensor))
        kl_printer_line(self, "%s = (%s)(%s);", address(self, ops[0], row, column),
                        element_type(self, tensor), vector->str);
}

static void print_arguments(KlPrinter *self)
{
    const KlTask *task = self->task;

    for (int i = 0; i <= task->n_reads; i++) {
        int index = i < task->n_reads ? task->reads[i] : task->tensor;

        kl_printer_line(self, "global %s%s *restrict %s,", i < task->n_reads ? "const " : "",
                        element_type(self, &self->program->tensors[index]),
                        kl_printer_tensor_name(self, index));
    }
    g_string_append(self->out, "    int4 area");
    for (int place = 0, count = 0; place < task->n_ops; place++) {
        if (task->ops[place].code == KL_OP_GLOBAL)
            g_string_append_printf(self->out, ",%s%s %s", count++ % 4 ? " " : "\n    ",
                                   kl_op_type_name(&task->ops[place]),
                                   kl_printer_op_name(self, place));
    }
}

static void print_kernel(KlPrinter *self, int index)
{
    g_autofree char *name = kl_mfg_kernel_name(self->program, index);

    g_string_append_printf(self->out, "\nkernel void %s(\n", name);
    self->indent = 1;
    print_arguments(self);
    g_string_append(self->out,
                    ")\n"
                    "{\n"
                    "    const int2 item = (int2)((int)get_global_id(0), (int)get_global_id(1));\n"
                    "    if (item.x >= area.z || item.y >= area.w)\n"
                    "        return;\n"
                    "    const int x = area.x + item.x;\n"
                    "    const int y = area.y + item.y;\n\n");
    kl_printer_print_body(self);
    g_string_append(self->out, "}\n");
}

static void print_helpers(const KlMfgProgram *program, GString *out)
{
    gboolean needed[KL_N_PURE_OPS] = { 0 };

    for (const KlTask *task = program->tasks; task < program->tasks + program->n_tasks; task++) {
        for (int i = 0; task->kind == KL_TASK_KERNEL && i < task->n_ops; i++) {
            if (kl_op_is_pure(task->ops[i].code))
                needed[task->ops[i].code] = TRUE;
        }
    }
    for (int code = 0; code < KL_N_PURE_OPS; code++) {
        if (needed[code] && helpers[code])
            g_string_append_printf(out, "%s\n", helpers[code]);
    }
}

char *kl_mfg_emit_opencl(const KlMfgProgram *program)
{
    static const KlDialect dialect = { TRUE, load, store };
    g_autoptr(KlArena) arena = kl_arena_new();
    KlPrinter printer = { &dialect, program, .out = g_string_new(NULL), .arena = arena };

    g_string_append(
        printer.out,
        "/* Generated by Kernlens from MFG. Each tensor has a kernel that fills an area of it.\n"
        " * Parameters and top-level values arrive as arguments, and so does the part of an\n"
        " * image that is in memory. Small integers are packed into ints: red is lowest. */\n"
        "#pragma OPENCL FP_CONTRACT OFF\n\n"
        "/* In MFG, integers wrap, conversions saturate, and nothing traps. */\n");
    print_helpers(program, printer.out);
    for (int i = 0; i < program->n_tasks; i++) {
        printer.task = &program->tasks[i];
        if (printer.task->kind == KL_TASK_KERNEL)
            print_kernel(&printer, i);
    }
    return g_string_free(printer.out, FALSE);
}
