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

const char *kl_opencl_helper(KlOpcode code)
{
    return helpers[code];
}

enum {
    /* What OpenCL promises, less the room for the arguments that are neither tensors nor slots. */
    MAX_ARGUMENT_BYTES = 1024 - 64,
    /* With one load in flight for each work-item, a short kernel mostly waits for memory. */
    COLUMN_ROWS = 4,
    MAX_COLUMN_OPS = 500,
};

static void add_slot(KlMfgLaunch *self, KlOp global)
{
    for (guint i = 0; i < self->slots->len; i++) {
        if (g_array_index(self->slots, KlOp, i).index == global.index)
            return;
    }
    g_array_append_val(self->slots, global);
}

static void add_arguments(KlMfgLaunch *self, const KlMfgProgram *program, KlCode code,
                          gboolean *loaded)
{
    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (op->code == KL_OP_GLOBAL)
            add_slot(self, *op);
        if ((op->code == KL_OP_LOAD || op->code == KL_OP_STORE) &&
            program->tensors[op->index].planar)
            add_slot(self, (KlOp){ KL_OP_GLOBAL,
                                   .index = KL_PART_SLOT(&program->tensors[op->index], plane),
                                   .name = "plane" });
        if (op->code == KL_OP_LOAD && !loaded[op->index]) {
            loaded[op->index] = TRUE;
            g_array_append_val(self->tensors, op->index);
        }
    }
}

static gboolean suits_columns(const KlMfgProgram *program, const KlTask *task)
{
    return program->tensors[task->tensor].rank == 2 && task->interior.n_ops == 0 &&
           task->anywhere.n_ops <= MAX_COLUMN_OPS && !kl_code_has(task->anywhere, KL_OP_LOOP);
}

KlMfgLaunch *kl_mfg_launch_new(const KlMfgProgram *program, int task)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    KlMfgLaunch *self = g_new0(KlMfgLaunch, 1);
    gboolean *loaded = kl_arena_array(arena, gboolean, program->n_tensors);
    KlCode code = program->tasks[task].anywhere;

    *self = (KlMfgLaunch){
        g_strdup(kl_printer_name(&(KlPrinter){ .arena = arena }, program->tasks[task].name, "task",
                                 task)),
        &program->tasks[task],
        .tensors = g_array_new(FALSE, FALSE, sizeof(int)),
        .slots = g_array_new(FALSE, FALSE, sizeof(KlOp)),
    };
    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (op->code == KL_OP_READ)
            self->slide = kl_program_find_task(program, op->index);
    }
    if (self->slide) {
        const KlSlideTask *slide = &self->slide->slide;

        self->window_items = slide->fold == KL_OP_ADD ? KL_WINDOW_ITEMS / 2 : KL_WINDOW_ITEMS;
        self->terms = kl_program_find_task(program, slide->source);
        add_arguments(self, program, self->terms->anywhere, loaded);
        for (int end = 0; end < 2; end++) {
            if ((end ? slide->to : slide->from).slot >= 0)
                add_slot(self, (KlOp){ KL_OP_GLOBAL, .index = (end ? slide->to : slide->from).slot,
                                       .name = end ? "to" : "from" });
        }
    }
    self->item_rows = !self->slide && suits_columns(program, self->task) ? COLUMN_ROWS : 1;
    add_arguments(self, program, code, loaded);
    add_arguments(self, program, self->task->interior, loaded);
    g_array_append_val(self->tensors, self->task->tensor);
    self->slots_in_buffer = 8 * self->tensors->len + 4 * self->slots->len > MAX_ARGUMENT_BYTES;
    return self;
}

void kl_mfg_launch_free(KlMfgLaunch *self)
{
    g_free(self->name);
    g_array_unref(self->tensors);
    g_array_unref(self->slots);
    g_free(self);
}

static void print_head(KlPrinter *self)
{
    const KlMfgLaunch *launch = self->launch;
    const KlMfgTensor *tensors = self->program->tensors;

    if (launch->slide)
        g_string_append_printf(self->out,
                               "\n#undef ITEMS\n#if defined MOST_ITEMS && MOST_ITEMS < "
                               "%1$d\n#define ITEMS MOST_ITEMS\n"
                               "#else\n#define ITEMS %1$d\n#endif",
                               launch->window_items);
    g_string_append_printf(self->out, "\nkernel void %s(\n", launch->name);
    for (guint i = 0; i < launch->tensors->len; i++) {
        int index = g_array_index(launch->tensors, int, i);

        kl_printer_line(self, "global %s%s *restrict %s,",
                        i + 1 < launch->tensors->len ? "const " : "",
                        kl_printer_element_type(self, &tensors[index]),
                        kl_printer_name(self, tensors[index].name, "t", index));
    }
    g_string_append(self->out, launch->task->interior.n_ops ? "    int4 area, int4 interior"
                                                            : "    int4 area");
    if (launch->slide)
        g_string_append(self->out, ", int segment");
    if (launch->slide && launch->slide->slide.fold != KL_OP_ADD)
        g_string_append_printf(self->out, ", global %s *ends",
                               kl_printer_element_type(self, &tensors[launch->slide->tensor]));
    if (launch->slots_in_buffer)
        g_string_append(self->out, ", global const int *restrict slots)\n{\n");
    for (guint i = 0; i < launch->slots->len; i++) {
        const KlOp *op = &g_array_index(launch->slots, KlOp, i);
        const char *name = kl_printer_slot_name(self, op->index);

        if (launch->slots_in_buffer)
            kl_printer_line(self, "const %1$s %2$s = as_%1$s(slots[%3$d]);", kl_op_type_name(op),
                            name, op->index);
        else
            g_string_append_printf(self->out, ",%s%s %s", i % 4 ? " " : "\n    ",
                                   kl_op_type_name(op), name);
    }
    if (!launch->slots_in_buffer)
        g_string_append(self->out, ")\n{\n");
}

static void print_column_body(KlPrinter *self)
{
    g_string_append_printf(
        self->out,
        "    const int2 item = (int2)((int)get_global_id(0), (int)get_global_id(1) * %1$d);\n"
        "    if (item.x >= area.z || item.y >= area.w)\n"
        "        return;\n"
        "    const int x = area.x + item.x;\n\n"
        "    /* With no branch between the rows, their loads overlap. The last may be repeated. "
        "*/\n"
        "#pragma unroll\n"
        "    for (int row = 0; row < %1$d; row++) {\n"
        "        const int y = area.y + min(item.y + row, area.w - 1);\n",
        self->launch->item_rows);
    self->indent++;
    kl_printer_print_code(self, self->launch->task->anywhere);
    self->indent--;
    g_string_append(self->out, "    }\n");
}

static void print_plain_body(KlPrinter *self)
{
    const KlTask *task = self->launch->task;

    g_string_append(self->out,
                    "    const int2 item = (int2)((int)get_global_id(0), (int)get_global_id(1));\n"
                    "    if (item.x >= area.z || item.y >= area.w)\n"
                    "        return;\n"
                    "    const int x = area.x + item.x;\n"
                    "    const int y = area.y + item.y;\n\n");
    if (task->interior.n_ops > 0) {
        g_string_append(self->out, "    /* Away from the edges, a read needs no clamps. */\n"
                                   "    if ((uint)(x - interior.x) < (uint)interior.z &&\n"
                                   "        (uint)(y - interior.y) < (uint)interior.w) {\n");
        self->indent++;
        kl_printer_print_code(self, task->interior);
        self->indent--;
        g_string_append(self->out, "        return;\n    }\n");
    }
    kl_printer_print_code(self, task->anywhere);
}

static void print_helpers(const KlMfgProgram *program, GString *out)
{
    gboolean needed[KL_N_PURE_OPS] = { [KL_OP_ADD] = TRUE, [KL_OP_SUB] = TRUE };
    gboolean negates = FALSE;

    for (const KlTask *task = program->tasks; task < program->tasks + program->n_tasks; task++) {
        for (int i = 0; task->kind == KL_TASK_KERNEL && i < 2; i++) {
            KlCode code = i ? task->interior : task->anywhere;

            for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
                if (kl_op_is_pure(op->code))
                    needed[op->code] = TRUE;
                negates |= kl_op_negation(code.ops, op) != NULL;
            }
        }
    }
    for (int code = 0; code < KL_N_PURE_OPS; code++) {
        if (needed[code] && helpers[code])
            g_string_append_printf(out, "%s\n", helpers[code]);
    }
    if (negates)
        g_string_append(out,
                        "/* That id is 0. With a plain 0, NVIDIA's driver can lose the sign. */\n"
                        "int negate(int a) { return sub((int)get_group_id(2), a); }\n");
}

char *kl_mfg_emit_opencl(const KlMfgProgram *program)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    KlPrinter printer = { program, .out = g_string_new(NULL), .arena = arena, .indent = 1 };

    g_string_append(
        printer.out,
        "/* Generated by Kernlens from MFG. Each tensor has a kernel that fills an area of it.\n"
        " * Parameters and top-level values arrive as arguments, and so does the part of each\n"
        " * tensor that is in memory. Small integers are packed into ints: red is lowest. */\n"
        "#pragma OPENCL FP_CONTRACT OFF\n\n"
        "/* In MFG, integers wrap, conversions saturate, and nothing traps. */\n");
    print_helpers(program, printer.out);
    for (int i = 0; i < program->n_tasks; i++) {
        if (!kl_task_has_launch(program, &program->tasks[i]))
            continue;

        g_autoptr(KlMfgLaunch) launch = kl_mfg_launch_new(program, i);

        printer.launch = launch;
        print_head(&printer);
        if (launch->slide)
            kl_printer_print_window(&printer);
        else
            (launch->item_rows > 1 ? print_column_body : print_plain_body)(&printer);
        g_string_append(printer.out, "}\n");
    }
    return g_string_free(printer.out, FALSE);
}
