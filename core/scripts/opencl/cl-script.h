/* A filter in plain OpenCL C: what its parts share. docs/opencl-filters.md is the reference. */
#pragma once

#include "scripts/opencl/cl-tokens.h"
#include "scripts/script.h"

/* Source, destination, width and height. */
#define KL_CL_FIXED_ARGS 4

/* The groups of a kernel that has local memory but names no size: on a 2-D grid, and on a 1-D one.
 */
#define KL_CL_LOCAL_GROUP_SIDE 16
#define KL_CL_LOCAL_GROUP_ITEMS 64

/* kernels/layouts/convert.cl repeats these numbers. */
typedef enum {
    KL_CL_RGB8,
    KL_CL_RGBA8,
    KL_CL_RGBA16, /* only of images */
    KL_CL_FLOAT,
} KlClLayout;

typedef struct {
    const char *name;
    int size_bytes;
    gboolean is_float, is_signed;
} KlClScalar;

typedef struct {
    const KlClScalar *type;
    int param; /* -1 for the width and the height */
} KlClScalarArg;

typedef struct {
    const char *name;
    KlSpan span;
    KlClLayout src, dst;
    KlClScalarArg scalars[2 + KL_MAX_PARAMS]; /* the arguments after the two buffers */
    int n_scalars;
    gboolean has_local_memory;
    gboolean flat; /* its grid is 1-D */
} KlClPass;

typedef struct {
    KlScript script;
    GStringChunk *strings;
    KlParam params[KL_MAX_PARAMS];
    KlSpan param_spans[KL_MAX_PARAMS];
    int n_params;
    GArray *passes;     /* KlClPass */
    gboolean sees_grid; /* it could tell if a pass were launched in parts */
} KlClScript;

static inline const KlClPass *kl_cl_script_pass(const KlClScript *self, guint index)
{
    return &g_array_index(self->passes, KlClPass, index);
}

/* Adds an error about @span of the script's text, and is FALSE. */
#define kl_cl_script_fail(self, diagnostics, span, ...)                                            \
    (kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, (self)->script.source->text, span,         \
                        __VA_ARGS__),                                                              \
     FALSE)

/* Fills in the parameters from the "// param" lines among @comments. */
gboolean kl_cl_script_read_params(KlClScript *self, const GArray *comments,
                                  KlDiagnostics *diagnostics);

/* Then fills in the passes. @tokens are from kl_cl_preprocess(). */
gboolean kl_cl_script_read_passes(KlClScript *self, const KlClToken *tokens,
                                  KlDiagnostics *diagnostics);

/* Adds the errors in a driver's @log of building @text; always at least one. */
void kl_cl_log_to_diagnostics(const char *log, const char *text, KlDiagnostics *diagnostics);

/* The rows of the input that job->area depends on. */
KlRect kl_cl_script_input_rect(const KlJob *job);

/* The script, and for each pass a stand-in that takes a band of rows for the whole image. Its name
 * starts with KL_CL_BAND_PREFIX, and its last two arguments are KlClPassRun.missing_bytes. */
KlClProgram *kl_cl_script_build_for_bands(const KlClScript *self, KlCl *cl, GError **error);

#define KL_CL_BAND_PREFIX "kl_band_"

/* Runs the passes of job->filter, which @program was built from. */
gboolean kl_cl_script_run_passes(const KlJob *job, KlClProgram *program, GError **error);

/* What one pass works on. */
typedef struct {
    const KlJob *job;
    KlClProgram *program;
    const KlClPass *pass;
    const char *kernel; /* the pass's name, or that of its stand-in for bands */
    cl_mem src, dst;
    KlSize size;                  /* of the whole image */
    const cl_long *missing_bytes; /* for a band: how much @src and @dst lack above it; else NULL */
    int top, bottom;              /* only the rows from @top, and before @bottom, are wanted */
} KlClPassRun;

/* Launches the pass and waits for it. */
gboolean kl_cl_script_launch(const KlClPassRun *run, GError **error);
