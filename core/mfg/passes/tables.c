/* A costly function of one small integer is looked up in a table. That integer, its key, is a byte
 * of a pixel, as for the curve of linear light; or a loop's counter, as for a Gaussian's weight. */
#include "mfg/passes/rewrite.h"

enum {
    FIXED = -1, /* instead of a key: the value does not vary */
    MANY = -2,

    MAX_ENTRIES = 256,
    MIN_COST = 38,
    MAX_COUNTED_COST = 1000,
    MAX_TABLES = 32,
    MAX_FIELDS = 8,
    /* A smaller tensor is hardly more work than its tables would be. */
    MIN_ELEMENTS = 4096,
};

#define MAX_COUNTER 0x1p17

typedef struct {
    int key;
    int places[MAX_FIELDS];
    int count;
    int tensor;
    KlUniform first; /* the key of its first entry */
} Table;

typedef struct {
    const KlMfgProgram *program;
    KlCode code;
    const KlBounds *bounds;
    int *keys, *costs;
    Table tables[MAX_TABLES];
    int n_tables;
    const Table *filling;
} Search;

static gboolean is_counter(const Search *self, int place)
{
    const KlOp *op = &self->code.ops[place];

    return op->code == KL_OP_LOOP && op->varies == KL_VARIES_COUNTER &&
           !self->code.ops[op->operands[0]].varies && !self->code.ops[op->operands[1]].varies &&
           kl_range_within(self->bounds[op->operands[0]].range, -MAX_COUNTER, MAX_COUNTER) &&
           kl_range_within(self->bounds[op->operands[1]].range, -MAX_COUNTER, MAX_COUNTER);
}

/* The key that a function of the value at @place has. */
static int key_through(const Search *self, int place)
{
    KlRange range = self->bounds[place].range;
    gboolean small = !self->code.ops[place].is_float && !kl_range_is_empty(range) &&
                     range.max - range.min < MAX_ENTRIES;

    return self->keys[place] == MANY && (small || is_counter(self, place)) ? place
                                                                           : self->keys[place];
}

/* Reading a user's large table is no quicker than reading a small one that has done more. */
static int cost_of(const KlMfgProgram *program, const KlOp *op)
{
    const KlMfgTensor *tensor = op->code == KL_OP_READ ? &program->tensors[op->index] : NULL;

    return tensor && tensor->rank == 1 && tensor->extents[0].slot < 0 &&
                   tensor->extents[0].constant.i > MAX_ENTRIES && op->varies & KL_VARIES_X
               ? MIN_COST
               : kl_op_cost(op->code);
}

static void find_key(Search *self, int place)
{
    const KlOp *op = &self->code.ops[place];
    gboolean is_formula = kl_op_is_pure(op->code) || op->code == KL_OP_READ;

    self->keys[place] = is_formula || op->code <= KL_OP_GLOBAL ? FIXED : MANY;
    self->costs[place] = cost_of(self->program, op);
    for (int k = 0; is_formula && k < kl_op_count_operands(op); k++) {
        int operand = op->operands[k];
        int key = key_through(self, operand);

        if (key == FIXED)
            continue;
        self->keys[place] = self->keys[place] == FIXED || self->keys[place] == key ? key : MANY;
        if (key != operand)
            self->costs[place] = MIN(self->costs[place] + self->costs[operand], MAX_COUNTED_COST);
    }
}

static gboolean has_field(const Table *table, int place)
{
    for (int i = 0; i < table->count; i++) {
        if (table->places[i] == place)
            return TRUE;
    }
    return FALSE;
}

static void offer(Search *self, int place)
{
    Table *table = self->tables;

    while (table < self->tables + self->n_tables && table->key != self->keys[place])
        table++;
    if (table == self->tables + MAX_TABLES)
        return;
    if (table == self->tables + self->n_tables)
        self->tables[self->n_tables++].key = self->keys[place];
    if (!has_field(table, place) && table->count < MAX_FIELDS)
        table->places[table->count++] = place;
}

/* Converting another field of the table is quicker than a second look-up. */
static void drop_conversions(const Search *self, Table *table)
{
    Table all = *table;

    table->count = 0;
    for (int i = 0; i < all.count; i++) {
        const KlOp *op = &self->code.ops[all.places[i]];

        if (op->code != KL_OP_TO_FLOAT || !has_field(&all, op->operands[0]))
            table->places[table->count++] = all.places[i];
    }
}

/* Copies just what has the table's key, or none. */
static gboolean slice(KlRewrite *self, int place)
{
    const Search *search = self->data;
    const Table *table = search->filling;
    KlOpcode code = self->old.ops[place].code;
    KlBuilder *b = self->builder;

    if (place == table->key)
        self->ids[place] =
            kl_build2(b, KL_OP_ADD, kl_build_position(b, 0), kl_build_uniform(b, table->first));
    else if (search->keys[place] == FIXED || search->keys[place] == table->key)
        kl_rewrite_copy(self, place);
    if (code == KL_OP_LOOP || code == KL_OP_IF)
        kl_rewrite_contents(self, place);
    for (int field = 0; field < table->count; field++) {
        if (place == table->places[field])
            kl_build_write(b, field, self->ids[place]);
    }
    return TRUE;
}

/* The length of a loop, or 1, in a slot. */
static KlUniform export_length(KlEdit *edit, KlUniform from, KlUniform to)
{
    g_autoptr(KlBuilder) b = kl_builder_new(NULL);
    KlOp export = { KL_OP_EXPORT, .index = edit->program->n_slots++ };

    kl_builder_begin_task(b, (KlSpan){ 0 });
    export.operands[0] = kl_build_with(
        b, kl_build2(b, KL_OP_SUB, kl_build_uniform(b, to), kl_build_uniform(b, from)), KL_OP_MAX,
        1);
    kl_build_op(b, export, 1);
    kl_edit_insert(edit, (KlTask){ KL_TASK_SETUP, .body = kl_builder_end_task(b, edit->arena) });
    return (KlUniform){ export.index };
}

static void add_table(KlEdit *edit, Search *self, Table *table)
{
    const KlOp *key = &self->code.ops[table->key];
    KlRange range = self->bounds[table->key].range;
    KlMfgTensor tensor = { .rank = 1, .extents[1] = kl_uniform_int(1), .n_fields = table->count };

    if (is_counter(self, table->key)) {
        table->first = kl_edit_export(edit, self->code, key->operands[0]);
        tensor.extents[0] =
            export_length(edit, table->first, kl_edit_export(edit, self->code, key->operands[1]));
        kl_edit_note(edit, _("A costly function of %s is looked up in a table."),
                     key->name ? key->name : "_");
    } else {
        table->first = kl_uniform_int((int)range.min);
        tensor.extents[0] = kl_uniform_int((int)(range.max - range.min + 1));
        kl_edit_note(edit, _("A costly function of one small number, such as a channel, is looked "
                             "up in a table."));
    }
    table->tensor = kl_edit_add_tensor(edit, tensor, "table");
    for (int i = 0; i < table->count; i++)
        edit->program->tensors[table->tensor].fields[i] =
            (KlField){ self->code.ops[table->places[i]].is_float ? KL_F32 : KL_I32, 32 };
    self->filling = table;
    kl_edit_insert(edit, (KlTask){ KL_TASK_KERNEL, .tensor = table->tensor,
                                   .body = kl_rewrite(edit, self->code, NULL, slice, self) });
}

static gboolean look_up(KlRewrite *self, int place)
{
    const Search *search = self->data;
    KlBuilder *b = self->builder;

    for (const Table *table = search->tables; table < search->tables + search->n_tables; table++) {
        for (int field = 0; table->key == search->keys[place] && field < table->count; field++) {
            if (table->places[field] != place)
                continue;

            int at[] = { kl_build2(b, KL_OP_SUB, self->ids[table->key],
                                   kl_build_uniform(b, table->first)),
                         kl_build_int(b, 0) };

            return kl_rewrite_replace(
                self, place,
                kl_build_read(b, self->edit->program, table->tensor, field, at, KL_EDGE_CLAMP));
        }
    }
    return FALSE;
}

static gboolean is_worth_searching(KlEdit *edit)
{
    const KlTask *task = kl_edit_task(edit);
    gboolean costly = FALSE;

    for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++)
        costly |= op->varies && cost_of(edit->program, op) >= MIN_COST / 4;
    return costly && task->kind == KL_TASK_KERNEL && edit->program->tensors[task->tensor].rank == 2;
}

void kl_pass_tables(KlEdit *edit)
{
    if (!is_worth_searching(edit))
        return;

    KlCode code = kl_edit_task(edit)->body;
    g_autofree KlBounds *bounds = kl_edit_survey(edit);
    g_autofree int *keys = g_new0(int, code.n_ops);
    g_autofree int *costs = g_new0(int, code.n_ops);
    Search search = { edit->program, code, bounds, keys, costs };
    KlRange positions[2];

    kl_survey_domain(edit->survey, kl_edit_task(edit), positions);
    if ((positions[0].max + 1) * (positions[1].max + 1) < MIN_ELEMENTS)
        return;
    for (int place = 0; place < code.n_ops; place++) {
        find_key(&search, place);
        for (int k = 0; k < kl_op_count_operands(&code.ops[place]); k++) {
            int operand = code.ops[place].operands[k];

            if (keys[operand] >= 0 && keys[operand] != keys[place] && costs[operand] >= MIN_COST &&
                !kl_range_is_empty(bounds[operand].range))
                offer(&search, operand);
        }
    }
    for (int i = 0; i < search.n_tables; i++) {
        drop_conversions(&search, &search.tables[i]);
        if (kl_edit_has_room(edit))
            add_table(edit, &search, &search.tables[i]);
        else
            search.n_tables = i;
    }
    if (search.n_tables > 0)
        kl_rewrite_task(edit, NULL, look_up, &search);
}
