/* Everything that looks like name(…): choices, functions, built-ins, and reads. */
#include "mfg/lower/lower.h"

static void require_count(KlLowering *self, const KlNode *call, int given, int wanted)
{
    if (given != wanted)
        kl_lower_fail(self, call,
                      ngettext("“%s” takes %d argument, but has %d here",
                               "“%s” takes %d arguments, but has %d here", wanted),
                      call->name, wanted, given);
}

static void check_choice(KlLowering *self, const KlNode *call, const KlMfgValue args[3])
{
    if (!kl_value_is_integer(args[0]))
        kl_lower_fail(self, call->args,
                      _("A condition must be an integer, such as a comparison, but this is %s"),
                      kl_value_type_name(self, args[0]));
    if (!kl_value_types_equal(args[1], args[2]))
        kl_context_fail(self->context, call->token->span,
                        _("Both branches of “%s” must have one type, but they are %s and %s"),
                        call->name, kl_value_type_name(self, args[1]),
                        kl_value_type_name(self, args[2]));
    if (args[0].count > 1 && args[0].count != args[1].count)
        kl_lower_fail(self, call->args,
                      _("The condition is %s, so the branches must have its length, but are %s"),
                      kl_value_type_name(self, args[0]), kl_value_type_name(self, args[1]));
}

static KlMfgValue choose_each(KlLowering *self, const KlNode *call, const KlMfgValue args[3])
{
    KlMfgValue result = kl_value_zero(self, args[1]);

    check_choice(self, call, args);
    for (int i = 0; i < result.count; i++)
        result.items[i].id = kl_build_select(self->builder, kl_value_item(args[0], i).id,
                                             args[1].items[i].id, args[2].items[i].id);
    return result;
}

static int *ids_of(KlLowering *self, KlMfgValue value)
{
    int *ids = kl_arena_array(self->context->arena, int, value.count);

    for (int i = 0; i < value.count; i++)
        ids[i] = value.items[i].id;
    return ids;
}

/* With a scalar condition, the branch that is not taken does not run. */
static KlMfgValue lower_choice(KlLowering *self, const KlNode *call)
{
    const KlNode *arg = call->args;
    int count = kl_node_count(arg);
    KlMfgValue args[3] = { 0 };
    KlBlock *branches[3] = { 0 };

    while (arg && arg->kind != KL_NODE_SPLAT)
        arg = arg->next;
    if (arg) {
        const KlMfgValue *spread = kl_lower_arguments(self, call, &count);

        require_count(self, call, count, 3);
        return choose_each(self, call, spread);
    }
    require_count(self, call, count, 3);
    g_assert(call->args);
    args[0] = kl_try_expression(self, call->args);
    arg = call->args->next;
    for (int i = 1; arg && i < 3; i++, arg = arg->next) {
        if (args[0].count == 1)
            kl_build_branch(self->builder);
        args[i] = kl_try_expression(self, arg);
        branches[i] = args[0].count == 1 ? kl_build_end_branch(self->builder) : NULL;
    }
    if (!args[0].items || !args[1].items || !args[2].items)
        kl_context_abandon(self->context);
    if (args[0].count > 1)
        return choose_each(self, call, args);
    check_choice(self, call, args);

    KlMfgValue result = kl_value_zero(self, args[1]);
    int *ids = ids_of(self, args[1]);

    kl_build_choice(self->builder, args[0].items[0].id, branches[1], branches[2], ids,
                    ids_of(self, args[2]), result.count);
    for (int i = 0; i < result.count; i++)
        result.items[i].id = ids[i];
    return result;
}

/* The node of argument @index, or the whole call if a splat hides which it is. */
static const KlNode *argument_node(const KlCall *call, int index)
{
    const KlNode *arg = call->node->args;

    if (kl_node_count(arg) != call->count)
        return call->node;
    while (index-- > 0)
        arg = arg->next;
    return arg;
}

static const char *argument_title(const KlCall *call, int index)
{
    return kl_arena_printf(call->lowering->context->arena, _("Argument %d of “%s”"), index + 1,
                           call->node->name);
}

static void require_argument(const KlCall *call, int index, KlMfgValue wanted)
{
    if (!kl_value_types_equal(call->args[index], wanted))
        kl_value_require(call->lowering, call->args[index], wanted, argument_node(call, index),
                         argument_title(call, index));
}

static KlMfgValue inline_function(const KlCall *call, const KlBinding *binding)
{
    KlLowering *self = call->lowering;
    const KlNode *param = binding->function->params;
    KlBinding *caller_scope = self->scope;
    gboolean in_function = self->in_function;

    require_count(self, call->node, call->count, kl_node_count(param));
    for (int i = 0; param; i++, param = param->next)
        require_argument(call, i, kl_value_of_type(self, param->value));
    self->scope = binding->outer;
    self->in_function = TRUE;

    KlMfgValue value = kl_lower_block(self, binding->function, call->args, call->count, "");

    self->scope = caller_scope;
    self->in_function = in_function;
    return value;
}

/* NULL if @value is of the kind that @letter stands for, and else what that is. */
static const char *mismatch(char letter, KlMfgValue value)
{
    gboolean floats = kl_value_is_all(value, KL_F32);
    gboolean vector = value.count <= 4 && kl_value_is_all(value, value.items[0].type);

    switch (letter) {
    case 'F':
        return floats ? NULL : _("f32 or a tuple of f32");
    case 'G':
        return floats && vector ? NULL : _("f32 or a vector of f32");
    case 'V':
        return floats && vector && value.count > 1 ? NULL : _("a vector of f32");
    case 'N':
        return vector ? NULL : _("a scalar or a vector");
    case 'I':
        return kl_value_is_integer(value) ? NULL : _("an integer or a tuple of integers");
    case 'S':
        return value.count == 1 ? NULL : _("a scalar");
    case '2':
        return value.count == 2 && kl_value_is_integer(value) ? NULL : _("a pair of integers");
    case '3':
        return floats && value.count == 3 ? NULL : "f32v3";
    case '4':
        return floats && value.count == 4 ? NULL : "f32v4";
    case 'P':
        return kl_value_is_all(value, KL_U8) && value.count == 4 ? NULL : "u8v4";
    default:
        return NULL;
    }
}

/* The capital or digit in a signature is the leading argument; see mismatch(), and A for any.
 * The others follow it: "=" has its type, "~" may also be a scalar of it, "t" an i32 too, and a
 * last "+" stands for any number more of "=". */
static void check_signature(const KlCall *call, const char *signature)
{
    int leader = (int)strspn(signature, "=~t");
    int letters = (int)strcspn(signature, "+");

    if (*signature == 'S' && call->count > 1)
        kl_lower_fail(call->lowering, call->node,
                      _("“%s” repeats 1 value. For several, write a tuple, as in [a, b]"),
                      call->node->name);
    if (!signature[letters] || call->count < letters)
        require_count(call->lowering, call->node, call->count, letters);
    if (letters == 0)
        return;

    KlMfgValue leading = call->args[leader];
    const char *wanted = mismatch(signature[leader], leading);

    if (wanted && strchr("FG", signature[leader]) && leading.count <= 4)
        kl_lower_fail(call->lowering, argument_node(call, leader),
                      _("%s must be %s, but this is %s. Convert it with %s(…)"),
                      argument_title(call, leader), wanted,
                      kl_value_type_name(call->lowering, leading), "f32");
    if (wanted)
        kl_lower_fail(call->lowering, argument_node(call, leader),
                      _("%s must be %s, but this is %s"), argument_title(call, leader), wanted,
                      kl_value_type_name(call->lowering, leading));
    for (int i = 0; i < call->count; i++) {
        char letter = signature[MIN(i, letters - 1)];
        gboolean scalar = (letter == '~' || letter == 't') && call->args[i].count == 1;

        if (!(scalar && letter == 't' && call->args[i].items[0].type == KL_I32))
            require_argument(call, i, scalar ? kl_value_part(leading, 0, 1) : leading);
    }
}

static const KlBuiltin *find_builtin(const KlBuiltin *table, const char *name)
{
    while (table->name && (*table->name != *name || !g_str_equal(table->name, name)))
        table++;
    return table->name ? table : NULL;
}

KlMfgValue kl_lower_call(KlLowering *self, const KlNode *node)
{
    const KlBinding *binding = kl_scope_find(self, node->name, TRUE);
    const KlBuiltin *builtin = NULL;
    KlCall call = { self, node };

    if (kl_name_is_input(node->name) || (binding && binding->source))
        return kl_lower_read(self, kl_source_find(self, node->source), node);
    if (!binding && (g_str_equal(node->name, "ifel") || g_str_equal(node->name, "elif")))
        return lower_choice(self, node);
    if (!binding && !(builtin = find_builtin(kl_math_builtins, node->name)) &&
        !(builtin = find_builtin(kl_color_builtins, node->name)))
        kl_scope_fail_unknown(self, node, TRUE);
    call.args = kl_lower_arguments(self, node, &call.count);
    if (binding)
        return inline_function(&call, binding);
    check_signature(&call, builtin->signature);
    return builtin->lower(&call, builtin);
}
