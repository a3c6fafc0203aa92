/* What is wrong with a user's program, and where. */
#pragma once

#include <glib.h>

/* A piece of a program's text, in bytes. */
typedef struct {
    int start, end;
} KlSpan;

typedef enum {
    KL_SEVERITY_ERROR,
    KL_SEVERITY_WARNING,
} KlSeverity;

typedef struct {
    KlSeverity severity;
    int line, column; /* from 1, in characters */
    int length;       /* in characters, within the line; at least 1 */
    char *message;    /* translated, and on one line */
} KlDiagnostic;

/* An array of KlDiagnostic, which frees their messages. */
typedef GArray KlDiagnostics;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlDiagnostics, g_array_unref)

KlDiagnostics *kl_diagnostics_new(void);

/* About @span of @text, which is UTF-8 with \n between its lines. */
void kl_diagnostics_add(KlDiagnostics *self, KlSeverity severity, const char *text, KlSpan span,
                        const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Adds a copy of each of @others. */
void kl_diagnostics_append(KlDiagnostics *self, const KlDiagnostics *others);

/* NULL if there are only warnings. */
const KlDiagnostic *kl_diagnostics_first_error(const KlDiagnostics *self);

/* Each as "PATH:LINE:COLUMN: error: MESSAGE", then its line of @text and a caret. The last line has
 * no line break. Free with g_free(). */
char *kl_diagnostics_format(const KlDiagnostics *self, const char *path, const char *text);
