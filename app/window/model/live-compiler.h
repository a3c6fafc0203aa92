/* Compiles a text that keeps changing: off the main thread, and only the newest version. */
#pragma once

#include "compute/backend.h"
#include "scripts/script.h"

typedef struct KlLiveCompiler KlLiveCompiler;

/* @filter is NULL if there is an error. The arguments last until it returns. */
typedef void (*KlCompiledFunc)(const KlFilter *filter, const KlDiagnostics *diagnostics,
                               void *data);

KlLiveCompiler *kl_live_compiler_new(KlCompiledFunc compiled, void *data);
void kl_live_compiler_free(KlLiveCompiler *self);

/* Compiles a copy of @source after @delay_ms; an earlier request is never answered. A .cl filter
 * must also pass the driver that @backend names. */
void kl_live_compiler_request(KlLiveCompiler *self, const KlFilterSource *source, KlBackend backend,
                              guint delay_ms);

/* Whether an answer is due. */
gboolean kl_live_compiler_is_busy(const KlLiveCompiler *self);
