/* From tokens to a tree. */
#pragma once

#include "mfg/syntax/lexer.h"

/* Beside each kind, the fields that it uses. */
typedef enum {
    KL_NODE_NUMBER, /* number, and token for its type */
    KL_NODE_NAME,   /* name; as a source, with number for the layer */
    KL_NODE_TUPLE,  /* [args] */
    KL_NODE_UNARY,  /* name value */
    KL_NODE_BINARY, /* left name value */
    KL_NODE_PIPE,   /* left |> value, where ... is the variable name */
    KL_NODE_SELECT, /* value.token */
    KL_NODE_CALL,   /* source(args) */
    KL_NODE_METHOD, /* source.name(args) */
    KL_NODE_SUM,    /* source.sum block */
    KL_NODE_RSUM,   /* rsum(args) block */
    KL_NODE_REDUCE, /* reduce(args) block */
    KL_NODE_FOLD,   /* reduce<source>.name(args) block */
    KL_NODE_BLOCK,  /* |params| { statements value }; a function's params have a type, as value */

    KL_NODE_SPLAT,   /* *value */
    KL_NODE_RANGE,   /* left ..< value */
    KL_NODE_NAMED,   /* name = value */
    KL_NODE_OPTION,  /* .name */
    KL_NODE_STRING,  /* "name" */
    KL_NODE_TEXT_ID, /* $name */

    KL_NODE_LET,       /* let name = value */
    KL_NODE_UNPACK,    /* let [params] = value */
    KL_NODE_SAMPLER,   /* let name = sampler<source>(args) */
    KL_NODE_TENSOR,    /* @bounds(left's args) def name block */
    KL_NODE_DEF_FOLD,  /* def name by value */
    KL_NODE_FOR_EACH,  /* source.for_each block */
    KL_NODE_TRANSFORM, /* mut! trans<source>.name!(args) block */
    KL_NODE_ADD_TO,    /* mut! source(args) += value */

    KL_NODE_ABOUT,    /* @name value: the title or the version */
    KL_NODE_PARAM,    /* @source name(left, args) */
    KL_NODE_PRINT,    /* @print_expr(value) */
    KL_NODE_TABLE,    /* def name by value: a tuple of numbers, or of such tuples */
    KL_NODE_LOAD,     /* def name by load(value) */
    KL_NODE_FUNCTION, /* fn name block */

    KL_NODE_VALUE,  /* value, at the end of a body; only while that is parsed */
    KL_NODE_BROKEN, /* a statement or an item with a syntax error; it may have defined params */
} KlNodeKind;

typedef struct KlNode KlNode;

struct KlNode {
    KlNodeKind kind;
    KlSpan span;          /* all of it */
    const KlToken *token; /* its name or operator, where errors about that point */
    const char *name;     /* the token's text */
    double number;
    KlNode *left, *value, *source, *block;
    KlNode *args, *params, *statements; /* lists */
    KlNode *next;
};

/* The list of the program's items, also if some have errors. */
KlNode *kl_mfg_parse(KlContext *context, const KlToken *tokens);

static inline int kl_node_count(const KlNode *list)
{
    int count = 0;

    for (; list; list = list->next)
        count++;
    return count;
}

static inline gboolean kl_name_is_input(const char *name)
{
    return g_str_equal(name, "input_u8") || g_str_equal(name, "input_u16");
}
