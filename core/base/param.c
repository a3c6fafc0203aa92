#include "base/param.h"

#include "base/error.h"
#include "base/file.h"
#include "base/painting.h"
#include "base/path.h"
#include "base/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define RATIO_SIDES ((KlRange){ 0.001, 65535 })
#define NO_RATIO "free"

/* Of a wrong value, in the message. Strokes can fill pages. */
#define MAX_QUOTED_BYTES 400

/* A curve between closer points would be steeper than a 16-bit picture can show. */
#define LEAST_CURVE_GAP 1e-6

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

static gboolean parse_angle(const char *text, double *value)
{
    if (!parse_number(text, (KlRange){ -G_MAXDOUBLE, G_MAXDOUBLE }, value))
        return FALSE;
    *value = kl_angle_wrap(*value);
    return TRUE;
}

double kl_round_within(double number, double steps, KlRange range)
{
    return fmin(fmax(round(number * steps) / steps, range.min), range.max) + 0.0;
}

/* It is split first, or strtod() would read 0x1 as one hexadecimal number. */
gboolean kl_numbers_parse(const char *text, int count, KlRange range, double *value)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    gboolean valid = (int)g_strv_length(parts) == count;

    for (int i = 0; valid && i < count; i++)
        valid = parse_number(parts[i], range, &value[i]);
    return valid;
}

static gboolean parse_fractions(const char *text, int count, double *value)
{
    return kl_numbers_parse(text, count, (KlRange){ 0, 1 }, value);
}

static gboolean parse_ratio(const char *text, double *value)
{
    g_autofree char *sides = g_strdelimit(g_strdup(text), ":", 'x');

    return kl_name_matches(text, NO_RATIO) || kl_numbers_parse(sides, 2, RATIO_SIDES, value);
}

static int compare_points(const void *a, const void *b)
{
    double order = ((const KlPoint *)a)->x - ((const KlPoint *)b)->x;

    return (order > 0) - (order < 0);
}

static gboolean parse_curve(const char *text, KlValue *value)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", KL_MAX_CURVE_POINTS);
    KlCurve curve = { (int)g_strv_length(parts) };

    for (int i = 0; i < curve.count; i++) {
        double point[2];

        if (!parse_fractions(parts[i], 2, point))
            return FALSE;
        curve.points[i] = (KlPoint){ point[0] + 0.0, point[1] + 0.0 }; /* never minus zero */
    }
    qsort(curve.points, curve.count, sizeof *curve.points, compare_points);
    for (int i = 1; i < curve.count; i++) {
        if (curve.points[i].x - curve.points[i - 1].x < LEAST_CURVE_GAP)
            return FALSE;
    }
    if (curve.count >= 2)
        value->data = kl_curve_to_data(&curve);
    return curve.count >= 2;
}

static gboolean parse_quantity(const KlParam *self, const char *text, KlValue *value)
{
    g_autofree char *number = g_strstrip(g_strdup(text));
    gboolean is_percent = self->unit != KL_UNIT_NONE && g_str_has_suffix(number, "%");

    if (is_percent)
        number[strlen(number) - 1] = '\0';
    value->is_relative = is_percent && self->unit == KL_UNIT_PIXELS;
    if (value->is_relative)
        return parse_number(number, (KlRange){ self->valid.min < 0 ? -100 : 0, 100 },
                            value->numbers);
    return self->type == KL_PARAM_INTEGER ? parse_integer(number, self->valid, value->numbers)
                                          : parse_number(number, self->valid, value->numbers);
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

static gboolean parse_list(const KlParam *self, const char *text, KlValue *value)
{
    g_autoptr(KlData) list = NULL;
    int count = 0;

    if (!kl_number_list_parse(text, &list))
        return FALSE;
    kl_number_list_from_data(list, &count);
    if (self->per_color && count > 1 && count != 3)
        return FALSE;
    value->data = g_steal_pointer(&list);
    return TRUE;
}

static gboolean parse(const KlParam *self, const char *text, KlValue *value)
{
    switch (self->type) {
    case KL_PARAM_CHOICE:
        return parse_choice(self, text, value->numbers);
    case KL_PARAM_SWITCH:
        return parse_switch(text, value->numbers);
    case KL_PARAM_ANGLE:
        return parse_angle(text, value->numbers);
    case KL_PARAM_POINT:
        return kl_numbers_parse(text, 2, kl_param_point_range(self), value->numbers);
    case KL_PARAM_COLOR:
        return parse_hex_color(text, value->numbers) || parse_fractions(text, 4, value->numbers);
    case KL_PARAM_RATIO:
        return parse_ratio(text, value->numbers);
    case KL_PARAM_CURVE:
        return parse_curve(text, value);
    case KL_PARAM_STROKES:
        return kl_painting_parse(text, &value->data);
    case KL_PARAM_LIST:
        return parse_list(self, text, value);
    default:
        return parse_quantity(self, text, value);
    }
}

gboolean kl_value_read_file(const char *path, const char *folder, KlValue *value, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *joined =
        g_build_filename(folder && !g_path_is_absolute(path) ? folder : "", path, NULL);
    g_autofree char *absolute =
        g_build_filename(g_path_is_absolute(joined) ? "" : here, joined, NULL);
    g_autoptr(GBytes) bytes =
        *path ? kl_file_read_regular(joined, KL_MAX_PARAM_FILE_BYTES, error) : NULL;

    if (*path && !bytes) {
        kl_file_prefix_error(error, joined);
        return FALSE;
    }
    *value = (KlValue){ .data = bytes ? kl_data_new(bytes, absolute) : NULL };
    return TRUE;
}

gboolean kl_param_parse(const KlParam *self, const char *text, KlValue *value, GError **error)
{
    KlValue parsed = { 0 };

    if (self->type == KL_PARAM_FILE) {
        g_autofree char *path = kl_path_unescape(text);

        return kl_value_read_file(path, NULL, value, error);
    }
    if (parse(self, text, &parsed)) {
        *value = parsed;
        return TRUE;
    }

    g_autofree char *valid = kl_param_describe_valid(self);
    g_autofree char *quoted = g_strndup(text, MAX_QUOTED_BYTES);
    g_autofree char *typed = g_utf8_make_valid(quoted, -1);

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

char *kl_numbers_format(const double *value, int count)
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
            return kl_numbers_format(value, 4);
        g_string_append_printf(text, "%02x", level);
    }
    return g_strdup(text->str);
}

static char *format_curve(KlCurve curve)
{
    GString *text = g_string_new(NULL);

    for (int i = 0; i < curve.count; i++) {
        g_autofree char *point =
            kl_numbers_format((double[]){ curve.points[i].x, curve.points[i].y }, 2);

        g_string_append_printf(text, "%s%s", i ? "/" : "", point);
    }
    return g_string_free(text, FALSE);
}

static char *format_list(const KlData *list)
{
    int count = 0;
    const double *numbers = kl_number_list_from_data(list, &count);

    return kl_numbers_format(numbers, count);
}

char *kl_param_format(const KlParam *self, KlValue value)
{
    g_autofree char *numbers = kl_numbers_format(value.numbers, kl_param_count_values(self));

    switch (self->type) {
    case KL_PARAM_CHOICE:
        return format_choice(self, (int)*value.numbers);
    case KL_PARAM_SWITCH:
        return g_strdup(*value.numbers != 0 ? "true" : "false");
    case KL_PARAM_COLOR:
        return format_color(value.numbers);
    case KL_PARAM_RATIO:
        return g_strdup(*value.numbers > 0 ? numbers : NO_RATIO);
    case KL_PARAM_CURVE:
        return format_curve(kl_curve_from_data(value.data));
    case KL_PARAM_STROKES:
        return kl_painting_format(value.data);
    case KL_PARAM_LIST:
        return format_list(value.data);
    case KL_PARAM_FILE:
        return kl_path_escape(value.data ? value.data->name : "", ",");
    default:
        return g_strconcat(numbers, value.is_relative ? "%" : "", NULL);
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

static char *describe(const KlParam *self)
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
        return g_strdup(_("an angle in radians, where 3.1416 is half a turn"));
    case KL_PARAM_POINT:
        return g_strdup(self->valid.max > 1
                            ? _("a point such as 0.5x0.25, where 1x1 is the far corner")
                            : _("a point such as 0.5x0.25, from 0x0 to 1x1"));
    case KL_PARAM_COLOR:
        return g_strdup(_("a color as #rrggbb or #rrggbbaa"));
    case KL_PARAM_RATIO:
        /* Translators: “free” is typed in English. */
        return g_strdup(_("proportions such as 4x5, or free"));
    case KL_PARAM_CURVE:
        return g_strdup_printf(_("2 to %d points such as 0x0/0.25x0.2/1x1, no two with the same x"),
                               KL_MAX_CURVE_POINTS);
    case KL_PARAM_FILE:
        return g_strdup(_("the path of a picture"));
    case KL_PARAM_STROKES:
        /* Translators: “paint” is typed in English. */
        return g_strdup_printf(
            _("strokes such as paint/0.05x0.5/0.1x0.2/0.9x0.2, with up to %d points"),
            KL_MAX_BRUSH_POINTS);
    case KL_PARAM_LIST:
        if (self->per_color)
            return g_strdup(_("one number, or three for red, green and blue, such as 0.5x0.4x1/3"));
        return g_strdup_printf(_("up to %d numbers, such as 1x2x1 or 1/4x1/2x1/4"),
                               KL_MAX_LIST_NUMBERS);
    default:
        return g_strdup_printf(_("a number from %g to %g"), self->valid.min, self->valid.max);
    }
}

char *kl_param_describe_valid(const KlParam *self)
{
    g_autofree char *plain = describe(self);

    if (self->unit != KL_UNIT_PIXELS)
        return g_steal_pointer(&plain);
    /* Translators: the first is such as "a number from 1 to 10", and the second is "2%". */
    return g_strdup_printf(_("%s, or a share of the longer side, such as %s"), plain, "2%");
}

double kl_param_pixels(const KlParam *self, KlValue value, KlSize size)
{
    double pixels = *value.numbers * MAX(size.width, size.height) / 100;

    if (!value.is_relative)
        return *value.numbers;
    /* On a small picture, a length that was asked for must not turn into none. */
    if (self->type == KL_PARAM_INTEGER)
        pixels = pixels > 0 ? fmax(round(pixels), 1) : round(pixels);
    return CLAMP(pixels, self->valid.min, self->valid.max);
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
        key = kl_key_mix(key, value->data ? value->data->key : (KlKey)value->is_relative);
    }
    return key;
}
