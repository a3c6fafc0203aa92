/* From text to tokens. */
#pragma once

#include "mfg/context.h"
#include "mfg/ir/program.h"

#include <string.h>

typedef enum {
    KL_TOKEN_NAME,
    KL_TOKEN_SYMBOL, /* or a reserved word */
    KL_TOKEN_NUMBER,
    KL_TOKEN_STRING,
    KL_TOKEN_WRONG, /* its error has been reported */
    KL_TOKEN_END,
} KlTokenKind;

typedef struct {
    KlTokenKind kind;
    KlSpan span;
    gboolean starts_line;
    const char *text; /* of a string, without its quotes and backslashes */
    int indent;       /* of its line, in bytes */
    KlScalar type;    /* of a number */
    double number;    /* an integer has wrapped to 32 bits of its type */
} KlToken;

/* Ends with KL_TOKEN_END. */
const KlToken *kl_mfg_lex(KlContext *context);

/* Whether it is this name or symbol. */
static inline gboolean kl_token_is(const KlToken *self, const char *text)
{
    return self->kind != KL_TOKEN_STRING && *self->text == *text && g_str_equal(self->text, text);
}

/* 1 for a bracket of any kind that opens, -1 for one that closes, and otherwise 0. */
static inline int kl_token_nesting(const KlToken *self)
{
    if (self->kind != KL_TOKEN_SYMBOL)
        return 0;
    return strchr("([{", *self->text) ? 1 : strchr(")]}", *self->text) ? -1 : 0;
}
