/* Completion and help: which words can stand at a place, from the glossary and from the text. */
#include "assist/glossary.h"
#include "assist/own-names.h"

#include <glib/gi18n-lib.h>
#include <string.h>

enum {
    MAX_USAGE_CHARACTERS = 80,
    MAX_OWN_NAMES = 200, /* that are offered at once */
};

typedef enum {
    NO_NAMES,
    NAMES_IN_SCOPE,
    NAMES_SET_FROM_OUTSIDE,
} OwnNames;

/* What can stand at a place. */
typedef struct {
    KlSpot spots;
    OwnNames own;
} Situation;

typedef struct {
    KlLanguage language;
    const char *text;
    const char *start, *end; /* of the word */
    gboolean is_whole;       /* or else only its beginning */
    GPtrArray *found;
} Query;

void kl_meaning_free(KlMeaning *self)
{
    g_free(self->name);
    g_free(self->usage);
    g_free(self->description);
    g_free(self);
}

static Situation situation_in_comment(const Query *query, KlPiece comment)
{
    const char *first = comment.start + strspn(comment.start, "#/ \t");
    KlPiece word = { KL_PIECE_NAME, first, first + strspn(first, KL_NAME_CHARACTERS) };
    int quotes = 0;

    if (query->start <= first)
        return (Situation){ KL_IN_COMMENT };

    const char *colon = memchr(first, ':', query->start - first);
    gboolean is_opencl = query->language == KL_LANGUAGE_OPENCL;

    for (const char *c = first; c < query->start; c++)
        quotes += *c == '"';
    if (quotes % 2)
        return (Situation){ 0 };
    if (colon && kl_piece_is(word, "kernlens"))
        return strchr(" \t:", query->start[-1]) ? (Situation){ KL_IN_HINT }
                                                : (Situation){ 0, NAMES_SET_FROM_OUTSIDE };
    if (!is_opencl || !kl_piece_is(word, "param bind"))
        return (Situation){ 0 };
    if (!colon)
        return (Situation){ 0, NAMES_SET_FROM_OUTSIDE };
    if (kl_piece_is(word, "bind"))
        return (Situation){ KL_IN_BIND, NAMES_SET_FROM_OUTSIDE };
    return (Situation){ colon + 1 + strspn(colon + 1, " \t") >= query->start ? KL_IN_PARAM : 0 };
}

static Situation find_situation(const Query *query)
{
    KlScanner scanner = kl_scanner_of(query->language, query->text);
    KlPiece last = { 0 };

    for (KlPiece piece = kl_scanner_next(&scanner); piece.start < query->start;
         piece = kl_scanner_next(&scanner))
        last = piece;
    if (last.kind == KL_PIECE_COMMENT && last.end >= query->start)
        return situation_in_comment(query, last);
    if (g_ascii_isdigit(*query->start) ||
        (last.kind == KL_PIECE_LITERAL && last.end >= query->start))
        return (Situation){ 0 };
    if (kl_piece_is(last, "."))
        return (Situation){ KL_IN_MEMBER };
    if (kl_piece_is(last, "@ #"))
        return (Situation){ KL_IN_MARKED };
    /* A new name is being made up. */
    if (!query->is_whole && query->language == KL_LANGUAGE_MFG && kl_piece_is(last, "let fn"))
        return (Situation){ 0 };
    return (Situation){ KL_IN_CODE | KL_IN_TYPE, NAMES_IN_SCOPE };
}

/* Whether @name fits, and no nearer meaning of it has been found. */
static gboolean is_wanted(const Query *query, const char *name, gsize length)
{
    gsize typed = query->end - query->start;

    if (query->is_whole ? length != typed || strncmp(name, query->start, typed) != 0
                        : length < typed || g_ascii_strncasecmp(name, query->start, typed) != 0)
        return FALSE;
    for (guint i = 0; i < query->found->len; i++) {
        const char *other = ((KlMeaning *)query->found->pdata[i])->name;

        if (strncmp(other, name, length) == 0 && !other[length])
            return FALSE;
    }
    return TRUE;
}

/* Takes the strings. */
static void add_meaning(Query *query, char *name, char *usage, char *description)
{
    KlMeaning *meaning = g_new(KlMeaning, 1);

    *meaning = (KlMeaning){ name, usage, description };
    g_ptr_array_add(query->found, meaning);
}

static char *quote_line(const char *line)
{
    const char *start = line + strspn(line, " \t");
    const char *end = start;

    for (int i = 0; i < MAX_USAGE_CHARACTERS && *end && *end != '\n'; i++)
        end = g_utf8_next_char(end);
    return g_strdup_printf("%.*s%s", (int)(end - start), start, *end && *end != '\n' ? "…" : "");
}

static void add_own_names(Query *query, OwnNames which)
{
    const char *place = query->is_whole ? query->end : query->start;
    gboolean in_scope = which == NAMES_IN_SCOPE;
    g_autoptr(GArray) names =
        kl_own_names_find(query->language, query->text, in_scope ? place : NULL);

    for (guint i = names->len; i-- > 0 && query->found->len < MAX_OWN_NAMES;) {
        const KlOwnName *name = &g_array_index(names, KlOwnName, i);
        gsize length = name->piece.end - name->piece.start;

        if ((in_scope || name->is_set) && is_wanted(query, name->piece.start, length))
            add_meaning(query, g_strndup(name->piece.start, length),
                        quote_line(name->piece.line_start),
                        g_strdup_printf(_("Defined on line %d"), name->piece.line));
    }
}

static void add_words(Query *query, KlSpot spots)
{
    const GArray *entries = kl_glossary_entries(query->language);

    for (guint i = 0; i < entries->len; i++) {
        const KlGlossaryEntry *entry = &g_array_index(entries, KlGlossaryEntry, i);
        const KlFamily *family = entry->family;

        if (!(family->spot & spots) || !is_wanted(query, entry->name, strlen(entry->name)))
            continue;

        GString *usage = g_string_new(family->usage ? family->usage : "$");

        g_string_replace(usage, "$", entry->name, 0);
        add_meaning(query, g_strdup(entry->name), g_string_free(usage, FALSE),
                    g_strdup(_(family->description)));
    }
}

static GPtrArray *answer(Query *query)
{
    Situation situation = find_situation(query);

    query->found = g_ptr_array_new_with_free_func((GDestroyNotify)kl_meaning_free);
    if (situation.own == NAMES_IN_SCOPE)
        add_own_names(query, situation.own);
    add_words(query, situation.spots);
    if (situation.own == NAMES_SET_FROM_OUTSIDE)
        add_own_names(query, situation.own);
    return query->found;
}

/* The one word with a hyphen is the role "in-place". */
static gboolean is_in_word(const char *text, const char *c)
{
    return g_ascii_isalnum(*c) || *c == '_' ||
           (*c == '-' && c - text >= 4 && strncmp(c - 4, ": in", 4) == 0);
}

static const char *start_of_word(const char *text, const char *end)
{
    while (end > text && is_in_word(text, end - 1))
        end--;
    return end;
}

static int compare_by_case(const void *a, const void *b, void *data)
{
    const Query *query = data;
    gsize typed = query->end - query->start;

    return (strncmp((*(KlMeaning *const *)a)->name, query->start, typed) != 0) -
           (strncmp((*(KlMeaning *const *)b)->name, query->start, typed) != 0);
}

GPtrArray *kl_assist_complete(KlLanguage language, const char *text, int cursor, int *start)
{
    Query query = { language, text, start_of_word(text, text + cursor), text + cursor };

    *start = (int)(query.start - text);
    g_ptr_array_sort_with_data(answer(&query), compare_by_case, &query);
    return query.found;
}

KlMeaning *kl_assist_explain(KlLanguage language, const char *text, int place)
{
    Query query = { language, text, start_of_word(text, text + place), text + place, TRUE };

    if (!is_in_word(text, query.end))
        return NULL;
    while (is_in_word(text, query.end))
        query.end++;

    g_autoptr(GPtrArray) found = answer(&query);

    return found->len > 0 ? g_ptr_array_steal_index(found, 0) : NULL;
}
