#include "scripts/opencl/text/tokens.h"

#include <string.h>

/* Code that is pasted from a web page has these, and drivers take them for spaces. */
#define NO_BREAK_SPACE "\xc2\xa0"

static gboolean is_in_word(const char *at)
{
    return g_ascii_isalnum(*at) || *at == '_' ||
           ((guchar)*at >= 0x80 && strncmp(at, NO_BREAK_SPACE, 2) != 0);
}

/* Up to @closing, or else to the end of the line. A backslash hides what follows it. */
static const char *skip_quoted(const char *at, char closing)
{
    while (*at && *at != '\n' && *at != closing)
        at += *at == '\\' && at[1] && (closing || at[1] == '\n') ? 2 : 1;
    return closing && *at == closing ? at + 1 : at;
}

/* As C does, this takes whatever could be a number, such as 1.5e-3f. */
static const char *skip_number(const char *at)
{
    while (is_in_word(at) || *at == '.' ||
           ((*at == '-' || *at == '+') && g_ascii_tolower(at[-1]) == 'e'))
        at++;
    return at;
}

static const char *token_end(const char *at)
{
    static const char *const symbols[] = {
        "...", "<<=", ">>=", "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>",
        "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="
    };

    if (at[0] == '/' && at[1] == '/')
        return skip_quoted(at, '\0');
    if (*at == '"' || *at == '\'')
        return skip_quoted(at + 1, *at);
    if (g_ascii_isdigit(at[*at == '.']))
        return skip_number(at);
    if (is_in_word(at)) {
        while (is_in_word(at))
            at++;
        return at;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (strncmp(at, symbols[i], strlen(symbols[i])) == 0)
            return at + strlen(symbols[i]);
    }
    return at + 1;
}

GArray *kl_cl_tokenize(const char *text, GStringChunk *strings)
{
    GArray *tokens = kl_cl_tokens_new();
    gboolean starts_line = TRUE;

    for (const char *at = text; *at;) {
        if (*at == '\\' && at[1 + strspn(at + 1, " \t")] == '\n') {
            at = strchr(at, '\n') + 1;
        } else if (g_ascii_isspace(*at)) {
            starts_line |= *at++ == '\n';
        } else if (strncmp(at, NO_BREAK_SPACE, 2) == 0) {
            at += 2;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *closing = strstr(at + 2, "*/");

            at = closing ? closing + 2 : at + strlen(at);
        } else {
            const char *end = token_end(at);
            KlClToken token = { g_string_chunk_insert_len(strings, at, end - at),
                                { (int)(at - text), (int)(end - text) },
                                starts_line };

            g_array_append_val(tokens, token);
            starts_line = FALSE;
            at = end;
        }
    }
    return tokens;
}

gboolean kl_cl_token_is_one_of(const KlClToken *self, const char *const *keywords)
{
    while (*keywords && !kl_cl_token_is_keyword(self, *keywords))
        keywords++;
    return *keywords != NULL;
}

const KlClToken *kl_cl_skip_brackets(const KlClToken *opening)
{
    const KlClToken *token = opening;

    for (int depth = 0; *token->text && (depth > 0 || token == opening); token++)
        depth += (strchr("([{", *token->text) != NULL) - (strchr(")]}", *token->text) != NULL);
    return token;
}

int kl_cl_precedence(const KlClToken *token)
{
    static const char *const levels[][5] = {
        { "||" },
        { "&&" },
        { "|" },
        { "^" },
        { "&" },
        { "==", "!=" },
        { "<", ">", "<=", ">=" },
        { "<<", ">>" },
        { "+", "-" },
        { "*", "/", "%" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(levels); i++) {
        if (g_strv_contains(levels[i], token->text))
            return (int)i + 1;
    }
    return 0;
}
