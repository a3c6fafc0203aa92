#include "base/painting.h"

#include "base/param.h"

#define PAINT "paint"
#define ERASE "erase"

const KlBrushPoint *kl_painting_from_data(const KlData *data, gsize *count)
{
    *count = data ? g_bytes_get_size(data->bytes) / sizeof(KlBrushPoint) : 0;
    return data ? g_bytes_get_data(data->bytes, NULL) : NULL;
}

KlData *kl_painting_to_data(const KlBrushPoint *points, gsize count)
{
    g_autoptr(GBytes) bytes = g_bytes_new(points, count * sizeof *points);

    return count > 0 ? kl_data_new(bytes, "") : NULL;
}

static gboolean starts_stroke(const char *word)
{
    return kl_name_matches(word, PAINT) || kl_name_matches(word, ERASE);
}

/* point = X "x" Y [ "x" PRESSURE ] */
static gboolean parse_point(const char *word, KlBrushPoint *point)
{
    KlRange range = { -KL_FARTHEST, KL_FARTHEST };
    double numbers[3] = { 0, 0, 1 };

    if (!kl_numbers_parse(word, 2, range, numbers) && !kl_numbers_parse(word, 3, range, numbers))
        return FALSE;
    point->at = (KlPoint){ numbers[0], numbers[1] };
    point->pressure = numbers[2];
    return point->pressure >= 0 && point->pressure <= 1;
}

/* stroke = ( "paint" | "erase" ) "/" SIZE "x" SOFTNESS "/" point { "/" point }
 * Returns the word after it, or NULL. */
static char **parse_stroke(char **word, GArray *points)
{
    double tip[2];

    if (!starts_stroke(word[0]) || !word[1] ||
        !kl_numbers_parse(word[1], 2, (KlRange){ 0, KL_FARTHEST }, tip) || tip[1] > 1)
        return NULL;

    KlBrushPoint point = { .size = tip[0], tip[1], kl_name_matches(word[0], ERASE), TRUE };

    for (word += 2; *word && !starts_stroke(*word); word++) {
        if (points->len == KL_MAX_BRUSH_POINTS || !parse_point(*word, &point))
            return NULL;
        g_array_append_val(points, point);
        point.starts = FALSE;
    }
    return point.starts ? NULL : word;
}

/* strokes = [ stroke { "/" stroke } ] */
gboolean kl_painting_parse(const char *text, KlData **data)
{
    g_autofree char *clean = g_strstrip(g_strdup(text));
    g_auto(GStrv) words = g_strsplit(clean, "/", 3 * KL_MAX_BRUSH_POINTS);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(KlBrushPoint));
    char **word = words;

    while (word && *word)
        word = parse_stroke(word, points);
    if (word)
        *data = kl_painting_to_data((const KlBrushPoint *)(void *)points->data, points->len);
    return word != NULL;
}

static void append_numbers(GString *text, const double *numbers, int count)
{
    g_autofree char *word = kl_numbers_format(numbers, count);

    g_string_append_printf(text, "/%s", word);
}

char *kl_painting_format(const KlData *data)
{
    gsize count = 0;
    const KlBrushPoint *points = kl_painting_from_data(data, &count);
    GString *text = g_string_new(NULL);

    for (gsize i = 0; i < count; i++) {
        KlBrushPoint point = points[i];

        if (point.starts) {
            g_string_append_printf(text, "%s%s", i ? "/" : "", point.erases ? ERASE : PAINT);
            append_numbers(text, (double[]){ point.size, point.softness }, 2);
        }
        append_numbers(text, (double[]){ point.at.x, point.at.y, point.pressure },
                       point.pressure == 1 ? 2 : 3);
    }
    return g_string_free(text, FALSE);
}
