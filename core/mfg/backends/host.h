/* Runs a task with no driver and no C compiler. */
#pragma once

#include "mfg/ir/program.h"

/* What a task works on. */
typedef struct {
    const KlMfgProgram *program;
    KlWord *const *tensors; /* the memory of each, by its number */
    KlWord *slots;          /* only a setup task writes them */
    /* Asked often, on the thread that runs the task. Once it says so, the result is worthless. */
    gboolean (*should_stop)(const void *data);
    const void *data;
} KlMachine;

/* For each element of @area; for a setup task, that is 1 x 1. Threads may run areas side by side.
 */
typedef void KlInterpreter(const KlMachine *machine, const KlTask *task, KlRect area);

/* The same source, compiled for each instruction set. */
KlInterpreter kl_interpret_baseline, kl_interpret_avx2;
