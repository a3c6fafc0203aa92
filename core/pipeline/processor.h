/* Filters whole images one after another, on the backend that the user chose.
 *
 * For auto, that is the CPU until enough work is left to repay starting a GPU, and the CPU again if
 * the GPU fails. A backend that was asked for by name never changes. One thread at a time. */
#pragma once

#include "pipeline/pipeline.h"

typedef struct KlProcessor KlProcessor;

KlProcessor *kl_processor_new(KlBackend backend, GError **error);
void kl_processor_free(KlProcessor *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlProcessor, kl_processor_free)

/* @remaining is how many more images will follow this one. */
KlImage *kl_processor_apply(KlProcessor *self, KlImage *image, const KlRecipe *recipe,
                            int remaining, const KlProgress *progress, GError **error);

/* What the user should be told about a change of device, once; or NULL. Free with g_free(). */
char *kl_processor_take_notice(KlProcessor *self);

/* Goes on with @device, which it takes. */
void kl_processor_use(KlProcessor *self, KlDevice *device);

/* The notice for work that moves to the CPU because of @cause. Free with g_free(). */
char *kl_fallback_notice(const GError *cause);
