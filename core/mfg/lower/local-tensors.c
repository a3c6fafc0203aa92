/* Tensors inside a block: private arrays, which alone can be changed and folded. */
#include "mfg/limits.h"
#include "mfg/lower/lower.h"

/* A sort of more elements than this is a loop, and not written out. */
enum {
    MAX_UNROLLED_SORT = 32
};

static int extent_of(const KlLowering *self, const KlSource *source, int axis)
{
    return kl_builder_op(self->builder, source->extents[axis])->constant.i;
}

/* Without its arrays: their types are known only once its formula is. */
static KlSource *new_local(KlLowering *self, int rank, int width, int height)
{
    KlSource *local = kl_arena_array(self->context->arena, KlSource, 1);
    int across = kl_build_int(self->builder, width);
    int down = kl_build_int(self->builder, height);

    *local = (KlSource){ rank, { across, down }, .tensor = KL_NO_TENSOR };
    return local;
}

/* Writes @element at @index, which the innermost loops run through, and ends those. */
static void fill_and_bind(KlLowering *self, const KlNode *node, KlSource *local, const int index[2],
                          KlMfgValue element)
{
    double length = (double)extent_of(self, local, 0) * extent_of(self, local, 1);

    if (self->in_function)
        kl_lower_fail(self, node, _("A function cannot have local tensors"));
    if (self->local_words + length * element.count > KL_MFG_MAX_LOCAL_WORDS)
        kl_context_stop(
            self->context, node->span,
            _("The local tensors of one def are too large: the limit is %d numbers in all"),
            KL_MFG_MAX_LOCAL_WORDS);
    self->local_words += (int)length * element.count;
    local->zero = kl_value_zero(self, element);
    local->arrays = kl_arena_array(self->context->arena, int, element.count);
    for (int i = 0; i < element.count; i++) {
        KlOp array = { KL_OP_ARRAY, element.items[i].type == KL_F32, .index = (int)length,
                       .name = node->name };

        local->arrays[i] = kl_build_outside(self->builder, local->rank, array, 0);
    }
    kl_element_write(self, local, index, element);
    kl_loop_end(self, local->rank);
    kl_scope_bind(self, node, (KlBinding){ .source = local });
}

void kl_lower_local_tensor(KlLowering *self, const KlNode *node)
{
    int rank = node->left ? kl_node_count(node->left->args) : 0;
    int extents[2] = { 1, 1 };
    KlMfgValue args[2];
    int index[2];

    if (rank < 1 || rank > 2)
        kl_lower_fail(
            self, node->left ? node->left : node,
            _("A tensor needs its size before it, as @bounds(n) or @bounds(width, height)"));
    for (int axis = 0; axis < rank; axis++) {
        const KlNode *bound = axis ? node->left->args->next : node->left->args;
        int extent = kl_literal_integer(self, bound, _("A bound of a local tensor"));

        extents[axis] = MAX(extent, 1);
    }

    KlSource *local = new_local(self, rank, extents[0], extents[1]);

    kl_loop_over(self, local, 0, 0, index);
    for (int axis = 0; axis < rank; axis++)
        args[axis] = kl_value_of(self, index[axis], KL_I32);
    fill_and_bind(self, node, local, index,
                  kl_lower_block(self, node->block, args, rank, rank == 1 ? "|i|" : "|i, j|"));
}

static const KlSource *find_local(KlLowering *self, const KlNode *name)
{
    const KlSource *source = kl_source_find(self, name);

    if (!source->arrays)
        kl_lower_fail(self, name,
                      _("Only a local tensor, one defined inside this block, can be changed or "
                        "folded. “%s” is not one"),
                      name->name);
    return source;
}

void kl_lower_add_to(KlLowering *self, const KlNode *node)
{
    const KlSource *local = find_local(self, node->source);
    int index[2];

    kl_lower_index(self, local, node, index);

    KlMfgValue term = kl_lower_expression(self, node->value);
    KlMfgValue sum = kl_lower_binary(self, "+", node,
                                     kl_element_read(self, local, index, KL_ADDRESS_NONE), term);
    gboolean fits = sum.count == local->zero.count;

    for (int i = 0; fits && i < sum.count; i++)
        fits = (sum.items[i].type == KL_F32) == (local->zero.items[i].type == KL_F32);
    if (!fits)
        kl_value_require(self, term, local->zero, node->value, _("What is added"));
    kl_element_write(self, local, index, sum);
}

/* Puts elements @place and @place + @gap in order. */
static void order_pair(KlLowering *self, const KlSource *local, int place, int gap)
{
    KlBuilder *b = self->builder;
    int first[] = { place, kl_build_int(b, 0) };
    int second[] = { kl_build2(b, KL_OP_ADD, place, kl_build_int(b, gap)), first[1] };
    KlMfgValue low = kl_element_read(self, local, first, KL_ADDRESS_NONE);
    KlMfgValue high = kl_element_read(self, local, second, KL_ADDRESS_NONE);

    for (int i = 0; i < low.count; i++) {
        KlItem one = low.items[i];
        KlItem other = high.items[i];
        int swap = kl_item_is_less(self, other, one);

        /* min and max would lose a NaN. */
        low.items[i].id = one.type == KL_F32 ? kl_build_select(b, swap, other.id, one.id)
                                             : kl_item_least(self, one, other).id;
        high.items[i].id = one.type == KL_F32 ? kl_build_select(b, swap, one.id, other.id)
                                              : kl_item_greatest(self, one, other).id;
    }
    kl_element_write(self, local, first, low);
    kl_element_write(self, local, second, high);
}

/* Orders each element whose index has @bits in the place of @mask with the one @gap further. */
static void sort_round(KlLowering *self, const KlSource *local, int mask, int bits, int gap)
{
    KlBuilder *b = self->builder;
    int length = extent_of(self, local, 0);
    int pairs = 0;

    for (int i = 0; i + gap < length; i++) {
        pairs += (i & mask) == bits;
        if ((i & mask) == bits && length <= MAX_UNROLLED_SORT)
            order_pair(self, local, kl_build_int(b, i), gap);
    }
    if (length <= MAX_UNROLLED_SORT)
        return;

    /* The index is the pair's number, with @bits pushed in between its high and low bits. */
    int pair = kl_build_loop(b, kl_build_int(b, 0), kl_build_int(b, pairs));
    int high = kl_build2(b, KL_OP_AND, pair, kl_build_int(b, -mask));

    order_pair(self, local,
               kl_build2(b, KL_OP_ADD, kl_build2(b, KL_OP_ADD, pair, high), kl_build_int(b, bits)),
               gap);
    kl_build_end_loop(b);
}

/* Batcher's merge exchange. Its comparisons do not depend on the data, so all of a GPU's threads,
 * or a vector's lanes, stay in step. */
static void sort(KlLowering *self, const KlSource *local)
{
    int top = 1 << (g_bit_storage(extent_of(self, local, 0) - 1) - 1);

    for (int mask = top; mask > 0; mask /= 2) {
        sort_round(self, local, mask, 0, mask);
        for (int reach = top; reach > mask; reach /= 2)
            sort_round(self, local, mask, mask, reach - mask);
    }
}

static const char *usage_with_acc(const KlSource *local)
{
    return local->rank == 1 ? "|i, e, acc|" : "|i, j, e, acc|";
}

/* With no @block, a running sum. */
static void accumulate_in_place(KlLowering *self, const KlSource *local, int axis,
                                const KlNode *block)
{
    KlMfgValue args[4];
    int index[2];

    kl_loop_over(self, local, axis, 1, index);

    int count = kl_element_arguments(self, local, index, args);
    int before[] = { index[0], index[1] };

    before[axis] = kl_build2(self->builder, KL_OP_SUB, index[axis], kl_build_int(self->builder, 1));
    args[count] = kl_element_read(self, local, before, KL_ADDRESS_NONE);

    KlMfgValue next = block ? kl_lower_block(self, block, args, count + 1, usage_with_acc(local))
                            : kl_lower_binary(self, "+", NULL, args[count], args[count - 1]);

    if (block)
        kl_value_require(self, next, local->zero, block->value,
                         _("Like an element, the block's value"));
    kl_element_write(self, local, index, next);
    kl_loop_end(self, local->rank);
}

void kl_lower_transform(KlLowering *self, const KlNode *node)
{
    const KlSource *local = find_local(self, node->source);
    gboolean sorts = g_str_equal(node->name, "sort");
    gboolean takes_block = g_str_equal(node->name, "accumulate");
    const KlNode *dim = NULL;

    if (!sorts && !takes_block && !g_str_equal(node->name, "cumsum"))
        kl_lower_fail(self, node, _("There is no transform “%s”. Choose from: %s"), node->name,
                      "cumsum, sort, accumulate");
    if (takes_block && !node->block)
        kl_lower_fail(self, node, _("“accumulate” needs a block, as in %s { … }"),
                      usage_with_acc(local));
    if (!takes_block && node->block)
        kl_lower_fail(self, node->block, _("“%s” takes no block"), node->name);
    if (sorts && local->rank > 1)
        kl_lower_fail(self, node, _("Only a 1-D tensor can be sorted"));
    kl_sort_arguments(self, node, (const char *[]){ "dim", NULL }, 1, &dim);

    int axis = kl_literal_axis(self, dim, local);

    if (sorts)
        sort(self, local);
    else
        accumulate_in_place(self, local, axis, node->block);
}

typedef struct {
    const KlSource *local;
    const KlNode *block;
    const KlNode *init; /* NULL for find_first_index */
    int axis;
} Fold;

static Fold read_fold(KlLowering *self, const KlNode *node)
{
    const KlSource *local = find_local(self, node->source);
    gboolean accumulates = g_str_equal(node->name, "accumulate");
    const KlNode *found[2] = { 0 };

    if (!accumulates && !g_str_equal(node->name, "find_first_index"))
        kl_context_fail(self->context, node->token->span,
                        _("There is no fold “%s”. Choose from: %s"), node->name,
                        "accumulate, find_first_index");
    if (local->zero.count > 1)
        kl_lower_fail(self, node->source, _("A fold needs a tensor of scalars, but “%s” holds %s"),
                      node->source->name, kl_value_type_name(self, local->zero));
    kl_sort_arguments(self, node, (const char *[]){ "dim", accumulates ? "init" : NULL, NULL },
                      1 + accumulates, found);
    return (Fold){ local, node->block, found[1], kl_literal_axis(self, found[0], local) };
}

/* Folds the line of elements that is at @across on the other axis. */
static KlMfgValue fold_line(KlLowering *self, const Fold *fold, int across)
{
    KlBuilder *b = self->builder;
    KlMfgValue initial = fold->init ? kl_lower_expression(self, fold->init)
                                    : kl_value_of(self, kl_build_int(b, -1), KL_I32);
    KlMfgValue variables = kl_variables_new(self, initial);
    int index[] = { across, across };
    KlMfgValue args[4];
    KlMfgValue next;

    index[fold->axis] = kl_build_loop(b, kl_build_int(b, 0), fold->local->extents[fold->axis]);

    int count = kl_element_arguments(self, fold->local, index, args);

    args[count] = kl_variables_get(self, variables);
    if (fold->init) {
        next = kl_lower_block(self, fold->block, args, count + 1, usage_with_acc(fold->local));
        kl_value_require(self, next, variables, fold->block->value,
                         _("Like init, the block's value"));
    } else {
        KlMfgValue test =
            kl_lower_block(self, fold->block, args, count, count == 2 ? "|i, e|" : "|i, j, e|");
        int hit = kl_value_integer(self, test, fold->block->value, _("A condition"));
        int found = args[count].items[0].id;
        int first = kl_build_select(b, hit, index[fold->axis], found);

        next = kl_value_of(
            self,
            kl_build_select(b, kl_build2(b, KL_OP_LESS, found, kl_build_int(b, 0)), first, found),
            KL_I32);
    }
    kl_variables_set(self, variables, next);
    kl_build_end_loop(b);
    return kl_variables_get(self, variables);
}

KlMfgValue kl_lower_fold(KlLowering *self, const KlNode *node)
{
    Fold fold = read_fold(self, node);

    if (fold.local->rank > 1)
        kl_lower_fail(
            self, node->source,
            _("The fold of a 2-D tensor is a tensor. Name it, as in def r by reduce<%s>…"),
            node->source->name);
    return fold_line(self, &fold, kl_build_int(self->builder, 0));
}

void kl_lower_def_fold(KlLowering *self, const KlNode *node)
{
    Fold fold = read_fold(self, node->value);
    int index[2];

    if (fold.local->rank == 1) {
        kl_scope_bind(self, node, (KlBinding){ .value = kl_lower_fold(self, node->value) });
        return;
    }

    KlSource *folded = new_local(self, 1, extent_of(self, fold.local, 1 - fold.axis), 1);

    kl_loop_over(self, folded, 0, 0, index);
    fill_and_bind(self, node, folded, index, fold_line(self, &fold, index[0]));
}
