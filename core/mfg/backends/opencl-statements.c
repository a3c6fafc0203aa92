/* The statements of a kernel, which are nearly the same in C and in OpenCL C. A value with one use
 * and no name is printed inside that use, so that the code reads like the program. */
#include "mfg/backends/opencl.h"

#include <math.h>

enum {
    MAX_NAME_LENGTH = 32,
    MAX_INLINED_DEPTH = 3,
    MAX_LOOKAHEAD = 200,
    MAX_UNROLLED_TRIPS = 32,
};

typedef struct {
    const char *text;
    gboolean compound; /* as an operator's operand, it needs brackets */
    int uses, user;
    int block;
    gboolean inlined;
    int depth;     /* of inlining */
    int last_site; /* the last statement in which its text stands */
} Printed;

void kl_printer_line(KlPrinter *self, const char *format, ...)
{
    va_list args;

    g_string_append_printf(self->out, "%*s", 4 * self->indent, "");
    va_start(args, format);
    g_string_append_vprintf(self->out, format, args);
    va_end(args);
    g_string_append_c(self->out, '\n');
}

/* In lower case and with no leading underscore, it cannot be one of a compiler's macros. */
static const char *safe_name(const KlPrinter *self, const char *name, const char *tag, int number)
{
    char *safe = kl_arena_printf(self->arena, "%.*s_%s%d", MAX_NAME_LENGTH,
                                 g_ascii_isalpha(*name) ? name : "v", tag, number);

    for (char *c = safe; *c; c++)
        *c = g_ascii_tolower(*c);
    return safe;
}

const char *kl_printer_op_name(const KlPrinter *self, int place)
{
    const char *name = self->task->ops[place].name;

    return name ? safe_name(self, name, "", place) : kl_arena_printf(self->arena, "v%d", place);
}

const char *kl_printer_tensor_name(const KlPrinter *self, int index)
{
    return safe_name(self, self->program->tensors[index].name, "t", index);
}

char *kl_mfg_kernel_name(const KlMfgProgram *program, int index)
{
    g_autoptr(KlArena) arena = kl_arena_new();

    return g_strdup(
        safe_name(&(KlPrinter){ .arena = arena }, program->tasks[index].name, "task", index));
}

static const char *float_text(KlArena *arena, float value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!isfinite(value))
        return isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY";
    g_ascii_formatd(text, sizeof text, "%.7g", value);
    if ((float)g_ascii_strtod(text, NULL) != value)
        g_ascii_formatd(text, sizeof text, "%.9g", value);
    return kl_arena_printf(arena, "%s%sf", text, strpbrk(text, ".e") ? "" : ".0");
}

static const char *constant_text(KlArena *arena, const KlOp *op)
{
    if (op->is_float)
        return float_text(arena, op->constant.f);
    return op->constant.i == G_MININT32 ? "-2147483647 - 1"
                                        : kl_arena_printf(arena, "%d", op->constant.i);
}

/* A variable can stand for what was read from it, as long as nothing can have changed it. */
static gboolean stays_unchanged(const KlTask *task, int get, int last_site)
{
    if (last_site - get > MAX_LOOKAHEAD || task->ops[last_site].code == KL_OP_LOOP)
        return FALSE;
    for (int place = get; place < last_site; place++) {
        const KlOp *op = &task->ops[place];

        if (op->code == KL_OP_LOOP ||
            (op->code == KL_OP_SET && op->operands[0] == task->ops[get].operands[0]))
            return FALSE;
    }
    return TRUE;
}

static void count_uses(const KlTask *task, Printed *printed)
{
    int block = -1;

    for (int place = 0; place < task->n_ops; place++) {
        const KlOp *op = &task->ops[place];

        if (op->code == KL_OP_ELSE || op->code == KL_OP_END)
            block = printed[block].block;
        printed[place].block = block;
        for (int k = 0; k < 3 && op->operands[k] != KL_NO_OPERAND; k++) {
            printed[op->operands[k]].uses += op->code == KL_OP_LOOP && k == 1 ? 2 : 1;
            printed[op->operands[k]].user = place;
        }
        if (op->code == KL_OP_LOOP || op->code == KL_OP_IF || op->code == KL_OP_ELSE)
            block = place;
    }
}

static void choose_inlined(const KlTask *task, Printed *printed)
{
    count_uses(task, printed);
    for (int place = task->n_ops; place-- > 0;) {
        const KlOp *op = &task->ops[place];
        Printed *self = &printed[place];
        const Printed *user = &printed[self->user];

        if (op->code == KL_OP_GET)
            self->inlined = stays_unchanged(task, place, self->last_site);
        else if (kl_op_is_pure(op->code) || op->code == KL_OP_LOAD)
            self->inlined = self->uses == 1 && !op->name && user->block == self->block &&
                            user->depth < MAX_INLINED_DEPTH;
        self->depth = self->inlined ? user->depth + 1 : 0;
        for (int k = 0; k < 3 && op->operands[k] != KL_NO_OPERAND; k++) {
            int *site = &printed[op->operands[k]].last_site;

            *site = MAX(*site, self->inlined ? self->last_site : place);
        }
    }
}

static const char *bracketed(KlArena *arena, const Printed *printed)
{
    return printed->compound ? kl_arena_printf(arena, "(%s)", printed->text) : printed->text;
}

static gboolean is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Puts the operands in the place of a, b and c. */
static const char *fill_in(const KlPrinter *self, const char *formula, const KlOp *op,
                           const Printed *printed)
{
    GString *text = g_string_new(NULL);
    gboolean is_call = is_name_character(formula[0]) && is_name_character(formula[1]);

    for (const char *c = formula; *c; c++) {
        if (*c >= 'a' && *c <= 'c' && !is_name_character(c[1]) &&
            (c == formula || !is_name_character(c[-1]))) {
            const Printed *operand = &printed[op->operands[*c - 'a']];

            g_string_append(text, is_call ? operand->text : bracketed(self->arena, operand));
        } else {
            g_string_append_c(text, *c);
        }
    }
    return kl_arena_take(self->arena, g_string_free(text, FALSE));
}

/* Gives a value its @text, or a statement that names it. */
static void define(KlPrinter *self, int place, Printed *printed, const char *text,
                   gboolean compound)
{
    printed->text = printed->inlined ? text : kl_printer_op_name(self, place);
    printed->compound = printed->inlined && compound;
    if (!printed->inlined)
        kl_printer_line(self, "const %s %s = %s;", kl_op_type_name(&self->task->ops[place]),
                        printed->text, text);
}

/* An element's words are stored by operations in a row, and printed together at the last. */
static void print_store(KlPrinter *self, int place, const Printed *printed)
{
    const KlOp *last = &self->task->ops[place];
    int count = self->program->tensors[last->index].words;

    if (last->word < count - 1)
        return;

    const KlOp **ops = kl_arena_array(self->arena, const KlOp *, count);
    const char **words = kl_arena_array(self->arena, const char *, count);

    for (int w = 0; w < count; w++) {
        ops[w] = last - (count - 1 - w);
        words[w] = printed[ops[w]->operands[2]].text;
    }
    self->dialect->store(self, ops, bracketed(self->arena, &printed[last->operands[0]]),
                         bracketed(self->arena, &printed[last->operands[1]]), words);
}

/* Short loops are written out, so that the loop over a row becomes the innermost and is vectorised.
 */
static void print_loop(KlPrinter *self, int place, const Printed *printed)
{
    const KlOp *ops = self->task->ops;
    const int *operands = ops[place].operands;
    const char *name = printed[place].text;

    if (!self->dialect->opencl && ops[operands[0]].code == KL_OP_CONSTANT &&
        ops[operands[1]].code == KL_OP_CONSTANT &&
        (gint64)ops[operands[1]].constant.i - ops[operands[0]].constant.i <= MAX_UNROLLED_TRIPS)
        kl_printer_line(self, "#pragma GCC unroll %d", MAX_UNROLLED_TRIPS);
    kl_printer_line(self, "for (int %s = %s; %s < %s; %s++) {", name, printed[operands[0]].text,
                    name, bracketed(self->arena, &printed[operands[1]]), name);
}

static void print_statement(KlPrinter *self, int place, Printed *printed, const char *const *abc)
{
    const KlOp *op = &self->task->ops[place];
    const char *name = printed[place].text = kl_printer_op_name(self, place);

    self->indent -= op->code == KL_OP_ELSE || op->code == KL_OP_END;
    if (op->code == KL_OP_STORE)
        print_store(self, place, printed);
    else if (op->code == KL_OP_VARIABLE)
        kl_printer_line(self, "%s %s = %s;", kl_op_type_name(op), name, abc[0]);
    else if (op->code == KL_OP_SET)
        kl_printer_line(self, "%s = %s;", abc[0], abc[1]);
    else if (op->code == KL_OP_ARRAY)
        kl_printer_line(self, "%s %s[%d];", kl_op_type_name(op), name, op->index);
    else if (op->code == KL_OP_SET_AT)
        kl_printer_line(self, "%s[%s] = %s;", abc[0], abc[1], abc[2]);
    else if (op->code == KL_OP_LOOP)
        print_loop(self, place, printed);
    else if (op->code == KL_OP_IF)
        kl_printer_line(self, "if (%s) {", abc[0]);
    else if (op->code != KL_OP_GLOBAL)
        kl_printer_line(self, op->code == KL_OP_ELSE ? "} else {" : "}");
    self->indent += op->code == KL_OP_LOOP || op->code == KL_OP_IF || op->code == KL_OP_ELSE;
}

static void print_op(KlPrinter *self, int place, Printed *printed)
{
    const KlOp *op = &self->task->ops[place];
    Printed *own = &printed[place];
    const char *abc[3] = { "", "", "" };

    for (int k = 0; k < 3 && op->operands[k] != KL_NO_OPERAND; k++)
        abc[k] = printed[op->operands[k]].text;
    if (kl_op_is_pure(op->code)) {
        const char *formula =
            self->dialect->opencl ? kl_pure_ops[op->code].opencl : kl_pure_ops[op->code].c;

        define(self, place, own, fill_in(self, formula, op, printed),
               !g_str_has_suffix(formula, ")") || formula[1] == ' ');
    } else if (op->code == KL_OP_CONSTANT) {
        own->text = constant_text(self->arena, op);
        own->compound = *own->text == '-';
    } else if (op->code == KL_OP_X || op->code == KL_OP_Y) {
        own->text = op->code == KL_OP_X ? "x" : "y";
    } else if (op->code == KL_OP_LOAD) {
        define(self, place, own,
               self->dialect->load(self, op, bracketed(self->arena, &printed[op->operands[0]]),
                                   bracketed(self->arena, &printed[op->operands[1]])),
               FALSE);
    } else if (op->code == KL_OP_GET) {
        define(self, place, own, abc[0], FALSE);
    } else if (op->code == KL_OP_GET_AT) {
        define(self, place, own, kl_arena_printf(self->arena, "%s[%s]", abc[0], abc[1]), FALSE);
    } else {
        print_statement(self, place, printed, abc);
    }
}

void kl_printer_print_body(KlPrinter *self)
{
    g_autofree Printed *printed = g_new0(Printed, self->task->n_ops);

    choose_inlined(self->task, printed);
    for (int place = 0; place < self->task->n_ops; place++)
        print_op(self, place, printed);
}
