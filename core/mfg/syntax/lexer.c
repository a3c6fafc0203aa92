#include "mfg/syntax/lexer.h"

#include <glib/gi18n-lib.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

static const char *const long_symbols[] = { "...", "..<", "|>", "||", "&&", "==",
                                            "!=",  "<=",  ">=", "<<", ">>", NULL };
static const char *const reserved_words[] = { "def", "let", "by", "fn", "mut", "_", NULL };

typedef struct {
    KlContext *context;
    const char *at;
    KlToken *token;       /* that is being read */
    gboolean after_point; /* the one before it is a "." */
} Lexer;

static KlSpan span_of(const Lexer *self, const char *start, const char *end)
{
    return (KlSpan){ (int)(start - self->context->text), (int)(end - self->context->text) };
}

static const char *take_text(Lexer *self, gsize length)
{
    char *text = kl_arena_take(self->context->arena, g_strndup(self->at, length));

    self->at += length;
    return text;
}

/* What C has between its tokens is wrong here, but does not hide what the rest means. */
static void skip_foreign(Lexer *self, gsize length, const char *message)
{
    kl_context_report(self->context, span_of(self, self->at, self->at + length), "%s", message);
    self->at += length;
}

static gsize block_comment_length(const char *start)
{
    const char *end = strstr(start + 2, "*/");

    return end ? (gsize)(end + 2 - start) : strcspn(start, "\n");
}

/* Returns whether it passed a line break. */
static gboolean skip_space(Lexer *self)
{
    gboolean broken = FALSE;

    for (;;) {
        if (*self->at == '#') {
            self->at += strcspn(self->at, "\n");
        } else if (self->at[0] == '\\' && self->at[1 + strspn(self->at + 1, " \t")] == '\n') {
            self->at = strchr(self->at, '\n') + 1;
        } else if (*self->at == ';') {
            skip_foreign(self, 1, _("MFG has no semicolons: leave it out"));
        } else if (self->at[0] == '/' && self->at[1] == '*') {
            skip_foreign(self, block_comment_length(self->at), _("A comment starts with #"));
        } else if (self->at[0] == '/' && self->at[1] == '/' &&
                   (broken || self->at == self->context->text)) {
            skip_foreign(self, strcspn(self->at, "\n"), _("A comment starts with #"));
        } else if (g_ascii_isspace(*self->at)) {
            broken |= *self->at++ == '\n';
        } else {
            return broken;
        }
    }
}

static void lex_name(Lexer *self, KlToken *token)
{
    token->text = g_string_chunk_insert_const(self->context->names,
                                              take_text(self, strspn(self->at, NAME_CHARACTERS)));
    token->kind = g_strv_contains(reserved_words, token->text) ? KL_TOKEN_SYMBOL : KL_TOKEN_NAME;
}

/* In t.0.1, what follows a point is @an_index, and never a float. */
static void lex_number(Lexer *self, KlToken *token, gboolean an_index)
{
    gboolean hex =
        self->at[0] == '0' && g_ascii_tolower(self->at[1]) == 'x' && g_ascii_isxdigit(self->at[2]);
    const char *end = self->at + (hex ? 2 : 0);
    guint32 bits = 0;

    for (; hex ? g_ascii_isxdigit(*end) : g_ascii_isdigit(*end); end++)
        bits = bits * (hex ? 16 : 10) + g_ascii_xdigit_value(*end);
    token->type = KL_I32;
    if (!hex && !an_index && end[0] == '.' && g_ascii_isdigit(end[1])) {
        token->type = KL_F32;
        end += 1 + strspn(end + 1, G_CSET_DIGITS);
    } else if (*end == 'u') {
        token->type = KL_U32;
        end++;
    }

    KlSpan span = span_of(self, self->at, end + strspn(end, NAME_CHARACTERS));

    if (self->at[0] == '0' && g_ascii_isdigit(self->at[1]))
        kl_context_fail(self->context, span, _("A number cannot have a leading zero"));
    if (g_ascii_tolower(*end) == 'e')
        kl_context_fail(self->context, span,
                        _("Numbers have no exponents. Write all the digits, as in 0.001"));
    if (strspn(end, NAME_CHARACTERS) > 0)
        kl_context_fail(self->context, span,
                        _("This is not a number. Write one like 17, 17u, 0x1F or 2.5"));
    if (!an_index && end[0] == '.' && end[1] != '.' && !g_ascii_isalnum(end[1]))
        kl_context_fail(self->context, span,
                        _("A float needs digits on both sides of its point, as in 1.0"));
    token->kind = KL_TOKEN_NUMBER;
    token->text = take_text(self, end - self->at);
    token->number = token->type == KL_F32   ? g_ascii_strtod(token->text, NULL)
                    : token->type == KL_U32 ? (double)bits
                                            : (double)(gint32)bits;
}

static void lex_string(Lexer *self, KlToken *token)
{
    const char *end = self->at + 1;

    for (; *end != '"'; end++) {
        end += *end == '\\';
        if (*end == '\n' || *end == '\0')
            kl_context_fail(self->context, span_of(self, self->at, end),
                            _("This text has no closing quote on its line"));
    }

    char *out = kl_arena_array(self->context->arena, char, end - self->at);

    token->kind = KL_TOKEN_STRING;
    token->text = out;
    for (self->at++; self->at < end; self->at++) {
        self->at += *self->at == '\\';
        *out++ = *self->at;
    }
    self->at++;
}

static void lex_symbol(Lexer *self, KlToken *token)
{
    KlSpan span = span_of(self, self->at, g_utf8_next_char(self->at));
    gunichar character = g_utf8_get_char(self->at);

    token->kind = KL_TOKEN_SYMBOL;
    for (const char *const *symbol = long_symbols; *symbol; symbol++) {
        if (strncmp(self->at, *symbol, strlen(*symbol)) == 0) {
            token->text = take_text(self, strlen(*symbol));
            return;
        }
    }
    if (character == '\'')
        kl_context_fail(self->context, span, _("A text goes between double quotes"));
    if (character == '~')
        kl_context_fail(self->context, span, _("There is no “%s”. Write %s"), "~", "xor(a, -1)");
    if (character == '?')
        kl_context_fail(self->context, span, _("There is no “?”. Write ifel(condition, a, b)"));
    if (self->at[0] == '/' && self->at[1] == '/')
        kl_context_fail(self->context, span, _("A comment starts with #, and “/” alone divides"));
    if (!g_unichar_isgraph(character))
        kl_context_fail(self->context, span,
                        _("There is an invisible character here, U+%04X. Delete it"), character);
    if (!strchr("@$()[]{},:.|&^!=<>+-*/%", *self->at))
        kl_context_fail(self->context, span,
                        _("The character “%s” can only be in a comment or in quotes"),
                        take_text(self, span.end - span.start));
    token->text = take_text(self, 1);
}

static void lex_token(void *data)
{
    Lexer *self = data;

    if (g_ascii_isdigit(*self->at))
        lex_number(self, self->token, self->after_point);
    else if (g_ascii_isalpha(*self->at) || *self->at == '_')
        lex_name(self, self->token);
    else if (*self->at == '"')
        lex_string(self, self->token);
    else
        lex_symbol(self, self->token);
}

/* How much of the text a token that is wrong takes with it. */
static gsize wrong_length(const char *start)
{
    if (strchr("\"'/", *start))
        return strcspn(start, "\n");
    if (g_ascii_isdigit(*start))
        return strspn(start, NAME_CHARACTERS ".");
    return g_utf8_next_char(start) - start;
}

static int indent_at(const Lexer *self)
{
    const char *line = self->at;

    while (line > self->context->text && line[-1] != '\n')
        line--;
    return (int)strspn(line, " \t");
}

const KlToken *kl_mfg_lex(KlContext *context)
{
    Lexer self = { context, context->text };
    KlToken *tokens = kl_arena_array(context->arena, KlToken, strlen(context->text) + 1);

    for (KlToken *token = tokens;; token++) {
        const char *after_last = self.at;

        token->starts_line = skip_space(&self) || token == tokens;
        token->indent = token->starts_line ? indent_at(&self) : token[-1].indent;

        const char *start = self.at;

        if (*start == '\0') {
            *token = (KlToken){ KL_TOKEN_END, span_of(&self, after_last, after_last), TRUE, "" };
            return tokens;
        }
        self.token = token;
        self.after_point = token > tokens && kl_token_is(token - 1, ".");
        if (!kl_context_attempt(context, lex_token, &self)) {
            token->kind = KL_TOKEN_WRONG;
            token->text = "?";
            self.at = start + wrong_length(start);
        }
        token->span = span_of(&self, start, self.at);
    }
}
