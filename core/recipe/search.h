/* Finding a filter or a look by what the user types. */
#pragma once

#include "filter/filter.h"

/* From worst to best. */
typedef enum {
    KL_MATCH_NONE,
    KL_MATCH_SUMMARY,
    KL_MATCH_OTHER_WORD,
    KL_MATCH_NAME,
    KL_MATCH_WHOLE_TITLE,
} KlMatch;

/* What one thing is found by. */
typedef struct KlSearchTerms KlSearchTerms;

/* @name is an id or a file's name. */
KlSearchTerms *kl_search_terms_new(const char *title, const char *name, const char *other_words,
                                   const char *summary);

/* In the user's language; and its name and its other words in English too. */
KlSearchTerms *kl_search_terms_new_for_filter(const KlFilter *filter, const char *name);

void kl_search_terms_free(KlSearchTerms *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlSearchTerms, kl_search_terms_free)

/* Each word of @query must be found. Letter case, accents, British spelling, the width of
 * characters and the kind of kana make no difference. An empty one matches every name. */
KlMatch kl_search_terms_match(const KlSearchTerms *self, const char *query);
