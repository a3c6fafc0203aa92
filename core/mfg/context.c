#include "mfg/context.h"

#include <string.h>

gboolean kl_context_attempt(KlContext *self, void (*work)(void *data), void *data)
{
    jmp_buf *outer = self->escape;
    jmp_buf escape;

    self->escape = &escape;
    if (setjmp(escape) == 0) {
        work(data);
        self->escape = outer;
        return TRUE;
    }
    self->escape = outer;
    if (self->stopped && outer)
        kl_context_abandon(self);
    return FALSE;
}

void kl_context_abandon(KlContext *self)
{
    g_assert(self->n_mistakes > 0);
    longjmp(*self->escape, 1);
}

void kl_context_report(KlContext *self, KlSpan span, const char *format, ...)
{
    KlMistake *place = self->mistakes;
    KlMistake *end = self->mistakes + self->n_mistakes;
    va_list args;

    while (place < end && place->span.start < span.start)
        place++;
    /* A function's mistake is met again wherever that is inlined. */
    if (place < end && place->span.start == span.start)
        return;
    memmove(place + 1, place, (end - place) * sizeof *place);
    va_start(args, format);
    *place = (KlMistake){ span, kl_arena_take(self->arena, g_strdup_vprintf(format, args)) };
    va_end(args);
    if (++self->n_mistakes == KL_MFG_MAX_ERRORS) {
        self->stopped = TRUE;
        kl_context_abandon(self);
    }
}

void kl_context_keep_first_of_lines(KlContext *self)
{
    int kept = 0;
    int line_end = -1;

    for (int i = 0; i < self->n_mistakes; i++) {
        int start = self->mistakes[i].span.start;

        if (start <= line_end)
            continue;
        line_end = start + (int)strcspn(self->text + start, "\n");
        self->mistakes[kept++] = self->mistakes[i];
    }
    self->n_mistakes = kept;
}
