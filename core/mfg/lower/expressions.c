#include "mfg/limits.h"
#include "mfg/lower/lower.h"
#include "mfg/syntax/slips.h"

static KlMfgValue lower_number(KlLowering *self, const KlNode *node)
{
    KlScalar type = node->token->type;
    int id = type == KL_F32 ? kl_build_float(self->builder, (float)node->number)
                            : kl_build_int(self->builder, (gint32)(gint64)node->number);

    return kl_value_of(self, id, type);
}

static KlMfgValue lower_name(KlLowering *self, const KlNode *node)
{
    const KlBinding *binding = kl_scope_find(self, node->name, FALSE);

    if (!binding)
        kl_scope_fail_unknown(self, node, FALSE);
    return binding->value;
}

KlMfgValue *kl_lower_arguments(KlLowering *self, const KlNode *call, int *count)
{
    int written = kl_node_count(call->args);
    KlMfgValue *parts = kl_arena_array(self->context->arena, KlMfgValue, written);
    const KlNode *arg = call->args;
    gboolean failed = FALSE;

    *count = 0;
    for (int i = 0; i < written; i++, arg = arg->next) {
        parts[i] = kl_try_expression(self, arg->kind == KL_NODE_SPLAT ? arg->value : arg);
        failed |= !parts[i].items;
        *count += arg->kind == KL_NODE_SPLAT ? parts[i].count : 1;
        if (*count > KL_MFG_MAX_TUPLE)
            kl_lower_fail(self, call, _("This has too many elements: the limit is %d"),
                          KL_MFG_MAX_TUPLE);
    }
    if (failed)
        kl_context_abandon(self->context);

    KlMfgValue *values = kl_arena_array(self->context->arena, KlMfgValue, *count);
    KlMfgValue *next = values;

    self->steps += *count;
    for (arg = call->args; arg; arg = arg->next, parts++) {
        if (arg->kind != KL_NODE_SPLAT)
            *next++ = *parts;
        for (int i = 0; arg->kind == KL_NODE_SPLAT && i < parts->count; i++)
            *next++ = kl_value_part(*parts, i, 1);
    }
    return values;
}

static KlMfgValue lower_tuple(KlLowering *self, const KlNode *node)
{
    int count = 0;
    const KlMfgValue *elements = kl_lower_arguments(self, node, &count);
    KlMfgValue tuple = kl_value_new(self, count);

    for (int i = 0; i < count; i++) {
        if (elements[i].count > 1)
            kl_lower_fail(self, node,
                          _("Element %d of this tuple is itself a tuple, %s. Spread it with *, as "
                            "in [*rgb, alpha]"),
                          i + 1, kl_value_type_name(self, elements[i]));
        tuple.items[i] = elements[i].items[0];
    }
    return tuple;
}

/* Such as input_u8.width. */
static void refuse_field_of_tensor(KlLowering *self, const KlNode *select)
{
    const char *name = select->value->name;

    if (select->value->kind != KL_NODE_NAME || kl_scope_find(self, name, FALSE))
        return;

    const KlBinding *binding = kl_scope_find(self, name, TRUE);

    if ((kl_name_is_input(name) || (binding && binding->source)) && strlen(select->name) > 3)
        kl_context_fail(self->context, select->token->span, "%s", _(KL_SLIP_EXTENT));
}

static KlMfgValue lower_select(KlLowering *self, const KlNode *node)
{
    static const char letters[] = "xyzw";

    refuse_field_of_tensor(self, node);

    KlMfgValue tuple = kl_lower_expression(self, node->value);
    const KlToken *token = node->token;
    gboolean numbered = token->kind == KL_TOKEN_NUMBER;
    gsize length = numbered ? 1 : strlen(node->name);

    if (!numbered && (strspn(node->name, letters) < length || length > KL_MFG_MAX_TUPLE))
        kl_context_fail(self->context, token->span,
                        _("There is no element “.%s”. Use x, y, z and w, which for a pixel are "
                          "blue, green, red and alpha"),
                        node->name);

    KlMfgValue result = kl_value_new(self, (int)length);

    for (int i = 0; i < result.count; i++) {
        double index =
            numbered ? token->number : (double)(strchr(letters, node->name[i]) - letters);

        if (index < 0 || index >= tuple.count)
            kl_context_fail(self->context, token->span, _("“.%s” is beyond the end of %s"),
                            node->name, kl_value_type_name(self, tuple));
        result.items[i] = tuple.items[(int)index];
    }
    return result;
}

static KlMfgValue lower_binary(KlLowering *self, const KlNode *node)
{
    KlMfgValue left = kl_try_expression(self, node->left);
    KlMfgValue right = kl_lower_expression(self, node->value);

    if (!left.items)
        kl_context_abandon(self->context);
    return kl_lower_binary(self, node->name, node, left, right);
}

static KlMfgValue lower_pipe(KlLowering *self, const KlNode *node)
{
    KlBinding dots = { node->name, kl_lower_expression(self, node->left), .outer = self->scope };

    self->scope = &dots;

    KlMfgValue value = kl_lower_expression(self, node->value);

    self->scope = dots.outer;
    return value;
}

static KlMfgValue lower_node(KlLowering *self, const KlNode *node)
{
    switch (node->kind) {
    case KL_NODE_NUMBER:
        return lower_number(self, node);
    case KL_NODE_NAME:
        return lower_name(self, node);
    case KL_NODE_TUPLE:
        return lower_tuple(self, node);
    case KL_NODE_UNARY:
        return kl_lower_unary(self, node, kl_lower_expression(self, node->value));
    case KL_NODE_BINARY:
        return lower_binary(self, node);
    case KL_NODE_PIPE:
        return lower_pipe(self, node);
    case KL_NODE_SELECT:
        return lower_select(self, node);
    case KL_NODE_CALL:
        return kl_lower_call(self, node);
    case KL_NODE_METHOD:
        return kl_lower_method(self, node);
    case KL_NODE_SUM:
        return kl_lower_sum(self, node);
    case KL_NODE_RSUM:
        return kl_lower_rsum(self, node);
    case KL_NODE_REDUCE:
        return kl_lower_reduce(self, node);
    case KL_NODE_FOLD:
        return kl_lower_fold(self, node);
    case KL_NODE_RANGE:
        kl_lower_fail(self, node, _("A range belongs only in rsum(…) or reduce(…)"));
    case KL_NODE_NAMED:
        kl_lower_fail(self, node, _("There is no named argument “%s” here. To compare, write “==”"),
                      node->name);
    default:
        kl_lower_fail(self, node, _("A single value is needed here"));
    }
}

KlMfgValue kl_lower_expression(KlLowering *self, const KlNode *node)
{
    if (++self->depth > KL_MFG_MAX_DEPTH)
        kl_context_stop(self->context, node->span,
                        _("Operators and calls are nested too deeply here: the limit is %d levels"),
                        KL_MFG_MAX_DEPTH);
    if (++self->steps > KL_MFG_MAX_STEPS)
        kl_context_stop(self->context, (self->item ? self->item : node)->span,
                        _("With its functions inlined, the program is too large: the limit is %d "
                          "steps"),
                        KL_MFG_MAX_STEPS);

    KlMfgValue value = lower_node(self, node);

    self->depth--;
    return value;
}

/* Where @arg goes among @names: by its own name, or to the first that is still free. */
static int place_argument(KlLowering *self, const KlNode *call, const KlNode *arg,
                          const char *const *names, int n_positional, const KlNode **found)
{
    for (int i = 0; names[i]; i++) {
        if (arg->kind == KL_NODE_NAMED ? g_str_equal(arg->name, names[i])
                                       : i < n_positional && !found[i])
            return i;
    }

    const char *list = kl_arena_take(self->context->arena, g_strjoinv(", ", (char **)names));

    if (!*names || (arg->kind != KL_NODE_NAMED && call->kind == KL_NODE_REDUCE))
        kl_lower_fail(self, arg, _("A range is needed here, such as 0..<n"));
    if (arg->kind == KL_NODE_NAMED)
        kl_context_fail(self->context, arg->token->span, _("There is no key “%s”. Choose from: %s"),
                        arg->name, list);
    kl_lower_fail(self, arg, _("This argument is not expected. The keys here are: %s"), list);
}

void kl_sort_arguments(KlLowering *self, const KlNode *call, const char *const *names,
                       int n_positional, const KlNode **found)
{
    gboolean has_ranges = call->kind == KL_NODE_RSUM || call->kind == KL_NODE_REDUCE;

    for (int named = 1; named >= 0; named--) {
        for (const KlNode *arg = call->args; arg; arg = arg->next) {
            if ((arg->kind == KL_NODE_NAMED) != named || (has_ranges && arg->kind == KL_NODE_RANGE))
                continue;

            int place = place_argument(self, call, arg, names, n_positional, found);

            if (found[place])
                kl_context_fail(self->context, arg->token->span, _("“%s” is given twice"),
                                names[place]);
            found[place] = named ? arg->value : arg;
        }
    }
    for (int i = 0; i < n_positional; i++) {
        if (!found[i])
            kl_context_fail(self->context, call->token->span, _("“%s” needs the argument “%s”"),
                            call->name, names[i]);
    }
}

int kl_literal_integer(KlLowering *self, const KlNode *node, const char *what)
{
    if (node->kind != KL_NODE_NUMBER || node->token->type == KL_F32)
        kl_lower_fail(self, node, _("%s must be a literal whole number"), what);
    return (int)CLAMP(node->number, G_MININT32, G_MAXINT32);
}
