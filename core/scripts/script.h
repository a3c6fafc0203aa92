/* Filters that are made from a source: MFG, plain OpenCL and ONNX. All of this may run on any
 * thread. */
#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
#include "filter/filter.h"

/* Loads no driver and decodes no picture, so the window may call it. Adds warnings and errors to
 * @diagnostics, and returns a new reference, or NULL if there was an error. The filter's id is the
 * source's path, and it keeps a copy of @source. */
const KlFilter *kl_script_compile(const KlFilterSource *source, KlDiagnostics *diagnostics);

/* The same, but fails with KL_ERROR_PROGRAM and the formatted diagnostics. */
const KlFilter *kl_script_compile_or_fail(const KlFilterSource *source, GError **error);

/* For the MFG filters that come with Kernlens, whose @text is known to be right. */
const KlFilter *kl_script_compile_bundled(const char *id, const char *text);

/* This and the next are not for models. Has the driver of @device compile the filter now, which its
 * first run would otherwise do. What the driver finds wrong goes to @diagnostics, and to @error as
 * KL_ERROR_PROGRAM. */
gboolean kl_script_build(const KlFilter *filter, KlDevice *device, KlDiagnostics *diagnostics,
                         GError **error);

/* The OpenCL C that the driver is given for an 8-bit image with alpha. Free with g_free(). */
char *kl_script_to_opencl(const KlFilter *filter);

/* What the compiler did, and what stood in its way; translated. Each heading has a line, and each
 * sentence below it an indented one. NULL if the filter is not MFG. Free with g_free(). */
char *kl_script_explain(const KlFilter *filter);

/* The names for KlFilterSource.shown_tensor. Owned by @filter; ends with NULL. */
const char *const *kl_script_tensor_names(const KlFilter *filter);

/* What follows is for the languages. */

typedef struct KlScript KlScript;
typedef struct KlHints KlHints;

typedef struct {
    gsize size_bytes; /* of the language's own struct, which starts with a KlScript */
    /* Fills in the language's part, and then calls kl_script_describe(). */
    gboolean (*compile)(KlScript *self, KlDiagnostics *diagnostics);
    void (*clear)(KlScript *self); /* also after a failed compile */
    gboolean (*build)(const KlScript *self, KlDevice *device, KlDiagnostics *diagnostics,
                      GError **error);
    char *(*to_opencl)(const KlScript *self);
    gboolean (*run)(const KlJob *job, GError **error); /* job->filter is the KlScript */
    char *(*explain)(const KlScript *self);            /* optional */
} KlScriptClass;

extern const KlScriptClass kl_script_class_mfg, kl_script_class_opencl, kl_script_class_onnx;

struct KlScript {
    KlFilter filter;
    const KlScriptClass *class;
    KlArena *arena;
    KlFilterSource *source;
    KlHints *hints;
    const char *const *tensor_names;
};

/* Completes self->filter from the "kernlens:" comments of the source. Without a @title, it is the
 * file's name. @params must last as long as @self does; lengths among them get their unit. */
gboolean kl_script_describe(KlScript *self, const char *title, KlParam *params, int n_params,
                            KlDiagnostics *diagnostics);

/* Value @component of parameter @param, as the program must see it: a length that a draft has
 * scaled is brought back into its range, and rounded if it is an integer. */
double kl_script_value(const KlJob *job, int param, int component);
