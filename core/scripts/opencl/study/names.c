#include "scripts/opencl/study/study.h"

#include <string.h>

enum {
    TELLING_LETTERS = 4
};

/* "imgWidth_2D" becomes " img width 2 d ". */
static char *spell_out(const char *name)
{
    GString *words = g_string_new(" ");

    for (const char *at = name; *at; at++) {
        char last = at > name ? at[-1] : '_';

        if (*at == '_' || g_ascii_isdigit(*at) != g_ascii_isdigit(last) ||
            (g_ascii_isupper(*at) && (g_ascii_islower(last) || g_ascii_islower(at[1]))))
            g_string_append_c(words, ' ');
        if (*at != '_')
            g_string_append_c(words, g_ascii_tolower(*at));
    }
    return g_string_free(g_string_append_c(words, ' '), FALSE);
}

gboolean kl_cl_name_has(const char *name, const char *words)
{
    g_autofree char *spelt = spell_out(name);
    g_auto(GStrv) wanted = g_strsplit(words, " ", -1);

    for (char **word = wanted; *word; word++) {
        g_autofree char *whole = g_strconcat(" ", *word, " ", NULL);

        if (strstr(spelt, strlen(*word) >= TELLING_LETTERS ? *word : whole))
            return TRUE;
    }
    return FALSE;
}
