/* Enough of C's preprocessor to find the kernels of a .cl file with no driver. Whatever it does not
 * understand it passes on, since the driver will explain it better. */
#pragma once

#include "base/diagnostic.h"

typedef struct {
    const char *text;
    KlSpan span; /* for what a macro made, the place where the macro was used */
    gboolean starts_line;
} KlClToken;

/* Returns an array of KlClToken, whose texts are kept in @strings. A // comment is one token. */
GArray *kl_cl_tokenize(const char *text, GStringChunk *strings);

/* The tokens that the compiler would see, and then one whose text is empty. Adds the // comments
 * that no #if leaves out to @comments. NULL after an error. */
GArray *kl_cl_preprocess(const char *text, GStringChunk *strings, GArray *comments,
                         KlDiagnostics *diagnostics);

/* The value of the condition of an #if, whose macros are expanded. @tokens end with an empty one.
 */
gboolean kl_cl_condition_holds(const KlClToken *tokens);

static inline GArray *kl_cl_tokens_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(KlClToken));
}

static inline gboolean kl_cl_token_is(const KlClToken *self, const char *text)
{
    return g_str_equal(self->text, text);
}

/* OpenCL's keywords may also be spelt with two underscores in front. */
static inline gboolean kl_cl_token_is_keyword(const KlClToken *self, const char *keyword)
{
    return g_str_equal(self->text + (g_str_has_prefix(self->text, "__") ? 2 : 0), keyword);
}

static inline gboolean kl_cl_token_is_name(const KlClToken *self)
{
    return g_ascii_isalpha(*self->text) || *self->text == '_' || (guchar)*self->text >= 0x80;
}

gboolean kl_cl_token_is_one_of(const KlClToken *self, const char *const *keywords);

#define KL_CL_IS_ONE_OF(token, ...)                                                                \
    kl_cl_token_is_one_of(token, (const char *const[]){ __VA_ARGS__, NULL })

/* Steps over the @next token if it is @text. */
static inline gboolean kl_cl_match(const KlClToken **next, const char *text)
{
    gboolean found = kl_cl_token_is(*next, text);

    *next += found;
    return found;
}

/* The token after the bracket that closes @opening; or the empty one at the end. */
const KlClToken *kl_cl_skip_brackets(const KlClToken *opening);

/* How tightly a binary operator binds; 0 for any other token. */
int kl_cl_precedence(const KlClToken *token);
