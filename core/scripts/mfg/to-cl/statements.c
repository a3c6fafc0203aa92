/* A value with a name in MFG gets a statement. One with no name and one use stands inside that use,
 * unless the line would be too long to read. */
#include "scripts/mfg/to-cl/writer.h"

enum {
    LONGEST_INLINED = 56,
    LINE_LENGTH = 100,
};

typedef struct {
    KlExpression expression;
    const char *name; /* that it should have, or NULL */
    int uses, user;
    gboolean may_inline;
    gboolean is_compared;
    int last_site;       /* the last statement in which its text can stand */
    int next_change;     /* of a variable or an array, while the code is read backwards */
    int first_read;      /* of a READ: that which fetches the whole element */
    const char *element; /* the name that this one gives it */
    guint names_before;  /* of a LOOP, an IF or an ELSE */
} Value;

typedef struct {
    KlWriter *writer;
    int index; /* of the task */
    KlCode code;
    const int *parents;
    Value *values;
    const char **fields; /* that have been written */
    int open;            /* the LOOP, IF or ELSE that is being written */
} Body;

void kl_writer_line(KlWriter *self, const char *format, ...)
{
    va_list args;

    g_string_append_printf(self->code, "%*s", 4 * self->indent, "");
    va_start(args, format);
    g_string_append_vprintf(self->code, format, args);
    va_end(args);
    g_string_append_c(self->code, '\n');
}

/* ---- What stands where ---- */

static gboolean is_in_scope(const Body *self, int value, int place)
{
    return self->parents[value] < 0 || self->code.ops[self->parents[value]].index > place;
}

/* Returns the READ that has already fetched the element of that at @place, or else @place. */
static int find_first_read(const Body *self, int place, GHashTable *reads)
{
    const KlOp *op = &self->code.ops[place];
    char *key = kl_writer_printf(self->writer, "%d %d %d %d", op->index, op->operands[0],
                                 op->operands[1], op->edge);
    const KlOp *first = g_hash_table_lookup(reads, key);

    if (first && is_in_scope(self, (int)(first - self->code.ops), place))
        return (int)(first - self->code.ops);
    g_hash_table_insert(reads, key, (void *)op);
    return place;
}

static void count_uses(Body *self)
{
    g_autoptr(GHashTable) reads = g_hash_table_new(g_str_hash, g_str_equal);

    for (int place = 0; place < self->code.n_ops; place++) {
        const KlOp *op = &self->code.ops[place];
        KlOpcode code = op->code == KL_OP_FOLD ? (KlOpcode)op->word : op->code;
        Value *value = &self->values[place];
        gboolean has_fields =
            op->code == KL_OP_READ && self->writer->program->tensors[op->index].n_fields > 1;

        value->name = op->name;
        value->next_change = self->code.n_ops;
        value->first_read = has_fields ? find_first_read(self, place, reads) : place;
        for (int k = 0; value->first_read == place && k < kl_op_count_operands(op); k++) {
            self->values[op->operands[k]].uses++;
            self->values[op->operands[k]].user = place;
            self->values[op->operands[k]].is_compared |= code == KL_OP_MIN || code == KL_OP_MAX;
        }
        /* MFG names what a loop or a choice gives, and C the variable that holds it. */
        if (op->code == KL_OP_GET && op->name)
            self->values[op->operands[0]].name = op->name;
        if (op->code == KL_OP_EXPORT && self->writer->slots[op->index].name)
            self->values[op->operands[0]].name = self->writer->slots[op->index].name;
    }
}

/* The sums of a tuple that has no name are all called "sum". */
static void name_lanes(Body *self)
{
    const KlOp *ops = self->code.ops;

    for (int first = 0, end = 1; first < self->code.n_ops; first = end++) {
        const char *name = self->values[first].name;

        while (end < self->code.n_ops && name && ops[first].code == KL_OP_VARIABLE &&
               ops[end].code == KL_OP_VARIABLE && g_strcmp0(self->values[end].name, name) == 0)
            end++;
        for (int i = 0; end - first > 1 && end - first <= 4 && i < end - first; i++)
            self->values[first + i].name = kl_writer_printf(self->writer, "%s_%c", name, "xyzw"[i]);
    }
}

static void choose_inlined(Body *self)
{
    int next_loop = self->code.n_ops;

    for (int place = self->code.n_ops; place-- > 0;) {
        const KlOp *op = &self->code.ops[place];
        Value *value = &self->values[place];
        gboolean is_alone = value->uses == 1 && !value->name &&
                            self->parents[value->user] == self->parents[place] &&
                            self->code.ops[value->user].code != KL_OP_EXPORT;

        if (op->code == KL_OP_GET || op->code == KL_OP_GET_AT) {
            int change = self->values[op->operands[0]].next_change;

            /* Within a loop, a change that comes later in the text also comes earlier in time. */
            value->may_inline = (op->code == KL_OP_GET || is_alone) &&
                                (change == self->code.n_ops ||
                                 (change >= value->last_site && next_loop > value->last_site));
        } else {
            value->may_inline = is_alone && (kl_op_is_pure(op->code) || op->code == KL_OP_READ);
        }
        for (int k = 0; k < kl_op_count_operands(op); k++) {
            int *site = &self->values[op->operands[k]].last_site;

            *site = MAX(*site, value->may_inline ? value->last_site : place);
        }
        if (kl_op_assigns(op))
            self->values[op->operands[0]].next_change = place;
        next_loop = op->code == KL_OP_LOOP ? place : next_loop;
    }
}

/* ---- Values ---- */

static KlOperation operation_at(const Body *self, int place)
{
    KlOperation operation = { self->code.ops, &self->code.ops[place],
                              self->writer->bounds[self->index],
                              .is_compared = self->values[place].is_compared };

    for (int k = 0; k < kl_op_count_operands(operation.op); k++)
        operation.operands[k] = self->values[operation.op->operands[k]].expression;
    return operation;
}

static const char *declare(Body *self, int place, const char *otherwise)
{
    Value *value = &self->values[place];

    value->expression =
        (KlExpression){ kl_writer_take_name(self->writer, value->name ? value->name : otherwise) };
    return value->expression.text;
}

/* The pictures have red first, as in every .cl filter. */
static char lane_of(const KlMfgTensor *tensor, int field)
{
    return "xyzw"[tensor->kind == KL_TENSOR_COMPUTED ? field : kl_mfg_swap_channel(field)];
}

static const char *fetch_element(Body *self, const KlOperation *read)
{
    KlWriter *writer = self->writer;
    const KlWrittenArray *array = &writer->tensors[read->op->index];
    gboolean is_picture = writer->program->tensors[read->op->index].kind != KL_TENSOR_COMPUTED;
    const char *name = kl_writer_take_name(writer, is_picture ? "pixel" : "element");
    KlExpression index = kl_writer_index(writer, read);

    if (array->row_length)
        kl_writer_line(writer, "global const %s *%s = %s + %d * %s;", array->type, name,
                       array->name, array->row_length,
                       kl_writer_operand(writer, index, KL_LEVEL_CAST));
    else
        kl_writer_line(writer, "const %s %s = %s[%s];", array->type, name, array->name, index.text);
    return name;
}

static KlExpression read_field(Body *self, int place, const KlOperation *read)
{
    KlWriter *writer = self->writer;
    const KlOp *op = read->op;
    const KlMfgTensor *tensor = &writer->program->tensors[op->index];
    const KlWrittenArray *array = &writer->tensors[op->index];
    Value *first = &self->values[self->values[place].first_read];
    const char *text = NULL;

    if (tensor->n_fields > 1 && !first->element)
        first->element = fetch_element(self, read);
    if (tensor->n_fields == 1)
        text = kl_writer_printf(writer, "%s[%s]", array->name, kl_writer_index(writer, read).text);
    else if (array->row_length)
        text = kl_writer_printf(writer, "%s[%d]", first->element, op->word);
    else
        text = kl_writer_printf(writer, "%s.%c", first->element, lane_of(tensor, op->word));
    self->values[place].may_inline |= tensor->n_fields > 1 && !self->values[place].name;
    if (op->is_float && !array->has_floats_only)
        return (KlExpression){ kl_writer_printf(writer, "as_float(%s)", text) };
    return (KlExpression){ text, .is_narrow = *array->type == 'u' };
}

static void write_value(Body *self, int place)
{
    KlOperation operation = operation_at(self, place);
    const KlOp *op = operation.op;
    Value *value = &self->values[place];
    KlExpression expression = self->values[op->operands[0]].expression;

    if (op->code == KL_OP_READ)
        expression = read_field(self, place, &operation);
    else if (op->code == KL_OP_GET_AT)
        expression.text =
            kl_writer_printf(self->writer, "%s[%s]", expression.text, operation.operands[1].text);
    else if (op->code != KL_OP_GET)
        expression = kl_writer_compute(self->writer, &operation);
    value->expression = expression;
    if (!value->may_inline || strlen(expression.text) > LONGEST_INLINED)
        kl_writer_line(self->writer, "const %s %s = %s;", kl_op_type_name(op),
                       declare(self, place, "t"), expression.text);
}

/* ---- Statements ---- */

static const char *stored_text(Body *self, const KlWrittenArray *array, const KlOperation *store)
{
    const char *text = store->operands[0].text;

    return store->ops[store->op->operands[0]].is_float && !array->has_floats_only
               ? kl_writer_printf(self->writer, "as_int(%s)", text)
               : text;
}

static void write_vector(Body *self, const KlMfgTensor *tensor, const KlWrittenArray *array)
{
    KlWriter *writer = self->writer;
    const char *lanes[5] = { "0", "0", "0", "0" };
    const char *head = kl_writer_printf(writer, "%s[%s] = (%s)(", array->name,
                                        kl_writer_own_index(writer).text, array->type);

    for (int i = 0; i < tensor->n_fields; i++) {
        if (self->fields[i])
            lanes[tensor->kind == KL_TENSOR_RESULT ? kl_mfg_swap_channel(i) : i] = self->fields[i];
    }
    lanes[tensor->n_fields == 2 ? 2 : 4] = NULL;

    g_autofree char *line = g_strjoinv(", ", (char **)lanes);
    g_autofree char *lines = g_strjoinv(",\n        ", (char **)lanes);

    if (strlen(head) + strlen(line) + strlen("    );") <= LINE_LENGTH)
        kl_writer_line(writer, "%s%s);", head, line);
    else
        kl_writer_line(writer, "%s\n        %s);", head, lines);
}

/* The fields are all written last, and outside any loop. */
static void write_element(Body *self)
{
    KlWriter *writer = self->writer;
    const KlMfgTensor *tensor = &writer->program->tensors[writer->task->tensor];
    const KlWrittenArray *array = &writer->tensors[writer->task->tensor];
    KlExpression index = kl_writer_own_index(writer);

    if (tensor->n_fields == 1)
        kl_writer_line(writer, "%s[%s] = %s;", array->name, index.text, self->fields[0]);
    else if (!array->row_length)
        write_vector(self, tensor, array);
    for (int i = 0; i < array->row_length; i++) {
        if (self->fields[i])
            kl_writer_line(writer, "%s[%d * %s + %d] = %s;", array->name, array->row_length,
                           kl_writer_operand(writer, index, KL_LEVEL_CAST), i, self->fields[i]);
    }
}

static void write_export(Body *self, const KlOperation *export)
{
    const KlWrittenArray *buffer = &self->writer->setups[self->index];
    KlWrittenSlot *slot = &self->writer->slots[export->op->index];

    if (buffer->name)
        kl_writer_line(self->writer, "%s[%d] = %s;", buffer->name, slot->element,
                       stored_text(self, buffer, export));
    else
        slot->text = kl_writer_operand(self->writer, export->operands[0], KL_LEVEL_NAME);
}

static void write_fold(Body *self, const KlOperation *fold)
{
    const char *variable = fold->operands[0].text;
    KlExpression value = kl_writer_compute(self->writer, fold);

    if (value.level == KL_LEVEL_SUM)
        kl_writer_line(self->writer, "%s += %s;", variable, fold->operands[1].text);
    else
        kl_writer_line(self->writer, "%s = %s;", variable, value.text);
}

static void write_control(Body *self, int place, const KlOperation *operation)
{
    KlWriter *writer = self->writer;
    KlOpcode code = operation->op->code;

    if (code == KL_OP_ELSE || code == KL_OP_END) {
        kl_writer_drop_names(writer, self->values[self->open].names_before);
        writer->indent--;
    }
    self->values[place].names_before = writer->names->len;
    if (code == KL_OP_LOOP) {
        const char *counter = declare(self, place, "i");

        kl_writer_line(writer, "for (int %s = %s; %s < %s; %s++) {", counter,
                       operation->operands[0].text, counter,
                       kl_writer_operand(writer, operation->operands[1], KL_LEVEL_SUM), counter);
    } else if (code == KL_OP_IF) {
        kl_writer_line(writer, "if (%s) {", operation->operands[0].text);
    } else {
        kl_writer_line(writer, code == KL_OP_ELSE ? "} else {" : "}");
    }
    writer->indent += code != KL_OP_END;
    self->open = code == KL_OP_END ? self->parents[place] : place;
}

static void write_op(Body *self, int place)
{
    KlWriter *writer = self->writer;
    KlOperation operation = operation_at(self, place);
    const KlOp *op = operation.op;
    const KlExpression *abc = operation.operands;
    KlExpression *own = &self->values[place].expression;

    if (op->code == KL_OP_CONSTANT)
        *own = kl_writer_constant(writer, op);
    else if (op->code == KL_OP_GLOBAL)
        own->text = writer->slots[op->index].text;
    else if (op->code == KL_OP_X || op->code == KL_OP_Y)
        own->text = writer->position[op->code == KL_OP_Y];
    else if (op->code == KL_OP_WRITE)
        self->fields[op->word] =
            stored_text(self, &writer->tensors[writer->task->tensor], &operation);
    else if (op->code == KL_OP_EXPORT)
        write_export(self, &operation);
    else if (op->code == KL_OP_VARIABLE)
        kl_writer_line(writer, "%s %s = %s;", kl_op_type_name(op), declare(self, place, "value"),
                       abc[0].text);
    else if (op->code == KL_OP_ARRAY)
        kl_writer_line(writer, "%s %s[%d];", kl_op_type_name(op), declare(self, place, "array"),
                       op->index);
    else if (op->code == KL_OP_SET)
        kl_writer_line(writer, "%s = %s;", abc[0].text, abc[1].text);
    else if (op->code == KL_OP_SET_AT)
        kl_writer_line(writer, "%s[%s] = %s;", abc[0].text, abc[1].text, abc[2].text);
    else if (op->code == KL_OP_FOLD)
        write_fold(self, &operation);
    else if (op->code >= KL_OP_LOOP)
        write_control(self, place, &operation);
    else
        write_value(self, place);
}

void kl_writer_write_code(KlWriter *self, int index, KlCode code)
{
    const KlTask *task = &self->program->tasks[index];
    g_autofree int *parents = kl_code_find_parents(code);
    g_autofree Value *values = g_new0(Value, code.n_ops);
    g_autofree const char **fields =
        g_new0(const char *, self->program->tensors[task->tensor].n_fields);
    Body body = { self, index, code, parents, values, fields };

    count_uses(&body);
    name_lanes(&body);
    choose_inlined(&body);
    for (int place = 0; place < code.n_ops; place++)
        write_op(&body, place);
    if (task->kind == KL_TASK_KERNEL)
        write_element(&body);
}
