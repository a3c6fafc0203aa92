/* How the arguments of a .cl filter were understood, and how to say otherwise. No driver is loaded.
 */
#pragma once

#include "scripts/script.h"

typedef struct {
    const char *kernel;
    const char *name; /* of an argument; NULL for the kernel's grid */
    char *role;       /* as a bind line would have it: "source gray 0..255" */
    char *meaning;    /* for people; translated */
    GStrv choices;    /* other roles that it could well have */
    gboolean is_stated;
} KlClReading;

/* An array of KlClReading for the kernels that run with @values, or with NULL by default. The names
 * belong to @filter. */
GArray *kl_cl_filter_readings(const KlFilter *filter, const KlValue *values);

/* @text with a bind line that gives @subject the @role, in the place of any that it had. With an
 * empty @role, it has none. The subject is NAME, KERNEL.NAME or KERNEL. Free with g_free(). */
char *kl_cl_text_bind(const char *text, const char *subject, const char *role);
