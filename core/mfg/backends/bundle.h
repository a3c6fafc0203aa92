/* What the build has made of the bundled filters, so that no start has to; see bundle-main.c. */
#pragma once

#include "mfg/backends/kernel-spec.h"
#include "mfg/passes/facts.h"

typedef struct {
    const char *id, *text;
    KlMfgFacts facts;
} KlBundledFilter;

typedef struct {
    const char *name; /* of its spec */
    KlNativeKernel *kernel;
} KlBundledKernel;

/* Ends with a NULL id. */
extern const KlBundledFilter kl_bundled_filters[];

/* Sorted by name. */
extern const KlBundledKernel kl_bundled_kernels[];
extern const int kl_n_bundled_kernels;
