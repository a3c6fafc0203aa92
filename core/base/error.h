/* The one error domain of Kernlens. Messages are translated and name the thing and the cause. */
#pragma once

#include <glib.h>

#define KL_ERROR (kl_error_quark())

typedef enum {
    KL_ERROR_USAGE,     /* a name or value that the user typed is wrong */
    KL_ERROR_FILE,      /* a file is damaged or unsupported, or cannot be written */
    KL_ERROR_TOO_LARGE, /* beyond our limits, or beyond the host's memory */
    KL_ERROR_DEVICE,    /* OpenCL is missing or failed; the same work may succeed on the CPU */
    KL_ERROR_HELPER,    /* the helper process could not start, or died */
    KL_ERROR_PROGRAM,   /* a user's filter does not compile, or had to be stopped */
} KlError;

/* Codes of this domain survive the trip from the helper process to its client. */
GQuark kl_error_quark(void);

/* Sets @error and returns FALSE, so that a check reads `return kl_fail(...)`. */
#define kl_fail(error, code, ...) (g_set_error(error, KL_ERROR, code, __VA_ARGS__), FALSE)

gboolean kl_error_is_cancelled(const GError *error);
