/* A model made ready for one device and one set of input shapes, with every buffer allocated.
 *
 *     plan = kl_plan_new(model, device, &(KlPlanInput){ KL_SHAPE(1, 1, 28, 28) }, NULL, error);
 *     kl_tensor_write(kl_plan_input(plan, 0), pixels, 784, error);
 *     kl_plan_run(plan, error);
 *     kl_tensor_read(kl_plan_output(plan, 0), scores, 10, error);
 */
#pragma once

#include "nn/model.h"

/* Reference counted. It belongs to its device's thread, and must be released before the device. */
typedef struct KlPlan KlPlan;

typedef struct {
    KlShape shape;          /* must agree with what the model declares */
    const KlTensor *values; /* on the host; read only if the port carries a shape */
} KlPlanInput;

typedef struct {
    /* Does this many independent runs at once, whatever batch size the model was exported for. The
     * first axis of each input, output and feature map is this many times as long as in one run. If
     * the graph would mix the runs, planning fails with G_IO_ERROR_NOT_SUPPORTED. 0 means 1. */
    int batch;
    /* Keeps the results of up to this many convolutions, the first ones, after fused activation. */
    int feature_maps;
} KlPlanOptions;

/* @inputs has an entry for each input of @model; @options may be NULL. Shapes that do not suit the
 * model fail with KL_ERROR_FILE, and those beyond the device's limits with KL_ERROR_TOO_LARGE. */
KlPlan *kl_plan_new(KlModel *model, KlDevice *device, const KlPlanInput *inputs,
                    const KlPlanOptions *options, GError **error);
KlPlan *kl_plan_ref(KlPlan *self);
void kl_plan_unref(KlPlan *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPlan, kl_plan_unref)

/* These tensors are owned by @self and pinned to its device. Use kl_tensor_write() and
 * kl_tensor_read(), or pass their memory to a kernel on the same device. A run leaves the inputs as
 * they were. */
KlTensor *kl_plan_input(const KlPlan *self, int index);
const KlTensor *kl_plan_output(const KlPlan *self, int index);
int kl_plan_n_feature_maps(const KlPlan *self);
const KlTensor *kl_plan_feature_map(const KlPlan *self, int index);

/* All the memory that the plan allocated. It grows no faster than the batch. */
gsize kl_plan_size_bytes(const KlPlan *self);

/* Allocates nothing. On OpenCL it only queues the work, which reading an output waits for. */
gboolean kl_plan_run(KlPlan *self, GError **error);

/* The same a step at a time, in order, for a caller that may want to stop in between. */
int kl_plan_n_steps(const KlPlan *self);
gboolean kl_plan_run_step(KlPlan *self, int index, GError **error);

/* About how many multiply-adds take as long as a step does. */
double kl_plan_step_work(const KlPlan *self, int index);
