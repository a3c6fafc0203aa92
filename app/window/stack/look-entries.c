#include "window/stack/look-entries.h"

#include "engine/client/model-reader.h"

static void clear_entry(void *data)
{
    KlLookEntry *entry = data;

    kl_look_free(entry->look);
    g_array_unref(entry->recipe);
    g_free(entry->problem);
}

static KlLookEntry read_entry(const KlLook *look)
{
    g_autoptr(GError) error = NULL;
    KlRecipe *recipe = kl_look_load(look, kl_model_reader_open, &error);

    return (KlLookEntry){ kl_look_copy(look), recipe ? recipe : kl_recipe_new(),
                          error ? g_utf8_make_valid(error->message, -1) : NULL };
}

static void read_entries(GTask *task, void *object, void *data, GCancellable *cancel)
{
    g_autoptr(GPtrArray) looks = kl_looks_list();
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(KlLookEntry));

    g_array_set_clear_func(entries, clear_entry);
    for (guint i = 0; i < looks->len && !g_cancellable_is_cancelled(cancel); i++) {
        KlLookEntry entry = read_entry(looks->pdata[i]);

        g_array_append_val(entries, entry);
    }
    g_task_return_pointer(task, entries, (GDestroyNotify)g_array_unref);
}

void kl_look_entries_read_async(GCancellable *cancel, GAsyncReadyCallback done, void *data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancel, done, data);

    g_task_run_in_thread(task, read_entries);
}

GArray *kl_look_entries_read_finish(GAsyncResult *result)
{
    return g_task_propagate_pointer(G_TASK(result), NULL);
}

GPtrArray *kl_look_entries_list_recipes(const GArray *entries)
{
    GPtrArray *recipes = kl_recipe_list_new();

    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(recipes, g_array_ref(g_array_index(entries, KlLookEntry, i).recipe));
    return recipes;
}
