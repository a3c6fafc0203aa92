#include "mfg/syntax/parser.h"

#include <glib/gi18n-lib.h>

enum {
    LOOSEST = 1,
    POWER_LEVEL = 9
};

static const struct {
    const char *symbol;
    int level;
} operators[] = {
    { "||", 1 }, { "&&", 2 }, { "==", 3 }, { "!=", 3 },          { "<", 3 },
    { "<=", 3 }, { ">", 3 },  { ">=", 3 }, { "|>", 3 },          { "|", 4 },
    { "&", 5 },  { "<<", 6 }, { ">>", 6 }, { "+", 7 },           { "-", 7 },
    { "*", 8 },  { "/", 8 },  { "%", 8 },  { "^", POWER_LEVEL },
};

/* signed = [ "-" ] NUMBER */
KlNode *kl_parse_signed(KlParser *p)
{
    const KlToken *first = p->at;
    gboolean negative = kl_parser_match(p, "-") != NULL;

    if (p->at->kind != KL_TOKEN_NUMBER)
        kl_parser_fail_expected(p, _("a number"));

    KlNode *node = kl_parser_node(p, KL_NODE_NUMBER, p->at++);

    node->number = negative ? -node->token->number : node->token->number;
    return kl_parser_finish(p, node, first);
}

/* source = ( "input_u8" | "input_u16" ) [ "[" signed "]" ] | NAME */
KlNode *kl_parse_source(KlParser *p)
{
    KlNode *node = kl_parser_node(p, KL_NODE_NAME, kl_parser_expect_name(p));

    if (kl_name_is_input(node->name) && kl_parser_match(p, "[")) {
        gboolean literal = p->at[kl_token_is(p->at, "-")].kind == KL_TOKEN_NUMBER;
        KlSpan span = p->at->span;
        const KlNode *layer = literal ? kl_parse_signed(p) : NULL;

        if (!layer || layer->token->type == KL_F32 || !kl_parser_match(p, "]"))
            kl_context_fail(p->context, span,
                            _("A layer is chosen by a whole number, as in %s[-1]. To read a pixel, "
                              "write %s(x, y)"),
                            node->name, node->name);
        node->number = layer->number;
    }
    return kl_parser_finish(p, node, node->token);
}

/* element = [ "*" ] expr */
static KlNode *parse_element(KlParser *p)
{
    const KlToken *star = kl_parser_match(p, "*");

    if (!star)
        return kl_parse_expression(p);

    KlNode *node = kl_parser_node(p, KL_NODE_SPLAT, star);

    node->value = kl_parse_expression(p);
    return kl_parser_finish(p, node, star);
}

/* tuple = "[" element { "," element } "]" */
static KlNode *parse_tuple(KlParser *p)
{
    KlNode *node = kl_parser_node(p, KL_NODE_TUPLE, kl_parser_expect(p, "["));

    node->args = kl_parser_list(p, parse_element);
    kl_parser_expect(p, "]");
    return kl_parser_finish(p, node, node->token);
}

/* arg = NAME "=" ( "." NAME | expr ) | element [ "..<" expr ] */
static KlNode *parse_arg(KlParser *p)
{
    const KlToken *first = p->at;

    if (kl_parser_sees(p, "", "=")) {
        KlNode *named = kl_parser_node(p, KL_NODE_NAMED, first);

        p->at += 2;
        named->value = kl_parser_match(p, ".")
                           ? kl_parser_node(p, KL_NODE_OPTION, kl_parser_expect_name(p))
                           : kl_parse_expression(p);
        return kl_parser_finish(p, named, first);
    }

    KlNode *node = parse_element(p);

    if (node->kind == KL_NODE_SPLAT || !kl_token_is(p->at, "..<"))
        return node;

    KlNode *range = kl_parser_node(p, KL_NODE_RANGE, p->at++);

    range->left = node;
    range->value = kl_parse_expression(p);
    return kl_parser_finish(p, range, first);
}

/* dots = "..." ")" [ expr ], with the expression unless a pipe is waiting */
static KlNode *parse_dots(KlParser *p)
{
    KlNode *node = kl_parser_node(p, KL_NODE_NAME, p->at++);
    KlNode *pipe = p->waiting_pipe;

    if (!kl_parser_match(p, ")"))
        kl_context_fail(p->context, node->span, _("“...” can only be the last argument"));
    if (!pipe)
        return kl_parse_expression(p);
    p->waiting_pipe = g_steal_pointer(&pipe->next);
    node->name = pipe->name;
    return node;
}

/* args = "(" [ arg { "," arg } ] ")" | "(" { arg "," } dots */
KlNode *kl_parse_args(KlParser *p)
{
    KlNode *first = NULL;

    kl_parser_expect(p, "(");
    if (kl_parser_match(p, ")"))
        return NULL;
    for (KlNode **last = &first;; last = &(*last)->next) {
        if (kl_token_is(p->at, "...")) {
            *last = parse_dots(p);
            return first;
        }
        *last = parse_arg(p);
        if (kl_parser_match(p, ")"))
            return first;
        if (!kl_parser_match(p, ","))
            kl_parser_fail_expected(p, _("“,” or “)”"));
    }
}

/* fold = "reduce" "<" NAME ">" "." NAME args block */
KlNode *kl_parse_fold(KlParser *p)
{
    const KlToken *first = kl_parser_expect(p, "reduce");

    kl_parser_expect(p, "<");

    KlNode *source = kl_parse_source(p);

    kl_parser_expect(p, ">");
    kl_parser_expect(p, ".");

    KlNode *node = kl_parser_node(p, KL_NODE_FOLD, kl_parser_expect_name(p));

    node->source = source;
    node->args = kl_parse_args(p);
    node->block = kl_parse_block(p);
    return kl_parser_finish(p, node, first);
}

/* loop = ( "rsum" | "reduce" ) args block */
static KlNode *parse_loop(KlParser *p)
{
    KlNodeKind kind = kl_token_is(p->at, "rsum") ? KL_NODE_RSUM : KL_NODE_REDUCE;
    KlNode *node = kl_parser_node(p, kind, p->at++);

    node->args = kl_parse_args(p);
    node->block = kl_parse_block(p);
    return kl_parser_finish(p, node, node->token);
}

/* named = source "." "sum" [ "(" ")" ] block
 *       | source "." ( "extent" | "extentf" | "is_inside" ) args
 *       | source SAME args | NAME SAME tuple | NAME */
static KlNode *parse_named(KlParser *p)
{
    KlNode *source = kl_parse_source(p);
    gboolean joined = !p->at->starts_line || !kl_parser_find(p, source->name, FALSE);
    KlNode *node = NULL;

    if (kl_parser_sees(p, ".", "sum")) {
        node = kl_parser_node(p, KL_NODE_SUM, p->at + 1);
        p->at += kl_parser_sees(p, ".", "sum", "(", ")") ? 4 : 2;
        node->block = kl_parse_block(p);
    } else if (kl_parser_sees(p, ".", "extent") || kl_parser_sees(p, ".", "extentf") ||
               kl_parser_sees(p, ".", "is_inside")) {
        node = kl_parser_node(p, KL_NODE_METHOD, p->at + 1);
        p->at += 2;
        node->args = kl_parse_args(p);
    } else if (joined && (kl_token_is(p->at, "(") || kl_token_is(p->at, "["))) {
        node = kl_parser_node(p, KL_NODE_CALL, source->token);
        node->args = kl_token_is(p->at, "(") ? kl_parse_args(p) : parse_tuple(p);
    } else {
        return source;
    }
    node->source = source;
    return kl_parser_finish(p, node, source->token);
}

/* primary = NUMBER | tuple | "(" expr ")" | fold | loop | named */
static KlNode *parse_primary(KlParser *p)
{
    if (p->at->kind == KL_TOKEN_NUMBER)
        return kl_parse_signed(p);
    if (kl_token_is(p->at, "["))
        return parse_tuple(p);
    if (kl_parser_match(p, "(")) {
        KlNode *inner = kl_parse_expression(p);

        kl_parser_expect(p, ")");
        return inner;
    }
    if (kl_parser_sees(p, "reduce", "<", "", ">", "."))
        return kl_parse_fold(p);
    if ((kl_parser_sees(p, "rsum", "(") || kl_parser_sees(p, "reduce", "(")) &&
        !(p->at[1].starts_line && kl_parser_find(p, p->at->text, FALSE)))
        return parse_loop(p);
    if (p->at->kind == KL_TOKEN_NAME)
        return parse_named(p);
    if (kl_token_is(p->at, ".") && p->at[1].kind == KL_TOKEN_NUMBER)
        kl_context_fail(p->context, p->at->span,
                        _("A float needs digits on both sides of its point, as in 0.5"));
    kl_parser_fail_expected(p, _("a value"));
}

/* unary = { "-" | "!" } primary { SAME "." ( NAME | NUMBER ) } */
static KlNode *parse_unary(KlParser *p)
{
    const KlToken *first = p->at;

    if (kl_parser_match(p, "-") || kl_parser_match(p, "!")) {
        KlNode *prefix = kl_parser_node(p, KL_NODE_UNARY, first);

        prefix->value = kl_parser_descend(p, parse_unary);
        return kl_parser_finish(p, prefix, first);
    }

    KlNode *node = parse_primary(p);

    while (!p->at->starts_line && kl_parser_match(p, ".")) {
        KlNode *select = kl_parser_node(
            p, KL_NODE_SELECT, p->at->kind == KL_TOKEN_NUMBER ? p->at++ : kl_parser_expect_name(p));

        select->value = node;
        node = kl_parser_finish(p, select, first);
    }
    return node;
}

/* How tightly @token binds as a binary operator; 0 if it is none here. */
static int level_of(const KlToken *token)
{
    if (token->kind != KL_TOKEN_SYMBOL || (token->starts_line && !kl_token_is(token, "|>")))
        return 0;
    for (guint i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (kl_token_is(token, operators[i].symbol))
            return operators[i].level;
    }
    return 0;
}

static KlNode *parse_binary(KlParser *p, int least_level);

static KlNode *parse_exponent(KlParser *p)
{
    return parse_binary(p, POWER_LEVEL);
}

static KlNode *parse_piped(KlParser *p, KlNode *pipe, int level)
{
    pipe->kind = KL_NODE_PIPE;
    pipe->name = kl_arena_printf(p->context->arena, "..."); /* an address that no other name has */
    pipe->next = p->waiting_pipe;
    p->waiting_pipe = pipe;

    KlNode *right = parse_binary(p, level + 1);

    if (p->waiting_pipe == pipe)
        kl_context_fail(p->context, pipe->token->span,
                        _("The right side of “|>” needs a “...” to take the value, as in "
                          "v |> f(...)"));
    return right;
}

/* expr = unary { ( SAME binop | "|>" ) unary } */
static KlNode *parse_binary(KlParser *p, int least_level)
{
    const KlToken *first = p->at;
    KlNode *left = parse_unary(p);

    for (int level = level_of(p->at); level >= least_level; level = level_of(p->at)) {
        KlNode *node = kl_parser_node(p, KL_NODE_BINARY, p->at++);

        node->left = left;
        node->value = kl_token_is(node->token, "|>") ? parse_piped(p, node, level)
                      : level == POWER_LEVEL         ? kl_parser_descend(p, parse_exponent)
                                                     : parse_binary(p, level + 1);
        left = kl_parser_finish(p, node, first);
    }
    return left;
}

static KlNode *parse_loosest(KlParser *p)
{
    return parse_binary(p, LOOSEST);
}

KlNode *kl_parse_expression(KlParser *p)
{
    return kl_parser_descend(p, parse_loosest);
}
