/* Going on after an error. The names that a failed statement would have defined are bound as
 * broken, and what uses one is abandoned. */
#include "mfg/lower/lower.h"

typedef struct {
    KlLowering *lowering;
    const KlNode *node;
    void (*lower_statement)(KlLowering *self, const KlNode *node); /* NULL for an expression */
    KlMfgValue value;
} Attempt;

static void run(void *data)
{
    Attempt *attempt = data;

    if (attempt->lower_statement)
        attempt->lower_statement(attempt->lowering, attempt->node);
    else
        attempt->value = kl_lower_expression(attempt->lowering, attempt->node);
}

static gboolean succeeds(KlLowering *self, Attempt *attempt)
{
    const KlBlock *block = kl_builder_current(self->builder);
    KlBinding *scope = self->scope;
    int body = self->body;
    int depth = self->depth;
    gboolean in_function = self->in_function;

    if (kl_context_attempt(self->context, run, attempt))
        return TRUE;
    kl_builder_back_out(self->builder, block);
    self->scope = scope;
    self->body = body;
    self->depth = depth;
    self->in_function = in_function;
    return FALSE;
}

KlMfgValue kl_try_expression(KlLowering *self, const KlNode *node)
{
    Attempt attempt = { self, node };

    succeeds(self, &attempt);
    return attempt.value;
}

void kl_try_statement(KlLowering *self, const KlNode *node,
                      void (*lower)(KlLowering *self, const KlNode *node))
{
    if (node->kind != KL_NODE_BROKEN && succeeds(self, &(Attempt){ self, node, lower }))
        return;
    switch (node->kind) {
    case KL_NODE_UNPACK:
    case KL_NODE_BROKEN:
        for (const KlNode *name = node->params; name; name = name->next)
            kl_scope_bind_broken(self, name);
        return;
    case KL_NODE_FOR_EACH:
    case KL_NODE_TRANSFORM:
    case KL_NODE_ADD_TO:
    case KL_NODE_ABOUT:
    case KL_NODE_PRINT:
        return;
    default:
        kl_scope_bind_broken(self, node);
    }
}
