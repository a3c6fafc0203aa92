#include "scripts/opencl/text/tokens.h"

#include <glib/gi18n-lib.h>

/* What every driver defines, and double, which nearly every one has. */
#define PREDEFINED                                                                                 \
    "#define __OPENCL_VERSION__ 120\n#define __OPENCL_C_VERSION__ 120\n"                           \
    "#define CL_VERSION_1_0 100\n#define CL_VERSION_1_1 110\n#define CL_VERSION_1_2 120\n"         \
    "#define __ENDIAN_LITTLE__ 1\n#define cl_khr_fp64 1\n"

enum {
    MAX_STEPS = 2000000,
    MAX_NESTING = 200,
    MAX_PASTED_BYTES = 256,
};

typedef struct {
    GPtrArray *params; /* names; NULL for a macro without brackets */
    gboolean variadic;
    GArray *body;
    gboolean expanding;
} Macro;

typedef enum {
    BRANCH_TAKEN,
    BRANCH_AWAITED, /* none was taken so far */
    BRANCH_OVER,
} Branch;

typedef struct {
    const char *text;
    GStringChunk *strings;
    GArray *comments;
    KlDiagnostics *diagnostics;
    GHashTable *macros; /* name → Macro */
    GArray *branches;   /* a Branch for each open #if */
    int steps, depth;
    gboolean failed;
} Preprocessor;

/* A token that waits to be read; or, with @ends, the end of what that macro made. */
typedef struct {
    KlClToken token;
    Macro *ends;
} Pending;

static KlClToken *token_at(const GArray *tokens, guint index)
{
    return &g_array_index(tokens, KlClToken, index);
}

static void free_macro(void *data)
{
    Macro *macro = data;

    g_clear_pointer(&macro->params, g_ptr_array_unref);
    g_array_unref(macro->body);
    g_free(macro);
}

static void fail(Preprocessor *p, const KlClToken *token, const char *message)
{
    if (!p->failed)
        kl_diagnostics_add(p->diagnostics, KL_SEVERITY_ERROR, p->text, token->span, "%s", message);
    p->failed = TRUE;
}

static gboolean spend(Preprocessor *p, guint steps, const KlClToken *token)
{
    p->steps += (int)steps;
    if (p->steps > MAX_STEPS || p->depth > MAX_NESTING)
        fail(p, token, _("The macros grow too large here"));
    return !p->failed;
}

/* The next token to read is the last of @stack. */
static void push_tokens(GArray *stack, const GArray *tokens)
{
    for (guint i = tokens->len; i-- > 0;)
        g_array_append_vals(stack, &(Pending){ *token_at(tokens, i) }, 1);
}

static Pending pop(GArray *stack)
{
    Pending top = g_array_index(stack, Pending, stack->len - 1);

    g_array_set_size(stack, stack->len - 1);
    if (top.ends)
        top.ends->expanding = FALSE;
    return top;
}

/* Takes "(a, b)" from @stack, as an array of arrays of tokens. NULL if no bracket follows. */
static GPtrArray *take_arguments(GArray *stack, const Macro *macro)
{
    while (stack->len > 0 && g_array_index(stack, Pending, stack->len - 1).ends)
        pop(stack);
    if (stack->len == 0 ||
        !kl_cl_token_is(&g_array_index(stack, Pending, stack->len - 1).token, "("))
        return NULL;

    GPtrArray *arguments = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (int depth = 0; stack->len > 0;) {
        Pending next = pop(stack);
        char symbol = next.ends ? '\0' : *next.token.text;
        gboolean takes_rest = macro->variadic && arguments->len == macro->params->len;

        depth += (symbol == '(') - (symbol == ')');
        if (depth == 0)
            break;
        if (depth == 1 && (symbol == '(' || (symbol == ',' && !takes_rest)))
            g_ptr_array_add(arguments, kl_cl_tokens_new());
        else if (symbol)
            g_array_append_val(arguments->pdata[arguments->len - 1], next.token);
    }
    return arguments;
}

static void expand(Preprocessor *p, const GArray *tokens, GArray *out);

/* Joins the token at @index of @tokens to the one before it. */
static void paste(Preprocessor *p, GArray *tokens, guint index)
{
    KlClToken *left = token_at(tokens, index - 1);
    char joined[MAX_PASTED_BYTES];

    g_snprintf(joined, sizeof joined, "%s%s", left->text, token_at(tokens, index)->text);
    left->text = g_string_chunk_insert_const(p->strings, joined);
    g_array_remove_index(tokens, index);
}

static GArray *substitute(Preprocessor *p, const Macro *macro, GPtrArray *arguments,
                          const KlClToken *use)
{
    const GArray *body = macro->body;
    GArray *out = kl_cl_tokens_new();
    guint operand = 0; /* where the left side of a ## starts in @out */

    for (guint i = 0; i < body->len && spend(p, 1, use); i++) {
        KlClToken token = { token_at(body, i)->text, use->span };
        gboolean joins_left = i > 0 && kl_cl_token_is(token_at(body, i - 1), "##");
        gboolean joins_right = i + 1 < body->len && kl_cl_token_is(token_at(body, i + 1), "##");
        guint start = out->len;
        guint index = 0;

        if (kl_cl_token_is(&token, "##"))
            continue;
        if (!arguments ||
            !g_ptr_array_find_with_equal_func(macro->params, token.text, g_str_equal, &index)) {
            g_array_append_val(out, token);
        } else if (index < arguments->len) {
            const GArray *argument = arguments->pdata[index];

            if (!joins_left && !joins_right)
                expand(p, argument, out);
            else if (spend(p, argument->len, use))
                g_array_append_vals(out, argument->data, argument->len);
        }
        if (!joins_left)
            operand = start;
        else if (operand < start && start < out->len)
            paste(p, out, start);
    }
    return out;
}

/* Appends @tokens to @out with their macros replaced. No macro is replaced within itself. */
static void expand(Preprocessor *p, const GArray *tokens, GArray *out)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Pending));

    if (tokens->len == 0 || !spend(p, tokens->len, token_at(tokens, 0)))
        return;
    p->depth++;
    push_tokens(stack, tokens);
    while (stack->len > 0 && !p->failed) {
        Pending next = pop(stack);

        if (next.ends)
            continue;

        Macro *macro = g_hash_table_lookup(p->macros, next.token.text);
        gboolean usable = macro && !macro->expanding;
        g_autoptr(GPtrArray) arguments =
            usable && macro->params ? take_arguments(stack, macro) : NULL;

        if (!usable || (macro->params && !arguments)) {
            g_array_append_val(out, next.token);
            continue;
        }

        g_autoptr(GArray) replacement = substitute(p, macro, arguments, &next.token);

        macro->expanding = TRUE;
        g_array_append_vals(stack, &(Pending){ .ends = macro }, 1);
        push_tokens(stack, replacement);
    }
    p->depth--;
}

/* @line is what follows "#define", up to an empty token. */
static void define(Preprocessor *p, const KlClToken *line)
{
    Macro *macro = g_new0(Macro, 1);
    const KlClToken *token = line + 1;

    macro->body = kl_cl_tokens_new();
    if (kl_cl_token_is(token, "(") && token->span.start == line->span.end) {
        macro->params = g_ptr_array_new();
        for (token++; *token->text && !kl_cl_token_is(token, ")"); token++) {
            macro->variadic = kl_cl_token_is(token, "...");
            if (!kl_cl_token_is(token, ","))
                g_ptr_array_add(macro->params,
                                macro->variadic ? "__VA_ARGS__" : (char *)token->text);
        }
        token += kl_cl_token_is(token, ")");
    }
    for (; *token->text; token++)
        g_array_append_vals(macro->body, token, 1);
    g_hash_table_insert(p->macros, (char *)line->text, macro);
}

static gboolean condition_holds(Preprocessor *p, const KlClToken *directive)
{
    const KlClToken *token = directive + 1;
    g_autoptr(GArray) plain = kl_cl_tokens_new();
    g_autoptr(GArray) expanded = kl_cl_tokens_new();

    if (g_str_has_suffix(directive->text, "def"))
        return g_hash_table_contains(p->macros, token->text) == kl_cl_token_is(directive, "ifdef");
    for (; *token->text; token++) {
        KlClToken copy = *token;

        if (kl_cl_token_is(token, "defined") && *token[1].text) {
            gboolean bracket = kl_cl_token_is(++token, "(") && *token[1].text && *token[2].text;

            copy.text = g_hash_table_contains(p->macros, token[bracket].text) ? "1" : "0";
            token += bracket ? 2 : 0;
        }
        g_array_append_val(plain, copy);
    }
    expand(p, plain, expanded);
    g_array_append_vals(expanded, token, 1);
    return kl_cl_condition_holds(token_at(expanded, 0));
}

static Branch *open_branch(const Preprocessor *p)
{
    return p->branches->len ? &g_array_index(p->branches, Branch, p->branches->len - 1) : NULL;
}

static gboolean is_active(const Preprocessor *p)
{
    return !open_branch(p) || *open_branch(p) == BRANCH_TAKEN;
}

/* @line is what follows "#", up to an empty token. */
static void obey(Preprocessor *p, const KlClToken *line)
{
    Branch *branch = open_branch(p);

    if (g_str_has_prefix(line->text, "if")) {
        Branch first = BRANCH_OVER;

        if (is_active(p))
            first = condition_holds(p, line) ? BRANCH_TAKEN : BRANCH_AWAITED;
        g_array_append_val(p->branches, first);
    } else if (branch && (kl_cl_token_is(line, "elif") || kl_cl_token_is(line, "else"))) {
        if (*branch != BRANCH_AWAITED)
            *branch = BRANCH_OVER;
        else if (kl_cl_token_is(line, "else") || condition_holds(p, line))
            *branch = BRANCH_TAKEN;
    } else if (branch && kl_cl_token_is(line, "endif")) {
        g_array_set_size(p->branches, p->branches->len - 1);
    } else if (is_active(p) && *line->text && *line[1].text) {
        if (kl_cl_token_is(line, "define"))
            define(p, line + 1);
        else if (kl_cl_token_is(line, "undef"))
            g_hash_table_remove(p->macros, line[1].text);
        else if (kl_cl_token_is(line, "include"))
            fail(p, line, _("A filter is one file, so it cannot #include another"));
    }
}

static void read_text(Preprocessor *p, const char *text, GArray *out)
{
    g_autoptr(GArray) tokens = kl_cl_tokenize(text, p->strings);
    g_autoptr(GArray) code = kl_cl_tokens_new(); /* since the last directive */

    for (guint i = 0; i < tokens->len && !p->failed;) {
        g_autoptr(GArray) line = kl_cl_tokens_new();

        do {
            const KlClToken *token = token_at(tokens, i++);

            if (!g_str_has_prefix(token->text, "//"))
                g_array_append_vals(line, token, 1);
            else if (is_active(p))
                g_array_append_vals(p->comments, token, 1);
        } while (i < tokens->len && !token_at(tokens, i)->starts_line);

        if (line->len > 0 && kl_cl_token_is(token_at(line, 0), "#")) {
            expand(p, code, out);
            g_array_set_size(code, 0);
            g_array_append_vals(line, &(KlClToken){ "" }, 1);
            obey(p, token_at(line, 1));
        } else if (is_active(p)) {
            g_array_append_vals(code, line->data, line->len);
        }
    }
    expand(p, code, out);
}

GArray *kl_cl_preprocess(const char *text, GStringChunk *strings, GArray *comments,
                         KlDiagnostics *diagnostics)
{
    g_autoptr(GHashTable) macros = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_macro);
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    g_autoptr(GArray) out = kl_cl_tokens_new();
    Preprocessor p = { text, strings, comments, diagnostics, macros, branches };

    read_text(&p, PREDEFINED, out);
    read_text(&p, text, out);

    KlClToken end = { "", out->len ? token_at(out, out->len - 1)->span : (KlSpan){ 0 } };

    g_array_append_val(out, end);
    return p.failed ? NULL : g_steal_pointer(&out);
}
