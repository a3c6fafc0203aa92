#include "scripts/onnx/workshop.h"

#define DEVICE_KEY "kl-workshop"

/* Plans beyond the newest are kept only within this. */
#define HOST_PLAN_BYTES ((gsize)256 << 20)
#define GPU_PLAN_BYTES ((gsize)4 << 30)

enum {
    MAX_SURVEYS = 4
};

typedef struct {
    KlSurveyKey key;
    GPtrArray *tensors;
} Survey;

struct KlWorkshop {
    KlDevice *device;
    KlPlanner *planner;
    GQueue surveys; /* the most recently used first */
};

static void free_survey(void *data)
{
    Survey *survey = data;

    kl_model_unref(survey->key.model);
    g_ptr_array_unref(survey->tensors);
    g_free(survey);
}

static void free_workshop(void *data)
{
    KlWorkshop *self = data;

    kl_planner_free(self->planner);
    g_queue_clear_full(&self->surveys, free_survey);
    g_free(self);
}

KlWorkshop *kl_workshop_of(KlDevice *device)
{
    const KlDeviceInfo *info = kl_device_info(device);
    KlWorkshop *self = g_datalist_get_data(kl_device_belongings(device), DEVICE_KEY);

    if (self)
        return self;
    self = g_new0(KlWorkshop, 1);
    self->device = device;
    self->planner = kl_planner_new(NULL, device);
    kl_planner_set_budget(self->planner, MIN(info->limits.budget_bytes / 2,
                                             info->is_gpu ? GPU_PLAN_BYTES : HOST_PLAN_BYTES));
    g_datalist_set_data_full(kl_device_belongings(device), DEVICE_KEY, self, free_workshop);
    return self;
}

KlPlanner *kl_workshop_planner(KlWorkshop *self)
{
    return self->planner;
}

static gboolean keys_equal(const KlSurveyKey *a, const KlSurveyKey *b)
{
    return a->model == b->model && a->overview_serial == b->overview_serial &&
           /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
           memcmp(&a->feed, &b->feed, sizeof a->feed) == 0;
}

const GPtrArray *kl_workshop_find_survey(KlWorkshop *self, const KlSurveyKey *key)
{
    for (GList *link = self->surveys.head; link; link = link->next) {
        const Survey *survey = link->data;

        if (keys_equal(&survey->key, key)) {
            g_queue_unlink(&self->surveys, link);
            g_queue_push_head_link(&self->surveys, link);
            return survey->tensors;
        }
    }
    return NULL;
}

const GPtrArray *kl_workshop_keep_survey(KlWorkshop *self, const KlSurveyKey *key,
                                         const KlPlan *plan, int first, GError **error)
{
    g_autoptr(GPtrArray) tensors = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

    if (self->surveys.length == MAX_SURVEYS)
        free_survey(g_queue_pop_tail(&self->surveys));
    for (int i = first; i < kl_model_n_outputs(key->model); i++) {
        const KlTensor *output = kl_plan_output(plan, i);
        KlTensor *copy = kl_tensor_new(self->device, output->type, output->shape, error);

        g_ptr_array_add(tensors, copy);
        if (!copy || !kl_tensor_copy(copy, output, error))
            return NULL;
    }

    Survey survey = { *key, g_steal_pointer(&tensors) };

    kl_model_ref(key->model);
    g_queue_push_head(&self->surveys, g_memdup2(&survey, sizeof survey));
    return survey.tensors;
}
