#include "base/param.h"

#include "base/error.h"
#include "base/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* People round π up. */
#define TYPED_PI 3.1416

gboolean kl_name_matches(const char *text, const char *id)
{
    g_autofree char *clean = g_strstrip(g_strdup(text));

    return g_ascii_strcasecmp(clean, id) == 0;
}

static int count_choices(const KlParam *self)
{
    int count = 0;

    while (self->choices[count].id)
        count++;
    return count;
}

/* Built-in filters have no range for their choices, or rotate:angle=0 would mean 90 degrees. */
static gboolean has_indices(const KlParam *self)
{
    return self->valid.max == count_choices(self) - 1;
}

/* -1 if there is none. */
static int find_choice(const KlParam *self, const char *text)
{
    int similar = -1;

    for (int i = 0; self->choices[i].id; i++) {
        if (g_str_equal(text, self->choices[i].id))
            return i;
        if (similar < 0 && kl_name_matches(text, self->choices[i].id))
            similar = i;
    }
    return similar;
}

static gboolean parse_number(const char *text, KlRange valid, double *value)
{
    char *end = NULL;

    *value = g_ascii_strtod(text, &end);
    return end != text && kl_name_matches(end, "") && *value >= valid.min && *value <= valid.max;
}

static gboolean parse_integer(const char *text, KlRange valid, double *value)
{
    return parse_number(text, valid, value) && *value == floor(*value);
}

static gboolean parse_choice(const KlParam *self, const char *text, double *value)
{
    *value = find_choice(self, text);
    if (*value >= 0 || (has_indices(self) && parse_integer(text, self->valid, value)))
        return TRUE;
    /* What the window shows, where strings.json translates it. */
    for (int i = 0; self->choices[i].id; i++) {
        *value = i;
        if (self->choices[i].label && kl_name_matches(text, self->choices[i].label))
            return TRUE;
    }
    return FALSE;
}

static gboolean parse_switch(const char *text, double *value)
{
    static const char *const words[] = { "false", "true", "off", "on", "0", "1" };

    for (guint i = 0; i < G_N_ELEMENTS(words); i++) {
        *value = i % 2;
        if (kl_name_matches(text, words[i]))
            return TRUE;
    }
    return FALSE;
}

static gboolean parse_angle(const KlParam *self, const char *text, double *value)
{
    if (!parse_number(text, (KlRange){ -TYPED_PI, TYPED_PI }, value))
        return FALSE;
    *value = CLAMP(*value, self->valid.min, self->valid.max);
    return TRUE;
}

/* Such as 0.5x0.25. It is split first, or strtod() would read 0x1 as one hexadecimal number. */
static gboolean parse_fractions(const char *text, int count, double *value)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    gboolean valid = (int)g_strv_length(parts) == count;

    for (int i = 0; valid && i < count; i++)
        valid = parse_number(parts[i], (KlRange){ 0, 1 }, &value[i]);
    return valid;
}

static gboolean parse_hex_color(const char *text, double *value)
{
    g_autofree char *clean = g_strstrip(g_strdup(text));
    const char *digits = clean + (*clean == '#');
    gsize length = strlen(digits);

    if ((length != 6 && length != 8) || strspn(digits, "0123456789abcdefABCDEF") != length)
        return FALSE;
    value[3] = 1;
    for (gsize i = 0; i < length; i += 2)
        value[i / 2] =
            (g_ascii_xdigit_value(digits[i]) * 16 + g_ascii_xdigit_value(digits[i + 1])) / 255.0;
    return TRUE;
}

static gboolean parse(const KlParam *self, const char *text, double *value)
{
    switch (self->type) {
    case KL_PARAM_INTEGER:
        return parse_integer(text, self->valid, value);
    case KL_PARAM_CHOICE:
        return parse_choice(self, text, value);
    case KL_PARAM_SWITCH:
        return parse_switch(text, value);
    case KL_PARAM_ANGLE:
        return parse_angle(self, text, value);
    case KL_PARAM_POINT:
        return parse_fractions(text, 2, value);
    case KL_PARAM_COLOR:
        return parse_hex_color(text, value) || parse_fractions(text, 4, value);
    default:
        return parse_number(text, self->valid, value);
    }
}

gboolean kl_param_parse(const KlParam *self, const char *text, double *value, GError **error)
{
    double parsed[KL_MAX_PARAM_VALUES] = { 0 };

    if (parse(self, text, parsed)) {
        memcpy(value, parsed, kl_param_count_values(self) * sizeof *value);
        return TRUE;
    }

    g_autofree char *valid = kl_param_describe_valid(self);
    g_autofree char *typed = g_utf8_make_valid(text, -1);

    /* Translators: such as "width cannot be “0”. Valid: a whole number from 1 to 1000". */
    return kl_fail(error, KL_ERROR_USAGE, _("%s cannot be “%s”. Valid: %s"), self->id, typed,
                   valid);
}

/* Its text, unless that would not come through a list of settings whole, or is also an earlier
 * choice's. Then its index, with as many zeros in front as it takes to be no choice's text. */
static char *format_choice(const KlParam *self, int index)
{
    const char *id = self->choices[index].id;
    g_autofree char *clean = g_strstrip(g_strdelimit(g_strdup(id), ",\n", '?'));

    if (*id && g_str_equal(clean, id) && find_choice(self, id) == index)
        return g_steal_pointer(&clean);
    for (int digits = 1;; digits++) {
        g_autofree char *number = g_strdup_printf("%0*d", digits, index);

        if (find_choice(self, number) < 0)
            return g_steal_pointer(&number);
    }
}

static char *format_numbers(const double *value, int count)
{
    GString *text = g_string_new(NULL);

    for (int i = 0; i < count; i++) {
        g_autofree char *number = kl_text_from_number(value[i]);

        g_string_append_printf(text, "%s%s", i ? "x" : "", number);
    }
    return g_string_free(text, FALSE);
}

static char *format_color(const double *value)
{
    g_autoptr(GString) text = g_string_new("#");

    for (int i = 0; i < (value[3] == 1 ? 3 : 4); i++) {
        int level = (int)lround(value[i] * 255);

        if (level / 255.0 != value[i])
            return format_numbers(value, 4);
        g_string_append_printf(text, "%02x", level);
    }
    return g_strdup(text->str);
}

char *kl_param_format(const KlParam *self, const double *value)
{
    switch (self->type) {
    case KL_PARAM_CHOICE:
        return format_choice(self, (int)*value);
    case KL_PARAM_SWITCH:
        return g_strdup(*value != 0 ? "true" : "false");
    case KL_PARAM_COLOR:
        return format_color(value);
    default:
        return format_numbers(value, kl_param_count_values(self));
    }
}

static char *describe_choices(const KlParam *self)
{
    GString *list = g_string_new(NULL);

    for (int i = 0; self->choices[i].id; i++) {
        const char *id = self->choices[i].id;
        g_autofree char *word = format_choice(self, i);

        g_string_append_printf(list, "%s%s", i ? ", " : "", word);
        if (!g_str_equal(word, id))
            g_string_append_printf(list, " (%s)", id);
    }
    return g_string_free(list, FALSE);
}

char *kl_param_describe_valid(const KlParam *self)
{
    switch (self->type) {
    case KL_PARAM_INTEGER:
        return g_strdup_printf(_("a whole number from %.0f to %.0f"), self->valid.min,
                               self->valid.max);
    case KL_PARAM_CHOICE:
        return describe_choices(self);
    case KL_PARAM_SWITCH:
        /* Translators: “true” and “false” are typed in English. */
        return g_strdup(_("true or false"));
    case KL_PARAM_ANGLE:
        return g_strdup_printf(_("an angle in radians from %g to %g"), -TYPED_PI, TYPED_PI);
    case KL_PARAM_POINT:
        return g_strdup(_("a point such as 0.5x0.25, from 0x0 to 1x1"));
    case KL_PARAM_COLOR:
        return g_strdup(_("a color as #rrggbb or #rrggbbaa"));
    default:
        return g_strdup_printf(_("a number from %g to %g"), self->valid.min, self->valid.max);
    }
}

KlKey kl_values_key(KlKey key, const KlValue *values, int count)
{
    for (const KlValue *value = values; value < values + count; value++) {
        for (int i = 0; i < KL_MAX_PARAM_VALUES; i++) {
            double number = value->numbers[i] + 0.0; /* which is never minus zero */
            guint64 bits = 0;

            memcpy(&bits, &number, sizeof bits);
            key = kl_key_mix(key, bits);
        }
        key = kl_key_mix(key, value->data ? value->data->key : 0);
    }
    return key;
}
