#include "base/text.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <locale.h>
#include <string.h>

/* A program in the build folder has them in the folder beside its own. */
static char *find_translations(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(program ? program : "/");
    g_autofree char *built = g_build_filename(home, "..", "po", NULL);

    return g_strdup(g_file_test(built, G_FILE_TEST_IS_DIR) ? built : KL_LOCALEDIR);
}

void kl_text_init(void)
{
    g_autofree char *translations = find_translations();

    setlocale(LC_ALL, "");
    setlocale(LC_NUMERIC, "C");
    bindtextdomain(GETTEXT_PACKAGE, translations);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
}

char *kl_text_from_number(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(text, sizeof text, "%.15g", value);
    if (g_ascii_strtod(text, NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    return g_strdup(text);
}

char *kl_text_shell_word(const char *word)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_./:=,+";

    if (*word && strspn(word, plain) == strlen(word))
        return g_strdup(word);
    if (g_utf8_validate(word, -1, NULL))
        return g_shell_quote(word);

    /* A file name need not be text, but a command on the clipboard must. */
    g_autofree char *escaped = g_strescape(word, NULL);
    GString *quoted = g_string_new(escaped);

    g_string_replace(quoted, "'", "\\'", 0);
    return g_string_free(g_string_append_c(g_string_prepend(quoted, "$'"), '\''), FALSE);
}

gboolean kl_text_check_not_utf16(const char *text, gsize size_bytes, GError **error)
{
    if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff") ||
        (size_bytes >= 4 && !text[0] != !text[1] && !text[0] == !text[2] && !text[1] == !text[3]))
        return kl_fail(error, KL_ERROR_FILE, _("The text is in UTF-16. Save it as UTF-8"));
    return TRUE;
}
