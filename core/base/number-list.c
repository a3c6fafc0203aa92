#include "base/number-list.h"

#include <math.h>
#include <string.h>

#define SEPARATORS "xX,;[]{}()\t\r\n"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Returns what follows it, or NULL. */
static const char *read_number(const char *text, double *number)
{
    char *end = NULL;

    *number = g_ascii_strtod(text, &end);
    if (end == text || !isfinite(*number))
        return NULL;
    return end + (g_ascii_tolower(*end) == 'f');
}

static const char *read_fraction(const char *text, double *number)
{
    const char *end = read_number(text, number);
    double divisor = 1;

    if (end && *skip_spaces(end) == '/')
        end = read_number(skip_spaces(end) + 1, &divisor);
    if (!end || divisor == 0 || (*end && *end != ' '))
        return NULL;
    *number = *number / divisor + 0.0; /* never minus zero */
    return isfinite(*number) ? end : NULL;
}

gboolean kl_number_list_parse(const char *text, KlData **list)
{
    /* Or strtod() would read 0x1 as one hexadecimal number. */
    g_autofree char *spaced = g_strdelimit(g_strdup(text), SEPARATORS, ' ');
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));

    for (const char *next = skip_spaces(spaced); *next; next = skip_spaces(next)) {
        double number = 0;

        next = read_fraction(next, &number);
        if (!next || numbers->len == KL_MAX_LIST_NUMBERS)
            return FALSE;
        g_array_append_val(numbers, number);
    }

    g_autoptr(GBytes) bytes = g_bytes_new(numbers->data, numbers->len * sizeof(double));

    *list = numbers->len > 0 ? kl_data_new(bytes, "") : NULL;
    return TRUE;
}

const double *kl_number_list_from_data(const KlData *list, int *count)
{
    *count = list ? (int)(g_bytes_get_size(list->bytes) / sizeof(double)) : 0;
    return list ? g_bytes_get_data(list->bytes, NULL) : NULL;
}
