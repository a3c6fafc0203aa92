/* The comments that declare parameters: // param radius: int 1..50 = 5 "Radius" */
#include "scripts/hints.h"
#include "scripts/opencl/bind/binder.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define NUMBER "\\s*([-+]?(?:[0-9]+(?:\\.[0-9]+|\\.(?!\\.))?|\\.[0-9]+)(?:e[-+]?[0-9]+)?)f?\\s*"
#define START "^/+\\s*param\\s+(\\w+)(?:\\s*:\\s*|\\s+)"
#define END "(?:[\"“](.*)[\"”])?\\s*$"
#define SLIDER START "(int|float)" NUMBER "\\.\\." NUMBER "=" NUMBER END
/* With the same groups. LEAST has the choices, and MOST is the equals sign. */
#define OTHER                                                                                      \
    START "(switch|choice|colou?r|point|angle|picture|values)\\b\\s*((?:[\\w-]+\\s*\\|\\s*)+[\\w-" \
          "]+)?"                                                                                   \
          "\\s*(?:(=)([^\"“]*))?" END
#define MORE_VALUES "^/+([-+0-9.,;/f{}\\s]*[0-9][-+0-9.,;/f{}\\s]*)$"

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

static char *text_of(KlBinder *b, const GMatchInfo *match, int group)
{
    char *text = g_match_info_fetch(match, group);

    return kl_arena_take(b->script->script.arena, text ? g_strstrip(text) : g_strdup(""));
}

static KlSpan span_of(const KlClToken *comment, const GMatchInfo *match, int group)
{
    KlSpan span = { 0 };

    g_match_info_fetch_pos(match, group, &span.start, &span.end);
    return (KlSpan){ comment->span.start + span.start, comment->span.start + span.end };
}

/* "blur_radius" and "blurRadius" are shown as "Blur radius". */
static const char *label_for(KlBinder *b, const char *id)
{
    g_autoptr(GRegex) hump = g_regex_new("(?<=[a-z])([A-Z])(?=[a-z])", 0, 0, NULL);
    char *label = g_regex_replace(hump, id, -1, 0, " \\l\\1", 0, NULL);

    *g_strdelimit(label, "_", ' ') = g_ascii_toupper(*label);
    return kl_arena_take(b->script->script.arena, label);
}

int kl_binder_find_param(const KlBinder *b, const char *name)
{
    for (int i = 0; i < b->script->n_params; i++) {
        if (g_str_equal(b->script->params[i].id, name))
            return i;
    }
    return -1;
}

int kl_binder_find_declared(const KlBinder *b, const char *name)
{
    int index = kl_binder_find_param(b, name);

    return index < b->n_declared_params ? index : -1;
}

int kl_binder_add_param(KlBinder *b, KlParam param, KlSpan span)
{
    KlClScript *script = b->script;

    if (script->n_params == KL_MAX_PARAMS)
        return kl_binder_fail(b, span, _("A filter can have at most %d parameters"),
                              KL_MAX_PARAMS) -
               1;
    for (int i = 0; i < script->n_params; i++) {
        if (kl_name_matches(param.id, script->params[i].id))
            return kl_binder_fail(b, span, _("There is already a parameter “%s”"),
                                  script->params[i].id) -
                   1;
    }
    if (!param.label || !*param.label)
        param.label = label_for(b, param.id);
    b->param_spans[script->n_params] = span;
    script->params[script->n_params] = param;
    return script->n_params++;
}

static gboolean add_slider(KlBinder *b, const KlClToken *comment, const GMatchInfo *match)
{
    gboolean whole = kl_name_matches(text_of(b, match, TYPE), "int");
    double numbers[INITIAL + 1] = { 0 };

    for (int i = LEAST; i <= INITIAL; i++) {
        numbers[i] = g_ascii_strtod(text_of(b, match, i), NULL);
        if (fabs(numbers[i]) > (whole ? (double)G_MAXINT32 : FLT_MAX))
            return kl_binder_fail(b, span_of(comment, match, i), _("This number is too large"));
        if (whole && numbers[i] != floor(numbers[i]))
            return kl_binder_fail(b, span_of(comment, match, i),
                                  _("An int parameter takes whole numbers; use float instead"));
    }
    if (numbers[LEAST] >= numbers[MOST])
        return kl_binder_fail(b, span_of(comment, match, MOST),
                              _("The range must end above its start"));
    if (numbers[INITIAL] < numbers[LEAST] || numbers[INITIAL] > numbers[MOST])
        return kl_binder_fail(b, span_of(comment, match, INITIAL),
                              _("The default is outside the range"));

    KlParam param = {
        .id = text_of(b, match, NAME),
        .label = text_of(b, match, LABEL),
        .type = whole ? KL_PARAM_INTEGER : KL_PARAM_NUMBER,
        .valid = { numbers[LEAST], numbers[MOST] },
        .slider = { numbers[LEAST], numbers[MOST] },
        .initial = { numbers[INITIAL] },
    };

    return kl_binder_add_param(b, param, span_of(comment, match, NAME)) >= 0;
}

static void read_choices(KlBinder *b, const char *text, KlParam *param)
{
    g_auto(GStrv) names = g_strsplit(text, "|", -1);
    int count = (int)g_strv_length(names);
    KlChoice *choices = kl_arena_array(b->script->script.arena, KlChoice, count + 1);

    for (int i = 0; i < count; i++) {
        choices[i].id = kl_arena_take(b->script->script.arena, g_strdup(g_strstrip(names[i])));
        choices[i].label = label_for(b, choices[i].id);
    }
    param->choices = choices;
    param->valid = param->slider = (KlRange){ 0, count - 1 };
}

static KlParam param_of_type(const char *name)
{
    static const KlParam types[] = {
        { "switch", .type = KL_PARAM_SWITCH, .valid = { 0, 1 }, .slider = { 0, 1 } },
        { "choice", .type = KL_PARAM_CHOICE },
        { "point", .type = KL_PARAM_POINT, .valid = { 0, 1 } },
        { "angle", .type = KL_PARAM_ANGLE, .valid = { -G_PI, G_PI }, .slider = { -G_PI, G_PI } },
        { "picture", .type = KL_PARAM_FILE, .is_optional = TRUE },
        { "values", .type = KL_PARAM_LIST },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
        if (kl_name_matches(name, types[i].id))
            return types[i];
    }
    return (KlParam){ .type = KL_PARAM_COLOR, .valid = { 0, 1 } };
}

/* The rows of a mask may follow, in comments of their own. */
static char *initial_text(KlBinder *b, const KlClToken *comment, const KlClToken *end,
                          const GMatchInfo *match, gboolean is_list)
{
    GString *text = g_string_new(text_of(b, match, INITIAL));

    while (is_list && ++comment < end && g_regex_match_simple(MORE_VALUES, comment->text, 0, 0))
        g_string_append_printf(text, " %s", comment->text + strspn(comment->text, "/"));
    return kl_arena_take(b->script->script.arena, g_strstrip(g_string_free(text, FALSE)));
}

/* Its default is a file beside the filter, or no picture at all. */
static gboolean add_picture(KlBinder *b, KlParam param, const char *initial,
                            const KlClToken *comment, const GMatchInfo *match)
{
    g_autoptr(GError) error = NULL;
    gboolean is_blank = kl_name_matches(initial, "transparent");
    GBytes *file =
        is_blank ? NULL : kl_filter_source_fetch(b->script->script.source, initial, &error);

    if (error)
        return kl_binder_fail(b, span_of(comment, match, INITIAL), "%s", error->message);
    param.placeholder = file ? initial : NULL;

    int index = kl_binder_add_param(b, param, span_of(comment, match, NAME));

    if (index < 0)
        return FALSE;
    b->script->lists[index] = file ? kl_data_new(file, initial) : NULL;
    b->script->blanks |= (guint32)is_blank << index;
    return TRUE;
}

static gboolean add_other(KlBinder *b, const KlClToken *comment, const KlClToken *end,
                          const GMatchInfo *match)
{
    KlParam param = param_of_type(text_of(b, match, TYPE));
    gboolean has_default = *text_of(b, match, MOST) != '\0';
    gboolean is_list = param.type == KL_PARAM_LIST;
    const char *initial = initial_text(b, comment, end, match, is_list && has_default);
    g_autoptr(GError) error = NULL;
    KlValue value = { 0 };

    /* "param c: color" describes, and does not declare. */
    if (!has_default && !is_list && param.type != KL_PARAM_FILE)
        return TRUE;
    param.id = text_of(b, match, NAME);
    param.label = text_of(b, match, LABEL);
    if (param.type == KL_PARAM_CHOICE && !*text_of(b, match, LEAST))
        return kl_binder_fail(b, comment->span, _("A choice lists its names, as in: %s"),
                              "// param mode: choice soft|hard = soft");
    if (param.type == KL_PARAM_CHOICE)
        read_choices(b, text_of(b, match, LEAST), &param);
    if (param.type == KL_PARAM_FILE && has_default)
        return add_picture(b, param, initial, comment, match);
    if (has_default && !kl_param_parse(&param, initial, &value, &error))
        return kl_binder_fail(b, span_of(comment, match, INITIAL), "%s", error->message);

    g_autoptr(KlData) list = value.data;

    memcpy(param.initial, value.numbers, sizeof param.initial);
    param.placeholder = list ? initial : NULL;

    int index = kl_binder_add_param(b, param, span_of(comment, match, NAME));

    if (index >= 0)
        b->script->lists[index] = g_steal_pointer(&list);
    return index >= 0;
}

gboolean kl_binder_read_params(KlBinder *b, const GArray *comments)
{
    g_autoptr(GRegex) slider = g_regex_new(SLIDER, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GRegex) other = g_regex_new(OTHER, G_REGEX_CASELESS, 0, NULL);
    gboolean is_right = TRUE;

    for (guint i = 0; i < comments->len; i++) {
        const KlClToken *comment = &g_array_index(comments, KlClToken, i);
        g_autoptr(GMatchInfo) as_slider = NULL;
        g_autoptr(GMatchInfo) as_other = NULL;

        if (g_regex_match(slider, comment->text, 0, &as_slider))
            is_right &= add_slider(b, comment, as_slider);
        else if (g_regex_match(other, comment->text, 0, &as_other))
            is_right &= add_other(b, comment, comment + (comments->len - i), as_other);
        else if (is_declaration(comment->text))
            is_right = kl_binder_fail(b, comment->span,
                                      _("A parameter needs a type (int or float), a range and a "
                                        "default, as in: %s"),
                                      "// param radius: int 1..50 = 5 \"Radius\"");
    }
    b->n_declared_params = b->script->n_params;
    return is_right;
}
