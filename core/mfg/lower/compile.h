/* From text to a program, just as it was written: every pass is still to come. */
#pragma once

#include "base/diagnostic.h"
#include "mfg/ir/program.h"

typedef struct {
    /* The text for $@id, which must outlive the program; or NULL. Optional. */
    const char *(*find_text)(const char *id, void *data);
    /* Whether load() can have the file @name. Without this, it can have none. */
    gboolean (*find_file)(const char *name, void *data, GError **error);
    void *data;
} KlMfgOptions;

/* @text is UTF-8, with \n between its lines. The program lives in @arena. Adds warnings to
 * @diagnostics, and then the errors in the order of the text. Returns NULL if there are any. */
KlMfgProgram *kl_mfg_compile(const char *text, const KlMfgOptions *options, KlArena *arena,
                             KlDiagnostics *diagnostics);
