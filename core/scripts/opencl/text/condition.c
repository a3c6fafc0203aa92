/* The arithmetic of #if. A malformed condition has some value, and the driver reports it. */
#include "scripts/opencl/text/tokens.h"

enum {
    MAX_NESTING = 200
};

typedef struct {
    const KlClToken *next;
    int depth;
} Parser;

/* Unsigned, so that an overflow wraps. */
static guint64 apply(const char *symbol, guint64 a, guint64 b)
{
    gint64 left = (gint64)a, right = (gint64)b;
    gboolean doubled = symbol[1] == symbol[0];
    gboolean or_equal = symbol[1] == '=' && a == b;

    switch (symbol[0]) {
    case '|':
        return doubled ? a || b : a | b;
    case '&':
        return doubled ? a && b : a & b;
    case '^':
        return a ^ b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    case '<':
        return doubled ? a << (b & 63) : left < right || or_equal;
    case '>':
        return doubled ? (guint64)(left >> (b & 63)) : left > right || or_equal;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return right == 0 || right == -1 ? a * b : (guint64)(left / right);
    default:
        return right == 0 || right == -1 ? 0 : (guint64)(left % right);
    }
}

static guint64 parse_choice(Parser *p);

/* operand = ("!" | "-" | "+" | "~") operand | "(" choice ")" | NUMBER | NAME */
static guint64 parse_operand(Parser *p)
{
    const char *text = p->next->text;
    guint64 value = 0;

    if (!*text || p->depth >= MAX_NESTING)
        return 0;
    p->next++;
    p->depth++;
    if (*text == '(') {
        value = parse_choice(p);
        kl_cl_match(&p->next, ")");
    } else if (*text == '!' || *text == '-' || *text == '+' || *text == '~') {
        value = parse_operand(p);
        value = *text == '!' ? !value : *text == '-' ? -value : *text == '~' ? ~value : value;
    } else {
        value = g_str_equal(text, "true") ? 1 : g_ascii_strtoull(text, NULL, 0);
    }
    p->depth--;
    return value;
}

/* binary = operand { OPERATOR binary }, with operators that bind tighter than @above */
static guint64 parse_binary(Parser *p, int above)
{
    guint64 value = parse_operand(p);

    while (kl_cl_precedence(p->next) > above) {
        const KlClToken *symbol = p->next++;

        value = apply(symbol->text, value, parse_binary(p, kl_cl_precedence(symbol)));
    }
    return value;
}

/* choice = binary [ "?" choice ":" choice ] */
static guint64 parse_choice(Parser *p)
{
    guint64 condition = parse_binary(p, 0);

    if (p->depth >= MAX_NESTING || !kl_cl_match(&p->next, "?"))
        return condition;
    p->depth++;

    guint64 if_true = parse_choice(p);
    guint64 if_false = kl_cl_match(&p->next, ":") ? parse_choice(p) : 0;

    p->depth--;
    return condition ? if_true : if_false;
}

gboolean kl_cl_condition_holds(const KlClToken *tokens)
{
    return parse_choice(&(Parser){ tokens }) != 0;
}
