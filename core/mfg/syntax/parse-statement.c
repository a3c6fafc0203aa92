#include "mfg/syntax/parser.h"

#include <glib/gi18n-lib.h>

static KlNode *parse_statement(KlParser *p);

/* binder = NAME | "_" */
static KlNode *parse_binder(KlParser *p)
{
    return kl_parser_node(p, KL_NODE_NAME,
                          kl_token_is(p->at, "_") ? p->at++ : kl_parser_expect_name(p));
}

static void declare_variables(KlParser *p, const KlNode *names)
{
    for (; names; names = names->next)
        kl_parser_declare(p, names->token, 0);
}

/* One statement of a body, or its value, which only the closing brace can follow; or NULL there. */
static KlNode *parse_part(KlParser *p)
{
    KlNode *node = parse_statement(p);

    if (node || kl_token_is(p->at, "}"))
        return node;
    node = kl_parser_node(p, KL_NODE_VALUE, p->at);
    node->value = kl_parse_expression(p);
    if (!kl_token_is(p->at, "}"))
        kl_parser_expect(p, "}");
    return node;
}

/* body = "{" { stmt } [ expr ] "}" */
static KlNode *parse_body(KlParser *p, KlNode *block)
{
    const KlDeclared *outside = p->declared;

    declare_variables(p, block->params);
    kl_parser_expect(p, "{");
    p->bodies++;
    block->statements = kl_parser_sequence(p, parse_part);
    for (KlNode **link = &block->statements; *link; link = &(*link)->next) {
        if ((*link)->kind == KL_NODE_VALUE) {
            block->value = g_steal_pointer(link)->value;
            break;
        }
    }
    p->bodies--;
    kl_parser_expect(p, "}");
    p->declared = outside;
    return kl_parser_finish(p, block, block->token);
}

/* block = "|" binder { "," binder } "|" body */
KlNode *kl_parse_block(KlParser *p)
{
    if (!kl_token_is(p->at, "|"))
        kl_parser_fail_expected(p, _("a block, such as |i| { … }"));

    KlNode *block = kl_parser_node(p, KL_NODE_BLOCK, p->at++);

    block->params = kl_parser_list(p, parse_binder);
    kl_parser_expect(p, "|");
    return parse_body(p, block);
}

/* let = "let" NAME "=" ( "sampler" "<" source ">" args | expr )
 *     | "let" "[" binder { "," binder } "]" "=" expr */
static KlNode *parse_let(KlParser *p)
{
    kl_parser_expect(p, "let");
    if (kl_token_is(p->at, "[")) {
        KlNode *unpack = kl_parser_node(p, KL_NODE_UNPACK, p->at++);

        unpack->params = kl_parser_list(p, parse_binder);
        kl_parser_expect(p, "]");
        kl_parser_finish(p, unpack, unpack->token);
        kl_parser_expect(p, "=");
        unpack->value = kl_parse_expression(p);
        declare_variables(p, unpack->params);
        return unpack;
    }

    KlNode *node = kl_parser_node(p, KL_NODE_LET, kl_parser_expect_name(p));

    kl_parser_expect(p, "=");
    if (kl_parser_sees(p, "sampler", "<", "", ">") || kl_parser_sees(p, "sampler", "<", "", "[")) {
        p->at += 2;
        node->kind = KL_NODE_SAMPLER;
        node->source = kl_parse_source(p);
        kl_parser_expect(p, ">");
        node->args = kl_parse_args(p);
    } else {
        node->value = kl_parse_expression(p);
    }
    kl_parser_declare(p, node->token, node->kind == KL_NODE_SAMPLER);
    return node;
}

/* tensor = [ "@" "bounds" args ] "def" NAME block */
static KlNode *parse_tensor(KlParser *p)
{
    KlNode *bounds = NULL;

    if (kl_token_is(p->at, "@")) {
        bounds = kl_parser_node(p, KL_NODE_CALL, p->at++);
        kl_parser_expect(p, "bounds");
        bounds->args = kl_parse_args(p);
        kl_parser_finish(p, bounds, bounds->token);
    }
    kl_parser_expect(p, "def");

    KlNode *node = kl_parser_node(p, KL_NODE_TENSOR, kl_parser_expect_name(p));

    node->left = bounds;
    node->block = kl_parser_descend(p, kl_parse_block);
    kl_parser_declare(p, node->token, kl_node_count(node->block->params));
    return node;
}

/* def_fold = "def" NAME "by" fold */
static KlNode *parse_def_fold(KlParser *p)
{
    KlNode *node = kl_parser_node(p, KL_NODE_DEF_FOLD, p->at + 1);

    p->at += 3;
    if (!kl_token_is(p->at, "reduce"))
        kl_context_fail(p->context, p->at->span,
                        _("In a block, “by” takes a fold such as reduce<t>.accumulate. Tables and "
                          "load() belong at the top level"));
    node->value = kl_parser_descend(p, kl_parse_fold);

    const KlDeclared *folded = kl_parser_find(p, node->value->source->name, TRUE);

    kl_parser_declare(p, node->token, folded ? folded->rank - 1 : 0);
    return node;
}

/* mut = "mut" "!" "trans" "<" NAME ">" "." NAME "!" args [ block ]
 *     | "mut" "!" NAME args "+" "=" expr */
static KlNode *parse_mut(KlParser *p)
{
    kl_parser_expect(p, "mut");
    kl_parser_expect(p, "!");

    gboolean transform = kl_parser_sees(p, "trans", "<");

    p->at += transform ? 2 : 0;

    KlNode *source = kl_parse_source(p);
    KlNode *node = NULL;

    if (transform) {
        kl_parser_expect(p, ">");
        kl_parser_expect(p, ".");
        node = kl_parser_node(p, KL_NODE_TRANSFORM, kl_parser_expect_name(p));
        kl_parser_expect(p, "!");
        node->args = kl_parse_args(p);
        if (kl_token_is(p->at, "|"))
            node->block = kl_parser_descend(p, kl_parse_block);
    } else {
        node = kl_parser_node(p, KL_NODE_ADD_TO, source->token);
        node->args = kl_parse_args(p);
        if (!kl_parser_sees(p, "+", "="))
            kl_context_fail(p->context, p->at->span,
                            _("An element can only be added to, with “+=”"));
        p->at += 2;
        node->value = kl_parse_expression(p);
    }
    node->source = source;
    return node;
}

/* for_each = source "." "for_each" [ "(" ")" ] block; or NULL, with nothing taken */
static KlNode *parse_for_each(KlParser *p)
{
    const KlToken *first = p->at;
    KlNode *source = first->kind == KL_TOKEN_NAME ? kl_parse_source(p) : NULL;

    if (!source || !kl_parser_sees(p, ".", "for_each")) {
        p->at = first;
        return NULL;
    }

    KlNode *node = kl_parser_node(p, KL_NODE_FOR_EACH, p->at + 1);

    p->at += kl_parser_sees(p, ".", "for_each", "(", ")") ? 4 : 2;
    node->source = source;
    node->block = kl_parser_descend(p, kl_parse_block);
    return node;
}

/* stmt = let | def_fold | tensor | mut | for_each; or NULL */
static KlNode *parse_statement(KlParser *p)
{
    if (kl_token_is(p->at, "let"))
        return parse_let(p);
    if (kl_parser_sees(p, "def", "", "by"))
        return parse_def_fold(p);
    if (kl_token_is(p->at, "def") || kl_parser_sees(p, "@", "bounds"))
        return parse_tensor(p);
    if (kl_token_is(p->at, "mut"))
        return parse_mut(p);
    if (kl_token_is(p->at, "@") || kl_token_is(p->at, "fn"))
        kl_context_fail(p->context, p->at->span,
                        _("Functions and attributes belong at the top level, outside any block"));
    return parse_for_each(p);
}

/* text = STRING | "$" NAME */
static KlNode *parse_text(KlParser *p)
{
    if (kl_parser_match(p, "$"))
        return kl_parser_node(p, KL_NODE_TEXT_ID, kl_parser_expect_name(p));
    if (p->at->kind != KL_TOKEN_STRING)
        kl_parser_fail_expected(p, _("a text in quotes"));
    return kl_parser_node(p, KL_NODE_STRING, p->at++);
}

/* literal = text | signed */
static KlNode *parse_literal(KlParser *p)
{
    gboolean text = p->at->kind == KL_TOKEN_STRING || kl_token_is(p->at, "$");

    if (!text && p->at->kind != KL_TOKEN_NUMBER && !kl_token_is(p->at, "-"))
        kl_parser_fail_expected(p, _("a number, or a text in quotes"));
    return text ? parse_text(p) : kl_parse_signed(p);
}

/* setting = NAME "=" ( literal | "[" { literal [ "," ] } "]" ) */
static KlNode *parse_setting(KlParser *p)
{
    KlNode *node = kl_parser_node(p, KL_NODE_NAMED, kl_parser_expect_name(p));

    kl_parser_expect(p, "=");
    if (!kl_token_is(p->at, "[")) {
        node->value = parse_literal(p);
        return node;
    }
    node->value = kl_parser_node(p, KL_NODE_TUPLE, p->at++);
    for (KlNode **last = &node->value->args; !kl_parser_match(p, "]"); last = &(*last)->next) {
        *last = parse_literal(p);
        kl_parser_match(p, ",");
    }
    kl_parser_finish(p, node->value, node->value->token);
    return node;
}

/* attribute = "@" ( "title" | "version" ) text
 *           | "@" "print_expr" "(" expr ")"
 *           | "@" param NAME "(" NAME { "," setting } ")" */
static KlNode *parse_attribute(KlParser *p)
{
    kl_parser_expect(p, "@");

    KlNode *attribute = kl_parser_node(p, KL_NODE_ABOUT, kl_parser_expect_name(p));

    if (g_str_equal(attribute->name, "title") || g_str_equal(attribute->name, "version")) {
        attribute->value = parse_text(p);
        return attribute;
    }
    if (g_str_equal(attribute->name, "print_expr")) {
        attribute->kind = KL_NODE_PRINT;
        kl_parser_expect(p, "(");
        attribute->value = kl_parse_expression(p);
        kl_parser_expect(p, ")");
        return attribute;
    }
    if (!g_str_has_prefix(attribute->name, "param_"))
        kl_context_fail(p->context, attribute->span,
                        _("There is no attribute “%s”. Choose from: %s"), attribute->name,
                        "title, version, bounds, print_expr, param_i32, param_f32, param_f32v2, "
                        "param_f32v4, param_pos");

    KlNode *node = kl_parser_node(p, KL_NODE_PARAM, kl_parser_expect_name(p));

    node->source = attribute;
    kl_parser_expect(p, "(");
    node->left = kl_parser_node(p, KL_NODE_NAME, kl_parser_expect_name(p));
    if (kl_parser_match(p, ","))
        node->args = kl_parser_list(p, parse_setting);
    kl_parser_expect(p, ")");
    kl_parser_declare(p, node->token, 0);
    return node;
}

static KlNode *parse_bracketed(KlParser *p, KlNode *(*rule)(KlParser *))
{
    KlNode *node = kl_parser_node(p, KL_NODE_TUPLE, kl_parser_expect(p, "["));

    node->args = kl_parser_list(p, rule);
    kl_parser_expect(p, "]");
    return kl_parser_finish(p, node, node->token);
}

/* row = "[" signed { "," signed } "]" */
static KlNode *parse_row(KlParser *p)
{
    return parse_bracketed(p, kl_parse_signed);
}

/* data = "def" NAME "by" ( row | "[" row { "," row } "]" | "load" "(" STRING ")" ) */
static KlNode *parse_data(KlParser *p)
{
    KlNode *node = kl_parser_node(p, KL_NODE_TABLE, p->at + 1);

    p->at += 3;
    if (kl_parser_match(p, "load")) {
        node->kind = KL_NODE_LOAD;
        kl_parser_expect(p, "(");
        if (p->at->kind != KL_TOKEN_STRING)
            kl_parser_fail_expected(p, _("a file's name in quotes"));
        node->value = parse_text(p);
        kl_parser_expect(p, ")");
    } else if (kl_token_is(p->at, "[")) {
        node->value = kl_parser_sees(p, "[", "[") ? parse_bracketed(p, parse_row) : parse_row(p);
    } else {
        kl_parser_fail_expected(p, _("a table such as [1, 2, 1], or load(\"file.png\")"));
    }
    kl_parser_declare(p, node->token, 1);
    return node;
}

/* formal = NAME ":" NAME */
static KlNode *parse_formal(KlParser *p)
{
    KlNode *node = parse_binder(p);

    if (!kl_parser_match(p, ":"))
        kl_context_fail(p->context, node->span,
                        _("A function's parameter needs a type, as in “%s: f32”"), node->name);
    node->value = kl_parser_node(p, KL_NODE_NAME, kl_parser_expect_name(p));
    return node;
}

/* function = "fn" NAME ( "||" | "|" [ formal { "," formal } ] "|" ) body */
static KlNode *parse_function(KlParser *p)
{
    kl_parser_expect(p, "fn");

    KlNode *node = kl_parser_node(p, KL_NODE_FUNCTION, kl_parser_expect_name(p));

    node->block = kl_parser_node(p, KL_NODE_BLOCK, p->at);
    if (!kl_parser_match(p, "||")) {
        kl_parser_expect(p, "|");
        if (!kl_token_is(p->at, "|"))
            node->block->params = kl_parser_list(p, parse_formal);
        kl_parser_expect(p, "|");
    }
    parse_body(p, node->block);
    kl_parser_declare(p, node->token, 1);
    return node;
}

/* item = data | tensor | attribute | function | let; or NULL at the end */
static KlNode *parse_item(KlParser *p)
{
    if (p->at->kind == KL_TOKEN_END)
        return NULL;
    if (kl_parser_sees(p, "def", "", "by"))
        return parse_data(p);
    if (kl_token_is(p->at, "def") || kl_parser_sees(p, "@", "bounds"))
        return parse_tensor(p);
    if (kl_token_is(p->at, "@"))
        return parse_attribute(p);
    if (kl_token_is(p->at, "fn"))
        return parse_function(p);
    if (kl_token_is(p->at, "let"))
        return parse_let(p);
    kl_parser_fail_expected(p, _("“def”, “let”, “fn” or an attribute"));
}

static gboolean braces_pair_up(const KlToken *token)
{
    int depth = 0;

    for (; token->kind != KL_TOKEN_END && depth >= 0; token++)
        depth += kl_token_is(token, "{") - kl_token_is(token, "}");
    return depth == 0;
}

/* program = { item } EOF */
KlNode *kl_mfg_parse(KlContext *context, const KlToken *tokens)
{
    KlParser parser = { context, tokens, tokens, .braces_pair_up = braces_pair_up(tokens) };

    return kl_parser_sequence(&parser, parse_item);
}
