#include "nn/planner.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_PLANS = 8
};

typedef struct {
    GBytes *key;
    KlPlan *plan;
} Entry;

struct KlPlanner {
    KlModel *model;
    KlDevice *device;
    gsize budget_bytes;
    GQueue entries; /* the most recently used first */
};

static void free_entry(void *data)
{
    Entry *entry = data;

    g_bytes_unref(entry->key);
    kl_plan_unref(entry->plan);
    g_free(entry);
}

KlPlanner *kl_planner_new(KlModel *model, KlDevice *device)
{
    KlPlanner *self = g_new0(KlPlanner, 1);

    self->model = model ? kl_model_ref(model) : NULL;
    self->device = device;
    self->budget_bytes = kl_device_info(device)->limits.budget_bytes;
    return self;
}

void kl_planner_free(KlPlanner *self)
{
    g_queue_clear_full(&self->entries, free_entry);
    g_clear_pointer(&self->model, kl_model_unref);
    g_free(self);
}

void kl_planner_set_budget(KlPlanner *self, gsize budget_bytes)
{
    self->budget_bytes = budget_bytes;
}

/* Everything that a plan depends on. It keeps its model alive, so no other gets that address. */
static GBytes *key_for(const KlModel *model, const KlPlanInput *inputs, KlPlanOptions options)
{
    GString *key = g_string_new(NULL);

    g_string_printf(key, "%p %d %d", (void *)model, MAX(options.batch, 1), options.feature_maps);
    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        g_autofree char *shape = kl_shape_to_string(inputs[i].shape);
        const KlTensor *values = inputs[i].values;

        g_string_append(key, shape);
        if (values && kl_model_input(model, i)->carries_shape)
            g_string_append_len(key, values->data, (gssize)kl_tensor_size_bytes(values));
    }
    return g_string_free_to_bytes(key);
}

/* Forgets the oldest plans, but never the newest, until the rest fit the budget. */
static void trim(KlPlanner *self)
{
    gsize size_bytes = 0;
    guint keep = 0;

    for (GList *link = self->entries.head; link && keep < MAX_PLANS; link = link->next, keep++) {
        size_bytes += kl_plan_size_bytes(((Entry *)link->data)->plan);
        if (size_bytes > self->budget_bytes)
            break;
    }
    while (self->entries.length > MAX(keep, 1))
        free_entry(g_queue_pop_tail(&self->entries));
}

KlPlan *kl_planner_get(KlPlanner *self, const KlPlanInput *inputs, const KlPlanOptions *options,
                       GError **error)
{
    return kl_planner_get_for(self, self->model, inputs, options, error);
}

KlPlan *kl_planner_get_for(KlPlanner *self, KlModel *model, const KlPlanInput *inputs,
                           const KlPlanOptions *options, GError **error)
{
    g_autoptr(GBytes) key = key_for(model, inputs, options ? *options : (KlPlanOptions){ 0 });

    for (GList *link = self->entries.head; link; link = link->next) {
        const Entry *entry = link->data;

        if (g_bytes_equal(entry->key, key)) {
            g_queue_unlink(&self->entries, link);
            g_queue_push_head_link(&self->entries, link);
            return kl_plan_ref(entry->plan);
        }
    }

    KlPlan *plan = kl_plan_new(model, self->device, inputs, options, error);

    if (plan) {
        Entry entry = { g_steal_pointer(&key), kl_plan_ref(plan) };

        g_queue_push_head(&self->entries, g_memdup2(&entry, sizeof entry));
        trim(self);
    }
    return plan;
}

/* How many times the model's fixed first axes go into those of @tensors, if they all agree. */
static int find_batch(const KlModel *model, KlTensor *const *tensors)
{
    int batch = 0;

    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        const KlPort *port = kl_model_input(model, i);
        int fixed = port->shape.rank > 0 ? port->shape.dims[0] : 0;
        int given = tensors[i]->shape.dims[0];

        if (port->carries_shape)
            continue;
        if (fixed < 1 || tensors[i]->shape.rank != port->shape.rank || given < fixed ||
            given % fixed != 0 || (batch && given / fixed != batch))
            return 1;
        batch = given / fixed;
    }
    return MAX(batch, 1);
}

static KlPlan *plan_for(KlPlanner *self, KlTensor *const *tensors, GError **error)
{
    g_autofree KlPlanInput *inputs = g_new0(KlPlanInput, kl_model_n_inputs(self->model));
    KlPlanOptions options = { .batch = find_batch(self->model, tensors) };

    for (int i = 0; i < kl_model_n_inputs(self->model); i++) {
        const KlPort *port = kl_model_input(self->model, i);

        if (!kl_data_type_serves_as(tensors[i]->data_type, port->data_type)) {
            g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("The input “%s” must be %s, not %s"),
                        port->name, kl_data_type_name(port->data_type),
                        kl_data_type_name(tensors[i]->data_type));
            return NULL;
        }
        inputs[i] = (KlPlanInput){ tensors[i]->shape, tensors[i] };
        if (!port->carries_shape)
            inputs[i].shape.dims[0] /= options.batch;
    }
    return kl_planner_get(self, inputs, &options, error);
}

GPtrArray *kl_planner_run(KlPlanner *self, KlTensor *const *inputs, GError **error)
{
    g_autoptr(KlPlan) plan = plan_for(self, inputs, error);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

    if (!plan)
        return NULL;
    for (int i = 0; i < kl_model_n_inputs(self->model); i++) {
        if (!kl_tensor_write(kl_plan_input(plan, i), inputs[i]->data,
                             kl_shape_elements(inputs[i]->shape), error))
            return NULL;
    }
    /* Reading would wait too, but a driver may spin a core meanwhile. */
    if (!kl_plan_run(plan, error) || !kl_device_finish(self->device, error))
        return NULL;
    for (int i = 0; i < kl_model_n_outputs(self->model); i++) {
        KlTensor *output = kl_tensor_download(kl_plan_output(plan, i), error);

        if (!output)
            return NULL;
        output->data_type = kl_model_output(self->model, i)->data_type;
        g_ptr_array_add(outputs, output);
    }
    return g_steal_pointer(&outputs);
}
