/* An MFG program as a filter.
 *
 *   mfg-filter.c   compiles it, and keeps what is made from it
 *   mfg-hints.c    describes it, from what the compiler proves and what its comments say
 *   mfg-explain.c  says in words what the compiler did
 *   mfg-run.c      takes it through its tasks; see mfg-run.h */
#pragma once

#include "mfg/backends/native.h"
#include "mfg/backends/opencl.h"
#include "mfg/passes/passes.h"
#include "scripts/script.h"

/* The program after the passes, for one kind of device and of image. */
typedef struct {
    KlPassOptions options;
    KlCpuLevel level;
    const KlMfgProgram *program;
    guint32 *dependencies; /* of each task, on the parameters */

    const char *opencl;
    KlMfgLaunch **launches; /* for each task, or NULL */

    KlNative *(*natives)[2]; /* for each task, by KL_CODE_ANYWHERE and KL_CODE_INTERIOR, or NULL */
    int *millions_met; /* atomic; for each task, its operations so far, until it is compiled */
} KlMfgVariant;

/* That of kl_pass_name() which a user means by @name. */
const char *kl_mfg_find_pass(const char *name, GError **error);

/* As it was written. */
const KlMfgProgram *kl_mfg_filter_program(const KlFilter *filter);

/* These two make what they return at its first use, on any thread, and @filter owns it. The filter
 * itself says which tensor is shown, and unless @options does, which pass is the last. */
KlMfgVariant *kl_mfg_filter_variant(const KlFilter *filter, KlPassOptions options,
                                    KlCpuLevel level);

/* In 8 bits. */
const KlPixels *kl_mfg_filter_picture(const KlFilter *filter, const char *file, GError **error);

/* Compiling only sees that the pictures exist. This decodes them, and adds an error at the load()
 * of the first that fails. */
void kl_mfg_filter_check_pictures(const KlFilter *filter, KlDiagnostics *diagnostics);

/* After kl_script_describe(), whose word on the same things this replaces. */
void kl_mfg_weigh_hints(KlScript *script, KlParam *params, KlDiagnostics *diagnostics);

/* What the halo hint says for @job, if it stands; else -1. */
int kl_mfg_job_halo(const KlJob *job);

/* Puts in @values those of @job, as the program must see them. */
void kl_mfg_job_values(const KlJob *job, double values[KL_MAX_VALUES]);

char *kl_mfg_explain(const KlScript *script);

gboolean kl_mfg_run(const KlJob *job, GError **error);
