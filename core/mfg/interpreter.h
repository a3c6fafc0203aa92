/* Runs a pass with no driver and no C compiler. */
#pragma once

#include "mfg/program.h"

/* What a pass works on. */
typedef struct {
    const KlMfgProgram *program;
    KlWord *const *tensors; /* the memory of each, by its number */
    KlWord *slots;          /* only a setup pass writes them */
    /* Asked often, on the thread that runs the pass. Once it says so, the result is worthless. */
    gboolean (*should_stop)(const void *data);
    const void *data;
} KlMachine;

/* For each element of @area; for a setup pass, that is 1 x 1. Threads may run areas side by side.
 */
typedef void KlInterpreter(const KlMachine *machine, const KlPass *pass, KlRect area);

/* The same source, compiled for each instruction set. */
KlInterpreter kl_interpret_baseline, kl_interpret_avx2;
