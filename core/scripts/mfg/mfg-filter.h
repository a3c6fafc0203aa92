/* An MFG program as a filter.
 *
 *   mfg-filter.c   compiles it, and keeps what is made from it
 *   mfg-hints.c    describes it, from what the compiler proves and what its comments say
 *   mfg-plan.c     plans its jobs
 *   mfg-fusion.c   makes one filter of several formulas
 *   mfg-explain.c  says in words what the compiler did
 *   mfg-run.c      takes it through its tasks; see mfg-run.h */
#pragma once

#include "mfg/backends/native.h"
#include "mfg/backends/opencl.h"
#include "mfg/passes/facts.h"
#include "mfg/passes/passes.h"
#include "scripts/mfg/mfg-strings.h"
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

typedef struct {
    KlScript script;
    KlStrings *strings;
    const KlMfgProgram *program;
    KlMfgFacts facts; /* with the hints that stand */
    gboolean is_formula;
    int shown;             /* the tensor, or 0 */
    const char *last_pass; /* or NULL */
    GMutex lock;           /* for what follows, and for the arena once the filter is shared */
    GPtrArray *variants;
    GArray *pictures; /* of KlValue, for each tensor that is one; NULL until they are planned */
} KlMfgFilter;

/* Of a @program that is not written anywhere, which @arena holds. It takes that. */
const KlFilter *kl_mfg_filter_new(const KlMfgProgram *program, KlArena *arena);

/* That of kl_pass_name() which a user means by @name. */
const char *kl_mfg_find_pass(const char *name, GError **error);

/* As it was written. */
const KlMfgProgram *kl_mfg_filter_program(const KlFilter *filter);

/* Made at its first use, on any thread, and owned by @filter. The filter itself says which tensor
 * is shown, and unless @options does, which pass is the last. */
KlMfgVariant *kl_mfg_filter_variant(const KlFilter *filter, KlPassOptions options,
                                    KlCpuLevel level);

/* The one for the device of @job, and for a result in @format. */
KlMfgVariant *kl_mfg_job_variant(const KlJob *job, KlFormat format);

/* Compiling only sees that the pictures exist. This decodes them, and adds an error at the load()
 * of the first that fails. */
void kl_mfg_filter_check_pictures(const KlFilter *filter, KlDiagnostics *diagnostics);

/* Finds the facts, after kl_script_describe(). */
void kl_mfg_weigh_hints(KlMfgFilter *self, KlParam *params, KlDiagnostics *diagnostics);

/* What the halo hint says for @job, if it stands; else -1. */
int kl_mfg_job_halo(const KlJob *job);

/* Puts in @values those of @job, as the program must see them. */
void kl_mfg_job_values(const KlJob *job, KlValue values[KL_MAX_PARAMS]);

char *kl_mfg_explain(const KlScript *script);

KlPoint kl_mfg_origin(const KlJob *job, KlPoint shown);
void kl_mfg_plan(const KlJob *job, KlFilterPlan *plan);
gboolean kl_mfg_run(const KlJob *job, GError **error);
