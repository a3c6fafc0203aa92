/* The top level of a program: each item becomes a task, a tensor, a parameter or just a name. */
#include "mfg/ir/bounds.h"
#include "mfg/limits.h"
#include "mfg/lower/layers.h"

static void begin_task(KlLowering *self, const KlNode *node)
{
    KlBuilder *b = self->builder;

    kl_builder_begin_task(b, node->token->span);
    self->item = node;
    self->tasks_begun++;
    self->filling = NULL;
    self->local_words = 0;
    self->position[0] = self->position[1] = kl_build_int(b, 0);
    self->draws = kl_build_variable(b, kl_build_int(b, 0));
    kl_builder_op(b, self->draws)->name = "draws";
}

static int count_argument_bytes(const KlTask *task)
{
    gboolean reads[KL_MFG_MAX_TENSORS + 1] = { 0 };
    int bytes = 8;

    kl_task_mark_reads(task, reads);
    for (guint i = 0; i < G_N_ELEMENTS(reads); i++)
        bytes += 8 * reads[i];
    for (int place = 0; place < task->body.n_ops; place++)
        bytes += 4 * (task->body.ops[place].code == KL_OP_GLOBAL);
    return bytes;
}

/* A setup task that has nothing to do is left out. */
static void end_task(KlLowering *self, KlTask task)
{
    if (self->context->n_mistakes > 0) {
        kl_builder_back_out(self->builder, NULL);
        return;
    }
    task.body = kl_builder_end_task(self->builder, self->output);
    if (task.kind == KL_TASK_KERNEL && count_argument_bytes(&task) > KL_MFG_MAX_ARGUMENT_BYTES)
        kl_context_fail(self->context, self->item->token->span,
                        _("This tensor uses too many top-level values and tensors: the limit is %d "
                          "values, and a tensor counts as two"),
                        KL_MFG_MAX_ARGUMENT_BYTES / 4);
    if (task.body.n_ops > 0)
        self->program->tasks[self->program->n_tasks++] = task;
}

/* Ends a setup task, and returns @value as later tasks can use it: constants and globals. */
static KlMfgValue end_setup(KlLowering *self, KlMfgValue value)
{
    KlBuilder *b = self->builder;
    KlMfgValue kept = kl_value_copy(self, value);

    for (int i = 0; i < kept.count; i++) {
        const KlOp *op = kl_builder_op(b, kept.items[i].id);
        int slot = self->program->n_slots;

        if (op->code == KL_OP_CONSTANT || op->code == KL_OP_GLOBAL)
            continue;
        kl_build_op(b, (KlOp){ KL_OP_EXPORT, .operands = { kept.items[i].id }, .index = slot }, 1);
        kept.items[i].id = kl_build_global(b, slot, op->is_float, NULL);
        self->program->n_slots++;
    }
    end_task(self, (KlTask){ KL_TASK_SETUP, "let" });
    return kept;
}

static KlMfgValue evaluate_once(KlLowering *self, const KlNode *item)
{
    begin_task(self, item);
    return end_setup(self, kl_lower_expression(self, item->value));
}

static KlUniform uniform_of(const KlLowering *self, int id)
{
    const KlOp *op = kl_builder_op(self->builder, id);

    return op->code == KL_OP_GLOBAL ? (KlUniform){ op->index } : (KlUniform){ -1, op->constant };
}

static KlMfgTensor *add_tensor(KlLowering *self, const KlNode *node, KlTensorKind kind)
{
    KlMfgProgram *program = self->program;
    KlMfgTensor *tensor = &program->tensors[program->n_tensors];

    if (program->n_tensors++ == KL_MFG_MAX_TENSORS && node)
        kl_context_stop(self->context, node->span, _("There are too many tensors: the limit is %d"),
                        KL_MFG_MAX_TENSORS);
    *tensor = (KlMfgTensor){
        kl_arena_printf(self->output, "%s", node ? node->name : "input"),
        kind,
        .rank = 2,
        .extents = { { KL_SLOT_WIDTH }, { KL_SLOT_HEIGHT } },
    };
    if (kind == KL_TENSOR_INPUT || kind == KL_TENSOR_PICTURE)
        kl_tensor_set_pixel_fields(self, tensor);
    return tensor;
}

static void bind_last_tensor(KlLowering *self, const KlNode *node)
{
    kl_scope_bind(self, node,
                  (KlBinding){ .source = kl_source_of_tensor(self, self->program->n_tensors - 1) });
}

static gboolean is_an_extent(const KlLowering *self, int id)
{
    int slot = uniform_of(self, id).slot;

    for (int i = 0;
         kl_builder_op(self->builder, id)->code == KL_OP_GLOBAL && i < self->program->n_tensors;
         i++) {
        const KlUniform *extents = self->program->tensors[i].extents;

        if (extents[0].slot == slot || extents[1].slot == slot)
            return TRUE;
    }
    return FALSE;
}

static KlMfgValue lower_bounds(KlLowering *self, const KlNode *node)
{
    KlBuilder *b = self->builder;
    int rank = 0;

    begin_task(self, node);

    const KlMfgValue *bounds = node->left ? kl_lower_arguments(self, node->left, &rank) : NULL;

    if (rank > 2)
        kl_lower_fail(self, node->left, _("A tensor has one or two dimensions, not %d"), rank);
    if (rank < 1)
        kl_lower_fail(
            self, node->left ? node->left : node,
            _("A tensor needs its size before it, as @bounds(n) or @bounds(width, height)"));

    KlMfgValue extents = kl_value_new(self, rank);

    for (int axis = 0; axis < rank; axis++) {
        int id = kl_value_integer(self, bounds[axis], node->left, _("A bound"));

        /* Kept as it is, a borrowed extent shows that two tensors have one size. */
        extents.items[axis].id =
            is_an_extent(self, id) ? id : kl_build2(b, KL_OP_MAX, id, kl_build_int(b, 1));
    }
    return end_setup(self, extents);
}

/* Begins the task of the last tensor, and returns the value of one element. */
static KlMfgValue begin_kernel(KlLowering *self, const KlNode *node)
{
    KlMfgValue args[2];

    begin_task(self, node);
    self->filling = kl_source_of_tensor(self, self->program->n_tensors - 1);

    int rank = self->filling->rank;

    for (int axis = 0; axis < rank; axis++) {
        self->position[axis] = kl_build_position(self->builder, axis);
        args[axis] = kl_value_of(self, self->position[axis], KL_I32);
    }
    return kl_lower_block(self, node->block, args, rank, rank == 1 ? "|i|" : "|x, y|");
}

static void end_kernel(KlLowering *self, KlMfgTensor *tensor, KlMfgValue element)
{
    kl_tensor_set_fields(self, tensor, element);
    kl_element_store(self, element);
    end_task(self, (KlTask){ KL_TASK_KERNEL, tensor->name, self->filling->tensor });
}

static void lower_intermediate(KlLowering *self, const KlNode *node)
{
    KlMfgValue extents = lower_bounds(self, node);
    KlMfgTensor *tensor = add_tensor(self, node, KL_TENSOR_COMPUTED);
    double least_elements = 1;
    int bits = 0;

    tensor->rank = extents.count;
    for (int axis = 0; axis < 2; axis++) {
        tensor->extents[axis] =
            axis < extents.count ? uniform_of(self, extents.items[axis].id) : kl_uniform_int(1);
        least_elements *= tensor->extents[axis].slot < 0 ? tensor->extents[axis].constant.i : 1;
    }

    KlMfgValue element = begin_kernel(self, node);

    for (int i = 0; i < element.count; i++)
        bits += kl_scalar_bits(element.items[i].type);
    if (least_elements * kl_round_up(bits, 32) / 8 > (double)KL_MFG_MAX_TENSOR_BYTES)
        kl_lower_fail(self, node->left, _("The tensor “%s” is too large: the limit is %d GiB"),
                      node->name, (int)(KL_MFG_MAX_TENSOR_BYTES >> 30));
    end_kernel(self, tensor, element);
    bind_last_tensor(self, node);
}

static void lower_result(KlLowering *self, const KlNode *node)
{
    KlMfgValue pixel = kl_value_new(self, 4);

    if (node->kind != KL_NODE_TENSOR)
        kl_lower_fail(self, node, _("The result needs a formula, as in def %s |x, y| { … }"),
                      node->name);
    if (node->left)
        kl_lower_fail(self, node->left,
                      _("The result takes no @bounds: it has the size of the input"));
    if (self->program->goal)
        kl_lower_fail(self, node, _("There is already a result, and a filter has only one"));
    for (int i = 0; i < pixel.count; i++)
        pixel.items[i].type = g_str_equal(node->name, "result_u8") ? KL_U8 : KL_U16;

    KlMfgTensor *tensor = add_tensor(self, node, KL_TENSOR_RESULT);
    KlMfgValue element = begin_kernel(self, node);

    if (pixel.items->type == KL_U8 && element.count == 4 && kl_value_is_all(element, KL_F32))
        kl_lower_fail(self, node->block->value,
                      _("A pixel of the result must be u8v4, but this is f32v4. Convert it with "
                        "to_u8color(…) if it goes from 0 to 1, or else with u8(…)"));
    kl_value_require(self, element, pixel, node->block->value, _("A pixel of the result"));
    end_kernel(self, tensor, element);
    self->program->goal = self->filling->tensor;
}

static void lower_table(KlLowering *self, const KlNode *node)
{
    gboolean flat = node->value->args->kind == KL_NODE_NUMBER;
    const KlNode *rows = flat ? node->value : node->value->args;
    int width = kl_node_count(rows->args);
    KlMfgTensor *tensor = add_tensor(self, node, KL_TENSOR_TABLE);
    KlMfgValue first = kl_lower_expression(self, rows->args);

    for (const KlNode *row = rows; row; row = row->next) {
        if (kl_node_count(row->args) != width)
            kl_lower_fail(self, row, _("Every row of a table must be as long as the first: %d"),
                          width);
    }

    KlWord *word = kl_arena_array(self->output, KlWord, (gsize)width * kl_node_count(rows));

    tensor->rank = flat ? 1 : 2;
    tensor->extents[0] = kl_uniform_int(width);
    tensor->extents[1] = kl_uniform_int(kl_node_count(rows));
    tensor->table = word;
    tensor->table_range = KL_RANGE_EMPTY;
    kl_tensor_set_fields(self, tensor, first);
    for (const KlNode *row = rows; row; row = row->next) {
        for (const KlNode *number = row->args; number; number = number->next) {
            KlMfgValue value = kl_lower_expression(self, number);

            if (!kl_value_types_equal(value, first))
                kl_lower_fail(self, number,
                              _("A table has one type: this is %s, but the first is %s"),
                              kl_value_type_name(self, value), kl_value_type_name(self, first));
            *word = kl_builder_op(self->builder, value.items[0].id)->constant;
            tensor->table_range = kl_range_hull(
                tensor->table_range, kl_bounds_of_word(*word++, first.items->type == KL_F32).range);
        }
    }
    bind_last_tensor(self, node);
}

static void lower_load(KlLowering *self, const KlNode *node)
{
    const KlMfgOptions *options = self->options;
    KlMfgTensor *tensor = add_tensor(self, node, KL_TENSOR_PICTURE);
    GError *error = NULL;

    tensor->file = kl_lower_text(self, node->value);
    if (!options->find_file || !options->find_file(tensor->file, options->data, &error)) {
        const char *cause = kl_arena_printf(self->context->arena, "%s",
                                            error ? error->message : _("This filter has no files"));

        g_clear_error(&error);
        kl_lower_fail(self, node->value, "%s", cause);
    }
    for (int axis = 0; axis < 2; axis++)
        tensor->extents[axis].slot = self->program->n_slots++;
    bind_last_tensor(self, node);
}

static void lower_def(KlLowering *self, const KlNode *node)
{
    if (g_str_equal(node->name, "result") && !node->left)
        kl_lower_fail(self, node, _("The result is called result_u8, or result_u16 for 16 bits"));
    if (g_str_equal(node->name, "result_u8") || g_str_equal(node->name, "result_u16"))
        lower_result(self, node);
    else if (node->kind == KL_NODE_TABLE)
        lower_table(self, node);
    else if (node->kind == KL_NODE_LOAD)
        lower_load(self, node);
    else
        lower_intermediate(self, node);
}

/* Its body is tried once here, so that a mistake in it shows even if nothing calls it. */
static void lower_function(KlLowering *self, const KlNode *node)
{
    int count = 0;
    KlMfgValue *args =
        kl_arena_array(self->context->arena, KlMfgValue, kl_node_count(node->block->params));

    begin_task(self, node);
    for (const KlNode *param = node->block->params; param; param = param->next)
        args[count++] = kl_value_of_type(self, param->value);
    self->in_function = TRUE;
    kl_lower_block(self, node->block, args, count, "");
    self->in_function = FALSE;
    end_setup(self, (KlMfgValue){ 0 });
    kl_scope_bind(self, node, (KlBinding){ .function = node->block });
}

static void lower_sampler(KlLowering *self, const KlNode *node)
{
    begin_task(self, node);

    KlSource *sampler = kl_lower_sampler(self, node);

    sampler->border = end_setup(self, sampler->border);
    kl_scope_bind(self, node, (KlBinding){ .source = sampler });
}

#define MAX_PRINTED 16

/* Each item has a task, and they share one name. */
static void lower_print(KlLowering *self, const KlNode *node)
{
    KlMfgValue value = evaluate_once(self, node);
    KlSpan span = node->value->span;
    const char *name = kl_arena_printf(self->output, "%.*s", span.end - span.start,
                                       self->context->text + span.start);

    if (value.count > MAX_PRINTED)
        kl_lower_fail(self, node->value, _("@print_expr takes at most %d numbers, but this is %s"),
                      MAX_PRINTED, kl_value_type_name(self, value));
    for (int i = 0; i < value.count; i++)
        self->program->tasks[self->program->n_tasks++] = (KlTask){
            KL_TASK_PRINT,
            name,
            .printed = uniform_of(self, value.items[i].id),
            .printed_type = value.items[i].type,
        };
}

/* A def, a fn or a parameter ends a run of lets, and with it those that repeat an earlier name. */
static void end_run_of_lets(KlLowering *self)
{
    for (KlBinding **link = &self->scope; *link;) {
        if ((*link)->repeats)
            *link = (*link)->outer;
        else
            link = &(*link)->outer;
    }
    self->body--;
}

static void lower_item(KlLowering *self, const KlNode *node)
{
    switch (node->kind) {
    case KL_NODE_ABOUT:
        if (g_str_equal(node->name, "title")) /* a version is only for the author's records */
            self->program->title = kl_lower_text(self, node->value);
        return;
    case KL_NODE_LET:
    case KL_NODE_UNPACK:
        kl_bind_let(self, node, evaluate_once(self, node));
        return;
    case KL_NODE_SAMPLER:
        lower_sampler(self, node);
        return;
    case KL_NODE_PRINT:
        lower_print(self, node);
        return;
    case KL_NODE_PARAM:
        kl_lower_param(self, node);
        return;
    case KL_NODE_FUNCTION:
        lower_function(self, node);
        return;
    default:
        lower_def(self, node);
    }
}

static gboolean ends_run_of_lets(const KlNode *item)
{
    return item->kind != KL_NODE_ABOUT && item->kind != KL_NODE_LET &&
           item->kind != KL_NODE_UNPACK && item->kind != KL_NODE_SAMPLER &&
           item->kind != KL_NODE_PRINT;
}

static void lower_program(KlLowering *self, const KlNode *items)
{
    KlMfgProgram *program = self->program;
    int count = kl_node_count(items);
    KlSpan last = { 0 };

    program->params = kl_arena_array(self->output, KlParam, KL_MAX_PARAMS);
    program->param_slots = kl_arena_array(self->output, int, KL_MAX_PARAMS);
    program->tensors = kl_arena_array(self->output, KlMfgTensor, count + 1 + 2 * KL_MFG_MAX_LAYER);
    program->tasks = kl_arena_array(self->output, KlTask, (1 + MAX_PRINTED) * (gsize)count);
    program->n_slots = KL_N_FIXED_SLOTS;
    add_tensor(self, NULL, KL_TENSOR_INPUT);
    kl_add_layers(self, items);
    for (const KlNode *item = items; item; item = item->next) {
        if (ends_run_of_lets(item))
            end_run_of_lets(self);
        kl_try_statement(self, item, lower_item);
        if (ends_run_of_lets(item))
            end_run_of_lets(self);
        last = item->token->span;
    }
    if (self->context->n_mistakes > 0)
        return;
    if (!program->goal)
        kl_context_fail(self->context, last,
                        _("The filter has no result. Add def result_u8 |x, y| { … }"));
    kl_add_seed_param(self);
}

typedef struct {
    KlLowering lowering;
    const KlNode *items;
} Stages;

static void read_text(void *data)
{
    Stages *stages = data;
    KlContext *context = stages->lowering.context;

    stages->items = kl_mfg_parse(context, kl_mfg_lex(context));
}

static void lower_items(void *data)
{
    Stages *stages = data;

    lower_program(&stages->lowering, stages->items);
}

KlMfgProgram *kl_mfg_compile(const char *text, const KlMfgOptions *options, KlArena *arena,
                             KlDiagnostics *diagnostics)
{
    g_autoptr(KlArena) scratch = kl_arena_new();
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    g_autoptr(GHashTable) excused = g_hash_table_new(NULL, NULL);
    KlContext context = { text, scratch, names, diagnostics, excused };
    g_autoptr(KlBuilder) builder = kl_builder_new(&context);
    KlMfgProgram *program = kl_arena_array(arena, KlMfgProgram, 1);
    Stages stages = { { &context, builder, options, program, arena, .body = -1 } };
    gboolean parsed = kl_context_attempt(&context, read_text, &stages);

    /* After one syntax error, the rest of its line may well have been misread. */
    kl_context_keep_first_of_lines(&context);
    if (parsed)
        kl_context_attempt(&context, lower_items, &stages);
    for (int i = 0; i < context.n_mistakes; i++)
        kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, text, context.mistakes[i].span, "%s",
                           context.mistakes[i].message);
    return context.n_mistakes == 0 ? program : NULL;
}
