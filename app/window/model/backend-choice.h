/* Where the work runs. The property "backend" is what was chosen. "filters-fallback" and
 * "digits-fallback" say why the CPU has taken that work over since, and are NULL until it has.
 * Emits "notice", and "device-gone" if the remembered one is not found; both with a message. */
#pragma once

#include "compute/backend.h"

#include <glib-object.h>

#define KL_TYPE_BACKEND_CHOICE (kl_backend_choice_get_type())
G_DECLARE_FINAL_TYPE(KlBackendChoice, kl_backend_choice, KL, BACKEND_CHOICE, GObject)

typedef enum {
    KL_WORK_FILTERS,
    KL_WORK_DIGITS,
} KlWorkKind;

KlBackend kl_backend_choice_get(KlBackendChoice *self);

/* For this start only. */
void kl_backend_choice_set(KlBackendChoice *self, KlBackend backend);

/* For later starts too. A device is remembered by its name in @rows, which are as
 * kl_comparison_rows(), or NULL. */
void kl_backend_choice_choose(KlBackendChoice *self, KlBackend backend, const GArray *rows);

/* Takes the remembered one. An OpenCL device follows once a helper has found it. */
void kl_backend_choice_recall(KlBackendChoice *self);

/* A fault that the filters have met is spared the digits too. */
void kl_backend_choice_fall_back(KlBackendChoice *self, KlWorkKind work, const char *notice);
const char *kl_backend_choice_get_fallback(KlBackendChoice *self, KlWorkKind work);
