/* Reads a driver's build log. These all mean line 3 of the user's text:
 *
 *   error: /tmp/x.cl:3:5: MESSAGE                PoCL
 *   error: /tmp/x.cl:3:5 <Spelling=…>: MESSAGE   PoCL, in a macro
 *   <kernel>:3:5: error: MESSAGE                 NVIDIA; AMD, Intel and Mesa with other names
 *   "/tmp/x.cl", line 3: error: MESSAGE          AMD's older compiler
 */
#include "scripts/opencl/cl-script.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define SEVERITY "(?:fatal |catastrophic )?error"
#define PLACE "(?<file>.*?):(?<line>\\d+):(?<column>\\d+)"
#define LOCATED_ERROR                                                                              \
    "^(?:" SEVERITY ": " PLACE "(?: <Spelling=.*?>)?|" PLACE ": " SEVERITY                         \
    "|\"(?<file>.*)\", line (?<line>\\d+): " SEVERITY "): (?<message>.*)"
/* A function that is declared and never defined is found by the linker, which knows no lines. */
#define MISSING_FUNCTION "(?:symbol|extern function|reference to):? ['`\"]?(\\w+)"

enum {
    MAX_ERRORS = 20,
    MAX_MESSAGE_CHARACTERS = 400,
};

static int number_of(const GMatchInfo *match, const char *group)
{
    g_autofree char *digits = g_match_info_fetch_named(match, group);

    return digits ? (int)MIN(g_ascii_strtoull(digits, NULL, 10), G_MAXINT) : 0;
}

/* The word at a place. Drivers count columns in bytes; with none, it is the line's first word. */
static KlSpan span_at(const char *text, int line, int column)
{
    const char *start = text;

    for (; line > 1 && strchr(start, '\n') && strchr(start, '\n')[1]; line--)
        start = strchr(start, '\n') + 1;
    start += column ? MIN((gsize)column - 1, strcspn(start, "\n")) : strspn(start, " \t");
    while ((*start & 0xc0) == 0x80)
        start--;

    int offset = (int)(start - text);

    return (KlSpan){ offset,
                     offset + (int)strspn(start, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_") };
}

static KlSpan span_of_missing_function(const char *log, const char *text)
{
    g_autoptr(GRegex) missing = g_regex_new(MISSING_FUNCTION, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(missing, log, 0, &match))
        return (KlSpan){ 0 };

    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(GArray) tokens = kl_cl_tokenize(text, strings);

    for (guint i = 0; i < tokens->len; i++) {
        if (kl_cl_token_is(&g_array_index(tokens, KlClToken, i), name))
            return g_array_index(tokens, KlClToken, i).span;
    }
    return (KlSpan){ 0 };
}

static void add_whole_log(const char *log, const char *text, KlDiagnostics *diagnostics)
{
    g_autofree char *start =
        g_utf8_substring(log, 0, MIN(g_utf8_strlen(log, -1), MAX_MESSAGE_CHARACTERS));
    const char *message = g_strstrip(g_strdelimit(start, "\r\n\t", ' '));

    kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, text, span_of_missing_function(log, text),
                       "%s", *message ? message : _("The driver refused this, and gave no reason"));
}

void kl_cl_log_to_diagnostics(const char *log, const char *text, KlDiagnostics *diagnostics)
{
    g_autoptr(GRegex) located = g_regex_new(LOCATED_ERROR, G_REGEX_DUPNAMES, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(log, -1); /* drivers quote the text by the byte */
    g_auto(GStrv) lines = g_strsplit(valid, "\n", -1);
    int count = 0;

    for (char **line = lines; *line && count < MAX_ERRORS; line++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (!g_regex_match(located, *line, 0, &match))
            continue;

        g_autofree char *file = g_match_info_fetch_named(match, "file");
        g_autofree char *message = g_match_info_fetch_named(match, "message");
        KlSpan span = { 0 };

        if (!g_str_has_suffix(file, ".h")) /* a line of the driver's own header is not the user's */
            span = span_at(text, number_of(match, "line"), number_of(match, "column"));
        kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, text, span, "%s", g_strstrip(message));
        count++;
    }
    if (count == 0)
        add_whole_log(valid, text, diagnostics);
}
