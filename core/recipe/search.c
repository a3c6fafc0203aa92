#include "recipe/search.h"

#include "scripts/script.h"

#include <glib/gi18n-lib.h>

enum {
    FIRST_HIRAGANA = 0x3041,
    LAST_HIRAGANA = 0x3096,
    FIRST_KATAKANA = 0x30a1,
};

/* All are folded. After the title, each holds the one before it too. */
struct KlSearchTerms {
    char *title, *names, *words, *all;
};

static char *fold(const char *text)
{
    g_autofree char *lower = g_utf8_casefold(text, -1);
    g_autofree char *plain = g_strstrip(g_utf8_normalize(lower, -1, G_NORMALIZE_NFKC));
    GString *folded = g_string_new(NULL);

    for (const char *at = plain; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);

        if (letter >= FIRST_HIRAGANA && letter <= LAST_HIRAGANA)
            letter += FIRST_KATAKANA - FIRST_HIRAGANA;
        g_string_append_unichar(folded, letter);
    }
    return g_string_free(folded, FALSE);
}

/* @before, and then @text in both spellings, so that half a word is found too. */
static char *extend(const char *before, const char *text)
{
    g_autofree char *folded = fold(text);
    g_autoptr(GString) british = g_string_new(folded);

    g_string_replace(british, "color", "colour", 0);
    g_string_replace(british, "gray", "grey", 0);
    g_string_replace(british, "ize", "ise", 0);
    return g_strjoin(" ", before, folded, british->str, NULL);
}

KlSearchTerms *kl_search_terms_new(const char *title, const char *name, const char *other_words,
                                   const char *summary)
{
    KlSearchTerms *self = g_new(KlSearchTerms, 1);
    g_autofree char *names = g_strjoin(" ", title, name, NULL);

    self->title = fold(title);
    self->names = extend("", names);
    self->words = extend(self->names, other_words);
    self->all = extend(self->words, summary);
    return self;
}

KlSearchTerms *kl_search_terms_new_for_filter(const KlFilter *filter, const char *name)
{
    if (kl_filter_is_users(filter))
        return kl_search_terms_new(filter->title, name, filter->words ? filter->words : "",
                                   filter->summary);

    g_autofree char *words =
        g_strjoin(" ", filter->title, filter->words ? _(filter->words) : "", filter->words, NULL);
    g_autofree char *summary = g_strjoin(" ", _(filter->summary), kl_category_id(filter->category),
                                         kl_category_title(filter->category), NULL);

    return kl_search_terms_new(_(filter->title), name, words, summary);
}

void kl_search_terms_free(KlSearchTerms *self)
{
    g_free(self->title);
    g_free(self->names);
    g_free(self->words);
    g_free(self->all);
    g_free(self);
}

/* By the starts of words; but some languages put no spaces between theirs. */
static gboolean has_words(const char *text, const char *query)
{
    g_auto(GStrv) words = g_strsplit(query, " ", -1);

    for (char **word = words; *word; word++) {
        if (!g_str_match_string(*word, text, TRUE) &&
            (g_str_is_ascii(*word) || !strstr(text, *word)))
            return FALSE;
    }
    return TRUE;
}

KlMatch kl_search_terms_match(const KlSearchTerms *self, const char *query)
{
    g_autofree char *folded = fold(query);

    if (g_str_equal(folded, self->title))
        return KL_MATCH_WHOLE_TITLE;
    if (has_words(self->names, folded))
        return KL_MATCH_NAME;
    if (has_words(self->words, folded))
        return KL_MATCH_OTHER_WORD;
    return has_words(self->all, folded) ? KL_MATCH_SUMMARY : KL_MATCH_NONE;
}
