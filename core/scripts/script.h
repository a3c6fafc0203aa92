/* Filters that are made from a source: MFG, plain OpenCL, ONNX and .cube. All of this may run on
 * any thread. */
#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
#include "scripts/source.h"

/* Whether @filter is made from text that a user could edit. */
static inline gboolean kl_filter_has_code(const KlFilter *filter)
{
    return filter->source && filter->source->language <= KL_LANGUAGE_OPENCL;
}

/* Whether it is a user's native code, which can do all that the user can. */
static inline gboolean kl_filter_is_native(const KlFilter *filter)
{
    return filter->source && filter->source->language == KL_LANGUAGE_OPENCL;
}

/* Whether it is from a user's file, wherever that is. Its id is then the file's path. */
gboolean kl_filter_is_users(const KlFilter *filter);

/* Loads no driver and decodes no picture, so the window may call it. Adds warnings and errors to
 * @diagnostics, and returns a new reference, or NULL if there was an error. The filter's id is the
 * source's path, and it keeps a copy of @source. */
const KlFilter *kl_script_compile(const KlFilterSource *source, KlDiagnostics *diagnostics);

/* The same, but fails with KL_ERROR_PROGRAM and the formatted diagnostics. */
const KlFilter *kl_script_compile_or_fail(const KlFilterSource *source, GError **error);

/* For the MFG filters that come with Kernlens, whose @text is known to be right. */
const KlFilter *kl_script_compile_bundled(const char *id, const char *text);

/* This and the next are only for filters with code. Has the driver of @device compile the filter
 * now, which its first run would otherwise do. What the driver finds wrong goes to @diagnostics,
 * and to @error as KL_ERROR_PROGRAM. */
gboolean kl_script_build(const KlFilter *filter, KlDevice *device, KlDiagnostics *diagnostics,
                         GError **error);

/* The OpenCL C that the driver is given for an 8-bit image with alpha. Free with g_free(). */
char *kl_script_to_opencl(const KlFilter *filter);

/* What the compiler did, and what stood in its way; translated. Each heading has a line, and each
 * sentence below it an indented one. NULL if the filter is not MFG. Free with g_free(). */
char *kl_script_explain(const KlFilter *filter);

/* Of its intermediate tensors. Owned by @filter; ends with NULL. */
const char *const *kl_script_tensor_names(const KlFilter *filter);

/* A new filter that shows the tensor @name, one of those, instead of the result of @filter. */
const KlFilter *kl_script_show_tensor(const KlFilter *filter, const char *name);

/* That name, or NULL for any other filter. */
const char *kl_script_shown_tensor(const KlFilter *filter);

/* Whether @filter is a model that gives one probability for each pixel of a colour picture. */
gboolean kl_filter_finds_subject(const KlFilter *filter);

/* For what others keep with a filter until it is freed. */
GData **kl_script_belongings(const KlFilter *filter);

/* What follows is for the languages. */

/* A script may be slow enough to need drafts of a quarter of the view's resolution. */
#define KL_SCRIPT_DRAFT 0.25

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
    void (*plan)(const KlJob *job, KlFilterPlan *plan); /* job->filter is the KlScript */
    gboolean (*run)(const KlJob *job, GError **error);
    char *(*explain)(const KlScript *self); /* optional */
} KlScriptClass;

extern const KlScriptClass kl_script_class_mfg, kl_script_class_opencl, kl_script_class_onnx,
    kl_script_class_cube;

struct KlScript {
    KlFilter filter;
    const KlScriptClass *class;
    KlArena *arena;
    KlFilterSource *source;
    KlHints *hints;
    const char *const *tensor_names;
    const char *shown_tensor; /* or NULL */
    gboolean is_bundled;
    GData *belongings;
};

/* An empty script of @class, which keeps a copy of @source. */
KlScript *kl_script_new(const KlScriptClass *class, const KlFilterSource *source);

/* Completes self->filter from the "kernlens:" comments of the source. Without a @title, it is the
 * file's name. @params must last as long as @self does; lengths among them get their unit. */
gboolean kl_script_describe(KlScript *self, const char *title, KlParam *params, int n_params,
                            KlDiagnostics *diagnostics);

/* Plans what its hints say. */
void kl_script_plan_by_hints(const KlJob *job, KlFilterPlan *plan);

/* Value @component of parameter @param, as the program must see it: a length that a draft has
 * scaled is brought back into its range, and rounded if it is an integer. */
double kl_script_value(const KlJob *job, int param, int component);
