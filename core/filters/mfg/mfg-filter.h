/* An MFG program as a filter. mfg-filter.c describes it, mfg-run.c takes it through its tasks,
 * mfg-kernel.c runs one kernel in slices, and mfg-show.c makes a picture of a tensor. */
#pragma once

#include "filters/script.h"
#include "mfg/ir/program.h"

/* The bundled filters, compiled for each instruction set. Each ends with a NULL id. */
extern const KlNativeFilter kl_native_filters_baseline[], kl_native_filters_avx2[];

/* These three make what they return at its first use, on any thread, and @filter owns it. */
const KlMfgProgram *kl_mfg_filter_program(const KlFilter *filter, int depth_bits);
const char *kl_mfg_filter_opencl(const KlFilter *filter, int depth_bits);

/* In 8 bits. */
const KlPixels *kl_mfg_filter_picture(const KlFilter *filter, const char *file, GError **error);

/* Compiling only sees that the pictures exist. This decodes them, and adds an error at the load()
 * of the first that fails. */
void kl_mfg_filter_check_pictures(const KlFilter *filter, KlDiagnostics *diagnostics);

/* One run of a program. */
typedef struct {
    const KlJob *job;
    const KlMfgProgram *program;
    KlWord *slots;
    KlWord **host;  /* each tensor's memory, where the host has it */
    cl_mem *device; /* on OpenCL; a table is sent at each launch instead */
    KlClProgram *built;
} KlMfgRun;

gboolean kl_mfg_run(const KlJob *job, GError **error);

/* Fills @area of the tensor of task number @index, and waits until that is done. */
gboolean kl_mfg_run_kernel(const KlMfgRun *run, int index, KlRect area, GError **error);

/* On the host, whatever the backend. */
gboolean kl_mfg_run_setup(const KlMfgRun *run, const KlTask *task, GError **error);

/* Fills the job's area with a picture of @tensor, whose @size elements are at @memory. */
gboolean kl_mfg_show_tensor(const KlJob *job, const KlMfgTensor *tensor, const KlWord *memory,
                            KlSize size, GError **error);
