#include "scripts/cube/cube-file.h"

#include "base/error.h"
#include "base/text.h"
#include "builtins/cube.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define BLANKS " \t"

/* Far beyond any real table's, and far from overflowing a float. */
#define LARGEST_NUMBER 1e9
#define LEAST_RANGE 1e-9

/* Black and white in video range, as ten bits have them. */
#define VIDEO_BLACK (64 / 1023.0)
#define VIDEO_SPAN (876 / 1023.0)

enum {
    CURVES,
    GRID,
};

typedef struct {
    int line;
    int sizes[2];
    double low[2][3], high[2][3];
    gboolean video_in, video_out;
    GArray *table; /* of KlFloat4; first, room for the KlCube */
} Reader;

#define HEADER_ENTRIES (sizeof(KlCube) / sizeof(KlFloat4))

static gboolean fail_at(const Reader *r, const char *message, GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, _("Line %d: %s"), r->line, message);
}

/* All that is left of the line. */
static gboolean read_numbers(const Reader *r, const char *text, int count, double *numbers,
                             GError **error)
{
    gboolean valid = TRUE;

    for (int i = 0; valid && i < count; i++) {
        char *end = NULL;

        numbers[i] = g_ascii_strtod(text, &end);
        valid = end != text && strchr(BLANKS, *end) && fabs(numbers[i]) <= LARGEST_NUMBER;
        text = end;
    }
    if (valid && !text[strspn(text, BLANKS)])
        return TRUE;
    if (*text == ',')
        return fail_at(r, _("Numbers take a decimal point, and have only spaces between them"),
                       error);

    g_autofree char *message =
        g_strdup_printf(ngettext("Expected %d number", "Expected %d numbers", count), count);

    return fail_at(r, message, error);
}

static gboolean read_size(Reader *r, const char *text, int which, GError **error)
{
    int most = which == GRID ? KL_MAX_CUBE_GRID_SIZE : KL_MAX_CUBE_CURVE_SIZE;
    g_autofree char *wrong =
        g_strdup_printf(_("The size must be a whole number from 2 to %d"), most);
    double size = 0;

    if (!read_numbers(r, text, 1, &size, error))
        return FALSE;
    if (size < 2 || size > most || size != floor(size))
        return fail_at(r, wrong, error);
    if (r->sizes[which] && r->sizes[which] != size)
        return fail_at(r, _("The size is given twice"), error);
    r->sizes[which] = (int)size;
    return TRUE;
}

static gboolean read_range(Reader *r, const char *text, int which, GError **error)
{
    double range[2];

    if (!read_numbers(r, text, 2, range, error))
        return FALSE;
    for (int c = 0; c < 3; c++) {
        r->low[which][c] = range[0];
        r->high[which][c] = range[1];
    }
    return TRUE;
}

/* Adobe's files have one table, so this is for whichever that is. */
static gboolean read_domain(Reader *r, const char *text, int is_high, GError **error)
{
    double(*ends)[3] = is_high ? r->high : r->low;

    return read_numbers(r, text, 3, ends[CURVES], error) &&
           read_numbers(r, text, 3, ends[GRID], error);
}

static gboolean read_video_range(Reader *r, const char *text, int is_output, GError **error)
{
    *(is_output ? &r->video_out : &r->video_in) = TRUE;
    return TRUE;
}

/* People know a table by its file's name, and many titles only say what made them. */
static gboolean skip_title(Reader *r, const char *text, int unused, GError **error)
{
    return TRUE;
}

static gboolean read_keyword(Reader *r, const char *line, GError **error)
{
    static const struct {
        const char *word;
        gboolean (*read)(Reader *r, const char *text, int which, GError **error);
        int which;
    } keywords[] = {
        { "TITLE", skip_title },
        { "LUT_1D_SIZE", read_size, CURVES },
        { "LUT_3D_SIZE", read_size, GRID },
        { "LUT_1D_INPUT_RANGE", read_range, CURVES },
        { "LUT_3D_INPUT_RANGE", read_range, GRID },
        { "DOMAIN_MIN", read_domain, FALSE },
        { "DOMAIN_MAX", read_domain, TRUE },
        { "LUT_IN_VIDEO_RANGE", read_video_range, FALSE },
        { "LUT_OUT_VIDEO_RANGE", read_video_range, TRUE },
    };
    gsize length = strcspn(line, BLANKS "\"");
    g_autofree char *word = g_utf8_make_valid(line, (gssize)MIN(length, 40));
    g_autofree char *unknown = g_strdup_printf(_("“%s” is not a keyword of .cube files"), word);

    for (guint i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (kl_name_matches(word, keywords[i].word))
            return keywords[i].read(r, line + length, keywords[i].which, error);
    }
    return fail_at(r, unknown, error);
}

static guint count_colours(const Reader *r)
{
    return r->sizes[CURVES] + r->sizes[GRID] * r->sizes[GRID] * r->sizes[GRID];
}

/* line = [ keyword | NUMBER NUMBER NUMBER ] [ "#" comment ] */
static gboolean read_line(Reader *r, char *line, GError **error)
{
    double rgb[3];

    line[strcspn(line, "#")] = '\0';
    line += strspn(line, BLANKS);
    if (!*line)
        return TRUE;
    if (!strchr("+-.0123456789", *line))
        return read_keyword(r, line, error);
    if (count_colours(r) == 0)
        return fail_at(r, _("LUT_1D_SIZE or LUT_3D_SIZE must come before the colors"), error);
    if (!read_numbers(r, line, 3, rgb, error))
        return FALSE;
    if (r->table->len - HEADER_ENTRIES == count_colours(r))
        return fail_at(r, _("There are more colors than the size calls for"), error);
    g_array_append_vals(r->table, (float[4]){ (float)rgb[0], (float)rgb[1], (float)rgb[2] }, 1);
    return TRUE;
}

static gboolean read_lines(Reader *r, char *text, const char *end, GError **error)
{
    for (r->line = 1; text < end; r->line++) {
        char *stop = text + strcspn(text, "\r\n");
        char *next = stop + 1 + (stop[0] == '\r' && stop[1] == '\n');

        if (!*stop && stop < end)
            return kl_fail(error, KL_ERROR_FILE, _("This is not text: line %d has a NUL byte"),
                           r->line);
        *stop = '\0';
        if (!read_line(r, text, error))
            return FALSE;
        text = next;
    }
    return TRUE;
}

static gboolean describe(const Reader *r, int which, KlCubeDomain *domain, GError **error)
{
    gboolean takes_video = r->video_in && (which == CURVES || !r->sizes[CURVES]);

    for (int c = 0; r->sizes[which] && c < 3; c++) {
        double low = r->low[which][c];
        double span = r->high[which][c] - low;

        if (span < LEAST_RANGE)
            return kl_fail(error, KL_ERROR_FILE, _("The input’s range must end above its start"));
        domain->low[c] = (float)(takes_video ? (low - VIDEO_BLACK) / VIDEO_SPAN : low);
        domain->scale[c] = (float)((r->sizes[which] - 1) / span * (takes_video ? VIDEO_SPAN : 1));
    }
    return TRUE;
}

static gboolean finish(Reader *r, GError **error)
{
    KlCube cube = { .curve_size = r->sizes[CURVES], .grid_size = r->sizes[GRID] };
    guint count = r->table->len - HEADER_ENTRIES;
    float(*colours)[4] = (float(*)[4])(void *)r->table->data + HEADER_ENTRIES;

    if (count_colours(r) == 0)
        return kl_fail(error, KL_ERROR_FILE, _("There is no LUT_1D_SIZE or LUT_3D_SIZE"));
    if (count != count_colours(r))
        return kl_fail(error, KL_ERROR_FILE, _("The size calls for %u colors, but the file has %u"),
                       count_colours(r), count);
    if (!describe(r, CURVES, &cube.curves, error) || !describe(r, GRID, &cube.grid, error))
        return FALSE;
    for (guint i = cube.grid_size ? cube.curve_size : 0; r->video_out && i < count; i++) {
        for (int c = 0; c < 3; c++)
            colours[i][c] = (float)((colours[i][c] - VIDEO_BLACK) / VIDEO_SPAN);
    }
    memcpy(r->table->data, &cube, sizeof cube);
    return TRUE;
}

KlFilterSource *kl_cube_source_new(const char *path, GBytes *bytes, GError **error)
{
    g_autoptr(GString) text =
        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    g_autoptr(GArray) table = g_array_new(FALSE, TRUE, sizeof(KlFloat4));
    Reader r = { .high = { { 1, 1, 1 }, { 1, 1, 1 } }, .table = table };
    gsize start = g_str_has_prefix(text->str, KL_BYTE_ORDER_MARK) ? strlen(KL_BYTE_ORDER_MARK) : 0;

    g_array_set_size(table, HEADER_ENTRIES);
    if (!kl_text_check_not_utf16(text->str, text->len, error) ||
        !read_lines(&r, text->str + start, text->str + text->len, error) || !finish(&r, error))
        return NULL;

    KlFilterSource *self = kl_filter_source_new(path, "");

    self->language = KL_LANGUAGE_CUBE;
    self->packaged = TRUE;
    g_hash_table_insert(self->files, g_strdup(KL_CUBE_TABLE_FILE),
                        g_bytes_new(table->data, table->len * sizeof(KlFloat4)));
    return self;
}
