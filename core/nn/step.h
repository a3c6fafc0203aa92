/* A node with tensors of known shapes, and the help that operators need to plan and run one. */
#pragma once

#include "base/error.h"
#include "nn/operator.h"
#include "nn/simd/element-ops.h"
#include "nn/simd/matrix-ops.h"
#include "nn/simd/tensor-ops.h"

#define KL_NN_PROGRAM "nn"
#define KL_MAX_FOLDED_BYTES ((gsize)1 << 30) /* of the tensors computed from constants */
#define KL_MAX_FOLDED_EXPANSION (1 << 18)    /* elements, of one made from smaller ones */
#define KL_DEFAULT_EPSILON 1e-5f

struct KlNnStep {
    const KlNnNode *node;
    KlBackendKind backend;
    KlDevice *device; /* NULL for a step that runs while loading or planning */
    int n_inputs;
    KlTensor **inputs; /* NULL if left out. While planning, only constants have data. */
    KlTensor *outputs[KL_MAX_NODE_OUTPUTS];

    /* The results of planning. */
    KlShape shape;       /* of every output */
    void *params;        /* the operator's own; see kl_nn_step_keep() */
    double products;     /* multiply-adds, where the shapes do not tell */
    guint batch_inputs;  /* a bit for each input whose first axis maps, slice by slice, to ours */
    gsize scratch_bytes; /* for each thread of kl_nn_step_share() */
    gint64 table_floats; /* of device memory that stays the step's own, for rearranged weights */

    /* On cpu, a step may be able to take its first input, or give its output, in the blocked layout
     * of simd/winograd.h. The plan decides whether it does. */
    struct {
        gboolean can_read, can_write, reads, writes;
    } blocks;

    /* Provided by the plan. */
    KlTensor *table;
    double work;      /* see kl_plan_step_work() */
    gboolean has_run; /* so a table that was made from constants is still good */
    guint8 *scratch;
};

#define KL_ALL_INPUTS G_MAXUINT

/* Plans @node for @inputs, an array that it takes. Its outputs are new placeholders. */
KlNnStep *kl_nn_step_new(const KlNnNode *node, KlDevice *device, KlTensor **inputs, GError **error);
void kl_nn_step_free(KlNnStep *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlNnStep, kl_nn_step_free)

/* Whether @node can run before any input of the model has arrived. */
gboolean kl_nn_step_is_constant(const KlNnNode *node, KlTensor *const *inputs);

/* Such as a mask of attention, made from a row and a column. Keeping it would take memory that the
 * steps share, and computing it would make merely finding shapes expensive. */
gboolean kl_nn_step_grows_large(const KlNnStep *self);

/* A column plus a row is a whole table, so a small file could ask for any amount of memory. */
gboolean kl_nn_step_check_growth(const KlNnStep *self, GError **error);

/* Runs a constant step that has no device, and adds the memory of its outputs to @used_bytes. */
gboolean kl_nn_step_fold(KlNnStep *self, gsize *used_bytes, GError **error);

gboolean kl_nn_step_run(KlNnStep *self, GError **error);

/* ---- For planning ---- */

/* Makes a copy of the variable @value the step's params. Returns TRUE. */
#define kl_nn_step_keep(self, value) ((self)->params = g_memdup2(&(value), sizeof(value)), TRUE)

/* NULL if it is left out. */
static inline const KlTensor *kl_nn_step_input(const KlNnStep *self, int index)
{
    return index < self->n_inputs ? self->inputs[index] : NULL;
}

/* Makes @given, which counts from the end if it is negative, an axis below @rank. */
gboolean kl_resolve_axis(gint64 given, int rank, int *axis, GError **error);

/* A list that is the attribute @name in old opsets and input @index in new ones, or else NULL. */
static inline const KlTensor *kl_nn_step_list(const KlNnStep *self, int index, const char *name)
{
    return kl_nn_step_input(self, index) ? self->inputs[index] : kl_nn_node_list(self->node, name);
}

/* Axes of a tensor, each at most once. */
typedef struct {
    int count;
    int axes[KL_MAX_RANK];
    guint bits; /* one for each of them */
} KlAxes;

/* Resolves each entry of @list. Without one, takes all the axes below @rank. */
gboolean kl_resolve_axes(const KlTensor *list, int rank, KlAxes *axes, GError **error);

/* Says that the shapes of the inputs, which it lists, do not suit the operator. Returns FALSE. */
gboolean kl_nn_step_fail_shapes(const KlNnStep *self, GError **error);

/* Says that the attribute @name has a wrong value. Returns FALSE. */
gboolean kl_fail_attribute(const char *name, GError **error);

/* The same for a list that may be an attribute or an input. */
gboolean kl_fail_list(const char *name, GError **error);

/* ---- For running ---- */

static inline KlActivation kl_nn_step_activation(const KlNnStep *self)
{
    return self->node->fused;
}

static inline const KlTensorOps *kl_nn_step_tensor_ops(const KlNnStep *self)
{
    return kl_tensor_ops_get(kl_device_info(self->device)->cpu_level);
}

static inline const KlElementOps *kl_nn_step_element_ops(const KlNnStep *self)
{
    return kl_element_ops_get(kl_device_info(self->device)->cpu_level);
}

static inline const KlMatrixOps *kl_nn_step_matrix_ops(const KlNnStep *self)
{
    return kl_matrix_ops_get(kl_device_info(self->device)->cpu_level);
}

/* The elements of an input on the host, or NULL if it is left out. */
static inline const float *kl_nn_step_floats(const KlNnStep *self, int index)
{
    return kl_nn_step_input(self, index) ? self->inputs[index]->data : NULL;
}

/* Kernels that only copy move 32-bit words, of which an element has this many. */
static inline int kl_nn_step_element_words(const KlNnStep *self)
{
    return (int)(kl_tensor_type_bytes(self->inputs[0]->type) / sizeof(guint32));
}

/* For KL_ARG(): a null buffer if the tensor is left out. */
static inline cl_mem kl_tensor_memory(const KlTensor *tensor)
{
    return tensor ? tensor->memory : NULL;
}

typedef void (*KlTaskFunc)(const KlNnStep *step, int task, void *scratch);

/* How many threads repay their waking, for work that takes as long as @cost multiply-adds. */
int kl_threads_for_cost(double cost);

#define KL_COST_OF_ELEMENT 8 /* of reading one, doing little with it, and writing it */

/* Calls @func for each task, on as many threads as the @cost of all of them repays. */
void kl_nn_step_share(const KlNnStep *self, int n_tasks, double cost, KlTaskFunc func);

/* How many work-items such a kernel's groups have on the step's device; or 0 after an error. */
int kl_nn_step_group(const KlNnStep *self, GError **error);

/* Queues @items work-items of a kernel of kernels/nn. The arguments after @error are KL_ARG()s. */
#define kl_nn_step_launch(self, kernel, items, error, ...)                                         \
    kl_nn_step_launch_args(self, kernel, items, (KlArg[]){ __VA_ARGS__, { 0 } }, error)

#define KL_NN_GROUP 128 /* work-items, at most; kernels/nn/common.cl repeats it */

gboolean kl_nn_step_launch_args(const KlNnStep *self, const char *kernel, int items,
                                const KlArg *args, GError **error);
