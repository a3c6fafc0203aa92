/* What is too large to travel with every recipe is sent to a helper once. */
#include "engine/client/helper.h"

enum {
    /* Besides those of the current recipe: enough for undo, and for the last good version. */
    SPARES = 4,
};

typedef struct {
    const KlFilter *filter;
    const KlSharedMemory *source;
} Addition;

static void send_addition(KlCall *call, void *data)
{
    const Addition *addition = data;

    kl_remote_call_add_filter(call->remote, kl_filter_handle(addition->filter),
                              kl_call_pack_memory(call, addition->source), call->fds,
                              KL_REPLY_TO(call));
}

static void send_drop(KlCall *call, void *filter)
{
    kl_remote_call_drop_filter(call->remote, kl_filter_handle(filter), KL_REPLY_TO(call));
}

/* If this fails, so does the call that needs the filter. */
static gboolean add_filter(KlHelper *self, const KlFilter *filter)
{
    const KlSharedMemory *packed =
        g_datalist_get_data(kl_script_belongings(filter), KL_PACKED_SOURCE);
    g_autoptr(GBytes) source =
        packed ? NULL : kl_pack_source(filter->source, kl_script_shown_tensor(filter));
    g_autoptr(KlSharedMemory) memory = packed ? NULL : kl_shared_memory_new_sealed(source, NULL);

    if (!packed && !memory)
        return FALSE;
    kl_helper_call(self, send_addition, NULL, &(Addition){ filter, packed ? packed : memory });
    return TRUE;
}

static void send_data(KlCall *call, void *data)
{
    const KlData *sent = data;
    g_autoptr(KlSharedMemory) memory = kl_shared_memory_new_sealed(sent->bytes, NULL);

    kl_remote_call_add_data(call->remote, sent->name, kl_call_pack_memory(call, memory), call->fds,
                            KL_REPLY_TO(call));
}

static void send_data_drop(KlCall *call, void *data)
{
    kl_remote_call_drop_data(call->remote, ((const KlData *)data)->key, KL_REPLY_TO(call));
}

static int compare_data(const void *a, const void *b)
{
    return ((const KlData *)a)->key != ((const KlData *)b)->key;
}

static void share_data(KlCall *self, const KlRecipe *recipe)
{
    GQueue *sent = &self->sent->data;
    guint used = 0;

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        for (int p = 0; p < step->filter->n_params; p++) {
            KlData *data = step->values[p].data;
            GList *known = data ? g_queue_find_custom(sent, data, compare_data) : NULL;

            if (known) {
                g_queue_unlink(sent, known);
                g_queue_push_head_link(sent, known);
            } else if (data) {
                kl_helper_call(self->helper, send_data, NULL, data);
                g_queue_push_head(sent, kl_data_ref(data));
            }
            used += data != NULL;
        }
    }
    while (sent->length > used + SPARES) {
        g_autoptr(KlData) oldest = g_queue_pop_tail(sent);

        kl_helper_call(self->helper, send_data_drop, NULL, oldest);
    }
}

/* There is a connection by now, so these calls go out at once, ahead of @self. */
void kl_call_share_filters(KlCall *self, const KlRecipe *given)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_flatten(given);
    GQueue *filters = &self->sent->filters;

    share_data(self, recipe);
    for (guint i = 0; i < recipe->len; i++) {
        const KlFilter *filter = kl_recipe_step(recipe, i)->filter;

        if (g_queue_remove(filters, filter))
            g_queue_push_head(filters, (void *)filter);
        else if (kl_filter_handle(filter) && add_filter(self->helper, filter))
            g_queue_push_head(filters, (void *)kl_filter_ref(filter));
    }
    while (filters->length > recipe->len + SPARES) {
        g_autoptr(KlFilterRef) oldest = g_queue_pop_tail(filters);

        kl_helper_call(self->helper, send_drop, NULL, (void *)oldest);
    }
}

GVariant *kl_call_pack_recipe(KlCall *self, const KlRecipe *recipe)
{
    kl_call_share_filters(self, recipe);
    return kl_pack_recipe(recipe);
}

GVariant *kl_call_pack_recipes(KlCall *self, KlRecipe *const *recipes, guint count)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa" KL_STEP_TYPE));
    g_autoptr(KlRecipe) all = kl_recipe_new();

    for (guint i = 0; i < count; i++) {
        kl_recipe_extend(all, recipes[i]);
        g_variant_builder_add_value(&list, kl_pack_recipe(recipes[i]));
    }
    kl_call_share_filters(self, all);
    return g_variant_builder_end(&list);
}
