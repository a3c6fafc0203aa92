#include "digits/pen-file.h"

#include "base/error.h"
#include "base/file.h"
#include "digits/data-file.h"
#include "digits/number.h"

#include <glib/gi18n-lib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t"

/* A point in memory is several times the size of its text. */
#define MAX_TEXT_BYTES ((gsize)64 << 20)

enum {
    MAX_DRAWINGS = 500000,
    QUOTED_CHARACTERS = 20,
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, SPACES);
}

/* The word at @text, to show in a message. */
static char *quote(const char *text)
{
    return g_utf8_make_valid(text, MIN(strcspn(text, SPACES ";"), QUOTED_CHARACTERS));
}

static gboolean parse_number(const char **text, double *value)
{
    char *end = NULL;

    *value = g_ascii_strtod(*text, &end);
    if (end == *text)
        return FALSE;
    *text = end;
    return TRUE;
}

/* point = number "," number */
static gboolean parse_point(const char **text, double *x, double *y)
{
    if (!parse_number(text, x))
        return FALSE;
    *text = skip_spaces(*text);
    if (**text != ',')
        return FALSE;
    (*text)++;
    return parse_number(text, y) && (**text == '\0' || strchr(SPACES ";", **text));
}

/* strokes = { ";" | point } */
static gboolean parse_strokes(const char *text, KlStrokes *strokes, GError **error)
{
    gboolean starts_stroke = TRUE;

    for (text = skip_spaces(text); *text; text = skip_spaces(text)) {
        const char *start = text;
        double x = 0, y = 0;

        if (*text == ';') {
            starts_stroke = TRUE;
            text++;
            continue;
        }
        if (strokes->count == KL_STROKES_MAX_POINTS)
            return kl_fail(error, KL_ERROR_TOO_LARGE, _("The drawing has more than %d points"),
                           KL_STROKES_MAX_POINTS);
        if (!parse_point(&text, &x, &y) || !kl_strokes_add(strokes, x, y, starts_stroke)) {
            g_autofree char *word = quote(start);

            return kl_fail(error, KL_ERROR_FILE, _("“%s” is not a point, such as 0.5,0.25"), word);
        }
        starts_stroke = FALSE;
    }
    return TRUE;
}

/* line = [ label ] strokes
 * What comes before the first semicolon is a label unless it has a comma. */
static gboolean parse_line(KlPenFile *self, const char *text, GError **error)
{
    gsize head_bytes = strcspn(text, ";");
    char *label = NULL;

    if (self->drawings->len == MAX_DRAWINGS)
        return kl_fail(error, KL_ERROR_TOO_LARGE, _("There are more than %d drawings"),
                       MAX_DRAWINGS);
    if (head_bytes > 0 && !memchr(text, ',', head_bytes)) {
        gsize digits = strspn(text, "0123456789");

        if (digits > KL_MAX_PLACES || skip_spaces(text + digits) != text + head_bytes) {
            g_autofree char *head = g_utf8_make_valid(text, MIN(head_bytes, QUOTED_CHARACTERS));

            return kl_fail(error, KL_ERROR_FILE, _("“%s” is not a label, such as 7 or 42"), head);
        }
        label = g_strndup(text, digits);
        text += head_bytes;
    }

    KlStrokes *strokes = kl_strokes_new();

    g_ptr_array_add(self->drawings, strokes);
    g_ptr_array_add(self->labels, label);
    return parse_strokes(text, strokes, error);
}

/* Cuts @text up as it goes. A line ends with LF, CR LF or CR. */
static gboolean parse_lines(KlPenFile *self, char *text, GError **error)
{
    for (int number = 1; *text; number++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');

        *end = '\0';
        if (*skip_spaces(text) && !parse_line(self, skip_spaces(text), error)) {
            g_prefix_error(error, _("Line %d: "), number);
            return FALSE;
        }
        text = next;
    }
    return self->drawings->len > 0 || kl_fail(error, KL_ERROR_FILE, _("There are no drawings"));
}

KlPenFile *kl_pen_file_parse(GBytes *text, GError **error)
{
    gsize size_bytes = 0;
    const char *data = g_bytes_get_data(text, &size_bytes);
    g_autofree char *copy = g_strndup(size_bytes ? data : "", size_bytes);

    if (strlen(copy) < size_bytes) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("Not a text file of pen strokes in UTF-8"));
        return NULL;
    }

    g_autoptr(KlPenFile) self = g_new(KlPenFile, 1);
    gsize skipped = g_str_has_prefix(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

    self->drawings = g_ptr_array_new_with_free_func((GDestroyNotify)kl_strokes_free);
    self->labels = g_ptr_array_new_with_free_func(g_free);
    return parse_lines(self, copy + skipped, error) ? g_steal_pointer(&self) : NULL;
}

KlPenFile *kl_pen_file_load(const char *path, GError **error)
{
    g_autoptr(GBytes) text = kl_data_file_read(path, MAX_TEXT_BYTES, error);
    KlPenFile *self = text ? kl_pen_file_parse(text, error) : NULL;

    if (text && !self)
        kl_file_prefix_error(error, path);
    return self;
}

void kl_pen_file_free(KlPenFile *self)
{
    g_ptr_array_unref(self->drawings);
    g_ptr_array_unref(self->labels);
    g_free(self);
}
