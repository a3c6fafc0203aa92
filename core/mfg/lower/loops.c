/* rsum, reduce, and the loops over a tensor's elements. */
#include "mfg/lower/lower.h"

KlMfgValue kl_variables_new(KlLowering *self, KlMfgValue initial)
{
    KlMfgValue variables = kl_value_zero(self, initial);

    for (int i = 0; i < initial.count; i++)
        variables.items[i].id = kl_build_variable(self->builder, initial.items[i].id);
    return variables;
}

KlMfgValue kl_variables_get(KlLowering *self, KlMfgValue variables)
{
    KlMfgValue value = kl_value_zero(self, variables);

    for (int i = 0; i < value.count; i++)
        value.items[i].id = kl_build_get(self->builder, variables.items[i].id);
    return value;
}

void kl_variables_set(KlLowering *self, KlMfgValue variables, KlMfgValue value)
{
    for (int i = 0; i < value.count; i++)
        kl_build_set(self->builder, variables.items[i].id, value.items[i].id);
}

void kl_loop_over(KlLowering *self, const KlSource *source, int inner, int first, int index[2])
{
    KlBuilder *b = self->builder;
    int outer = 1 - inner;

    index[outer] = kl_build_int(b, 0);
    if (source->rank == 2)
        index[outer] = kl_build_loop(b, index[outer], source->extents[outer]);
    index[inner] = kl_build_loop(b, kl_build_int(b, first), source->extents[inner]);
}

void kl_loop_end(KlLowering *self, int loops)
{
    while (loops-- > 0)
        kl_build_end_loop(self->builder);
}

int kl_element_arguments(KlLowering *self, const KlSource *source, const int index[2],
                         KlMfgValue *args)
{
    for (int axis = 0; axis < source->rank; axis++)
        args[axis] = kl_value_of(self, index[axis], KL_I32);
    args[source->rank] = kl_element_read(self, source, index, KL_ADDRESS_NONE);
    return source->rank + 1;
}

typedef struct {
    int count;
    int from[2], to[2];
} Ranges;

static Ranges lower_ranges(KlLowering *self, const KlNode *node)
{
    Ranges ranges = { 0 };
    const char *what = _("The end of a range");

    for (const KlNode *arg = node->args; arg; arg = arg->next) {
        if (arg->kind != KL_NODE_RANGE)
            continue;
        if (ranges.count == 2)
            kl_lower_fail(self, arg, _("A loop has at most two ranges. Put one loop in another"));
        ranges.from[ranges.count] =
            kl_value_integer(self, kl_lower_expression(self, arg->left), arg->left, what);
        ranges.to[ranges.count++] =
            kl_value_integer(self, kl_lower_expression(self, arg->value), arg->value, what);
    }
    if (ranges.count == 0)
        kl_context_fail(self->context, node->token->span, _("“%s” needs a range, such as 0..<n"),
                        node->name);
    return ranges;
}

/* The first range is the inner loop. */
static void begin_loops(KlLowering *self, const Ranges *ranges, KlMfgValue *counters)
{
    for (int i = ranges->count; i-- > 0;)
        counters[i] =
            kl_value_of(self, kl_build_loop(self->builder, ranges->from[i], ranges->to[i]), KL_I32);
}

/* Adds up @term over the innermost @loops loops, and ends them. */
static KlMfgValue end_sum(KlLowering *self, KlMfgValue term, int loops)
{
    KlMfgValue sums = kl_value_zero(self, term);

    for (int i = 0; i < term.count; i++) {
        KlItem *sum = &sums.items[i];
        KlOp variable = { KL_OP_VARIABLE, sum->type == KL_F32, { sum->id }, .name = "sum" };

        sum->id = kl_build_outside(self->builder, loops, variable, 1);
        kl_build_fold(self->builder, sum->id, sum->type == KL_F32 ? KL_OP_ADD_F : KL_OP_ADD,
                      term.items[i].id);
    }
    kl_loop_end(self, loops);
    return kl_variables_get(self, sums);
}

KlMfgValue kl_lower_rsum(KlLowering *self, const KlNode *node)
{
    KlMfgValue args[2];
    const KlNode *none = NULL;

    kl_sort_arguments(self, node, (const char *[]){ NULL }, 0, &none);

    Ranges ranges = lower_ranges(self, node);
    const char *usage = ranges.count == 1 ? "|i|" : "|i, j|";

    begin_loops(self, &ranges, args);
    return end_sum(self, kl_lower_block(self, node->block, args, ranges.count, usage),
                   ranges.count);
}

KlMfgValue kl_lower_reduce(KlLowering *self, const KlNode *node)
{
    const KlNode *init = NULL;
    KlMfgValue args[3];

    kl_sort_arguments(self, node, (const char *[]){ "init", NULL }, 1, &init);

    KlMfgValue variables = kl_variables_new(self, kl_lower_expression(self, init));
    Ranges ranges = lower_ranges(self, node);

    begin_loops(self, &ranges, args);
    args[ranges.count] = kl_variables_get(self, variables);

    KlMfgValue next = kl_lower_block(self, node->block, args, ranges.count + 1,
                                     ranges.count == 1 ? "|i, acc|" : "|i, j, acc|");

    kl_value_require(self, next, variables, node->block->value, _("Like init, the block's value"));
    kl_variables_set(self, variables, next);
    kl_loop_end(self, ranges.count);
    return kl_variables_get(self, variables);
}

static const char *usage_for(const KlSource *source)
{
    return source->rank == 1 ? "|i, e|" : "|i, j, e|";
}

KlMfgValue kl_lower_sum(KlLowering *self, const KlNode *node)
{
    const KlSource *source = kl_source_find(self, node->source);
    KlMfgValue args[3];
    int index[2];

    kl_loop_over(self, source, 0, 0, index);

    int count = kl_element_arguments(self, source, index, args);

    return end_sum(self, kl_lower_block(self, node->block, args, count, usage_for(source)),
                   source->rank);
}

void kl_lower_for_each(KlLowering *self, const KlNode *node)
{
    const KlSource *source = kl_source_find(self, node->source);
    KlMfgValue args[3];
    int index[2];

    kl_loop_over(self, source, source->rank - 1, 0, index);

    int count = kl_element_arguments(self, source, index, args);

    kl_lower_effects(self, node->block, args, count, usage_for(source));
    kl_loop_end(self, source->rank);
}
