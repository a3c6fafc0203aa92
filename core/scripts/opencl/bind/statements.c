/* The comments that say what an argument is given: // bind hist: scratch 256 */
#include "scripts/opencl/bind/binder.h"

#include <math.h>
#include <string.h>

#define STATEMENT "^/+\\s*bind\\s+(?:(\\w+)\\s*\\.\\s*)?(\\w+)\\s*[:=](.*)$"
#define TIMES "(?<=[0-9])\\s*[xX×]\\s*(?=[0-9])|×"

enum {
    MAX_NESTING = 32,
    MAX_STATEMENTS = 1024,
    MAX_GROUP_SIDE = 4096,
};

const char *const kl_cl_role_words[] = { "source",  "destination", "in-place", "original",
                                         "picture", "scratch",     "values",   "local",
                                         "sampler", "parameter",   NULL };
const char *const kl_cl_channel_words[] = { "red", "green", "blue",   "alpha", "gray",
                                            "rgb", "rgba",  "planar", NULL };

typedef struct {
    KlBinder *b;
    const KlClToken *next;
    int depth;
    const char *mistake; /* the first */
} Parser;

static const KlFormula *fail(Parser *p, const char *message)
{
    p->mistake = p->mistake ? p->mistake : message;
    return NULL;
}

static gboolean match(Parser *p, const char *word)
{
    gboolean found = g_ascii_strcasecmp(p->next->text, word) == 0;

    p->next += found;
    return found;
}

/* In @kernel, or else in any. */
static const KlClArgument *find_argument(const KlBinder *b, const char *kernel, const char *name)
{
    for (guint i = 0; i < b->outline->kernels->len; i++) {
        const KlClFunction *each = b->outline->kernels->pdata[i];

        for (int j = 0; j < each->n_arguments && (!kernel || g_str_equal(each->name, kernel));
             j++) {
            if (g_str_equal(each->arguments[j].name, name))
                return &each->arguments[j];
        }
    }
    return NULL;
}

/* param = NAME [ "." ( "x" | "y" | "z" | "w" | "width" | "height" ) ] */
static const KlFormula *parse_param(Parser *p)
{
    const char *name = p->next++->text;
    const KlClArgument *argument = find_argument(p->b, NULL, name);
    int index = kl_binder_find_param(p->b, name);
    int lane = 0;

    if (index < 0 && argument && argument->type.scalar < KL_CL_IMAGE && !argument->type.pointers)
        index = kl_binder_guess_param(p->b, argument, NULL);
    if (index < 0)
        return fail(
            p, kl_arena_printf(p->b->script->script.arena, _("There is no parameter “%s”"), name));
    if (match(p, ".") && !match(p, "x") && !match(p, "width"))
        lane = match(p, "y") || match(p, "height") ? 1 : match(p, "z") ? 2 : 3 * match(p, "w");
    return kl_formula_symbol(p->b->algebra, KL_SYMBOL_PARAM, index, lane);
}

static const KlFormula *parse_sum(Parser *p);

/* pair = "(" sum "," sum ")" */
static const KlFormula *parse_pair(Parser *p, KlSymbolKind kind)
{
    const KlFormula *a = match(p, "(") ? parse_sum(p) : NULL;
    const KlFormula *b = match(p, ",") ? parse_sum(p) : NULL;

    return match(p, ")") ? kl_formula_apply(p->b->algebra, kind, a, b) : NULL;
}

/* factor = NUMBER | "width" | "height" | ( "min" | "max" | "either" ) pair | param | "-" factor
 *        | "(" sum ")" */
static const KlFormula *parse_factor(Parser *p)
{
    const KlFormula *factor = NULL;
    gboolean is_call = *p->next->text && kl_cl_token_is(p->next + 1, "(");
    char *end = NULL;
    double number = g_ascii_strtod(p->next->text, &end);

    if (p->depth == MAX_NESTING)
        return NULL;
    p->depth++;
    if (match(p, "-")) {
        factor = kl_formula_scale(p->b->algebra, parse_factor(p), -1);
    } else if (match(p, "(")) {
        factor = parse_sum(p);
        factor = match(p, ")") ? factor : NULL;
    } else if (match(p, "width") || match(p, "height")) {
        factor = kl_binder_side(p->b, g_ascii_tolower(*p->next[-1].text) == 'h');
    } else if (is_call && match(p, "either")) {
        factor = parse_pair(p, KL_SYMBOL_EITHER);
    } else if (is_call && (match(p, "min") || match(p, "max"))) {
        factor = parse_pair(p, g_ascii_tolower(p->next[-1].text[1]) == 'i' ? KL_SYMBOL_MIN
                                                                           : KL_SYMBOL_MAX);
    } else if (kl_cl_token_is_name(p->next)) {
        factor = parse_param(p);
    } else if (end > p->next->text && end[*end == 'f'] == '\0') {
        factor = kl_formula_number(p->b->algebra, number);
        p->next++;
    }
    p->depth--;
    return factor;
}

/* product = factor { ( "*" | "/" | "%" ) factor } */
static const KlFormula *parse_product(Parser *p)
{
    const KlFormula *product = parse_factor(p);

    while (product && (match(p, "*") || match(p, "/") || match(p, "%"))) {
        char symbol = *p->next[-1].text;
        const KlFormula *factor = parse_factor(p);

        product = symbol == '*'
                      ? kl_formula_multiply(p->b->algebra, product, factor)
                      : kl_formula_apply(p->b->algebra,
                                         symbol == '/' ? KL_SYMBOL_QUOTIENT : KL_SYMBOL_REMAINDER,
                                         product, factor);
    }
    return product;
}

/* sum = product { ( "+" | "-" ) product } */
static const KlFormula *parse_sum(Parser *p)
{
    const KlFormula *sum = parse_product(p);

    while (sum && (match(p, "+") || match(p, "-"))) {
        double sign = *p->next[-1].text == '+' ? 1 : -1;

        sum = kl_formula_add(p->b->algebra, sum, sign, parse_product(p));
    }
    return sum ? sum : fail(p, _("Expected a formula, such as width * height"));
}

/* formulas = sum { SEPARATOR sum }. Returns how many. */
static int parse_formulas(Parser *p, const char *separator, int most, const KlFormula **formulas)
{
    int count = 0;

    do
        formulas[count++] = parse_sum(p);
    while (count < most && match(p, separator));
    return count;
}

/* layout = [ CHANNELS ] [ RANGE ] [ "transparent" ] [ formulas ] */
static void parse_layout(Parser *p, KlClStatement *self)
{
    static const char *const orders[] = { "rgba", "argb", "bgra", "abgr" };

    for (int i = 0; self->channels < 0 && kl_cl_channel_words[i]; i++) {
        if (match(p, kl_cl_channel_words[i]) || (i == KL_CL_GRAY && match(p, "grey"))) {
            self->channels = i;
            self->red_at = 0;
        }
    }
    for (int i = 0; self->channels < 0 && i < (int)G_N_ELEMENTS(orders); i++) {
        if (match(p, orders[i]) || (i == 2 && match(p, "bgr"))) {
            self->channels = strlen(p->next[-1].text) == 3 ? KL_CL_RGB : KL_CL_RGBA;
            self->red_at = i;
        }
    }
    if (match(p, "0..1") || match(p, "0..255") || match(p, "0..65535"))
        self->white = g_ascii_strtod(p->next[-1].text + 3, NULL);
    self->may_be_transparent = match(p, "transparent");
    if (*p->next->text && (self->role == KL_CL_DESTINATION || self->role == KL_CL_PICTURE) &&
        parse_formulas(p, "x", 2, self->formulas) < 2)
        fail(p, _("A size has a width and a height, as in: width / 2 x height / 2"));
}

/* role = PICTURE-ROLE layout | ( "scratch" | "local" | "values" ) [ formulas ]
 *      | "sampler" [ "normalized" ] | "parameter" | formulas */
static void parse_role(Parser *p, KlClStatement *self)
{
    self->role = KL_CL_FORMULA;
    for (KlClRole role = 0; self->role == KL_CL_FORMULA && kl_cl_role_words[role]; role++)
        self->role = match(p, kl_cl_role_words[role]) ? role : self->role;
    if (self->role == KL_CL_FORMULA && match(p, "in") && match(p, "-") && match(p, "place"))
        self->role = KL_CL_IN_PLACE;
    if (self->role <= KL_CL_PICTURE)
        parse_layout(p, self);
    else if (self->role == KL_CL_FORMULA)
        parse_formulas(p, ",", KL_MAX_PARAM_VALUES, self->formulas);
    else if (self->role == KL_CL_SAMPLING)
        self->white = match(p, "normalized") || match(p, "normalised");
    else if (self->role != KL_CL_PARAMETER && *p->next->text)
        parse_formulas(p, "x", self->role == KL_CL_SCRATCH ? 2 : 1, self->formulas);
}

static int group_side(Parser *p, const KlFormula *formula)
{
    double side = kl_formula_is_number(formula) ? kl_formula_constant(formula) : 0;

    if (side >= 1 && side <= MAX_GROUP_SIDE && side == floor(side))
        return (int)side;
    fail(p, _("A group is one or two whole numbers, as in: group 16 x 16"));
    return 0;
}

/* launch = { ( "grid" | "group" ) formulas [ "," ] } */
static void parse_launch(Parser *p, KlClStatement *self)
{
    const KlFormula *sides[2] = { NULL };

    do {
        if (match(p, "grid"))
            parse_formulas(p, "x", KL_CL_DIMENSIONS, self->formulas);
        else if (!match(p, "group"))
            fail(p, _("A kernel takes “grid” or “group”, as in: grid width x height"));
        else if (parse_formulas(p, "x", 2, sides) == 2)
            self->group = (KlSize){ group_side(p, sides[0]), group_side(p, sides[1]) };
        else
            self->group = (KlSize){ group_side(p, sides[0]), 1 };
        match(p, ",");
    } while (*p->next->text && !p->mistake);
}

static gboolean is_kernel(const KlBinder *b, const char *name)
{
    return g_ptr_array_find(b->outline->kernels, g_hash_table_lookup(b->outline->functions, name),
                            NULL);
}

/* They end with an empty one, in the place of any comment. */
static GArray *tokenize(KlBinder *b, const char *text)
{
    g_autoptr(GRegex) times = g_regex_new(TIMES, 0, 0, NULL);
    g_autofree char *spaced = g_regex_replace_literal(times, text, -1, 0, " x ", 0, NULL);
    GArray *tokens = kl_cl_tokenize(spaced, b->script->strings);

    if (tokens->len > 0 &&
        g_str_has_prefix(g_array_index(tokens, KlClToken, tokens->len - 1).text, "//"))
        g_array_set_size(tokens, tokens->len - 1);
    return g_array_append_vals(tokens, &(KlClToken){ "" }, 1);
}

static gboolean read_statement(KlBinder *b, KlClStatement self, const char *text)
{
    g_autoptr(GArray) tokens = tokenize(b, text);
    Parser p = { b, (const void *)tokens->data };
    gboolean is_launch = match(&p, "grid") || match(&p, "group");
    gboolean is_argument = find_argument(b, self.kernel, self.name) != NULL;

    p.next -= is_launch;
    if (!self.kernel && kl_name_matches(self.name, "kernel")) {
        b->usual_kernel = p.next->text;
        if (!match(&p, "all") && !is_kernel(b, b->usual_kernel))
            fail(&p, _("Expected “all”, or the name of a kernel"));
        return !p.mistake || kl_binder_fail(b, self.span, "%s", p.mistake);
    }
    if (!self.kernel && is_kernel(b, self.name) && (is_launch || !is_argument)) {
        self.kernel = g_steal_pointer(&self.name);
        parse_launch(&p, &self);
    } else if (is_argument || g_ascii_isupper(*self.name)) { /* which may be a missing macro */
        parse_role(&p, &self);
    } else {
        kl_diagnostics_add(b->diagnostics, KL_SEVERITY_WARNING, b->script->script.source->text,
                           self.span, _("No kernel has an argument named “%s”"), self.name);
        return TRUE;
    }
    if (*p.next->text)
        fail(&p,
             kl_arena_printf(b->script->script.arena, _("“%s” makes no sense here"), p.next->text));
    if (p.mistake)
        return kl_binder_fail(b, self.span, "%s", p.mistake);
    g_array_append_val(b->statements, self);
    return b->statements->len <= MAX_STATEMENTS ||
           kl_binder_fail(b, self.span, _("A filter can have at most %d bind lines"),
                          MAX_STATEMENTS);
}

gboolean kl_binder_read_statements(KlBinder *b, const GArray *comments)
{
    g_autoptr(GRegex) statement = g_regex_new(STATEMENT, G_REGEX_CASELESS, 0, NULL);
    KlArena *arena = b->script->script.arena;
    gboolean is_right = TRUE;

    for (guint i = 0; i < comments->len && b->statements->len <= MAX_STATEMENTS; i++) {
        const KlClToken *comment = &g_array_index(comments, KlClToken, i);
        g_autoptr(GMatchInfo) match = NULL;

        if (!g_regex_match(statement, comment->text, 0, &match))
            continue;

        const char *kernel = kl_arena_take(arena, g_match_info_fetch(match, 1));
        KlClStatement self = { *kernel ? kernel : NULL,
                               kl_arena_take(arena, g_match_info_fetch(match, 2)), comment->span,
                               .channels = -1, .red_at = -1 };

        is_right &= read_statement(b, self, kl_arena_take(arena, g_match_info_fetch(match, 3)));
    }
    return is_right;
}

const KlClStatement *kl_binder_statement(const KlBinder *b, const KlClFunction *kernel,
                                         const char *name)
{
    const KlClStatement *found = NULL;

    for (guint i = 0; i < b->statements->len; i++) {
        const KlClStatement *each = &g_array_index(b->statements, KlClStatement, i);

        if (g_strcmp0(each->name, name) == 0 &&
            (each->kernel ? g_str_equal(each->kernel, kernel->name) : !found || !found->kernel))
            found = each;
    }
    return found;
}

KlClStatement kl_binder_kernel_statement(const KlBinder *b, const KlClFunction *kernel)
{
    KlClStatement all = { kernel->name };

    for (guint i = 0; i < b->statements->len; i++) {
        const KlClStatement *each = &g_array_index(b->statements, KlClStatement, i);

        if (each->name || !g_str_equal(each->kernel, kernel->name))
            continue;
        if (each->formulas[0])
            memcpy((void *)all.formulas, (const void *)each->formulas, sizeof all.formulas);
        if (each->group.width)
            all.group = each->group;
    }
    return all;
}
