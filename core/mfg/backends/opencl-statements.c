/* The statements of a kernel. A value with one use
 * and no name is printed inside that use, so that the code reads like the program. */
#include "mfg/backends/opencl.h"

#include <math.h>

enum {
    MAX_NAME_LENGTH = 32,
    MAX_INLINED_DEPTH = 3,
    MAX_LOOKAHEAD = 200,
};

typedef struct {
    const char *text;
    const char *element; /* of a load from a vector: the name of that */
    gboolean compound;   /* as an operator's operand, it needs brackets */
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
const char *kl_printer_name(const KlPrinter *self, const char *name, const char *tag, int number)
{
    char *safe = kl_arena_printf(self->arena, "%.*s_%s%d", MAX_NAME_LENGTH,
                                 g_ascii_isalpha(*name) ? name : "v", tag, number);

    for (char *c = safe; *c; c++)
        *c = g_ascii_tolower(*c);
    return safe;
}

const char *kl_printer_slot_name(const KlPrinter *self, int slot)
{
    const KlOp *op = (const KlOp *)self->launch->slots->data;

    while (op->index != slot)
        op++;
    return kl_printer_name(self, op->name ? op->name : "v", "s", slot);
}

static const char *value_name(const KlPrinter *self, const KlOp *op, int place)
{
    return op->name ? kl_printer_name(self, op->name, "", place)
                    : kl_arena_printf(self->arena, "v%d", place);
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

const char *kl_opencl_constant(KlArena *arena, const KlOp *op)
{
    if (op->is_float)
        return float_text(arena, op->constant.f);
    return op->constant.i == G_MININT32 ? "-2147483647 - 1"
                                        : kl_arena_printf(arena, "%d", op->constant.i);
}

/* A variable can stand for what was read from it, as long as nothing can have changed it. */
static gboolean stays_unchanged(KlCode code, int get, int last_site)
{
    if (last_site - get > MAX_LOOKAHEAD || code.ops[last_site].code == KL_OP_LOOP)
        return FALSE;
    for (int place = get; place < last_site; place++) {
        const KlOp *op = &code.ops[place];

        if (op->code == KL_OP_LOOP ||
            (kl_op_assigns(op) && op->operands[0] == code.ops[get].operands[0]))
            return FALSE;
    }
    return TRUE;
}

static void count_uses(KlCode code, Printed *printed)
{
    int block = -1;

    for (int place = 0; place < code.n_ops; place++) {
        const KlOp *op = &code.ops[place];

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

static void choose_inlined(KlCode code, Printed *printed)
{
    count_uses(code, printed);
    for (int place = code.n_ops; place-- > 0;) {
        const KlOp *op = &code.ops[place];
        Printed *self = &printed[place];
        const Printed *user = &printed[self->user];

        if (op->code == KL_OP_GET)
            self->inlined = stays_unchanged(code, place, self->last_site);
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

static gboolean holds_floats(const KlMfgTensor *tensor)
{
    for (int i = 0; i < tensor->n_fields; i++) {
        if (tensor->fields[i].bits && tensor->fields[i].type != KL_F32)
            return FALSE;
    }
    return TRUE;
}

/* An element that fits a vector is one, so that it moves in one access. */
static gboolean is_vector(const KlMfgTensor *tensor)
{
    return !tensor->fused && !tensor->planar && tensor->n_words > 1;
}

const char *kl_printer_element_type(const KlPrinter *self, const KlMfgTensor *tensor)
{
    const char *word = tensor->word_bytes == 1   ? "uchar"
                       : tensor->word_bytes == 2 ? "ushort"
                       : holds_floats(tensor)    ? "float"
                                                 : "int";

    return is_vector(tensor) ? kl_arena_printf(self->arena, "%s%d", word, tensor->n_words) : word;
}

/* The element, if it is a scalar or a vector, and else its word. */
static const char *address(KlPrinter *self, const KlOp *op, const Printed *printed)
{
    const KlMfgTensor *tensor = &self->program->tensors[op->index];
    const char *name = kl_printer_name(self, tensor->name, "t", op->index);
    const char *row = bracketed(self->arena, &printed[op->operands[0]]);
    const char *column = bracketed(self->arena, &printed[op->operands[1]]);
    const char *place =
        g_str_equal(row, "0") ? column : kl_arena_printf(self->arena, "%s + %s", row, column);

    if (tensor->planar && op->word > 0)
        name = kl_arena_printf(self->arena, "(%s + %d * %s)", name, op->word,
                               kl_printer_slot_name(self, KL_PART_SLOT(tensor, plane)));
    return kl_arena_printf(self->arena, "%s[%s]", name, place);
}

static gboolean loads_same_element(const KlOp *a, const KlOp *b)
{
    return a->code == KL_OP_LOAD && a->index == b->index && a->operands[0] == b->operands[0] &&
           a->operands[1] == b->operands[1];
}

/* A vector is loaded once, by name, as a driver would load each of its words by itself. */
static const char *load_vector(KlPrinter *self, const KlOp *op, const Printed *printed)
{
    const KlOp *first = op;

    for (const KlOp *earlier = op - 1;
         earlier > self->ops && op - earlier < MAX_LOOKAHEAD && earlier->code < KL_OP_LOOP;
         earlier--)
        first = loads_same_element(earlier, op) ? earlier : first;

    if (first != op)
        return printed[first - self->ops].element;

    const char *name = kl_arena_printf(self->arena, "element%d", (int)(op - self->ops));

    kl_printer_line(self, "const %s %s = %s;",
                    kl_printer_element_type(self, &self->program->tensors[op->index]), name,
                    address(self, op, printed));
    return name;
}

static const char *load(KlPrinter *self, const KlOp *op, Printed *printed)
{
    const KlMfgTensor *tensor = &self->program->tensors[op->index];
    const char *word = address(self, op, printed);

    if (is_vector(tensor)) {
        printed[op - self->ops].element = load_vector(self, op, printed);
        word = kl_arena_printf(self->arena, "%s.%c", printed[op - self->ops].element,
                               "xyzw"[op->word]);
    }
    if (tensor->word_bytes < 4)
        return kl_arena_printf(self->arena, "(int)%s", word);
    return op->is_float && !holds_floats(tensor)
               ? kl_arena_printf(self->arena, "as_float(%s)", word)
               : word;
}

/* An element's words are stored by operations in a row, and printed together at the @last. */
static void print_store(KlPrinter *self, const KlOp *last, const Printed *printed)
{
    const KlMfgTensor *tensor = &self->program->tensors[last->index];
    g_autoptr(GString) vector = g_string_new(NULL);

    if (last->word < tensor->n_words - 1)
        return;
    for (const KlOp *op = last - last->word; op <= last; op++) {
        const char *word = printed[op->operands[2]].text;

        if (op->is_float && !holds_floats(tensor))
            word = kl_arena_printf(self->arena, "as_int(%s)", word);
        if (is_vector(tensor))
            g_string_append_printf(vector, "%s%s", op->word ? ", " : "", word);
        else
            kl_printer_line(self, "%s = %s;", address(self, op, printed), word);
    }
    if (is_vector(tensor))
        kl_printer_line(self, "%s = (%s)(%s);", address(self, last, printed),
                        kl_printer_element_type(self, tensor), vector->str);
}

static const char *fused_field(const KlPrinter *self, const char *array, int field)
{
    int word = self->program->tensors[self->launch->slide->tensor].fields[field].word;

    return kl_arena_printf(self->arena, "%s[%d]", array, word);
}

static void print_statement(KlPrinter *self, const KlOp *op, const char *name,
                            const Printed *printed)
{
    const char *abc[3] = { "", "", "" };

    for (int k = 0; k < kl_op_count_operands(op); k++)
        abc[k] = printed[op->operands[k]].text;
    self->indent -= op->code == KL_OP_ELSE || op->code == KL_OP_END;
    if (op->code == KL_OP_STORE)
        print_store(self, op, printed);
    else if (op->code == KL_OP_WRITE)
        kl_printer_line(self, "%s = %s;", fused_field(self, "term", op->word), abc[0]);
    else if (op->code == KL_OP_VARIABLE)
        kl_printer_line(self, "%s %s = %s;", kl_op_type_name(op), name, abc[0]);
    else if (op->code == KL_OP_SET || op->code == KL_OP_FOLD)
        kl_printer_line(self, "%s = %s;", abc[0],
                        op->code == KL_OP_SET
                            ? abc[1]
                            : fill_in(self, kl_pure_ops[op->word].opencl, op, printed));
    else if (op->code == KL_OP_ARRAY)
        kl_printer_line(self, "%s %s[%d];", kl_op_type_name(op), name, op->index);
    else if (op->code == KL_OP_SET_AT)
        kl_printer_line(self, "%s[%s] = %s;", abc[0], abc[1], abc[2]);
    else if (op->code == KL_OP_LOOP)
        kl_printer_line(self, "for (int %s = %s; %s < %s; %s++) {", name, abc[0], name,
                        bracketed(self->arena, &printed[op->operands[1]]), name);
    else if (op->code == KL_OP_IF)
        kl_printer_line(self, "if (%s) {", abc[0]);
    else
        kl_printer_line(self, op->code == KL_OP_ELSE ? "} else {" : "}");
    self->indent += op->code == KL_OP_LOOP || op->code == KL_OP_IF || op->code == KL_OP_ELSE;
}

/* The text of a value that needs no statement; or NULL. */
static const char *leaf_text(KlPrinter *self, const KlOp *op)
{
    switch (op->code) {
    case KL_OP_CONSTANT:
        return kl_opencl_constant(self->arena, op);
    case KL_OP_GLOBAL:
        return kl_printer_slot_name(self, op->index);
    case KL_OP_X:
    case KL_OP_Y:
        return op->code == KL_OP_X ? "x" : "y";
    case KL_OP_READ:
        return kl_arena_printf(self->arena, "((%s)%s)", kl_op_type_name(op),
                               fused_field(self, "window", op->word));
    default:
        return NULL;
    }
}

/* The text of any other value; or NULL for a statement. */
static const char *formula_text(KlPrinter *self, const KlOp *op, Printed *printed)
{
    const char *negation = kl_op_negation(self->ops, op);

    if (kl_op_is_pure(op->code))
        return fill_in(self, negation ? negation : kl_pure_ops[op->code].opencl, op, printed);
    if (op->code == KL_OP_LOAD)
        return load(self, op, printed);
    if (op->code == KL_OP_GET_AT)
        return kl_arena_printf(self->arena, "%s[%s]", printed[op->operands[0]].text,
                               printed[op->operands[1]].text);
    return op->code == KL_OP_GET ? printed[op->operands[0]].text : NULL;
}

static void print_op(KlPrinter *self, const KlOp *op, int place, Printed *printed)
{
    Printed *own = &printed[place];

    if ((own->text = leaf_text(self, op))) {
        own->compound = *own->text == '-';
        return;
    }

    const char *text = formula_text(self, op, printed);
    const char *formula = kl_op_is_pure(op->code) ? kl_pure_ops[op->code].opencl : "()";

    own->text = own->inlined ? text : value_name(self, op, place);
    own->compound = own->inlined && (!g_str_has_suffix(formula, ")") || formula[1] == ' ');
    if (!text)
        print_statement(self, op, own->text, printed);
    else if (!own->inlined)
        kl_printer_line(self, "const %s %s = %s;", kl_op_type_name(op), own->text, text);
}

void kl_printer_print_code(KlPrinter *self, KlCode code)
{
    g_autofree Printed *printed = g_new0(Printed, code.n_ops);

    self->ops = code.ops;
    choose_inlined(code, printed);
    for (int place = 0; place < code.n_ops; place++)
        print_op(self, &code.ops[place], place, printed);
}
