#include "mfg/syntax/parser.h"

#include "mfg/limits.h"
#include "mfg/syntax/slips.h"

#include <glib/gi18n-lib.h>

gboolean kl_tokens_are(const KlToken *first, const char *const *texts)
{
    for (const KlToken *token = first; *texts; token++, texts++) {
        if (**texts ? !kl_token_is(token, *texts) : token->kind != KL_TOKEN_NAME)
            return FALSE;
    }
    return TRUE;
}

const KlToken *kl_parser_match(KlParser *self, const char *text)
{
    return kl_token_is(self->at, text) ? self->at++ : NULL;
}

void kl_parser_fail_expected(KlParser *self, const char *wanted)
{
    const KlToken *found = self->at;
    KlContext *context = self->context;

    kl_slip_explain_statement(self);
    if (found->kind == KL_TOKEN_WRONG)
        kl_context_abandon(context);
    if (found->kind == KL_TOKEN_END)
        kl_context_fail(context, found->span, _("Expected %s, but the file ends here"), wanted);
    if (found->kind == KL_TOKEN_SYMBOL && found->starts_line && strchr("+-*/%^&<>.", *found->text))
        kl_context_fail(context, found->span,
                        _("A line cannot go on from the last with “%s”. Put the operator at the "
                          "end of the line before"),
                        found->text);
    if (found->kind == KL_TOKEN_STRING)
        kl_context_fail(context, found->span, _("Expected %s, but found a text in quotes"), wanted);
    kl_context_fail(context, found->span, _("Expected %s, but found “%s”"), wanted, found->text);
}

const KlToken *kl_parser_expect(KlParser *self, const char *text)
{
    if (!kl_token_is(self->at, text))
        kl_parser_fail_expected(self, kl_arena_printf(self->context->arena, _("“%s”"), text));
    return self->at++;
}

const KlToken *kl_parser_expect_name(KlParser *self)
{
    if (self->at->kind != KL_TOKEN_NAME)
        kl_parser_fail_expected(self, _("a name"));
    return self->at++;
}

KlNode *kl_parser_node(KlParser *self, KlNodeKind kind, const KlToken *token)
{
    KlNode *node = kl_arena_array(self->context->arena, KlNode, 1);

    *node = (KlNode){ kind, token->span, token, token->text };
    return node;
}

KlNode *kl_parser_finish(KlParser *self, KlNode *node, const KlToken *first)
{
    node->span = (KlSpan){ first->span.start, self->at[-1].span.end };
    return node;
}

KlNode *kl_parser_descend(KlParser *self, KlNode *(*rule)(KlParser *))
{
    if (++self->nesting > KL_MFG_MAX_NESTING)
        kl_context_stop(self->context, self->at->span,
                        _("This is nested too deeply: the limit is %d levels"), KL_MFG_MAX_NESTING);

    KlNode *node = rule(self);

    self->nesting--;
    return node;
}

KlNode *kl_parser_list(KlParser *self, KlNode *(*rule)(KlParser *))
{
    KlNode *first = rule(self);

    for (KlNode *last = first; kl_parser_match(self, ","); last = last->next)
        last->next = rule(self);
    return first;
}

void kl_parser_declare(KlParser *self, const KlToken *name, int rank)
{
    KlDeclared *declared = kl_arena_array(self->context->arena, KlDeclared, 1);

    *declared = (KlDeclared){ name->text, rank, self->declared ? self->declared->count + 1 : 1,
                              self->declared };
    if (declared->count > KL_MFG_MAX_NAMES)
        kl_context_stop(self->context, name->span, _("There are too many names: the limit is %d"),
                        KL_MFG_MAX_NAMES);
    self->declared = declared;
}

const KlDeclared *kl_parser_find(const KlParser *self, const char *name, gboolean tensor)
{
    const KlDeclared *declared = self->declared;

    while (declared && (declared->name != name || (declared->rank > 0) != tensor))
        declared = declared->outer;
    return declared;
}
