/* What all stages of one compile share. The first error ends it with a long jump, so a stage keeps
 * nothing of its own that must be freed: it allocates from the arena. */
#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"

#include <setjmp.h>

typedef struct {
    const char *text;
    KlArena *arena;      /* lasts until the compile ends */
    GStringChunk *names; /* equal names are one pointer */
    KlDiagnostics *diagnostics;
    jmp_buf escape;
} KlContext;

#define kl_context_fail(self, span, ...)                                                           \
    (kl_diagnostics_add((self)->diagnostics, KL_SEVERITY_ERROR, (self)->text, span, __VA_ARGS__),  \
     longjmp((self)->escape, 1))
