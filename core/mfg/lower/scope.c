/* Names, and what they stand for. */
#include "mfg/lower/lower.h"
#include "mfg/syntax/slips.h"

enum {
    MAX_COMPARED_LENGTH = 40
};

static gboolean is_callable(const KlBinding *binding)
{
    return binding->source || binding->function;
}

static KlBinding *find(const KlLowering *self, const char *name, gboolean callable)
{
    KlBinding *binding = self->scope;

    while (binding &&
           (binding->name != name || (is_callable(binding) != callable && !binding->broken)))
        binding = binding->outer;
    return binding;
}

KlBinding *kl_scope_find(const KlLowering *self, const char *name, gboolean callable)
{
    KlBinding *binding = find(self, name, callable);

    if (binding && binding->broken)
        kl_context_abandon(self->context);
    return binding;
}

static void push(KlLowering *self, const char *name, KlBinding binding)
{
    binding.name = name;
    binding.body = self->body;
    binding.outer = self->scope;
    self->scope = kl_arena_take(self->context->arena, g_memdup2(&binding, sizeof binding));
}

void kl_scope_bind_broken(KlLowering *self, const KlNode *node)
{
    self->steps++;
    push(self, node->name, (KlBinding){ .broken = TRUE });
}

/* For the generated code. */
static void name_operations(KlLowering *self, const char *name, KlMfgValue value)
{
    for (int i = 0; i < value.count; i++) {
        KlOp *op = kl_builder_op(self->builder, value.items[i].id);

        if (!op->name && g_ascii_isalpha(*name))
            op->name = value.count == 1 || value.count > 4
                           ? name
                           : kl_arena_printf(self->context->arena, "%s_%c", name, "xyzw"[i]);
    }
}

void kl_scope_bind(KlLowering *self, const KlNode *node, KlBinding binding)
{
    const KlBinding *earlier = find(self, node->name, is_callable(&binding));
    gboolean is_let = !is_callable(&binding) || (binding.source && binding.source->is_sampler);

    if (g_str_equal(node->name, "_"))
        return;
    if (earlier && earlier->broken)
        earlier = NULL;
    if (is_callable(&binding) && kl_name_is_input(node->name))
        kl_context_fail(self->context, node->token->span, _("“%s” is the name of the input"),
                        node->name);
    /* Top-level bodies have the numbers below 0: one for each run of lets. */
    if (earlier && (earlier->body == self->body ||
                    (self->body < 0 && (!is_let || node->kind == KL_NODE_PARAM))))
        kl_context_fail(self->context, node->token->span,
                        _("“%s” is already defined, and cannot change. Choose another name"),
                        node->name);
    binding.repeats = earlier && self->body < 0;
    if (binding.repeats)
        kl_diagnostics_add(self->context->diagnostics, KL_SEVERITY_WARNING, self->context->text,
                           node->token->span,
                           _("“%s” is already defined. This value lasts only until the next def, "
                             "fn or parameter, which sees the first again"),
                           node->name);
    name_operations(self, node->name, binding.value);
    push(self, node->name, binding);
}

/* How many letters must be added, dropped or changed, whatever their case. */
static int edit_distance(const char *a, const char *b)
{
    int row[MAX_COMPARED_LENGTH + 1];
    int length = (int)strlen(b);

    if (length > MAX_COMPARED_LENGTH || strlen(a) > MAX_COMPARED_LENGTH)
        return G_MAXINT;
    for (int k = 0; k <= length; k++)
        row[k] = k;
    for (; *a; a++) {
        int diagonal = row[0]++;

        for (int k = 1; k <= length; k++) {
            int changed = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[k - 1]));

            diagonal = row[k];
            row[k] = MIN(changed, MIN(row[k], row[k - 1]) + 1);
        }
    }
    return row[length];
}

typedef struct {
    const char *typed, *best;
    int distance;
} Guess;

static void consider(Guess *guess, const char *name)
{
    int distance = edit_distance(guess->typed, name);

    if (distance < guess->distance)
        *guess = (Guess){ guess->typed, name, distance };
}

static Guess guess_meaning(const KlLowering *self, const char *name, gboolean callable)
{
    static const char *const others[] = { "input_u8", "input_u16", "ifel",  "elif",
                                          "else",     "rsum",      "reduce" };
    Guess guess = { name, NULL, MIN((int)strlen(name) / 3, 3) + 1 };

    for (const KlBinding *binding = self->scope; binding; binding = binding->outer) {
        if (is_callable(binding) == callable && *binding->name != '.')
            consider(&guess, binding->name);
    }
    for (guint i = 0; callable && i < G_N_ELEMENTS(others); i++)
        consider(&guess, others[i]);
    for (const KlBuiltin *builtin = kl_math_builtins; callable && builtin->name; builtin++)
        consider(&guess, builtin->name);
    for (const KlBuiltin *builtin = kl_color_builtins; callable && builtin->name; builtin++)
        consider(&guess, builtin->name);
    return guess;
}

void kl_scope_fail_unknown(KlLowering *self, const KlNode *node, gboolean callable)
{
    const char *name = node->name;
    KlContext *context = self->context;
    KlSpan span = node->token->span;

    if (g_str_equal(name, "result_u8") || g_str_equal(name, "result_u16"))
        kl_context_fail(context, span,
                        _("The result cannot be read. Compute an intermediate tensor first"));
    if (callable && kl_scope_find(self, name, FALSE))
        kl_context_fail(context, span,
                        _("“%s” is a value, so it cannot be called or indexed. Select an element "
                          "with .x or .0"),
                        name);

    const char *cure = kl_slip_explain_name(context, name);

    /* One definition would mend every use of a name, but each foreign call must be rewritten. */
    if (!g_hash_table_add(context->excused, (void *)name) && !(callable && cure))
        kl_context_abandon(context);

    Guess guess = guess_meaning(self, name, callable);

    if (!callable && guess_meaning(self, name, TRUE).distance == 0)
        kl_context_fail(context, span, _("“%s” needs its arguments, in round brackets"), name);
    if (g_str_equal(name, "i8") || g_str_equal(name, "i16"))
        kl_context_fail(context, span, _("There is no type “%s”. Use i32"), name);
    if (cure && guess.distance > 0)
        kl_context_fail(context, span, "%s", cure);
    if (guess.best)
        kl_context_fail(context, span, _("“%s” is not defined. Did you mean “%s”?"), name,
                        guess.best);
    kl_context_fail(context, span, _("“%s” is not defined. A name must be defined before its use"),
                    name);
}
