/* A top-level value that is a plain formula is worked out again by each kernel that uses it. One
 * that takes a loop or reads a tensor gets a kernel of one work-item, and a buffer. */
#include "base/error.h"
#include "scripts/mfg/to-cl/writer.h"

#include <glib/gi18n-lib.h>

enum {
    LINE_LENGTH = 100
};

/* ---- What the kernels share ---- */

static gboolean is_formula(const KlTask *setup)
{
    for (const KlOp *op = setup->body.ops; op != kl_code_end(setup->body); op++) {
        if (op->code > KL_OP_GLOBAL && op->code != KL_OP_EXPORT)
            return FALSE;
    }
    return TRUE;
}

static void name_slots(KlWriter *self)
{
    const KlMfgProgram *program = self->program;

    for (int i = 0; i < program->n_tasks; i++) {
        KlCode code = program->tasks[i].body;

        for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
            if (op->code == KL_OP_GLOBAL && op->name)
                self->slots[op->index].name = op->name;
        }
    }
    for (const KlMfgTensor *t = program->tensors; t < program->tensors + program->n_tensors; t++) {
        for (int axis = 0; axis < t->rank; axis++) {
            int slot = t->extents[axis].slot;
            const char *side = axis ? "height" : "width";

            if (slot >= 0 && !self->slots[slot].name)
                self->slots[slot].name =
                    kl_writer_printf(self, "%s_%s", t->name, t->rank == 1 ? "length" : side);
        }
    }
}

static void place_exports(KlWriter *self, int index)
{
    const KlTask *setup = &self->program->tasks[index];
    KlWrittenArray *buffer = &self->setups[index];
    const char *name = NULL;

    buffer->has_floats_only = TRUE;
    for (int place = 0; place < setup->body.n_ops; place++) {
        const KlOp *op = &setup->body.ops[place];

        if (op->code != KL_OP_EXPORT)
            continue;

        KlWrittenSlot *slot = &self->slots[op->index];

        slot->task = index;
        slot->place = place;
        slot->element = buffer->row_length++;
        slot->is_float = setup->body.ops[op->operands[0]].is_float;
        buffer->has_floats_only &= slot->is_float;
        name = name ? name : slot->name;
    }
    if (is_formula(setup))
        return;

    /* The items of a tuple are called such as sum_x and sum_y. */
    g_autofree char *stem = g_strdup(name ? name : "value");

    if (buffer->row_length > 1 && g_regex_match_simple("._[xyzw]$", stem, 0, 0))
        stem[strlen(stem) - 2] = '\0';
    buffer->name = kl_writer_take_name(self, kl_writer_printf(self, "%s_found", stem));
    buffer->type = buffer->has_floats_only ? "float" : "int";
}

/* Fields of several types are all held as ints. */
static void choose_type(KlWriter *self, const KlMfgTensor *tensor, KlWrittenArray *array)
{
    static const char *const scalars[] = {
        [KL_I32] = "int",  [KL_U32] = "int",    [KL_F32] = "float",
        [KL_U8] = "uchar", [KL_U16] = "ushort",
    };
    KlScalar type = tensor->fields->type;
    int count = tensor->n_fields;

    for (int i = 1; i < count; i++)
        type = tensor->fields[i].type == type ? type : KL_I32;
    array->has_floats_only = type == KL_F32;
    array->row_length = count > 4 ? count : 0;
    array->type = count == 1 || count > 4
                      ? scalars[type]
                      : kl_writer_printf(self, "%s%d", scalars[type], count == 2 ? 2 : 4);
}

void kl_writer_name_shared(KlWriter *self)
{
    const KlMfgProgram *program = self->program;

    for (int t = 0; t < program->n_tensors; t++) {
        const KlMfgTensor *tensor = &program->tensors[t];

        choose_type(self, tensor, &self->tensors[t]);
        /* A picture is named as its parameter. */
        if ((self->tensors[t].is_read || t == program->goal) && tensor->kind != KL_TENSOR_PICTURE)
            self->tensors[t].name =
                kl_writer_take_name(self, t == program->goal ? "result" : tensor->name);
    }
    name_slots(self);
    for (int i = 0; i < program->n_tasks; i++) {
        if (program->tasks[i].kind == KL_TASK_SETUP)
            place_exports(self, i);
    }
}

/* ---- One kernel ---- */

typedef struct {
    KlWriter *writer;
    int index; /* of its task */
    const char *name;
    gboolean *tensors, *slots; /* that it reads */
    KlCode *formulas;          /* for each task: what it needs of a setup that has no kernel */
} Kernel;

/* The code of a setup that has no kernel, with constants in place of what is not needed. */
static KlCode keep_needed(Kernel *self, KlCode code)
{
    KlOp *ops = kl_arena_take(self->writer->arena, g_memdup2(code.ops, code.n_ops * sizeof *ops));
    g_autofree gboolean *needed = g_new0(gboolean, code.n_ops);

    for (int place = code.n_ops; place-- > 0;) {
        KlOp *op = &ops[place];

        if (op->code == KL_OP_EXPORT ? !self->slots[op->index] : !needed[place])
            *op = (KlOp){ KL_OP_CONSTANT, .operands = { KL_NO_OPERAND } };
        if (op->code == KL_OP_GLOBAL)
            self->slots[op->index] = TRUE;
        for (int k = 0; k < kl_op_count_operands(op); k++)
            needed[op->operands[k]] = TRUE;
    }
    return (KlCode){ ops, code.n_ops };
}

static void find_needs(Kernel *self)
{
    const KlMfgProgram *program = self->writer->program;

    kl_task_mark_reads(self->writer->task, self->tensors);
    kl_task_mark_slots(program, self->writer->task, self->slots);
    for (int t = 0; t < program->n_tensors; t++) {
        for (int axis = 0; self->tensors[t] && axis < 2; axis++) {
            if (program->tensors[t].extents[axis].slot >= 0)
                self->slots[program->tensors[t].extents[axis].slot] = TRUE;
        }
    }
    for (int i = self->index; i-- > 0;) {
        if (program->tasks[i].kind == KL_TASK_SETUP && !self->writer->setups[i].name)
            self->formulas[i] = keep_needed(self, program->tasks[i].body);
    }
}

static void add_argument(GPtrArray *arguments, const char *declaration)
{
    if (!g_ptr_array_find_with_equal_func(arguments, declaration, g_str_equal, NULL))
        g_ptr_array_add(arguments, (void *)declaration);
}

static const char *declare_buffer(KlWriter *self, const KlWrittenArray *array, gboolean is_written)
{
    return kl_writer_printf(self, "global %s%s *%s", is_written ? "" : "const ", array->type,
                            array->name);
}

static GPtrArray *list_arguments(Kernel *self)
{
    KlWriter *writer = self->writer;
    const KlMfgProgram *program = writer->program;
    GPtrArray *arguments = g_ptr_array_new();

    for (int t = 0; t < program->n_tensors; t++) {
        if (self->tensors[t] && !program->tensors[t].table)
            add_argument(arguments, declare_buffer(writer, &writer->tensors[t], FALSE));
    }
    for (int s = 0; s < program->n_slots; s++) {
        const KlWrittenSlot *slot = &writer->slots[s];

        if (self->slots[s] && !slot->declaration && writer->setups[slot->task].name)
            add_argument(arguments, declare_buffer(writer, &writer->setups[slot->task], FALSE));
    }
    add_argument(arguments, declare_buffer(writer,
                                           writer->task->kind == KL_TASK_KERNEL
                                               ? &writer->tensors[writer->task->tensor]
                                               : &writer->setups[self->index],
                                           TRUE));
    for (int s = 0; s < program->n_slots; s++) {
        writer->slots[s].is_used |= self->slots[s];
        if (self->slots[s] && writer->slots[s].declaration)
            add_argument(arguments, writer->slots[s].declaration);
    }
    return arguments;
}

static void write_head(Kernel *self)
{
    GString *code = self->writer->code;
    g_autoptr(GPtrArray) arguments = list_arguments(self);
    gsize line_start = code->len;

    g_string_append_printf(code, "kernel void %s(", self->name);

    int margin = (int)(code->len - line_start);

    for (guint i = 0; i < arguments->len; i++) {
        if (i > 0 && code->len - line_start + strlen(arguments->pdata[i]) + 2 > LINE_LENGTH) {
            line_start = code->len + 1;
            g_string_append_printf(code, "\n%*s", margin, "");
        } else if (i > 0) {
            g_string_append_c(code, ' ');
        }
        g_string_append_printf(code, "%s%c", (char *)arguments->pdata[i],
                               i + 1 < arguments->len ? ',' : ')');
    }
    g_string_append(code, "\n{\n");
}

static void load_found_values(Kernel *self, int setup)
{
    KlWriter *writer = self->writer;
    const KlWrittenArray *buffer = &writer->setups[setup];
    KlCode code = writer->program->tasks[setup].body;

    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (op->code != KL_OP_EXPORT || !self->slots[op->index])
            continue;

        KlWrittenSlot *slot = &writer->slots[op->index];
        const char *value = kl_writer_printf(writer, "%s[%d]", buffer->name, slot->element);

        if (slot->is_float && !buffer->has_floats_only)
            value = kl_writer_printf(writer, "as_float(%s)", value);
        slot->text = kl_writer_take_name(writer, slot->name ? slot->name : "value");
        kl_writer_line(writer, "const %s %s = %s;", slot->is_float ? "float" : "int", slot->text,
                       value);
    }
}

static void write_body(Kernel *self)
{
    KlWriter *writer = self->writer;
    const KlMfgTensor *tensor = &writer->program->tensors[writer->task->tensor];
    int rank = writer->task->kind == KL_TASK_KERNEL ? tensor->rank : 0;
    const char **at = writer->position;
    gsize start = writer->code->len;

    for (int axis = 0; axis < rank; axis++) {
        at[axis] = kl_writer_take_name(writer, rank == 1 ? "i" : axis ? "y" : "x");
        kl_writer_line(writer, "const int %s = get_global_id(%d);", at[axis], axis);
    }
    for (int i = 0; i < self->index; i++) {
        if (writer->setups[i].name)
            load_found_values(self, i);
        else if (self->formulas[i].ops)
            kl_writer_write_code(writer, i, self->formulas[i]);
    }
    if (writer->code->len > start)
        g_string_append_c(writer->code, '\n');
    if (rank == 1)
        kl_writer_line(writer, "if (%s >= %s)", at[0], kl_writer_extent(writer, tensor, 0));
    else if (rank == 2)
        kl_writer_line(writer, "if (%s >= %s || %s >= %s)", at[0],
                       kl_writer_extent(writer, tensor, 0), at[1],
                       kl_writer_extent(writer, tensor, 1));
    if (rank > 0)
        kl_writer_line(writer, "    return;\n");
    kl_writer_write_code(writer, self->index, writer->task->body);
}

static gboolean bind_tensor(Kernel *self, GError **error)
{
    KlWriter *writer = self->writer;
    const KlMfgTensor *tensor = &writer->program->tensors[writer->task->tensor];
    const KlWrittenArray *array = &writer->tensors[writer->task->tensor];
    const char *across = kl_writer_bound_extent(writer, tensor, 0, FALSE);
    const char *down = kl_writer_bound_extent(writer, tensor, 1, FALSE);

    if (!across || !down)
        return kl_fail(error, KL_ERROR_PROGRAM,
                       _("A .cl filter must know the size of each buffer before it runs, and that "
                         "of the tensor “%s” cannot be foreseen. Give it a limit with min()"),
                       tensor->name);

    const char *rows = tensor->rank == 2 ? kl_writer_printf(writer, " x %s", down) : "";

    if (array->row_length)
        kl_writer_line(writer, "// bind %s: scratch %d * %s%s", array->name, array->row_length,
                       kl_writer_bound_extent(writer, tensor, 0, TRUE), rows);
    else if (tensor->kind == KL_TENSOR_COMPUTED)
        kl_writer_line(writer, "// bind %s: scratch %s%s", array->name, across, rows);
    kl_writer_line(writer, "// bind %s: grid %s%s", self->name, across, rows);
    return TRUE;
}

static gboolean write_kernel(KlWriter *self, int index, GError **error)
{
    const KlMfgProgram *program = self->program;
    const KlWrittenArray *buffer = &self->setups[index];
    const KlTask *task = self->task = &program->tasks[index];
    const char *filled = buffer->name ? buffer->name : self->tensors[task->tensor].name;
    g_autofree gboolean *tensors = g_new0(gboolean, program->n_tensors);
    g_autofree gboolean *slots = g_new0(gboolean, program->n_slots);
    g_autofree KlCode *formulas = g_new0(KlCode, program->n_tasks);
    Kernel kernel = {
        self,    index, kl_writer_take_name(self, kl_writer_printf(self, "fill_%s", filled)),
        tensors, slots, formulas
    };
    guint names_before = self->names->len;

    g_string_append_c(self->code, '\n');
    if (buffer->name)
        kl_writer_line(self, "// bind %s: scratch %d\n// bind %s: grid 1", buffer->name,
                       buffer->row_length, kernel.name);
    else if (!bind_tensor(&kernel, error))
        return FALSE;
    find_needs(&kernel);
    write_head(&kernel);
    self->indent++;
    write_body(&kernel);
    self->indent--;
    kl_writer_line(self, "}");
    kl_writer_drop_names(self, names_before);
    return TRUE;
}

static void write_table(KlWriter *self, const KlMfgTensor *table, const KlWrittenArray *array)
{
    GString *code = self->code;
    int width = table->extents[0].constant.i;
    gsize line_start = 0;

    g_string_append_printf(code, "\nconstant %s %s[] = {", array->type, array->name);
    for (int i = 0; i < width * table->extents[1].constant.i; i++) {
        KlOp number = { KL_OP_CONSTANT, array->has_floats_only, .constant = table->table[i] };
        const char *text = kl_writer_constant(self, &number).text;

        if (i % width == 0 || code->len - line_start + strlen(text) + 1 > LINE_LENGTH) {
            line_start = code->len;
            g_string_append(code, "\n   ");
        }
        g_string_append_printf(code, " %s,", text);
    }
    g_string_append(code, "\n};\n");
}

gboolean kl_writer_write_kernels(KlWriter *self, GError **error)
{
    const KlMfgProgram *program = self->program;

    for (int t = 0; t < program->n_tensors; t++) {
        if (program->tensors[t].table && self->tensors[t].name)
            write_table(self, &program->tensors[t], &self->tensors[t]);
    }
    for (int i = 0; i < program->n_tasks; i++) {
        if ((program->tasks[i].kind == KL_TASK_KERNEL || self->setups[i].name) &&
            !write_kernel(self, i, error))
            return FALSE;
    }
    return TRUE;
}
