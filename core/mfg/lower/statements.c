/* Blocks, and the statements in them. */
#include "mfg/lower/lower.h"

void kl_bind_let(KlLowering *self, const KlNode *let, KlMfgValue value)
{
    int index = 0;

    if (let->kind == KL_NODE_LET) {
        kl_scope_bind(self, let, (KlBinding){ .value = value });
        return;
    }
    if (kl_node_count(let->params) != value.count)
        kl_lower_fail(self, let, _("The number of names, %d, does not fit the value, which is %s"),
                      kl_node_count(let->params), kl_value_type_name(self, value));
    for (const KlNode *name = let->params; name; name = name->next)
        kl_scope_bind(self, name, (KlBinding){ .value = kl_value_part(value, index++, 1) });
}

static void lower_statement(KlLowering *self, const KlNode *node)
{
    switch (node->kind) {
    case KL_NODE_SAMPLER:
        kl_scope_bind(self, node, (KlBinding){ .source = kl_lower_sampler(self, node) });
        break;
    case KL_NODE_TENSOR:
        kl_lower_local_tensor(self, node);
        break;
    case KL_NODE_DEF_FOLD:
        kl_lower_def_fold(self, node);
        break;
    case KL_NODE_FOR_EACH:
        kl_lower_for_each(self, node);
        break;
    case KL_NODE_TRANSFORM:
        kl_lower_transform(self, node);
        break;
    case KL_NODE_ADD_TO:
        kl_lower_add_to(self, node);
        break;
    default:
        kl_bind_let(self, node, kl_lower_expression(self, node->value));
    }
}

static KlMfgValue lower_body(KlLowering *self, const KlNode *block, const KlMfgValue *args,
                             int count, const char *usage)
{
    KlBinding *outer_scope = self->scope;
    int outer_body = self->body;
    KlMfgValue value = { 0 };

    if (kl_node_count(block->params) != count)
        kl_context_fail(self->context, block->token->span,
                        ngettext("This block must have %d parameter, as in %s",
                                 "This block must have %d parameters, as in %s", count),
                        count, usage);
    self->body = ++self->bodies;
    self->depth++;
    for (const KlNode *param = block->params; param; param = param->next)
        kl_scope_bind(self, param, (KlBinding){ .value = *args++ });
    for (const KlNode *statement = block->statements; statement; statement = statement->next) {
        self->steps++;
        kl_try_statement(self, statement, lower_statement);
    }
    if (block->value)
        value = kl_lower_expression(self, block->value);
    self->depth--;
    self->scope = outer_scope;
    self->body = outer_body;
    return value;
}

static gboolean has_broken_statement(const KlNode *block)
{
    const KlNode *statement = block->statements;

    while (statement && statement->kind != KL_NODE_BROKEN)
        statement = statement->next;
    return statement != NULL;
}

KlMfgValue kl_lower_block(KlLowering *self, const KlNode *block, const KlMfgValue *args, int count,
                          const char *usage)
{
    KlMfgValue value = lower_body(self, block, args, count, usage);
    KlSpan closing_brace = { block->span.end - 1, block->span.end };

    if (!value.items && has_broken_statement(block))
        kl_context_abandon(self->context);
    if (!value.items)
        kl_context_fail(self->context, closing_brace,
                        _("A block must end with an expression, which is its value"));
    return value;
}

void kl_lower_effects(KlLowering *self, const KlNode *block, const KlMfgValue *args, int count,
                      const char *usage)
{
    if (block->value)
        kl_lower_fail(self, block->value,
                      _("The block of for_each has no value. Use mut! in it, or use .sum instead"));
    lower_body(self, block, args, count, usage);
}
