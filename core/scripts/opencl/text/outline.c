#include "scripts/opencl/text/outline.h"

#include <glib/gi18n-lib.h>

#define EXAMPLE                                                                                    \
    "kernel void name(global const uchar4 *src, global uchar4 *dst, int width, int height) { … }"

typedef struct {
    KlClOutline *outline;
    KlClTypes *types;
    const char *text;
    KlDiagnostics *diagnostics;
    const KlClToken *next;
} Parser;

#define fail(p, span, ...)                                                                         \
    (kl_diagnostics_add((p)->diagnostics, KL_SEVERITY_ERROR, (p)->text, span, __VA_ARGS__), FALSE)

/* argument = type name { "[" ... "]" } */
static KlClArgument parse_argument(Parser *p)
{
    KlClArgument argument = { "", p->next->span };

    argument.type = kl_cl_parse_type(p->types, &p->next);

    const KlClToken *name = kl_cl_parse_name(p->types, &p->next, &argument.type);

    if (name) {
        argument.name = name->text;
        argument.span = name->span;
    }
    for (; kl_cl_token_is(p->next, "["); p->next = kl_cl_skip_brackets(p->next))
        argument.type.pointers = 1;
    return argument;
}

/* arguments = "(" [ "void" | argument { "," argument } ] ")" */
static gboolean parse_arguments(Parser *p, GArray *arguments)
{
    p->next++;
    if (kl_cl_token_is(p->next, "void") && kl_cl_token_is(p->next + 1, ")"))
        p->next++;
    if (kl_cl_match(&p->next, ")"))
        return TRUE;
    do {
        KlClArgument argument = parse_argument(p);

        g_array_append_val(arguments, argument);
    } while (kl_cl_match(&p->next, ","));
    return kl_cl_match(&p->next, ")");
}

/* A body's braces need not balance: the driver explains that better. */
static void skip_body(Parser *p)
{
    for (int depth = 1; depth > 0 && *p->next->text && !KL_CL_IS_ONE_OF(p->next, "kernel");
         p->next++)
        depth += kl_cl_token_is(p->next, "{") - kl_cl_token_is(p->next, "}");
}

/* function = arguments attributes ( ";" | "{" ... "}" ). Only a kernel must make sense. */
static gboolean parse_function(Parser *p, KlClFunction function, gboolean is_kernel)
{
    g_autoptr(GArray) arguments = g_array_new(FALSE, TRUE, sizeof(KlClArgument));

    if (!parse_arguments(p, arguments))
        return !is_kernel || fail(p, p->next->span, _("Expected “,” or “)” after the argument"));
    kl_cl_skip_attributes(p->types, &p->next);
    function.body = p->next;
    function.group_size = p->types->group_size;
    function.n_arguments = (int)arguments->len;
    if (kl_cl_match(&p->next, ";"))
        return TRUE;
    if (!kl_cl_match(&p->next, "{"))
        return !is_kernel || fail(p, p->next->span, _("Expected “{” after the arguments"));
    if (is_kernel && p->outline->kernels->len == KL_CL_MAX_KERNELS)
        return fail(p, function.span, _("A filter can have at most %d kernels"), KL_CL_MAX_KERNELS);
    if (is_kernel && arguments->len > KL_CL_MAX_ARGUMENTS)
        return fail(p, function.span, _("A kernel can have at most %d arguments"),
                    KL_CL_MAX_ARGUMENTS);
    if (is_kernel)
        g_array_set_size(arguments, KL_CL_MAX_ARGUMENTS);
    function.arguments = kl_arena_take(p->types->arena, g_array_steal(arguments, NULL));

    KlClFunction *kept = kl_arena_take(p->types->arena, g_memdup2(&function, sizeof function));

    g_hash_table_insert(p->outline->functions, (char *)kept->name, kept);
    if (is_kernel)
        g_ptr_array_add(p->outline->kernels, kept);
    skip_body(p);
    return TRUE;
}

/* definition = type name ( function | ... ";" ) */
static gboolean parse_definition(Parser *p)
{
    const KlClToken *start = p->next;

    p->types->group_size = NULL;

    KlClType type = kl_cl_parse_type(p->types, &p->next);
    gboolean is_kernel = p->types->saw_kernel;
    const KlClToken *name = kl_cl_parse_name(p->types, &p->next, &type);

    if (name && p->types->saw_typedef)
        g_hash_table_insert(p->types->named, (char *)name->text, g_memdup2(&type, sizeof type));
    else if (name && kl_cl_token_is(p->next, "("))
        return parse_function(p, (KlClFunction){ name->text, name->span, type }, is_kernel);
    else if (is_kernel)
        return fail(p, name ? name->span : p->next->span, _("A kernel starts like this: %s"),
                    "kernel void name(");
    else if (name)
        g_ptr_array_add(p->outline->constants, (void *)start);
    while (*p->next->text && !KL_CL_IS_ONE_OF(p->next, "kernel") && !kl_cl_match(&p->next, ";"))
        p->next++;
    return TRUE;
}

static gboolean sees_grid(const KlClToken *token)
{
    return KL_CL_IS_ONE_OF(token, "reqd_work_group_size", "reqd_work_group_size__", "local",
                           "get_global_size", "get_global_offset", "get_num_groups", "get_group_id",
                           "get_local_size", "get_local_id", "barrier");
}

KlClOutline *kl_cl_outline_read(const char *text, const KlClToken *tokens, KlArena *arena,
                                KlDiagnostics *diagnostics)
{
    g_autoptr(KlClOutline) self = g_new0(KlClOutline, 1);
    Parser p = { self, &self->types, text, diagnostics, tokens };

    self->types.arena = arena;
    self->types.named = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    self->types.constants = g_hash_table_new(g_str_hash, g_str_equal);
    self->kernels = g_ptr_array_new();
    self->functions = g_hash_table_new(g_str_hash, g_str_equal);
    self->constants = g_ptr_array_new();
    for (const KlClToken *token = tokens; *token->text; token++)
        self->sees_grid |= sees_grid(token);
    while (*p.next->text) {
        if (!parse_definition(&p))
            return NULL;
    }
    if (self->kernels->len > 0)
        return g_steal_pointer(&self);
    (void)fail(&p, (KlSpan){ 0 }, _("There is no kernel. Write one: %s"), EXAMPLE);
    return NULL;
}

void kl_cl_outline_free(KlClOutline *self)
{
    g_hash_table_unref(self->types.named);
    g_hash_table_unref(self->types.constants);
    g_ptr_array_unref(self->kernels);
    g_hash_table_unref(self->functions);
    g_ptr_array_unref(self->constants);
    g_free(self);
}
