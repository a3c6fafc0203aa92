#include "mfg/emit.h"

/* Added in 64 bits, a row's elements are seen to follow each other, and are loaded as vectors. */
static const char *load(KlPrinter *self, const KlOp *op, const char *row, const char *column)
{
    int words = self->program->tensors[op->index].words;
    const char *wide = g_str_equal(column, "x") ? "(gssize)" : "";

    return kl_arena_printf(self->arena, "%s[(%s%s + %s) * %d + %d].%c",
                           kl_printer_tensor_name(self, op->index), wide, row, column, words,
                           op->word, op->is_float ? 'f' : 'i');
}

static void store(KlPrinter *self, const KlOp *const *ops, const char *row, const char *column,
                  const char *const *words)
{
    for (int w = 0; w < self->program->tensors[ops[0]->index].words; w++)
        kl_printer_line(self, "%s = %s;", load(self, ops[w], row, column), words[w]);
}

/* The work has a function of its own, because only parameters can promise not to overlap. */
static void print_kernel(KlPrinter *self, const char *name)
{
    const KlPass *pass = self->pass;
    g_autoptr(GString) arguments = g_string_new(NULL);

    g_string_append_printf(self->out, "static void fill_%s(", name);
    for (int i = 0; i <= pass->n_reads; i++) {
        int index = i < pass->n_reads ? pass->reads[i] : pass->tensor;

        g_string_append_printf(self->out, "%sKlWord *restrict %s, ",
                               i < pass->n_reads ? "const " : "",
                               kl_printer_tensor_name(self, index));
        g_string_append_printf(arguments, "tensors[%d], ", index);
    }
    g_string_append(self->out, "const KlWord *slots, KlRect area)\n{\n");
    self->indent = 1;
    for (int place = 0; place < pass->n_ops; place++) {
        const KlOp *op = &pass->ops[place];

        if (op->code == KL_OP_GLOBAL)
            kl_printer_line(self, "const %s %s = slots[%d].%c;", kl_op_type_name(op),
                            kl_printer_op_name(self, place), op->index, op->is_float ? 'f' : 'i');
    }
    g_string_append(self->out, "\n    for (int y = area.y; y < area.y + area.height; y++) {\n"
                               "        for (int x = area.x; x < area.x + area.width; x++) {\n");
    self->indent = 3;
    kl_printer_print_body(self);
    g_string_append_printf(
        self->out,
        "        }\n    }\n}\n\n"
        "static void %s(KlWord *const *tensors, const KlWord *slots, KlRect area)\n"
        "{\n    fill_%s(%sslots, area);\n}\n\n",
        name, name, arguments->str);
}

char *kl_mfg_emit_c(const KlMfgProgram *program, const char *name)
{
    static const KlDialect dialect = { FALSE, load, store };
    g_autoptr(KlArena) arena = kl_arena_new();
    g_autoptr(GString) table = g_string_new(NULL);
    KlPrinter printer = { &dialect, program, .out = g_string_new(NULL), .arena = arena };

    for (int i = 0; i < program->n_passes; i++) {
        const char *function = kl_arena_printf(arena, "%s_pass%d", name, i);

        printer.pass = &program->passes[i];
        if (printer.pass->kind == KL_PASS_KERNEL) {
            print_kernel(&printer, function);
            g_string_append_printf(table, "    [%d] = %s,\n", i, function);
        }
    }
    g_string_append_printf(printer.out, "static const KlNativeKernel %s[] = {\n%s};\n\n", name,
                           table->str);
    return g_string_free(printer.out, FALSE);
}
