/* What the files of the parser share. */
#pragma once

#include "mfg/syntax/syntax.h"

/* The parser must know which names are variables: after one, a line break ends the expression. */
typedef struct KlDeclared {
    const char *name;
    int rank; /* 0 for a variable */
    int count;
    const struct KlDeclared *outer;
} KlDeclared;

typedef struct {
    KlContext *context;
    const KlToken *tokens, *at;
    const KlToken *statement; /* where the innermost one began */
    const KlDeclared *declared;
    KlNode *waiting_pipe; /* for its "..."; those further out follow it */
    int nesting;
    int bodies; /* that are open */
    gboolean braces_pair_up;
} KlParser;

/* Whether the tokens from @first on are @texts, which has "" for any name and ends with NULL. */
gboolean kl_tokens_are(const KlToken *first, const char *const *texts);

#define kl_parser_sees(self, ...) kl_tokens_are((self)->at, (const char *[]){ __VA_ARGS__, NULL })

/* Takes the current token if it is @text. */
const KlToken *kl_parser_match(KlParser *self, const char *text);
const KlToken *kl_parser_expect(KlParser *self, const char *text);
const KlToken *kl_parser_expect_name(KlParser *self);

/* @wanted is such as "a name". */
G_GNUC_NORETURN void kl_parser_fail_expected(KlParser *self, const char *wanted);

/* A node that is just @token so far. */
KlNode *kl_parser_node(KlParser *self, KlNodeKind kind, const KlToken *token);

/* Makes @node span from @first to the last token that was taken, and returns it. */
KlNode *kl_parser_finish(KlParser *self, KlNode *node, const KlToken *first);

/* Calls @rule one level deeper, so that no text can overflow the stack. */
KlNode *kl_parser_descend(KlParser *self, KlNode *(*rule)(KlParser *));

/* list = rule { "," rule } */
KlNode *kl_parser_list(KlParser *self, KlNode *(*rule)(KlParser *));

/* The list of what @rule gives until that is NULL. Where it fails, the list has a BROKEN node. */
KlNode *kl_parser_sequence(KlParser *self, KlNode *(*rule)(KlParser *));

void kl_parser_declare(KlParser *self, const KlToken *name, int rank);

/* The innermost tensor or variable of that name, or NULL. */
const KlDeclared *kl_parser_find(const KlParser *self, const char *name, gboolean tensor);

KlNode *kl_parse_expression(KlParser *p);
KlNode *kl_parse_args(KlParser *p);
KlNode *kl_parse_source(KlParser *p);
KlNode *kl_parse_signed(KlParser *p);
KlNode *kl_parse_fold(KlParser *p);
KlNode *kl_parse_block(KlParser *p);
