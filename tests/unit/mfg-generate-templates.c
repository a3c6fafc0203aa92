/* Expands the templates that mfg-generate-private.h describes. */
#include "mfg-generate-private.h"

/* One use of a template. */
typedef struct {
    GString *out;
    const char **names; /* ~1 and so on; NULL until first used */
} Expansion;

static void *keep(const Scope *scope, void *memory)
{
    g_ptr_array_add(scope->generator->memory, memory);
    return memory;
}

void *gen_copy(const Scope *scope, const void *data, gsize size_bytes)
{
    return keep(scope, g_memdup2(data, size_bytes));
}

const char *gen_format(const Scope *scope, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    return keep(scope, text);
}

const char *gen_new_name(const Scope *scope, const char *prefix)
{
    return gen_format(scope, "%s%d", prefix, ++scope->generator->n_names);
}

void gen_bind(Scope *scope, const char *name, const char *text)
{
    scope->bindings = gen_copy(scope, &(Binding){ name, text, scope->bindings }, sizeof(Binding));
}

static gboolean suits(const Scope *scope, const Form *form)
{
    int width = scope->type.width;
    guint met = ANY | (width == 1 ? IF_SCALAR : IF_VECTOR) | (width == 4 ? IF_FOUR : 0) |
                (scope->in_kernel ? IF_KERNEL : 0) |
                (scope->generator->kind != TEST_MFG_INTEGERS ? IF_FLOATS : 0);

    return (form->conditions & scope->type.kind) && !(form->conditions & ~met);
}

const char *gen_pick(const Scope *scope, const Form *forms)
{
    const char *text = NULL;
    int total = 0;

    for (const Form *form = forms; form->weight; form++) {
        if (suits(scope, form) && gen_takes_over(form->weight, &total))
            text = form->text;
    }
    if (!text)
        g_error("Kind %d has no form among those after “%s”", scope->type.kind, forms->text);
    return text;
}

static const Rule *find_rule(const char *name)
{
    static const Rule *const tables[] = { gen_expression_rules, gen_value_rules, gen_read_rules,
                                          gen_window_rules, gen_statement_rules };

    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const Rule *rule = tables[i]; rule->name; rule++) {
            if (g_str_equal(rule->name, name))
                return rule;
        }
    }
    g_error("There is no rule $%s", name);
}

static const char *expand_name(Scope *scope, const char *name)
{
    for (const Binding *binding = scope->bindings; binding; binding = binding->previous) {
        if (g_str_equal(binding->name, name))
            return gen_expand(*scope, binding->text);
    }

    const Rule *rule = find_rule(name);

    return rule->write ? rule->write(scope) : gen_expand(*scope, gen_pick(scope, rule->forms));
}

static Type type_for(const Scope *scope, char letter)
{
    Type type = scope->type;

    switch (letter) {
    case 'i':
        return (Type){ I32, 1 };
    case 's':
        return (Type){ type.kind, 1 };
    case 'b':
        return (Type){ U8, type.width };
    case 'n':
        return (Type){ I32, type.width };
    case 'x':
        return (Type){ gen_exact_kind(scope), type.width };
    case 'm':
        return (Type){ type.kind == WILD ? TAME : type.kind, type.width };
    default:
        g_assert(letter == 'T');
        return type;
    }
}

/* The next ; or } that is not within further braces. */
static const char *find_end(const char *c)
{
    for (int depth = 0; depth > 0 || (*c != ';' && *c != '}'); c++) {
        g_assert(*c);
        depth += (*c == '{') - (*c == '}');
    }
    return c;
}

/* This and the functions that it calls return the place after what they have used. */
static const char *expand_part(Scope *scope, Expansion expansion, const char *c);

static const char *expand_aside(Scope scope, Expansion expansion, const char **c)
{
    expansion.out = g_string_new(NULL);
    *c = expand_part(&scope, expansion, *c) + 1;
    return keep(&scope, g_string_free(expansion.out, FALSE));
}

static const char *expand_choice(Scope *scope, Expansion expansion, const char *c)
{
    const char *chosen = c;

    c = find_end(c);
    for (int count = 2; *c == ';'; count++, c = find_end(c + 1)) {
        if (gen_one_in(count))
            chosen = c + 1;
    }
    expand_part(scope, expansion, chosen);
    return c + 1;
}

static const char *expand_dollar(Scope *scope, Expansion expansion, const char *c)
{
    const char *start = c;

    while (g_ascii_isalpha(*c) || *c == '_')
        c++;

    const char *name = keep(scope, g_strndup(start, c - start));

    if (g_str_has_prefix(c, "={")) {
        c += 2;
        gen_bind(scope, name, expand_aside(*scope, expansion, &c));
    } else if (*c == ':') {
        Scope retyped = *scope;

        retyped.type = type_for(scope, c[1]);
        g_string_append(expansion.out, expand_name(&retyped, name));
        c += 2;
    } else {
        g_string_append(expansion.out, expand_name(scope, name));
    }
    return c;
}

static const char *expand_item(Scope scope, Expansion expansion, const char *c)
{
    Generator *generator = scope.generator;

    scope.bindings = generator->top.bindings;
    scope.variables = NULL;
    scope.in_kernel = FALSE;

    const char *item = expand_aside(scope, expansion, &c);

    g_string_append_printf(generator->items, "%s\n", item);
    return c;
}

static const char *name_for(const Scope *scope, Expansion expansion, char digit)
{
    g_assert(digit >= '1' && digit < '1' + MAX_NEW_NAMES);
    if (!expansion.names[digit - '1'])
        expansion.names[digit - '1'] = gen_new_name(scope, "v");
    return expansion.names[digit - '1'];
}

static const char *expand_tilde(Scope *scope, Expansion expansion, const char *c)
{
    if (*c == '{')
        return expand_item(*scope, expansion, c + 1);
    if (*c == '+') {
        gen_declare(scope, name_for(scope, expansion, c[1]), type_for(scope, c[2]));
        return c + 3;
    }
    g_string_append(expansion.out, name_for(scope, expansion, *c));
    return c + 1;
}

static const char *expand_part(Scope *scope, Expansion expansion, const char *c)
{
    while (*c && *c != ';' && *c != '}') {
        char first = *c++;

        if (first == '$')
            c = expand_dollar(scope, expansion, c);
        else if (first == '~')
            c = expand_tilde(scope, expansion, c);
        else if (first == '?')
            c = expand_choice(scope, expansion, c + 1);
        else if (first == '{')
            g_string_append_printf(expansion.out, "{%s}", expand_aside(*scope, expansion, &c));
        else
            g_string_append_c(expansion.out, first);
    }
    return c;
}

const char *gen_expand(Scope scope, const char *template)
{
    const char *names[MAX_NEW_NAMES] = { 0 };

    return expand_aside(scope, (Expansion){ .names = names }, &template);
}
