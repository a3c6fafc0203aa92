/* Types, literals and variables, and how a value of one type becomes one of another. */
#include "mfg-generate-private.h"

/* Each turns $V into the wanted kind. */
static const Form from_byte[] = {
    { 1, INTS, "$t($V)" },
    { 1, WILD, "(f32($V)?{; * 0.37; * -0.01 + 1.9})" },
    { 1, TAME, "(f32(u8($V)) * 0.0625?{;; - 8.0})" },
    { 2, UNIT, "(f32(u8($V)) / 255.0)" },
    { 4, UNIT | IF_FOUR, "?{to_ncolor;to_lbgra}(u8($V))" },
    { 0 },
};

static const Form from_integer[] = {
    { 1, INTS, "$t($V)" },
    { 1, WILD, "?{f32($V);(f32(u16($V)) * 0.003)}" },
    { 1, TAME, "(f32(i32($V) ?{& 1023;% 1024}) * 0.0625)" },
    { 1, UNIT, "(f32(u8($V)) / 255.0)" },
    { 0 },
};

static const Form from_exact_float[] = {
    { 8, INTS, "$t(i32($V * ?{16.0;1001.0;4097.0}))" },
    { 1, I32 | U32 | U16, "$t($V)" },
    { 1, WILD, "$V" },
    { 1, TAME, "(f32(i32($V * 16.0) % 1024) * 0.0625)" },
    { 0 },
};

static const Form scalars[] = {
    { 6, INTS, "$t(?{0;1;2;3;4;5;7;8;11})" },
    { 3, INTS, "$t(?{-1;-3;31;32;255;256;65535;65536;0x7fffffff;0x80000000})" },
    { 3, INTS, "$t(?{radius;divisor;huge})" },
    { 6, WILD, "?{0;0;1;2;4}.?{0;07;25;5;73;99}" },
    { 2, WILD, "?{gain;(gain - 0.5);16777216.0;(-0.0)}" },
    { 1, TAME, "?{0.0;0.0625;1.0;2.5;7.75;(-3.125)}" },
    { 1, UNIT, "?{0.1;0.25;0.6;0.9;1.0;gain}" },
    { 0 },
};

static const Form literals[] = {
    { 1, ANY, "$v($scalar)" },
    { 1, ANY | IF_FOUR, "[$scalar, $scalar, $scalar, $scalar]" },
    { 0 },
};

static const Form zeros[] = { { 1, ANY, "$v($t(0))" }, { 0 } };

/* What a maximum may start from; not always the least that there is. */
static const Form lows[] = {
    { 2, ANY, "$zero" },
    { 2, I32, "$v(0x80000000)" },
    { 2, WILD, "$v(-infinity)" },
    { 1, INTS | WILD, "$v($t(?{1;9;radius}))" },
    { 0 },
};

static const Form highs[] = {
    { 4, INTS, "$v($t(0x7fffffff))" },
    { 1, INTS, "$v($t(?{200;255;65535;-1}))" },
    { 1, WILD, "$v(?{infinity;infinity;1000.0;(infinity * 0.0)})" },
    { 1, TAME, "$v(64.0)" },
    { 1, UNIT, "$v(?{1.0;1.0;0.7})" },
    { 0 },
};

Kind gen_exact_kind(const Scope *scope)
{
    static const Kind integers[] = { I32, I32, I32, U32, U8, U16 };

    if (scope->generator->kind == TEST_MFG_EXACT_FLOATS && gen_one_in(2))
        return WILD;
    return integers[gen_below(G_N_ELEMENTS(integers))];
}

const Name *gen_declare(Scope *scope, const char *text, Type type)
{
    Name name = { text, .count = type.width, .previous = scope->variables };

    for (int i = 0; i < type.width; i++)
        name.kinds[i] = type.kind;
    scope->variables = gen_copy(scope, &name, sizeof name);
    return scope->variables;
}

static gboolean can_convert(Kind from, Kind to)
{
    return from != UNIT || to == UNIT;
}

gboolean gen_can_give(const Name *name, Kind kind)
{
    for (int i = 0; i < name->count; i++) {
        if (can_convert(name->kinds[i], kind))
            return TRUE;
    }
    return FALSE;
}

static const char *convert(Scope scope, Kind from, const char *text)
{
    const Form *forms = from == U8 ? from_byte : from & INTS ? from_integer : from_exact_float;

    if (from == scope.type.kind)
        return text;
    gen_bind(&scope, "V", text);
    return gen_expand(scope, gen_pick(&scope, forms));
}

/* Component @first, and then the others of its kind in turn, as many as are wanted. */
static const char *select_components(Scope scope, const Name *name, const char *text, int first)
{
    char letters[5] = "";

    if (name->count == 1 || first >= 4) {
        text = name->count == 1 ? text : gen_format(&scope, "%s.%d", text, first);
        return scope.type.width == 1 ? text
                                     : gen_format(&scope, "vec%d(%s)", scope.type.width, text);
    }
    for (int i = first, length = 0; length < scope.type.width; i = (i + 1) % MIN(name->count, 4)) {
        if (name->kinds[i] == name->kinds[first])
            letters[length++] = "xyzw"[i];
    }
    if (name->count == scope.type.width && g_str_has_prefix("xyzw", letters))
        return text;
    return gen_format(&scope, "%s.%s", text, letters);
}

const char *gen_fit(Scope scope, const Name *name, const char *text)
{
    int first = name->count == scope.type.width && !gen_one_in(8) ? 0 : gen_below(name->count);

    while (!can_convert(name->kinds[first], scope.type.kind))
        first = (first + 1) % name->count;
    return convert(scope, name->kinds[first], select_components(scope, name, text, first));
}

/* Mostly a recent one; or a literal, if none will do. */
static const char *write_variable(Scope *scope)
{
    const Name *chosen = NULL;

    for (const Name *name = scope->variables; name; name = name->previous) {
        if (gen_can_give(name, scope->type.kind)) {
            chosen = name;
            if (gen_one_in(2))
                break;
        }
    }
    return chosen ? gen_fit(*scope, chosen, chosen->text) : gen_expand(*scope, "$literal");
}

static const char *write_cast(Scope *scope)
{
    static const char *const integers[] = {
        [I32] = "i32", [U32] = "u32", [U8] = "u8", [U16] = "u16"
    };

    return scope->type.kind & INTS ? integers[scope->type.kind] : "f32";
}

/* What makes the wanted width of a scalar in brackets. */
static const char *write_repeat(Scope *scope)
{
    return scope->type.width == 1 ? "" : gen_format(scope, "vec%d", scope->type.width);
}

static const char *write_type(Scope *scope)
{
    if (scope->type.width == 1)
        return write_cast(scope);
    return gen_format(scope, "%sv%d", write_cast(scope), scope->type.width);
}

const Rule gen_value_rules[] = {
    { "t", .write = write_cast },
    { "v", .write = write_repeat },
    { "type", .write = write_type },
    { "variable", .write = write_variable },
    { "scalar", scalars },
    { "literal", literals },
    { "zero", zeros },
    { "low", lows },
    { "high", highs },
    { 0 },
};
