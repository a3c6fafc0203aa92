/* How a journal travels. A filter is named by its place in the flattened recipe. */
#include "engine/protocol/protocol.h"

#define KERNEL "(usdiibd)"
#define REMARKS "(ussb)"

/* A filter that the helper has made from a user's counts as that one. One that the graph has added
 * has no place, and gets the recipe's length. */
static guint place_of(const KlRecipe *flat, const KlFilter *filter)
{
    guint alike = flat->len;

    for (guint i = 0; i < flat->len; i++) {
        if (kl_recipe_step(flat, i)->filter == filter)
            return i;
        if (g_str_equal(kl_recipe_step(flat, i)->filter->id, filter->id))
            alike = i;
    }
    return alike;
}

GVariant *kl_pack_journal(const KlJournal *journal, const KlRecipe *recipe)
{
    GVariantBuilder kernels = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" KERNEL));
    GVariantBuilder remarks = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" REMARKS));
    g_autoptr(KlRecipe) flat = kl_recipe_flatten(recipe);

    for (guint i = 0; i < journal->kernels->len; i++) {
        const KlKernelTime *time = kl_journal_kernel(journal, i);
        KlLaunchFacts launch = time->launch;
        guint place = place_of(flat, time->filter);

        if (place < flat->len)
            g_variant_builder_add(&kernels, KERNEL, place, time->kernel, time->elapsed_ms,
                                  launch.group.width, launch.group.height, launch.group_is_fixed,
                                  launch.moved_bytes);
    }
    for (guint i = 0; i < journal->remarks->len; i++) {
        const KlRemarks *said = &g_array_index(journal->remarks, KlRemarks, i);
        guint place = place_of(flat, said->filter);

        if (place < flat->len)
            g_variant_builder_add(&remarks, REMARKS, place, said->warnings->str, said->printed->str,
                                  said->is_cut);
    }
    return g_variant_new("(a" KERNEL "a" REMARKS "@ay)", &kernels, &remarks,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, journal->tensors->data,
                                                   journal->tensors->len * sizeof(KlTensorFacts),
                                                   1));
}

static void unpack_kernel(KlJournal *journal, GVariant *list, gsize index, const KlRecipe *flat)
{
    KlNews news = { KL_NEWS_STAGE };
    KlLaunchFacts *launch = &news.launch;
    g_autofree char *name = NULL;
    guint place = 0;

    g_variant_get_child(list, index, KERNEL, &place, &name, &news.elapsed_ms, &launch->group.width,
                        &launch->group.height, &launch->group_is_fixed, &launch->moved_bytes);
    news.text = name;
    kl_journal_hear(journal, kl_recipe_step(flat, place)->filter, &news);
}

static void unpack_remarks(KlJournal *journal, GVariant *list, gsize index, const KlRecipe *flat)
{
    g_autofree char *warnings = NULL;
    g_autofree char *printed = NULL;
    gboolean is_cut = FALSE;
    guint place = 0;

    g_variant_get_child(list, index, REMARKS, &place, &warnings, &printed, &is_cut);

    KlRemarks *said = kl_journal_enter_remarks(journal, kl_recipe_step(flat, place)->filter);

    g_string_assign(said->warnings, warnings);
    g_string_assign(said->printed, printed);
    said->is_cut = is_cut;
}

KlJournal *kl_unpack_journal(GVariant *packed, const KlRecipe *recipe)
{
    KlJournal *journal = kl_journal_new();
    g_autoptr(KlRecipe) flat = kl_recipe_flatten(recipe);
    g_autoptr(GVariant) kernels = g_variant_get_child_value(packed, 0);
    g_autoptr(GVariant) remarks = g_variant_get_child_value(packed, 1);
    g_autoptr(GVariant) tensors = g_variant_get_child_value(packed, 2);

    for (gsize i = 0; i < g_variant_n_children(kernels); i++)
        unpack_kernel(journal, kernels, i, flat);
    for (gsize i = 0; i < g_variant_n_children(remarks); i++)
        unpack_remarks(journal, remarks, i, flat);
    g_array_append_vals(journal->tensors, g_variant_get_data(tensors),
                        g_variant_get_size(tensors) / sizeof(KlTensorFacts));
    return journal;
}
