/* What the editor asks about a text while it is typed. */
#include "assist/assist.h"
#include "fuzz.h"

enum {
    PLACES = 12
};

static void ask_at(KlLanguage language, const char *text, int place)
{
    int start = 0;
    g_autoptr(GPtrArray) meanings = kl_assist_complete(language, text, place, &start);
    g_autoptr(KlMeaning) meaning = kl_assist_explain(language, text, place);

    for (guint i = 0; i < meanings->len; i++) {
        const KlMeaning *each = meanings->pdata[i];

        g_assert_cmpint(g_ascii_strncasecmp(each->name, text + start, place - start), ==, 0);
        fuzz_check_text(each->usage);
    }
    if (meaning)
        fuzz_check_text(meaning->usage);
    while (place > 0 && text[place - 1] != '\n')
        place--;

    g_autofree char *indent = kl_assist_indent(language, text, place, 2);

    g_assert_cmpuint(strspn(indent, " \t"), ==, strlen(indent));
}

void fuzz_assist(GBytes *input)
{
    g_autofree char *bytes = fuzz_text(input, NULL);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    glong length = g_utf8_strlen(text, -1);

    for (int i = 0; i <= PLACES; i++) {
        int place = (int)(g_utf8_offset_to_pointer(text, length * i / PLACES) - text);

        ask_at(KL_LANGUAGE_MFG, text, place);
        ask_at(KL_LANGUAGE_OPENCL, text, place);
    }
}
