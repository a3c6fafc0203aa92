/* Reading tensors, plainly and through samplers. */
#include "mfg/lower/layers.h"

static KlSource *copy_source(KlLowering *self, const KlSource *source)
{
    return kl_arena_take(self->context->arena, g_memdup2(source, sizeof *source));
}

KlSource *kl_source_of_tensor(KlLowering *self, int index)
{
    const KlMfgTensor *tensor = &self->program->tensors[index];
    KlBuilder *b = self->builder;
    KlSource source = { tensor->rank,
                        .zero = kl_value_new(
                            self, tensor->kind == KL_TENSOR_INPUT ? 4 : tensor->n_fields),
                        .tensor = index };

    for (int axis = 0; axis < 2; axis++) {
        KlUniform extent = tensor->extents[axis];

        source.extents[axis] =
            extent.slot < 0 ? kl_build_int(b, extent.constant.i)
                            : kl_build_global(b, extent.slot, FALSE, axis ? "height" : "width");
    }
    for (int i = 0; i < source.zero.count; i++)
        source.zero.items[i].type = tensor->fields[i].type;
    source.zero = kl_value_zero(self, source.zero);
    return copy_source(self, &source);
}

const KlSource *kl_source_find(KlLowering *self, const KlNode *name)
{
    if (kl_name_is_input(name->name)) {
        KlSource *layer = kl_source_of_tensor(self, 0);
        gboolean is_deep = g_str_equal(name->name, "input_u16");

        for (int i = 0; i < layer->zero.count; i++)
            layer->zero.items[i].type = is_deep ? KL_U16 : KL_U8;
        if (name->number != 0)
            layer->tensor = kl_use_layer(self, name->number);
        else if (is_deep)
            layer->first_field = 4;
        return layer;
    }

    const KlBinding *binding = kl_scope_find(self, name->name, TRUE);

    if (binding ? !binding->source : kl_scope_find(self, name->name, FALSE) != NULL)
        kl_lower_fail(self, name, _("“%s” is not a tensor"), name->name);
    if (!binding)
        kl_scope_fail_unknown(self, name, TRUE);
    return binding->source;
}

/* The place of @node among @options; the first if there is no node. */
static int read_option(KlLowering *self, const KlNode *node, const char *const options[3])
{
    for (int i = 0; i < 3; i++) {
        if (!node || (node->kind == KL_NODE_OPTION && g_str_equal(node->name, options[i])))
            return i;
    }
    kl_lower_fail(self, node, _("This must be .%s, .%s or .%s"), options[0], options[1],
                  options[2]);
}

KlSource *kl_lower_sampler(KlLowering *self, const KlNode *node)
{
    static const char *const keys[] = { "coord", "address", "border_value", NULL };
    static const char *const coords[] = { "Pixel", "NormalizedNearest", "NormalizedLinear" };
    static const char *const addresses[] = { "None", "ClampToEdge", "ClampToBorderValue" };
    KlSource *sampler = copy_source(self, kl_source_find(self, node->source));
    const KlNode *found[3] = { 0 };

    if (sampler->arrays || sampler->is_sampler)
        kl_lower_fail(self, node->source,
                      _("A sampler needs a top-level tensor or an input, and “%s” is neither"),
                      node->source->name);
    kl_sort_arguments(self, node, keys, 0, found);
    sampler->is_sampler = TRUE;
    sampler->coord = read_option(self, found[0], coords);
    sampler->address = read_option(self, found[1], addresses);
    sampler->border = found[2] ? kl_lower_expression(self, found[2]) : sampler->zero;
    kl_value_require(self, sampler->border, sampler->zero, found[2], "border_value");
    if (sampler->address == KL_ADDRESS_BORDER && !found[2])
        kl_lower_fail(self, found[1], _(".ClampToBorderValue needs a border_value"));
    if (sampler->address == KL_ADDRESS_NONE && sampler->coord == KL_COORD_LINEAR)
        sampler->address = KL_ADDRESS_EDGE;
    return sampler;
}

static const KlMfgValue *lower_coordinates(KlLowering *self, const KlSource *source,
                                           const KlNode *call)
{
    int count = 0;
    const KlMfgValue *args = kl_lower_arguments(self, call, &count);

    if (count == 1 && source->rank == 2 && args[0].count == 2)
        kl_lower_fail(self, call->args,
                      _("“%s” takes two indices, not a pair. Spread it with *, as in %s(*p)"),
                      call->source->name, call->source->name);
    if (count != source->rank)
        kl_lower_fail(self, call,
                      ngettext("“%s” takes %d index, but has %d here",
                               "“%s” takes %d indices, but has %d here", source->rank),
                      call->source->name, source->rank, count);
    return args;
}

static const KlNode *coordinate_node(const KlNode *call, int axis)
{
    return axis > 0 && call->args->next ? call->args->next : call->args;
}

void kl_lower_index(KlLowering *self, const KlSource *source, const KlNode *call, int index[2])
{
    const KlMfgValue *args = lower_coordinates(self, source, call);

    index[0] = index[1] = kl_build_int(self->builder, 0);
    for (int axis = 0; axis < source->rank; axis++)
        index[axis] =
            kl_value_integer(self, args[axis], coordinate_node(call, axis), _("An index"));
}

/* A negative index is a huge unsigned one, so one comparison serves for both ends. */
static int is_inside(KlBuilder *b, const KlSource *source, const int index[2])
{
    int across = kl_build2(b, KL_OP_LESS_U, index[0], source->extents[0]);

    return kl_build2(b, KL_OP_AND, across,
                     kl_build2(b, KL_OP_LESS_U, index[1], source->extents[1]));
}

static KlMfgValue sample(KlLowering *self, const KlSource *source, const int index[2])
{
    KlMfgValue value = kl_element_read(self, source, index, source->address);

    for (int i = 0; source->address == KL_ADDRESS_BORDER && i < value.count; i++)
        value.items[i].id = kl_build_select(self->builder, is_inside(self->builder, source, index),
                                            value.items[i].id, source->border.items[i].id);
    return value;
}

/* In floats: the blend along the axes up to @axis, from @index to the next elements. */
static KlMfgValue blend(KlLowering *self, const KlSource *source, const int index[2],
                        const int shares[2], int axis)
{
    KlBuilder *b = self->builder;
    int next[] = { index[0], index[1] };

    if (axis < 0) {
        KlMfgValue value = sample(self, source, index);

        for (int i = 0; i < value.count; i++)
            value.items[i] = kl_item_cast(self, value.items[i], KL_F32);
        return value;
    }
    /* The greatest index must not wrap round to the other edge. */
    next[axis] = kl_build2(b, KL_OP_MIN, index[axis], kl_build_int(b, G_MAXINT32 - 1));
    next[axis] = kl_build2(b, KL_OP_ADD, next[axis], kl_build_int(b, 1));

    KlMfgValue value = blend(self, source, index, shares, axis - 1);
    KlMfgValue other = blend(self, source, next, shares, axis - 1);

    for (int i = 0; i < value.count; i++) {
        int way = kl_build2(b, KL_OP_SUB_F, other.items[i].id, value.items[i].id);

        value.items[i].id = kl_build2(b, KL_OP_ADD_F, value.items[i].id,
                                      kl_build2(b, KL_OP_MUL_F, way, shares[axis]));
    }
    return value;
}

/* A coordinate from 0 to 1 as one in elements. */
static int scale_coordinate(KlBuilder *b, KlCoord coord, int u, int extent)
{
    if (coord == KL_COORD_LINEAR) {
        extent = kl_build2(b, KL_OP_SUB, extent, kl_build_int(b, 1));
    } else {
        int gap = kl_build1(b, KL_OP_ABS_F, kl_build2(b, KL_OP_SUB_F, u, kl_build_float(b, 1)));
        int at_end = kl_build2(b, KL_OP_AT_MOST_F, gap, kl_build_float(b, 1e-6f));

        u = kl_build_select(b, at_end, kl_build_float(b, 0.999999f), u);
    }
    return kl_build2(b, KL_OP_MUL_F, u, kl_build1(b, KL_OP_TO_FLOAT, extent));
}

static KlMfgValue read_normalized(KlLowering *self, const KlSource *source, const KlNode *call)
{
    KlBuilder *b = self->builder;
    const KlMfgValue *args = lower_coordinates(self, source, call);
    int index[2] = { kl_build_int(b, 0), kl_build_int(b, 0) };
    int shares[2] = { 0 };

    for (int axis = 0; axis < source->rank; axis++) {
        kl_value_require(self, args[axis], kl_value_of(self, 0, KL_F32),
                         coordinate_node(call, axis), _("A normalized coordinate"));

        int place =
            scale_coordinate(b, source->coord, args[axis].items[0].id, source->extents[axis]);

        index[axis] = kl_build1(b, KL_OP_TO_INT, place);
        shares[axis] = kl_build2(b, KL_OP_SUB_F, place, kl_build1(b, KL_OP_TO_FLOAT, index[axis]));
    }
    if (source->coord == KL_COORD_NEAREST)
        return sample(self, source, index);

    KlMfgValue value = blend(self, source, index, shares, source->rank == 2);

    for (int i = 0; i < value.count; i++)
        value.items[i] = kl_item_cast(self, value.items[i], source->zero.items[i].type);
    return value;
}

KlMfgValue kl_lower_read(KlLowering *self, const KlSource *source, const KlNode *call)
{
    int index[2];

    if (source->coord != KL_COORD_PIXEL)
        return read_normalized(self, source, call);
    kl_lower_index(self, source, call, index);
    return sample(self, source, index);
}

KlMfgValue kl_lower_method(KlLowering *self, const KlNode *node)
{
    const KlSource *source = kl_source_find(self, node->source);
    KlScalar type = g_str_equal(node->name, "extentf") ? KL_F32 : KL_I32;

    if (g_str_equal(node->name, "is_inside")) {
        int index[2];

        kl_lower_index(self, source, node, index);
        return kl_value_of(self, is_inside(self->builder, source, index), KL_I32);
    }

    KlMfgValue extents = kl_value_new(self, source->rank);

    for (int axis = 0; axis < source->rank; axis++)
        extents.items[axis] = kl_item_cast(self, (KlItem){ source->extents[axis], KL_I32 }, type);
    if (node->args && node->args->next)
        kl_lower_fail(self, node->args->next, _("“%s” takes one axis, or none for all"),
                      node->name);
    return node->args ? kl_value_part(extents, kl_literal_axis(self, node->args, source), 1)
                      : extents;
}

int kl_literal_axis(KlLowering *self, const KlNode *node, const KlSource *source)
{
    int axis = kl_literal_integer(self, node, _("An axis"));

    if (axis >= source->rank || axis < 0)
        kl_lower_fail(self, node,
                      source->rank == 1 ? _("There is no axis %d: this tensor has only axis 0")
                                        : _("There is no axis %d: 0 is across and 1 is down"),
                      axis);
    return axis;
}
