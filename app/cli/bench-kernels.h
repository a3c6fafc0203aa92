/* The part of "bench" that is about single kernels, and their work-groups. */
#pragma once

#include "jobs/lap.h"

#include <json-glib/json-glib.h>

/* What was measured on one backend. */
typedef struct {
    KlLap usual;
    GArray *tries; /* with other work-groups; NULL if none were asked for */
} KlKernelReport;

void kl_kernel_report_clear(KlKernelReport *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlKernelReport, kl_kernel_report_clear)

/* Adds a try for each of @groups, an array of KlSize, that some kernel takes or refuses. The usual
 * lap must have its picture. */
gboolean kl_kernel_report_try_groups(KlKernelReport *self, KlDevice *device, KlImage *image,
                                     const KlRecipe *recipe, const GArray *groups,
                                     KlBenchOptions options, GError **error);

/* As members of the object that is open. */
void kl_kernel_report_add_json(const KlKernelReport *self, JsonBuilder *json);

/* Nothing, if there is no kernel. */
void kl_kernel_report_append_text(const KlKernelReport *self, const char *backend, GString *text);
