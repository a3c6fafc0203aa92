/* What the comments of a filter say about it: a summary, and lines such as
 * "kernlens: halo=radius*2 pixels=radius alpha=kept". */
#pragma once

#include "scripts/script.h"

typedef struct KlHalo KlHalo;

struct KlHints {
    const char *summary;  /* or NULL */
    const KlHalo *halo;   /* NULL if it may read the whole image */
    gboolean has_drafts;  /* there is a halo hint, if only halo=all */
    gboolean has_lengths; /* there is a pixels hint */
    gboolean keeps_alpha;
    gboolean moves_points;
    gboolean averages;
    const char *start, *sample, *words; /* as in a KlFilter */
    KlSpan halo_span, alpha_span;       /* of the hints' values */
    KlCategory category;
};

/* Gives the lengths among @params their unit. The result belongs to @arena; NULL after an error. */
KlHints *kl_hints_read(const KlFilterSource *source, KlParam *params, int n_params, KlArena *arena,
                       KlDiagnostics *diagnostics);

/* In pixels, for the values of @job; never more than it takes to cover the input. */
int kl_halo_for_job(const KlHalo *self, const KlJob *job);

/* If the text of a comment, after its marker, starts with @word in any letter case: what follows,
 * without leading spaces. Else NULL. */
const char *kl_comment_after_word(const char *comment, const char *word);

/* Takes the lines with hints out of the text of @source. They are promises about that text, and
 * would spoil the picture once it is changed. */
void kl_hints_remove(KlFilterSource *source);
