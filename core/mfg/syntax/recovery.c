/* Going on after a syntax error: the rest of the statement is skipped, and a BROKEN node stands for
 * all of it. */
#include "mfg/syntax/parser.h"

typedef struct {
    KlParser *parser;
    KlNode *(*rule)(KlParser *);
    KlNode *node;
} Attempt;

static void run_rule(void *data)
{
    Attempt *attempt = data;

    attempt->node = attempt->rule(attempt->parser);
}

static gboolean is_statement_keyword(const KlToken *token)
{
    return kl_token_is(token, "let") || kl_token_is(token, "def") || kl_token_is(token, "mut") ||
           kl_token_is(token, "fn") || kl_token_is(token, "@");
}

/* Whether @token, which starts a line outside any bracket, is no part of the statement at @first.
 */
static gboolean starts_afresh(const KlToken *token, const KlToken *first)
{
    const KlToken *last = token - 1;
    gboolean wants_more =
        last->kind == KL_TOKEN_SYMBOL &&
        (kl_token_nesting(last) >= 0 || (last > first && kl_token_is(last - 1, "...")));

    return !wants_more && token->indent <= first->indent &&
           (token->kind == KL_TOKEN_NAME || kl_token_is(token, "[")) &&
           !kl_token_is(token, "else") && !kl_token_is(token, "elif");
}

/* Where the statement at @first ends, which is no sooner than where the parser stopped. Braces are
 * known to pair up. Other brackets may not, so a keyword counts whatever they say. */
static const KlToken *find_end(const KlParser *p, const KlToken *first)
{
    /* @bounds, however it is spelt, belongs to the def after it. */
    gboolean awaits_def = kl_tokens_are(first, (const char *[]){ "@", "", "(", NULL }) &&
                          !kl_token_is(first + 1, "print_expr");
    const KlToken *token = first;
    int braces = 0;
    int brackets = 0;

    for (; token->kind != KL_TOKEN_END; token++) {
        gboolean may_end = token > first && token >= p->at && braces == 0;

        if (kl_token_is(token, "}") && braces == 0 && p->bodies > 0)
            break;
        if (awaits_def && kl_token_is(token, "def"))
            awaits_def = FALSE;
        else if (may_end && token->starts_line &&
                 (is_statement_keyword(token) || (brackets <= 0 && starts_afresh(token, first))))
            break;
        braces += kl_token_is(token, "{") - kl_token_is(token, "}");
        brackets += kl_token_nesting(token);
    }
    return token;
}

/* The "=" of a let, or of what was meant as one; or @first if there is none. */
static const KlToken *find_equals(const KlToken *first, const KlToken *end)
{
    for (const KlToken *token = first; token < end; token++) {
        if (kl_token_is(token, "="))
            return token;
        if (kl_token_is(token, "|") || kl_token_is(token, "{") || kl_token_is(token, "@"))
            break;
    }
    return first;
}

static KlNode *new_broken(KlParser *p, const KlToken *first, const KlToken *end)
{
    KlNode *node = kl_parser_node(p, KL_NODE_BROKEN, first);
    const KlToken *equals = find_equals(first, end);

    for (const KlToken *token = first; token < end; token++) {
        if (token->kind != KL_TOKEN_NAME)
            continue;
        g_hash_table_add(p->context->excused, (void *)token->text);
        if (token >= equals &&
            (token == first || !(kl_token_is(token - 1, "def") || kl_token_is(token - 1, "fn") ||
                                 kl_token_is(token - 1, "let"))))
            continue;

        KlNode *name = kl_parser_node(p, KL_NODE_NAME, token);

        name->next = node->params;
        node->params = name;
        kl_parser_declare(p, token, kl_token_is(first, "let") || token < equals ? 0 : 1);
    }
    return node;
}

/* In "let v = a ? b : c", the statement before the "?" only seemed to be complete. */
static gboolean continues_last(const KlToken *first)
{
    return !is_statement_keyword(first) && (!first->starts_line || first->kind != KL_TOKEN_NAME);
}

KlNode *kl_parser_sequence(KlParser *self, KlNode *(*rule)(KlParser *))
{
    const KlToken *enclosing = self->statement;
    const KlToken *last_first = NULL;
    KlNode *list = NULL;
    KlNode **link = &list;
    KlNode **last_link = NULL;

    for (;;) {
        Attempt attempt = { self, rule };
        const KlToken *first = self->statement = self->at;
        KlParser before = *self;

        if (!kl_context_attempt(self->context, run_rule, &attempt)) {
            /* With a brace missing, there is no telling where any block ends. */
            self->context->stopped = !self->braces_pair_up || first->kind == KL_TOKEN_END;
            if (self->context->stopped)
                kl_context_abandon(self->context);
            before.at = self->at;
            *self = before;
            self->at = find_end(self, first);
            if (last_link && continues_last(first) && (*last_link)->kind != KL_NODE_BROKEN) {
                link = last_link;
                first = last_first;
            }
            attempt.node = new_broken(self, first, self->at);
        }
        if (!attempt.node)
            break;
        *link = attempt.node;
        last_link = link;
        last_first = first;
        link = &attempt.node->next;
    }
    self->statement = enclosing;
    return list;
}
