/* Finds the kernels among the tokens of a .cl file, and checks their arguments. */
#include "scripts/opencl/cl-script.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define EXAMPLE_ARGS "(global const uchar4 *src, global uchar4 *dst, int width, int height)"

enum {
    MAX_PASSES = 64
};

static const KlClScalar scalars[] = {
    { "char", 1, FALSE, TRUE },  { "uchar", 1 },
    { "short", 2, FALSE, TRUE }, { "ushort", 2 },
    { "int", 4, FALSE, TRUE },   { "uint", 4 },
    { "long", 8, FALSE, TRUE },  { "ulong", 8 },
    { "float", 4, TRUE, TRUE },  { "double", 8, TRUE, TRUE },
};

/* What an argument or a typedef declares. */
typedef struct {
    const char *name; /* or NULL */
    KlSpan span;      /* of the name, if there is one */
    const char *type; /* such as "uchar4"; NULL for a bare "unsigned" */
    gboolean is_unsigned, is_local, is_constant;
    int pointers;
} Declaration;

typedef struct {
    KlClScript *script;
    KlDiagnostics *diagnostics;
    const KlClToken *next;
    GHashTable *typedefs; /* name → Declaration */
    gboolean has_group_size;
} Parser;

#define fail(p, span, ...) kl_cl_script_fail((p)->script, (p)->diagnostics, span, __VA_ARGS__)

static gboolean match(Parser *p, const char *text)
{
    gboolean found = kl_cl_token_is(p->next, text);

    p->next += found;
    return found;
}

static gboolean is_one_of(const KlClToken *token, const char *const *keywords)
{
    while (*keywords && !kl_cl_token_is_keyword(token, *keywords))
        keywords++;
    return *keywords != NULL;
}

#define IS_ONE_OF(token, ...) is_one_of(token, (const char *const[]){ __VA_ARGS__, NULL })

static gboolean is_group_size(const KlClToken *token)
{
    return IS_ONE_OF(token, "reqd_work_group_size", "reqd_work_group_size__");
}

/* attributes = { "__attribute__" "(" ... ")" } */
static void skip_attributes(Parser *p)
{
    while (IS_ONE_OF(p->next, "attribute__", "attribute") && kl_cl_token_is(p->next + 1, "(")) {
        int depth = 0;

        p->next++;
        do {
            depth += kl_cl_token_is(p->next, "(") - kl_cl_token_is(p->next, ")");
            p->has_group_size |= is_group_size(p->next++);
        } while (depth > 0 && *p->next->text);
    }
}

static void read_word(Parser *p, Declaration *declared)
{
    const KlClToken *word = p->next;
    const Declaration *alias = g_hash_table_lookup(p->typedefs, word->text);

    declared->is_local |= IS_ONE_OF(word, "local");
    declared->is_constant |= IS_ONE_OF(word, "constant");
    declared->is_unsigned |= IS_ONE_OF(word, "unsigned");
    if (IS_ONE_OF(word, "global", "local", "constant", "private", "const", "volatile", "restrict",
                  "restrict__", "signed", "unsigned", "read_only", "write_only", "struct"))
        return;
    if (IS_ONE_OF(word, "char", "short", "int", "long")) {
        if (!declared->type || !kl_cl_token_is(word, "int")) /* "long int" is a long */
            declared->type = word->text;
    } else if (declared->type || declared->is_unsigned) {
        declared->name = word->text;
        declared->span = word->span;
    } else if (alias) {
        declared->type = alias->type;
        declared->is_unsigned = alias->is_unsigned;
        declared->is_local |= alias->is_local;
        declared->is_constant |= alias->is_constant;
        declared->pointers = alias->pointers;
    } else {
        declared->type = word->text;
    }
}

/* declaration = { WORD | "*" | attributes } [ "[" [ SIZE ] "]" ] */
static Declaration parse_declaration(Parser *p)
{
    Declaration declared = { .span = p->next->span };

    for (skip_attributes(p);; skip_attributes(p)) {
        if (match(p, "*")) {
            declared.pointers++;
        } else if (match(p, "[")) {
            declared.pointers++;
            while (*p->next->text && !match(p, "]"))
                p->next++;
        } else if (kl_cl_token_is_name(p->next) && !declared.name) {
            read_word(p, &declared);
            p->next++;
        } else {
            return declared;
        }
    }
}

static const char *type_name(Parser *p, const Declaration *declared)
{
    return kl_arena_printf(p->script->script.arena, "%s%s", declared->is_unsigned ? "u" : "",
                           declared->type ? declared->type : "int");
}

static const KlClScalar *scalar_type(Parser *p, const Declaration *declared)
{
    const char *name = type_name(p, declared);

    for (gsize i = 0; i < G_N_ELEMENTS(scalars) && declared->pointers == 0; i++) {
        if (g_str_equal(scalars[i].name, name))
            return &scalars[i];
    }
    return NULL;
}

static gboolean read_layout(Parser *p, const Declaration *declared, KlClLayout *layout)
{
    const char *type = declared->pointers == 1 && !declared->is_local ? type_name(p, declared) : "";

    if (g_str_equal(type, "uchar"))
        *layout = KL_CL_RGB8;
    else if (g_str_equal(type, "uchar4"))
        *layout = KL_CL_RGBA8;
    else if (g_str_equal(type, "float4"))
        *layout = KL_CL_FLOAT;
    else
        return fail(p, declared->span,
                    _("The first two arguments are the source and the destination. Each must be a "
                      "global pointer to uchar4, float4 or uchar"));
    return TRUE;
}

static gboolean read_buffers(Parser *p, const Declaration *args, KlClPass *pass)
{
    if (!read_layout(p, &args[0], &pass->src) || !read_layout(p, &args[1], &pass->dst))
        return FALSE;
    if (args[1].is_constant)
        return fail(p, args[1].span, _("The second argument is the destination: make it global"));
    if ((pass->src == KL_CL_RGB8) != (pass->dst == KL_CL_RGB8))
        return fail(p, args[1].span,
                    _("If one of the source and the destination is packed RGB (uchar *), both must "
                      "be"));
    return TRUE;
}

static gboolean read_size(Parser *p, const Declaration *declared, KlClScalarArg *arg)
{
    *arg = (KlClScalarArg){ scalar_type(p, declared), -1 };
    if (arg->type && !arg->type->is_float && arg->type->size_bytes >= 4)
        return TRUE;
    return fail(p, declared->span,
                _("The third and fourth arguments are the width and the height. Each must be an "
                  "int or a uint"));
}

static gboolean check_param_fits(Parser *p, const Declaration *declared, const KlClScalarArg *arg)
{
    const KlParam *param = &p->script->params[arg->param];
    double limit = ldexp(1, 8 * arg->type->size_bytes - arg->type->is_signed);

    if (arg->type->is_float)
        return TRUE;
    if (param->type != KL_PARAM_INTEGER)
        return fail(p, declared->span, _("“%s” is declared as a float, so it must be one here too"),
                    param->id);
    if (param->valid.max >= limit || param->valid.min < (arg->type->is_signed ? -limit : 0))
        return fail(p, declared->span, _("The range of “%s” does not fit the type %s"), param->id,
                    arg->type->name);
    return TRUE;
}

static gboolean read_param(Parser *p, const Declaration *declared, KlClScalarArg *arg)
{
    KlClScript *script = p->script;

    arg->type = scalar_type(p, declared);
    if (declared->is_local)
        return fail(p, declared->span,
                    _("Declare local memory inside the kernel, as an array of a fixed size"));
    if (!arg->type || !declared->name)
        return fail(p, declared->span,
                    _("An argument after the height is a slider: an int or a float, with a name"));
    for (arg->param = 0; arg->param < script->n_params; arg->param++) {
        if (g_str_equal(script->params[arg->param].id, declared->name))
            return check_param_fits(p, declared, arg);
    }

    g_autofree char *comment =
        g_strdup_printf("// param %s: %s", declared->name,
                        arg->type->is_float ? "float 0..1 = 0.5" : "int 0..10 = 5");

    return fail(p, declared->span, _("“%s” needs a range and a default. Add a line such as: %s"),
                declared->name, comment);
}

static gboolean read_arguments(Parser *p, const GArray *declarations, KlClPass *pass)
{
    const Declaration *args = (const void *)declarations->data;

    if (declarations->len < KL_CL_FIXED_ARGS)
        return fail(p, pass->span, _("Every kernel is a pass, and starts with the arguments %s"),
                    EXAMPLE_ARGS);
    if (declarations->len > KL_CL_FIXED_ARGS + KL_MAX_PARAMS)
        return fail(p, pass->span, _("A filter can have at most %d parameters"), KL_MAX_PARAMS);
    if (!read_buffers(p, args, pass))
        return FALSE;
    for (guint i = 2; i < declarations->len; i++) {
        KlClScalarArg *arg = &pass->scalars[pass->n_scalars++];

        if (!(i < KL_CL_FIXED_ARGS ? read_size(p, &args[i], arg) : read_param(p, &args[i], arg)))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_local(const KlClToken *token)
{
    return IS_ONE_OF(token, "local");
}

static gboolean asks_for_row(const KlClToken *token)
{
    return IS_ONE_OF(token, "get_global_id", "get_group_id") && kl_cl_token_is(token + 1, "(") &&
           token[2].text[0] == '1';
}

/* The braces need not balance. */
static gboolean body_has(const KlClToken *token, gboolean (*wanted)(const KlClToken *token))
{
    for (int depth = 1; depth > 0 && *token->text && !IS_ONE_OF(token, "kernel"); token++) {
        depth += kl_cl_token_is(token, "{") - kl_cl_token_is(token, "}");
        if (wanted(token))
            return TRUE;
    }
    return FALSE;
}

static gboolean add_pass(Parser *p, KlClPass *pass)
{
    KlClScript *script = p->script;

    if (script->passes->len == MAX_PASSES)
        return fail(p, pass->span, _("A filter can have at most %d kernels"), MAX_PASSES);
    /* On a 1-D grid, a kernel that asks for its row would only ever do the first. */
    pass->flat = pass->src == KL_CL_RGB8 && !body_has(p->next, asks_for_row);
    /* Local variables can only be declared in a kernel itself. */
    pass->has_local_memory = body_has(p->next, is_local);
    script->sees_grid |= pass->has_local_memory;
    if (pass->has_local_memory && !p->has_group_size)
        kl_diagnostics_add(
            p->diagnostics, KL_SEVERITY_WARNING, script->script.source->text, pass->span,
            _("“%s” has local memory but no reqd_work_group_size, so it runs in "
              "groups of %d × %d"),
            pass->name, pass->flat ? KL_CL_LOCAL_GROUP_ITEMS : KL_CL_LOCAL_GROUP_SIDE,
            pass->flat ? 1 : KL_CL_LOCAL_GROUP_SIDE);
    g_array_append_vals(script->passes, pass, 1);
    return TRUE;
}

/* kernel = "kernel" { attributes | "void" } NAME "(" declaration { "," declaration } ")"
 *          attributes ( ";" | "{" ... ) */
static gboolean parse_kernel(Parser *p)
{
    g_autoptr(GArray) args = g_array_new(FALSE, FALSE, sizeof(Declaration));

    for (skip_attributes(p); IS_ONE_OF(p->next, "void", "inline", "extern"); skip_attributes(p))
        p->next++;

    KlClPass pass = { p->next->text, p->next->span };

    if (!kl_cl_token_is_name(p->next) || !kl_cl_token_is(p->next + 1, "("))
        return fail(p, pass.span, _("A kernel starts like this: %s"), "kernel void name(");
    p->next += 2;
    do {
        Declaration declared = parse_declaration(p);

        g_array_append_val(args, declared);
    } while (match(p, ","));
    if (!match(p, ")"))
        return fail(p, p->next->span, _("Expected “,” or “)” after the argument"));
    skip_attributes(p);
    if (match(p, ";"))
        return TRUE;
    if (!match(p, "{"))
        return fail(p, p->next->span, _("Expected “{” after the arguments"));
    return read_arguments(p, args, &pass) && add_pass(p, &pass);
}

static gboolean sees_grid(const KlClToken *token)
{
    return is_group_size(token) ||
           IS_ONE_OF(token, "get_global_size", "get_global_offset", "get_num_groups",
                     "get_group_id", "get_local_size", "get_local_id", "barrier");
}

gboolean kl_cl_script_read_passes(KlClScript *self, const KlClToken *tokens,
                                  KlDiagnostics *diagnostics)
{
    g_autoptr(GHashTable) typedefs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Parser p = { self, diagnostics, tokens, typedefs };

    for (const KlClToken *token = tokens; *token->text; token++)
        self->sees_grid |= sees_grid(token);
    for (skip_attributes(&p); *p.next->text; skip_attributes(&p)) {
        const KlClToken *token = p.next++;

        if (kl_cl_token_is(token, "typedef")) {
            Declaration alias = parse_declaration(&p);

            if (alias.name)
                g_hash_table_insert(typedefs, (char *)alias.name, g_memdup2(&alias, sizeof alias));
        } else if (IS_ONE_OF(token, "kernel")) {
            if (!parse_kernel(&p))
                return FALSE;
            p.has_group_size = FALSE;
        }
    }
    return self->passes->len > 0 || fail(&p, (KlSpan){ 0 }, _("There is no kernel. Write one: %s"),
                                         "kernel void name" EXAMPLE_ARGS " { … }");
}
