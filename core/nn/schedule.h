/* The shape of every value of a model for given inputs, and the steps that are left to run. No
 * memory is set aside yet. */
#pragma once

#include "nn/plan.h"
#include "nn/step.h"

typedef struct KlSchedule {
    KlModel *model;
    GPtrArray *tensors;   /* for each value: a constant, a placeholder, or NULL if it is unused */
    GPtrArray *steps;     /* KlNnStep, in order */
    GPtrArray *own_nodes; /* of the steps that were replaced */
    gsize folded_bytes;
} KlSchedule;

/* @device may be NULL, to learn only whether the shapes fit. For @batch, see KlPlanOptions. */
KlSchedule *kl_schedule_new(KlModel *model, KlDevice *device, const KlPlanInput *inputs, int batch,
                            GError **error);
void kl_schedule_free(KlSchedule *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlSchedule, kl_schedule_free)

/* Makes @step give the same output as an @op of other @inputs, with no results of planning but its
 * shape. */
void kl_schedule_replace_step(KlSchedule *self, KlNnStep *step, const KlOperator *op,
                              KlNnValue *const *inputs, int n_inputs);

/* See kl_plan_step_work(). */
double kl_schedule_step_work(const KlSchedule *self, guint index);

static inline KlTensor *kl_schedule_tensor(const KlSchedule *self, const KlNnValue *value)
{
    return value ? self->tensors->pdata[value->index] : NULL;
}
