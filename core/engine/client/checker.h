/* Asks an OpenCL driver, in a helper of its own, what it thinks of a filter, so that the editor can
 * keep the last good one in the picture meanwhile. Use it on the main thread. */
#pragma once

#include "scripts/script.h"

typedef struct KlChecker KlChecker;

/* @diagnostics has an error if @filter cannot be built, also where there is no driver or the driver
 * crashed or hung. The arguments last until it returns. */
typedef void (*KlCheckedFunc)(const KlFilter *filter, const KlDiagnostics *diagnostics, void *data);

KlChecker *kl_checker_new(KlCheckedFunc checked, void *data);
void kl_checker_free(KlChecker *self);

/* Checks on the device that @backend names, or else the best. Only the newest request is answered.
 */
void kl_checker_check(KlChecker *self, const KlFilter *filter, KlBackend backend);
