#include "scripts/opencl/text/types.h"

#include <math.h>
#include <string.h>

enum {
    MAX_FIELDS = 4,
    MAX_NESTING = 16,
};

static const struct {
    const char *name;
    int size_bytes;
} scalars[] = {
    [KL_CL_UCHAR] = { "uchar", 1 },       [KL_CL_CHAR] = { "char", 1 },
    [KL_CL_USHORT] = { "ushort", 2 },     [KL_CL_SHORT] = { "short", 2 },
    [KL_CL_UINT] = { "uint", 4 },         [KL_CL_INT] = { "int", 4 },
    [KL_CL_ULONG] = { "ulong", 8 },       [KL_CL_LONG] = { "long", 8 },
    [KL_CL_HALF] = { "half", 2 },         [KL_CL_FLOAT] = { "float", 4 },
    [KL_CL_DOUBLE] = { "double", 8 },     [KL_CL_IMAGE] = { "image2d_t", 1 },
    [KL_CL_SAMPLER] = { "sampler_t", 1 }, [KL_CL_OTHER] = { "void", 1 },
};

const char *kl_cl_scalar_name(KlClScalar scalar)
{
    return scalars[scalar].name;
}

int kl_cl_scalar_bytes(KlClScalar scalar)
{
    return scalars[scalar].size_bytes;
}

gboolean kl_cl_type_by_name(const char *name, gsize length, KlClType *type)
{
    static const char *const widths[] = { "", "2", "3", "4", "8", "16", NULL };
    g_autofree char *word = g_strndup(name, length);

    for (KlClScalar scalar = 0; scalar <= KL_CL_OTHER; scalar++) {
        const char *stem = scalars[scalar].name;

        if (g_str_has_prefix(word, stem) && g_strv_contains(widths, word + strlen(stem))) {
            type->scalar = scalar;
            type->lanes = MAX((int)g_ascii_strtoull(word + strlen(stem), NULL, 10), 1);
            return TRUE;
        }
    }
    return FALSE;
}

void kl_cl_scalar_store(KlClScalar scalar, double value, void *memory)
{
    int size_bytes = kl_cl_scalar_bytes(scalar);
    gboolean is_signed = kl_cl_scalar_is_signed(scalar);
    double limit = ldexp(1, MIN(8 * size_bytes - is_signed, 62));
    gint64 whole = llround(fmin(fmax(value, is_signed ? -limit : 0), limit - 1));

    /* Devices are little-endian, so the first bytes of a long are the smaller integer. */
    whole = GINT64_TO_LE(whole);
    if (scalar == KL_CL_FLOAT)
        memcpy(memory, &(float){ (float)value }, size_bytes);
    else
        memcpy(memory, scalar == KL_CL_DOUBLE ? (void *)&value : &whole, size_bytes);
}

static gboolean is_attribute(const KlClToken *token)
{
    return KL_CL_IS_ONE_OF(token, "attribute__", "attribute") && kl_cl_token_is(token + 1, "(");
}

/* attributes = { "__attribute__" "(" ... ")" } */
void kl_cl_skip_attributes(KlClTypes *self, const KlClToken **next)
{
    while (is_attribute(*next)) {
        for (const KlClToken *end = kl_cl_skip_brackets(*next + 1); *next < end; ++*next) {
            if (KL_CL_IS_ONE_OF(*next, "reqd_work_group_size", "reqd_work_group_size__"))
                self->group_size = *next + 1;
        }
    }
}

static gboolean is_qualifier(const KlClToken *token)
{
    return KL_CL_IS_ONE_OF(token, "global", "local", "constant", "private", "const", "volatile",
                           "restrict", "restrict__", "signed", "unsigned", "read_only",
                           "write_only", "read_write", "static", "inline", "inline__", "extern",
                           "kernel", "typedef");
}

static gboolean find_type(const KlClTypes *self, const KlClToken *word, KlClType *type)
{
    const KlClType *named = g_hash_table_lookup(self->named, word->text);

    if (named)
        *type = *named;
    else if (KL_CL_IS_ONE_OF(word, "size_t", "ptrdiff_t"))
        *type = (KlClType){ KL_CL_LONG, 1 };
    else if (kl_cl_token_is(word, "bool"))
        *type = (KlClType){ KL_CL_UCHAR, 1 };
    else
        return kl_cl_type_by_name(word->text, strlen(word->text), type);
    return TRUE;
}

gboolean kl_cl_starts_type(const KlClTypes *self, const KlClToken *token)
{
    return kl_cl_token_is_name(token) && (is_qualifier(token) || is_attribute(token) ||
                                          KL_CL_IS_ONE_OF(token, "struct", "union", "enum") ||
                                          find_type(self, token, &(KlClType){ 0 }));
}

/* fields = "{" { type name { "," name } ";" } "}" */
static KlClType parse_fields(KlClTypes *self, const KlClToken *next)
{
    const char **fields = kl_arena_array(self->arena, const char *, MAX_FIELDS);
    KlClType whole = { .fields = fields };

    for (next++; !kl_cl_token_is(next, "}");) {
        KlClType field = kl_cl_parse_type(self, &next);

        do {
            const KlClToken *name = kl_cl_parse_name(self, &next, &field);

            if (!name || field.lanes > 1 || field.pointers || whole.lanes == MAX_FIELDS ||
                (whole.lanes > 0 && field.scalar != whole.scalar))
                return (KlClType){ KL_CL_OTHER, 1 };
            whole.scalar = field.scalar;
            fields[whole.lanes++] = name->text;
        } while (kl_cl_match(&next, ","));
        if (!kl_cl_match(&next, ";"))
            return (KlClType){ KL_CL_OTHER, 1 };
    }
    return whole.lanes > 0 ? whole : (KlClType){ KL_CL_OTHER, 1 };
}

/* tagged = ( "struct" | "union" | "enum" ) attributes [ TAG ] [ "{" ... "}" ] */
static KlClType parse_tagged(KlClTypes *self, const KlClToken **next)
{
    const KlClToken *keyword = (*next)++;
    KlClType type = { kl_cl_token_is(keyword, "enum") ? KL_CL_INT : KL_CL_OTHER, 1 };

    kl_cl_skip_attributes(self, next);

    const KlClToken *tag = kl_cl_token_is_name(*next) ? (*next)++ : NULL;
    const KlClToken *body = *next;

    if (!kl_cl_token_is(body, "{")) {
        if (tag)
            find_type(self, tag, &type);
        return type;
    }
    *next = kl_cl_skip_brackets(body);
    for (const KlClToken *token = body; type.scalar == KL_CL_INT && token < *next; token++)
        g_hash_table_add(self->constants, (char *)token->text);
    if (kl_cl_token_is(keyword, "struct") && self->depth < MAX_NESTING) {
        KlClTypes inner = *self;

        inner.depth++;
        type = parse_fields(&inner, body);
    }
    if (tag)
        g_hash_table_insert(self->named, (char *)tag->text, g_memdup2(&type, sizeof type));
    return type;
}

static void read_qualifier(KlClTypes *self, const KlClToken *word, KlClType *type)
{
    if (KL_CL_IS_ONE_OF(word, "global"))
        type->space = KL_CL_GLOBAL;
    if (KL_CL_IS_ONE_OF(word, "constant"))
        type->space = KL_CL_CONSTANT;
    if (KL_CL_IS_ONE_OF(word, "local"))
        type->space = KL_CL_LOCAL;
    type->is_const |= KL_CL_IS_ONE_OF(word, "const", "constant");
    type->is_write_only |= KL_CL_IS_ONE_OF(word, "write_only");
    self->saw_kernel |= KL_CL_IS_ONE_OF(word, "kernel");
    self->saw_typedef |= KL_CL_IS_ONE_OF(word, "typedef");
}

/* type = { QUALIFIER | attributes | tagged | WORD } */
KlClType kl_cl_parse_type(KlClTypes *self, const KlClToken **next)
{
    KlClType type = { KL_CL_INT, 1 }, qualifiers = { 0 };
    gboolean is_named = FALSE, has_sign = FALSE, is_unsigned = FALSE;

    self->saw_kernel = self->saw_typedef = FALSE;
    for (kl_cl_skip_attributes(self, next); kl_cl_token_is_name(*next);
         kl_cl_skip_attributes(self, next)) {
        const KlClToken *word = *next;

        if (is_qualifier(word)) {
            read_qualifier(self, word, &qualifiers);
            has_sign |= KL_CL_IS_ONE_OF(word, "signed", "unsigned");
            is_unsigned |= KL_CL_IS_ONE_OF(word, "unsigned");
        } else if (KL_CL_IS_ONE_OF(word, "struct", "union", "enum")) {
            type = parse_tagged(self, next);
            is_named = TRUE;
            continue;
        } else if (KL_CL_IS_ONE_OF(word, "char", "short", "int", "long")) {
            if (!is_named || !kl_cl_token_is(word, "int")) /* "long int" is a long */
                find_type(self, word, &type);
            is_named = TRUE;
        } else if (is_named || has_sign || kl_cl_token_is(word + 1, "(")) {
            if (is_named || has_sign || !find_type(self, word, &type))
                break;
            is_named = TRUE;
        } else {
            if (!find_type(self, word, &type))
                type.scalar = KL_CL_OTHER;
            is_named = TRUE;
        }
        ++*next;
    }
    if (is_unsigned && type.scalar < KL_CL_HALF)
        type.scalar -= type.scalar % 2;
    type.space = MAX(type.space, qualifiers.space);
    type.is_const |= qualifiers.is_const;
    type.is_write_only |= qualifiers.is_write_only;
    return type;
}

/* name = { "*" | QUALIFIER | attributes } [ NAME ] attributes */
const KlClToken *kl_cl_parse_name(KlClTypes *self, const KlClToken **next, KlClType *type)
{
    for (kl_cl_skip_attributes(self, next); kl_cl_token_is(*next, "*") || is_qualifier(*next);
         kl_cl_skip_attributes(self, next))
        type->pointers += kl_cl_token_is((*next)++, "*");

    const KlClToken *name = kl_cl_token_is_name(*next) ? (*next)++ : NULL;

    kl_cl_skip_attributes(self, next);
    return name;
}
