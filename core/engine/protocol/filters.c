/* How recipes, and all that concerns filters made from text, travel. */
#include "base/error.h"
#include "engine/protocol/protocol.h"
#include "recipe/user-filters.h"

#include <glib/gi18n-lib.h>

/* Language, path, text, files, packaged, shown tensor. */
#define SOURCE "(i^ay^aya(ayay)bms)"
#define SOURCE_TYPE G_VARIANT_TYPE("(iayaya(ayay)bms)")
#define SOURCE_FILE "(^ay@ay)"

#define DIAGNOSTIC "(iiiis)"
#define ERROR "(sis)"

G_DEFINE_QUARK(kl_digit_model_error, kl_digit_model_error)

guint64 kl_filter_handle(const KlFilter *filter)
{
    return kl_filter_is_users(filter) ? (guintptr)filter : 0;
}

const KlFilter *kl_shared_filter_find(const KlShared *shared, guint64 handle, GError **error)
{
    const KlFilter *filter = g_hash_table_lookup(shared->filters, &handle);

    if (!filter)
        g_set_error(error, KL_ERROR, KL_ERROR_HELPER, _("The helper did not receive the filter"));
    return filter;
}

GBytes *kl_pack_source(const KlFilterSource *source, const char *shown_tensor)
{
    GVariantBuilder files = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayay)"));
    GHashTableIter iter;
    void *name = NULL;
    void *contents = NULL;

    g_hash_table_iter_init(&iter, source->files);
    while (g_hash_table_iter_next(&iter, &name, &contents))
        g_variant_builder_add(&files, SOURCE_FILE, name,
                              g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, contents, TRUE));

    g_autoptr(GVariant) packed = g_variant_new(SOURCE, source->language, source->path, source->text,
                                               &files, source->packaged, shown_tensor);

    return g_variant_get_data_as_bytes(packed);
}

const KlFilter *kl_unpack_filter(GBytes *bytes, GError **error)
{
    g_autoptr(GVariant) packed = g_variant_new_from_bytes(SOURCE_TYPE, bytes, FALSE);
    g_autoptr(GVariantIter) files = NULL;
    g_autoptr(KlFilterSource) source = kl_filter_source_new("", "");
    g_autofree char *shown_tensor = NULL;
    GVariant *contents = NULL;
    char *name = NULL;

    g_free(source->path);
    g_free(source->text);
    g_variant_get(packed, SOURCE, &source->language, &source->path, &source->text, &files,
                  &source->packaged, &shown_tensor);
    while (g_variant_iter_next(files, SOURCE_FILE, &name, &contents)) {
        g_hash_table_insert(source->files, name, g_variant_get_data_as_bytes(contents));
        g_variant_unref(contents);
    }

    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, error);

    return filter && shown_tensor ? kl_script_show_tensor(filter, shown_tensor)
                                  : g_steal_pointer(&filter);
}

GBytes *kl_pack_error(const GError *error)
{
    g_autofree char *message = g_utf8_make_valid(error->message, -1);
    g_autoptr(GVariant) packed =
        g_variant_new(ERROR, g_quark_to_string(error->domain), error->code, message);

    return g_variant_get_data_as_bytes(packed);
}

void kl_unpack_error(GBytes *bytes, GError **error)
{
    g_autoptr(GVariant) packed = g_variant_new_from_bytes(G_VARIANT_TYPE(ERROR), bytes, FALSE);
    g_autofree char *domain = NULL;
    g_autofree char *message = NULL;
    int code = 0;

    g_variant_get(packed, ERROR, &domain, &code, &message);
    g_set_error_literal(error, g_quark_from_string(domain), code, message);
}

static void pack_values(GVariantBuilder *packed, const KlValue *values, int count)
{
    for (const KlValue *v = values; v < values + count; v++)
        g_variant_builder_add(packed, KL_VALUE_TYPE, v->numbers[0], v->numbers[1], v->numbers[2],
                              v->numbers[3], v->data ? v->data->key : 0, v->is_relative);
}

GVariant *kl_pack_recipe(const KlRecipe *recipe)
{
    GVariantBuilder steps = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" KL_STEP_TYPE));
    g_autoptr(KlRecipe) flat = kl_recipe_flatten(recipe);

    for (guint i = 0; i < flat->len; i++) {
        const KlStep *step = kl_recipe_step(flat, i);
        guint64 handle = kl_filter_handle(step->filter);
        GVariantBuilder values = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" KL_VALUE_TYPE));

        pack_values(&values, step->settings, step->is_mask ? KL_N_MASK_SETTINGS : 0);
        pack_values(&values, step->values, step->filter->n_params);
        g_variant_builder_add(&steps, KL_STEP_TYPE, handle ? "" : step->filter->id, handle, &values,
                              step->opacity, step->enabled || step->is_mask, step->blend,
                              step->is_mask);
    }
    return g_variant_builder_end(&steps);
}

static gboolean unpack_values(GVariantIter *packed, GHashTable *data, KlValue *values, int count,
                              GError **error)
{
    for (KlValue *v = values; v < values + count; v++) {
        KlKey key = 0;

        g_variant_iter_next(packed, KL_VALUE_TYPE, &v->numbers[0], &v->numbers[1], &v->numbers[2],
                            &v->numbers[3], &key, &v->is_relative);
        v->data = g_hash_table_lookup(data, &key);
        if (key && !v->data)
            return kl_fail(error, KL_ERROR_HELPER, _("The helper did not receive the filter"));
    }
    return TRUE;
}

KlRecipe *kl_unpack_recipe(GVariant *packed, const KlShared *shared, GError **error)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_new();

    for (gsize i = 0; i < g_variant_n_children(packed); i++) {
        g_autoptr(GVariantIter) values = NULL;
        KlStep step = { 0 };
        g_autofree char *id = NULL;
        guint64 handle = 0;

        g_variant_get_child(packed, i, KL_STEP_TYPE, &id, &handle, &values, &step.opacity,
                            &step.enabled, &step.blend, &step.is_mask);
        step.filter = step.is_mask ? kl_mask_find(id) : NULL;
        if (!step.filter)
            step.filter =
                handle ? kl_shared_filter_find(shared, handle, error) : kl_filter_find(id, error);
        if (!step.filter ||
            !unpack_values(values, shared->data, step.settings,
                           step.is_mask ? KL_N_MASK_SETTINGS : 0, error) ||
            !unpack_values(values, shared->data, step.values, step.filter->n_params, error))
            return NULL;
        if (step.is_mask)
            kl_step_add_mask(kl_recipe_step(recipe, recipe->len - 1), &step, NULL);
        else
            kl_recipe_append(recipe, &step);
    }
    return g_steal_pointer(&recipe);
}

GVariant *kl_pack_diagnostics(const KlDiagnostics *diagnostics)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" DIAGNOSTIC));

    for (guint i = 0; i < diagnostics->len; i++) {
        const KlDiagnostic *each = &g_array_index(diagnostics, KlDiagnostic, i);
        g_autofree char *message = g_utf8_make_valid(each->message, -1);

        g_variant_builder_add(&list, DIAGNOSTIC, each->severity, each->line, each->column,
                              each->length, message);
    }
    return g_variant_builder_end(&list);
}

KlDiagnostics *kl_unpack_diagnostics(GVariant *packed)
{
    KlDiagnostics *diagnostics = kl_diagnostics_new();

    for (gsize i = 0; i < g_variant_n_children(packed); i++) {
        KlDiagnostic each;

        g_variant_get_child(packed, i, DIAGNOSTIC, &each.severity, &each.line, &each.column,
                            &each.length, &each.message);
        g_array_append_val(diagnostics, each);
    }
    return diagnostics;
}

GPtrArray *kl_unpack_recipes(GVariant *packed, const KlShared *shared, GError **error)
{
    g_autoptr(GPtrArray) recipes = kl_recipe_list_new();

    for (gsize i = 0; i < g_variant_n_children(packed); i++) {
        g_autoptr(GVariant) steps = g_variant_get_child_value(packed, i);
        KlRecipe *recipe = kl_unpack_recipe(steps, shared, error);

        if (!recipe)
            return NULL;
        g_ptr_array_add(recipes, recipe);
    }
    return g_steal_pointer(&recipes);
}
