#include "scripts/hints.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define BLANKS " \t"

enum {
    MAX_HALO_TERMS = 100
};

struct KlHalo {
    char operation; /* + - * /, or 0 for a number or a parameter */
    const KlHalo *left, *right;
    int param; /* or -1 */
    double number;
};

typedef struct {
    const char *text;
    const char *at;
    KlParam *params;
    int n_params;
    KlArena *arena;
    KlDiagnostics *diagnostics;
    KlHints *hints;
    int halo_terms;
    const char *pixels_hint;
} Reader;

static int word_length(const char *text)
{
    int length = 0;

    while (g_ascii_isalnum(text[length]) || text[length] == '_' || (guchar)text[length] >= 0x80)
        length++;
    return length;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

const char *kl_comment_after_word(const char *comment, const char *word)
{
    const char *start = skip_blanks(comment);
    int length = word_length(start);

    if (length != (int)strlen(word) || g_ascii_strncasecmp(start, word, length) != 0)
        return NULL;
    return skip_blanks(start + length);
}

static KlSpan next_word(const Reader *r)
{
    int start = (int)(r->at - r->text);

    return (KlSpan){ start, start + word_length(r->at) };
}

static void report(Reader *r, KlSeverity severity, const char *message)
{
    kl_diagnostics_add(r->diagnostics, severity, r->text, next_word(r), "%s", message);
}

/* About the word that comes next. */
static gboolean fail(Reader *r, const char *message)
{
    report(r, KL_SEVERITY_ERROR, message);
    return FALSE;
}

static gboolean match(Reader *r, char symbol)
{
    if (*r->at != symbol)
        return FALSE;
    r->at = skip_blanks(r->at + 1);
    return TRUE;
}

static gboolean match_word(Reader *r, const char *word)
{
    const char *rest = kl_comment_after_word(r->at, word);

    if (rest)
        r->at = rest;
    return rest != NULL;
}

/* The index of the parameter that is named next, or -1 after an error. */
static int find_param(Reader *r)
{
    g_autofree char *name = g_strndup(r->at, word_length(r->at));

    for (int i = 0; i < r->n_params; i++) {
        if (!g_str_equal(r->params[i].id, name))
            continue;
        r->at = skip_blanks(r->at + strlen(name));
        return i;
    }
    fail(r, *name ? kl_arena_printf(r->arena, _("There is no parameter “%s”"), name)
                  : _("Expected the name of a parameter"));
    return -1;
}

/* The same for one that must be a single number. */
static int read_param(Reader *r)
{
    const char *name = r->at;
    int index = find_param(r);

    if (index < 0 || kl_param_count_values(&r->params[index]) == 1)
        return index;
    r->at = name;
    fail(r, _("A hint cannot use a point or a color"));
    return -1;
}

static KlHalo *new_halo(Reader *r, KlHalo contents)
{
    return kl_arena_take(r->arena, g_memdup2(&contents, sizeof contents));
}

static KlHalo *combine(Reader *r, char operation, const KlHalo *left, const KlHalo *right)
{
    return right ? new_halo(r, (KlHalo){ operation, left, right }) : NULL;
}

static KlHalo *read_sum(Reader *r);

/* term = NUMBER | NAME | "-" term | "(" sum ")" */
static KlHalo *read_term(Reader *r)
{
    if (++r->halo_terms > MAX_HALO_TERMS) {
        fail(r, _("The formula of the halo is too long"));
        return NULL;
    }
    if (match(r, '-'))
        return combine(r, '-', new_halo(r, (KlHalo){ .param = -1 }), read_term(r));
    if (match(r, '(')) {
        KlHalo *inner = read_sum(r);

        return inner && (match(r, ')') || fail(r, _("Expected “)”"))) ? inner : NULL;
    }
    if (g_ascii_isdigit(*r->at) || (*r->at == '.' && g_ascii_isdigit(r->at[1]))) {
        char *end = NULL;
        double number = g_ascii_strtod(r->at, &end);

        r->at = skip_blanks(end);
        return new_halo(r, (KlHalo){ .param = -1, .number = number });
    }
    if (!word_length(r->at)) {
        fail(r, _("Expected a number or the name of a parameter"));
        return NULL;
    }

    int param = read_param(r);

    return param < 0 ? NULL : new_halo(r, (KlHalo){ .param = param });
}

/* product = term { ("*" | "/") term } */
static KlHalo *read_product(Reader *r)
{
    KlHalo *halo = read_term(r);

    for (char symbol = *r->at; halo && (match(r, '*') || match(r, '/')); symbol = *r->at)
        halo = combine(r, symbol, halo, read_term(r));
    return halo;
}

/* sum = product { ("+" | "-") product } */
static KlHalo *read_sum(Reader *r)
{
    KlHalo *halo = read_product(r);

    for (char symbol = *r->at; halo && (match(r, '+') || match(r, '-')); symbol = *r->at)
        halo = combine(r, symbol, halo, read_product(r));
    return halo;
}

/* halo = "all" | sum */
static gboolean read_halo(Reader *r)
{
    if (r->hints->has_drafts)
        return fail(r, _("The halo is given twice"));
    r->hints->has_drafts = TRUE;
    r->hints->halo_span = next_word(r);
    if (match_word(r, "all"))
        return TRUE;
    r->hints->halo = read_sum(r);
    return r->hints->halo != NULL;
}

/* pixels = NAME { "," NAME } */
static gboolean read_pixels(Reader *r)
{
    r->pixels_hint = r->at;
    r->hints->has_lengths = TRUE;
    do {
        const char *name = r->at;
        int index = read_param(r);

        if (index < 0)
            return FALSE;
        if (r->params[index].type != KL_PARAM_INTEGER && r->params[index].type != KL_PARAM_NUMBER) {
            r->at = name;
            return fail(r, _("Only a slider can be a length in pixels"));
        }
        r->params[index].unit = KL_UNIT_PIXELS;
    } while (match(r, ','));
    return TRUE;
}

static gboolean read_alpha(Reader *r)
{
    r->hints->keeps_alpha = TRUE;
    r->hints->alpha_span = next_word(r);
    return match_word(r, "kept") || fail(r, _("The only value for alpha is “kept”"));
}

static gboolean read_category(Reader *r)
{
    for (KlCategory category = 0; category < KL_CATEGORY_USER; category++) {
        r->hints->category = category;
        if (match_word(r, kl_category_id(category)))
            return TRUE;
    }
    return fail(r, _("The category must be blur, color, effect, geometry or mask"));
}

static gboolean read_points(Reader *r)
{
    r->hints->moves_points = TRUE;
    return match_word(r, "moved") || fail(r, _("The only value for points is “moved”"));
}

static gboolean read_result(Reader *r)
{
    r->hints->averages = TRUE;
    return match_word(r, "mean") || fail(r, _("The only value for result is “mean”"));
}

/* setting = NAME "=" VALUE */
static gboolean read_setting(Reader *r)
{
    g_autoptr(GError) error = NULL;
    int index = find_param(r);

    if (index < 0 || !(match(r, '=') || fail(r, _("Expected “=”"))))
        return FALSE;

    g_autofree char *text = g_strndup(r->at, strcspn(r->at, ",\"\n"));

    if (!kl_param_parse(&r->params[index], text, &(KlValue){ 0 }, &error))
        return fail(r, error->message);
    r->at += strlen(text);
    return TRUE;
}

/* settings = '"' [ setting { "," setting } ] '"' */
static gboolean read_settings(Reader *r, const char **settings)
{
    if (!match(r, '"'))
        return fail(r, _("Expected settings in quotes, such as \"amount=0\""));

    const char *start = r->at;

    for (gboolean more = *r->at != '"'; more; more = match(r, ',')) {
        if (!read_setting(r))
            return FALSE;
    }
    *settings = kl_arena_take(r->arena, g_strndup(start, r->at - start));
    return match(r, '"') || fail(r, _("Expected settings in quotes, such as \"amount=0\""));
}

static gboolean read_start(Reader *r)
{
    return read_settings(r, &r->hints->start);
}

static gboolean read_sample(Reader *r)
{
    return read_settings(r, &r->hints->sample);
}

/* words = '"' TEXT '"' */
static gboolean read_words(Reader *r)
{
    gboolean is_open = match(r, '"');
    gsize length = strcspn(r->at, "\"\n");

    if (is_open && length > 0) {
        r->hints->words = kl_arena_take(r->arena, g_strndup(r->at, length));
        r->at += length;
    }
    return (is_open && match(r, '"')) ||
           fail(r, _("Expected words in quotes, such as \"glow;halo\""));
}

/* color = "#" SIX-HEX-DIGITS */
static gboolean read_color(Reader *r, guint32 *color)
{
    if (!match(r, '#') || word_length(r->at) != 6 || strspn(r->at, "0123456789abcdefABCDEF") != 6)
        return FALSE;
    *color = (guint32)g_ascii_strtoull(r->at, NULL, 16);
    r->at = skip_blanks(r->at + 6);
    return TRUE;
}

/* colors = NAME ":" color "," color { "," color } */
static gboolean read_colors(Reader *r)
{
    int index = read_param(r);

    if (index < 0)
        return FALSE;

    guint32 *colors = kl_arena_array(r->arena, guint32, KL_MAX_PARAM_COLORS);
    int count = 0;
    gboolean is_right = match(r, ':');

    for (gboolean more = is_right; more; more = is_right && match(r, ','))
        is_right = count < KL_MAX_PARAM_COLORS && read_color(r, &colors[count++]);
    if (!is_right || count < 2)
        return fail(r, kl_arena_printf(r->arena,
                                       _("Expected 2 to %d colors, as in hue:#0000ff,#ffff00"),
                                       KL_MAX_PARAM_COLORS));
    r->params[index].colors = colors;
    r->params[index].n_colors = count;
    return TRUE;
}

/* hint = KEY "=" VALUE */
static gboolean read_hint(Reader *r)
{
    static const struct {
        const char *key;
        gboolean (*read)(Reader *r);
    } kinds[] = {
        { "halo", read_halo },         { "pixels", read_pixels }, { "alpha", read_alpha },
        { "points", read_points },     { "start", read_start },   { "sample", read_sample },
        { "category", read_category }, { "result", read_result }, { "words", read_words },
        { "colors", read_colors },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (match_word(r, kinds[i].key))
            return match(r, '=') ? kinds[i].read(r) : fail(r, _("Expected “=”"));
    }
    return fail(r, _("Expected a hint: halo=, pixels=, alpha=, points=, result=, start=, sample=, "
                     "words=, colors= or category="));
}

/* A line of dashes or stars says nothing. */
static void offer_summary(Reader *r, const char *comment)
{
    const char *start = comment + strspn(comment, BLANKS "#/*!=-");
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    char *closing = strstr(line, "*/");

    if (closing)
        *closing = '\0';
    if (!r->hints->summary && *g_strstrip(line))
        r->hints->summary = kl_arena_take(r->arena, g_steal_pointer(&line));
}

static gboolean read_comment(Reader *r, const char *comment, KlLanguage language)
{
    const char *rest = kl_comment_after_word(comment, "kernlens");

    if (!rest || *rest != ':') {
        if (language != KL_LANGUAGE_OPENCL ||
            !(kl_comment_after_word(comment, "param") || kl_comment_after_word(comment, "bind")))
            offer_summary(r, comment);
        return TRUE;
    }
    r->at = skip_blanks(rest + 1);
    while (*r->at && *r->at != '\n') {
        if (!read_hint(r))
            return FALSE;
    }
    return TRUE;
}

KlHints *kl_hints_read(const KlFilterSource *source, KlParam *params, int n_params, KlArena *arena,
                       KlDiagnostics *diagnostics)
{
    KlHints *hints = kl_arena_array(arena, KlHints, 1);
    Reader r = { source->text, source->text, params, n_params, arena, diagnostics, hints };
    gboolean is_c = source->language == KL_LANGUAGE_OPENCL;
    const char *marker = is_c ? "//" : "#";
    const char *block_end = source->text;

    hints->category = KL_CATEGORY_EFFECT;
    for (const char *line = source->text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, BLANKS "\n");
        if (is_c && line >= block_end && g_str_has_prefix(line, "/*"))
            block_end = strstr(line, "*/") ? strstr(line, "*/") : line + strlen(line);
        if (line < block_end)
            offer_summary(&r, line);
        else if (g_str_has_prefix(line, marker) &&
                 !read_comment(&r, line + strspn(line, marker), source->language))
            return NULL;
    }
    if (is_c && r.pixels_hint && !hints->has_drafts) {
        r.at = r.pixels_hint;
        report(&r, KL_SEVERITY_WARNING, _("Drafts also need a halo= hint, if only halo=all"));
    }
    return hints;
}

static double evaluate(const KlHalo *self, const KlJob *job)
{
    if (!self->operation)
        return self->param < 0 ? self->number : kl_script_value(job, self->param, 0);

    double left = evaluate(self->left, job);
    double right = evaluate(self->right, job);

    switch (self->operation) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return left / right;
    }
}

int kl_halo_for_job(const KlHalo *self, const KlJob *job)
{
    /* A negative length reaches as far as a positive one, and fmin() passes over a NaN. */
    return (int)fmin(ceil(fabs(evaluate(self, job))), MAX(job->input.width, job->input.height));
}

void kl_hints_remove(KlFilterSource *source)
{
    const char *marker = source->language == KL_LANGUAGE_OPENCL ? "/" : "#";
    char *out = source->text;

    for (const char *line = source->text; *line;) {
        const char *start = line + strspn(line, BLANKS);
        const char *rest = kl_comment_after_word(start + strspn(start, marker), "kernlens");
        gsize length = strcspn(line, "\n");

        length += line[length] == '\n';
        if (*start != *marker || !rest || *rest != ':') {
            memmove(out, line, length);
            out += length;
        }
        line += length;
    }
    *out = '\0';
}
