#include "mfg/syntax/slips.h"

#include <glib/gi18n-lib.h>

#define NO_CHANGE                                                                                  \
    N_("A value cannot be changed. Give a new one a name with “let”, or compare with “==”")
#define FUNCTION N_("A function is written as fn name |a: f32, b: f32| { a + b }")
#define LOOP                                                                                       \
    N_("MFG’s loops give a value: rsum(0..<n) |i| { … } adds up, and "                         \
       "reduce(init=0, 0..<n) |i, acc| { … } does the rest")
#define RANGE N_("A range is written as 0..<3, which is 0, 1 and 2")
#define TUPLE N_("A tuple has square brackets, as in [1, 2]")

/* ---- Words ---- */

typedef struct {
    const char *names;  /* each between spaces */
    const char *code;   /* to write instead; or */
    const char *advice; /* a sentence */
} Cure;

/* Those that upset the grammar. */
static const Cure keywords[] = {
    { " if switch ", "ifel(condition, a, b)" },
    { " and ", "a && b" },
    { " or ", "a || b" },
    { " not ", "!a" },
    { " uniform ", "@param_f32 name(SLIDER)" },
    { " kernel __kernel ", "def result_u8 |x, y| { … }" },
    { " for while do loop break continue ", .advice = LOOP },
    { " return ", .advice = N_("Leave out “return”: a block’s last expression is its value") },
    { " import math Math np numpy ",
      .advice = N_("MFG has no modules. Its functions go by their names alone, as in sin(v)") },
    { " lambda function ", .advice = FUNCTION },
};

static const Cure names[] = {
    { " input image img src source pixel texture texture2D texelFetch read_imagef getpixel ",
      "input_u8(x, y)" },
    { " width cols ", "input_u8.extent(0)" },
    { " height rows ", "input_u8.extent(1)" },
    { " iResolution resolution textureSize ", "input_u8.extentf()" },
    { " get_global_id gl_FragCoord fragCoord ", "[x, y]" },
    { " atan atanf arctan ", "atan2(y, x)" },
    { " asin arcsin ", "atan2(v, sqrt(1.0 - v * v))" },
    { " acos arccos ", "atan2(sqrt(1.0 - v * v), v)" },
    { " sinh ", "(exp(v) - exp(-v)) / 2.0" },
    { " cosh ", "(exp(v) + exp(-v)) / 2.0" },
    { " tanh ", "1.0 - 2.0 / (exp(2.0 * v) + 1.0)" },
    { " pow powf powr power ", "a ^ b" },
    { " mod fmod ", "a % b" },
    { " lerp ", "mix(a, b, t)" },
    { " clip ", "clamp(v, low, high)" },
    { " select where ", "ifel(condition, a, b)" },
    { " hypot ", "length([a, b])" },
    { " ln ", "log(v)" },
    { " log10 ", "log(v) / log(10.0)" },
    { " rsqrt inversesqrt ", "1.0 / sqrt(v)" },
    { " radians ", "v * 3.14159265 / 180.0" },
    { " degrees ", "v * 180.0 / 3.14159265" },
    { " pi PI M_PI M_PI_F ", "3.14159265" },
    { " true True ", "1" },
    { " false False ", "0" },
    { " random ", "rand()" },
    { " range ", "0..<n" },
    { " sum ", "rsum(0..<n) |i| { … }" },
    { " len ", "t.extent(0)" },
    { " print printf ", "@print_expr(v)" },
    { " float double half convert_float convert_float4 ", "f32(v)" },
    { " int long short convert_int convert_int4 ", "i32(v)" },
    { " uint unsigned ", "u32(v)" },
    { " uchar char byte uint8 convert_uchar convert_uchar4 ", "u8(v)" },
    { " float2 int2 ivec2 ", "[a, b]" },
    { " float3 int3 ivec3 ", "[a, b, c]" },
    { " float4 int4 ivec4 ", "[a, b, c, d]" },
    { " uchar4 ", "u8[b, g, r, a]" },
};

static gboolean is_among(const char *name, const char *list)
{
    gsize length = strlen(name);

    for (const char *at = list + 1; *at; at = strchr(at, ' ') + 1) {
        if (strncmp(at, name, length) == 0 && at[length] == ' ')
            return TRUE;
    }
    return FALSE;
}

static const char *find_cure(KlContext *context, const Cure *cures, guint count, const char *name)
{
    for (const Cure *cure = cures; cure < cures + count; cure++) {
        if (!is_among(name, cure->names))
            continue;
        if (cure->advice)
            return _(cure->advice);
        /* Translators: the second is a piece of code. */
        return kl_arena_printf(context->arena, _("There is no “%s”. Write %s"), name, cure->code);
    }
    return NULL;
}

const char *kl_slip_explain_name(KlContext *context, const char *name)
{
    const char *message = find_cure(context, keywords, G_N_ELEMENTS(keywords), name);

    return message ? message : find_cure(context, names, G_N_ELEMENTS(names), name);
}

/* A cast such as (float)v, or a foreign keyword. */
static void explain_word(KlParser *p, const KlToken *word)
{
    KlContext *context = p->context;
    gboolean bracketed =
        word > p->tokens && kl_token_is(word - 1, "(") && kl_token_is(word + 1, ")");

    if (is_among(word->text, " ifel elif ") && kl_token_is(p->at, "{"))
        kl_context_fail(context, p->at->span, _("A choice is written as ifel(condition, a, b)"));
    if (kl_parser_find(p, word->text, FALSE) || kl_parser_find(p, word->text, TRUE))
        return;
    if (bracketed && is_among(word->text, " f32 i32 u32 u8 u16 float double int uint uchar "))
        kl_context_fail(context, word->span, _("A cast is written like a call, as in f32(v)"));

    const char *message = find_cure(context, keywords, G_N_ELEMENTS(keywords), word->text);

    if (message)
        kl_context_fail(context, word->span, "%s", message);
}

/* Such as v.length(). */
static void explain_method(KlParser *p, const KlToken *name)
{
    if (name - p->tokens < 2 || !kl_tokens_are(name - 1, (const char *[]){ ".", "", "(", NULL }) ||
        name[1].starts_line || kl_token_is(name - 2, ">") || kl_token_is(name - 2, ".") ||
        is_among(name->text, " extent extentf is_inside sum for_each "))
        return;
    kl_context_fail(p->context, name->span, "%s",
                    is_among(name->text, " width height size ")
                        ? _(KL_SLIP_EXTENT)
                        : _("A value has no methods. Write a call, as in length(v)"));
}

/* ---- Shapes ---- */

typedef struct {
    int back;              /* how many of the tokens lie before the one that stopped the parser */
    const char *tokens[5]; /* "" is any name */
    const char *advice;
} Shape;

/* How the statement begins. */
static const Shape openings[] = {
    { 0,
      { "def", "", "(" },
      N_("A tensor is written as def name |x, y| { … }, and a function as fn name |a: f32| { … "
         "}") },
    { 0, { "fn", "", "(" }, FUNCTION },
    { 0, { "let", "mut" }, NO_CHANGE },
    { 0, { "let", "(" }, TUPLE },
    { 0,
      { "let", "", ":" },
      N_("A “let” takes its type from its value. To choose one, convert "
         "the value, as in f32(v)") },
};

/* What is around the place where the parser stopped. */
static const Shape surroundings[] = {
    { 1, { "*", "*" }, N_("A power is written as a ^ b") },
    { 1, { "+", "+" }, NO_CHANGE },
    { 1, { "+", "=" }, NO_CHANGE },
    { 1, { "-", "=" }, NO_CHANGE },
    { 1, { "*", "=" }, NO_CHANGE },
    { 1, { "/", "=" }, NO_CHANGE },
    { 1, { ".", "." }, RANGE },
    { 1, { "|", "-", ">" }, FUNCTION },
    { 1, { "=", "{" }, TUPLE },
    { 0, { "=" }, NO_CHANGE },
};

static void explain_shape(KlParser *p, const KlToken *place, const Shape *shapes, guint count)
{
    for (const Shape *shape = shapes; shape < shapes + count; shape++) {
        if (place - p->tokens >= shape->back && kl_tokens_are(place - shape->back, shape->tokens))
            kl_context_fail(p->context, p->at->span, "%s", _(shape->advice));
    }
}

/* "float a = 1", "const int a = 1" or "float f(float a) {", and at the top level "a = 1". */
static void explain_declaration(KlParser *p)
{
    const KlToken *first = p->statement;
    const KlToken *name = first;

    while (name->kind == KL_TOKEN_NAME && name[1].kind == KL_TOKEN_NAME && !name[1].starts_line)
        name++;
    if (name->kind != KL_TOKEN_NAME || !first->starts_line)
        return;
    if (kl_token_is(name + 1, "=") && !(name == first && kl_parser_find(p, name->text, FALSE)))
        kl_context_fail(p->context, first->span, _("A name is defined as in let %s = …"),
                        name->text);
    if (name > first && kl_token_is(name + 1, "(") && p->nesting == 0 && p->bodies == 0)
        kl_context_fail(p->context, first->span, "%s", _(FUNCTION));
}

/* The round bracket that is open where the parser stopped, or NULL. */
static const KlToken *find_open_bracket(const KlParser *p)
{
    int depth = 0;

    for (const KlToken *token = p->at; token > p->statement;) {
        token--;
        depth += kl_token_nesting(token);
        if (depth > 0)
            return kl_token_is(token, "(") ? token : NULL;
    }
    return NULL;
}

static void explain_brackets(KlParser *p)
{
    const KlToken *open = find_open_bracket(p);
    const KlToken *at = p->at;
    const KlToken *callee =
        open && open > p->statement && open[-1].kind == KL_TOKEN_NAME ? open - 1 : NULL;
    gboolean in_loop = callee && is_among(callee->text, " rsum reduce ");

    if ((kl_token_is(at, ":") && at > p->tokens && at[-1].kind == KL_TOKEN_NUMBER) ||
        (in_loop && (kl_token_is(at, ":") || kl_token_is(at, "...")) &&
         !kl_token_is(at - 1, "init")))
        kl_context_fail(p->context, at->span, "%s", _(RANGE));
    if (in_loop && (kl_token_is(at, "..<") || kl_token_is(at, "in")))
        kl_context_fail(p->context, at->span, "%s", _(LOOP));
    if (open && !callee && kl_token_is(at, ",") && at[-1].kind != KL_TOKEN_SYMBOL)
        kl_context_fail(p->context, open->span, "%s", _(TUPLE));
}

void kl_slip_explain_statement(KlParser *p)
{
    const KlToken *token = p->statement;

    /* In "let v = if a {", the parser has taken "let v = if" for a statement of its own. */
    while (token > p->tokens && !token->starts_line)
        token--;
    for (; token <= p->at; token++) {
        if (token->kind == KL_TOKEN_NAME &&
            (token < p->at || token == p->statement || !token->starts_line))
            explain_word(p, token);
        explain_method(p, token);
    }
    explain_shape(p, p->statement, openings, G_N_ELEMENTS(openings));
    explain_declaration(p);
    explain_brackets(p);
    explain_shape(p, p->at, surroundings, G_N_ELEMENTS(surroundings));
}
