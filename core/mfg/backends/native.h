/* Native code for kernels. The build has generated that of the bundled filters. Any other comes
 * from the same generator, in a module that is loaded on first need, on threads of its own. Code is
 * shared by all kernels that are alike, so an edit compiles only what it has changed. Any thread
 * may call. */
#pragma once

#include "mfg/backends/kernel-spec.h"

#define KL_GENERATOR_FILE "kernlens-native.so"

typedef struct KlNative KlNative;

/* Takes @spec. It compiles nothing yet. */
KlNative *kl_native_get(GBytes *spec);
void kl_native_release(KlNative *self);

const KlKernelSpec *kl_native_spec(const KlNative *self);

/* Has it compiled, unless that is done or under way. */
void kl_native_start(KlNative *self);

/* After kl_native_start(): until that has succeeded or failed, or the atomic @stop is set. */
void kl_native_wait(KlNative *self, const int *stop);

/* NULL until it is ready; or for ever, if the module is missing or KERNLENS_NATIVE is 0. */
KlNativeKernel *kl_native_kernel(const KlNative *self);
