/* What all stages of one compile share. An error ends the innermost attempt with a long jump, so a
 * stage keeps nothing of its own that must be freed: it allocates from the arena.
 *
 * The compile goes on after that attempt, to find other errors. Whatever depends on the part that
 * failed is abandoned without a word, so that one mistake has one message. */
#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
#include "mfg/limits.h"

#include <setjmp.h>

typedef struct {
    KlSpan span;
    const char *message;
} KlMistake;

typedef struct {
    const char *text;
    KlArena *arena;             /* lasts until the compile ends */
    GStringChunk *names;        /* equal names are one pointer */
    KlDiagnostics *diagnostics; /* gets warnings at once, and the mistakes at the end */
    GHashTable *excused;        /* names that need no message, or no more, if they are unknown */
    KlMistake mistakes[KL_MFG_MAX_ERRORS]; /* in the order of the text */
    int n_mistakes;
    gboolean stopped;
    jmp_buf *escape;
} KlContext;

/* Returns whether @work came to its end. */
gboolean kl_context_attempt(KlContext *self, void (*work)(void *data), void *data);

/* Notes an error, unless its place has one. Returns, unless there are now too many. */
void kl_context_report(KlContext *self, KlSpan span, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Ends the attempt, because of an error that has been reported. */
G_GNUC_NORETURN void kl_context_abandon(KlContext *self);

#define kl_context_fail(self, span, ...)                                                           \
    (kl_context_report(self, span, __VA_ARGS__), kl_context_abandon(self))

/* Ends every attempt. It is for a limit, which all that follows would meet again. */
#define kl_context_stop(self, span, ...)                                                           \
    ((self)->stopped = TRUE, kl_context_fail(self, span, __VA_ARGS__))

/* Drops each error so far that has another to its left on its line. */
void kl_context_keep_first_of_lines(KlContext *self);
