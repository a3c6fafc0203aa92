/* The comments that declare sliders: // param radius: int 1..50 = 5 "Radius" */
#include "scripts/hints.h"
#include "scripts/opencl/cl-script.h"

#include <float.h>
#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define NUMBER "\\s*([-+]?(?:[0-9]+(?:\\.[0-9]+|\\.(?!\\.))?|\\.[0-9]+)(?:e[-+]?[0-9]+)?)f?\\s*"
#define DECLARATION                                                                                \
    "^/+\\s*param\\s+(\\w+)(?:\\s*:\\s*|\\s+)(int|float)" NUMBER "\\.\\." NUMBER "=" NUMBER        \
    "(?:[\"“](.*)[\"”])?\\s*$"

enum {
    NAME = 1,
    TYPE,
    LEAST,
    MOST,
    INITIAL,
    LABEL
};

/* As opposed to prose, such as "param src: the picture". */
static gboolean is_declaration(const char *comment)
{
    const char *rest = kl_comment_after_word(comment + strspn(comment, "/"), "param");

    return rest && g_regex_match_simple("^\\w+[\\s:]+(int|float)\\b|[0-9]\\s*\\.\\.", rest, 0, 0);
}

static char *text_of(KlClScript *self, const GMatchInfo *match, int group)
{
    return kl_arena_take(self->script.arena, g_match_info_fetch(match, group));
}

static KlSpan span_of(const KlClToken *comment, const GMatchInfo *match, int group)
{
    KlSpan span = { 0 };

    g_match_info_fetch_pos(match, group, &span.start, &span.end);
    return (KlSpan){ comment->span.start + span.start, comment->span.start + span.end };
}

/* "blur_radius" is shown as "Blur radius". */
static const char *label_of(KlClScript *self, const GMatchInfo *match)
{
    char *label = text_of(self, match, LABEL);

    if (label && *g_strstrip(label))
        return label;
    label = g_strdelimit(text_of(self, match, NAME), "_", ' ');
    *label = g_ascii_toupper(*label);
    return label;
}

static gboolean add_param(KlClScript *self, const KlClToken *comment, const GMatchInfo *match,
                          KlDiagnostics *diagnostics)
{
    const char *id = text_of(self, match, NAME);
    gboolean whole = kl_name_matches(text_of(self, match, TYPE), "int");
    double numbers[INITIAL + 1] = { 0 };

    if (self->n_params == KL_MAX_PARAMS)
        return kl_cl_script_fail(self, diagnostics, comment->span,
                                 _("A filter can have at most %d parameters"), KL_MAX_PARAMS);
    for (int i = 0; i < self->n_params; i++) {
        if (kl_name_matches(id, self->params[i].id))
            return kl_cl_script_fail(self, diagnostics, span_of(comment, match, NAME),
                                     _("There is already a parameter “%s”"), self->params[i].id);
    }
    for (int i = LEAST; i <= INITIAL; i++) {
        numbers[i] = g_ascii_strtod(text_of(self, match, i), NULL);
        if (fabs(numbers[i]) > (whole ? (double)G_MAXINT32 : FLT_MAX))
            return kl_cl_script_fail(self, diagnostics, span_of(comment, match, i),
                                     _("This number is too large"));
        if (whole && numbers[i] != floor(numbers[i]))
            return kl_cl_script_fail(self, diagnostics, span_of(comment, match, i),
                                     _("An int parameter takes whole numbers; use float instead"));
    }
    if (numbers[LEAST] >= numbers[MOST])
        return kl_cl_script_fail(self, diagnostics, span_of(comment, match, MOST),
                                 _("The range must end above its start"));
    if (numbers[INITIAL] < numbers[LEAST] || numbers[INITIAL] > numbers[MOST])
        return kl_cl_script_fail(self, diagnostics, span_of(comment, match, INITIAL),
                                 _("The default is outside the range"));
    self->param_spans[self->n_params] = span_of(comment, match, NAME);
    self->params[self->n_params++] = (KlParam){
        .id = id,
        .label = label_of(self, match),
        .type = whole ? KL_PARAM_INTEGER : KL_PARAM_NUMBER,
        .valid = { numbers[LEAST], numbers[MOST] },
        .slider = { numbers[LEAST], numbers[MOST] },
        .initial = { numbers[INITIAL] },
    };
    return TRUE;
}

gboolean kl_cl_script_read_params(KlClScript *self, const GArray *comments,
                                  KlDiagnostics *diagnostics)
{
    g_autoptr(GRegex) declaration = g_regex_new(DECLARATION, G_REGEX_CASELESS, 0, NULL);

    for (guint i = 0; i < comments->len; i++) {
        const KlClToken *comment = &g_array_index(comments, KlClToken, i);
        g_autoptr(GMatchInfo) match = NULL;

        if (g_regex_match(declaration, comment->text, 0, &match)) {
            if (!add_param(self, comment, match, diagnostics))
                return FALSE;
        } else if (is_declaration(comment->text)) {
            return kl_cl_script_fail(self, diagnostics, comment->span,
                                     _("A parameter needs a type (int or float), a range and a "
                                       "default, as in: %s"),
                                     "// param radius: int 1..50 = 5 \"Radius\"");
        }
    }
    return TRUE;
}
