#include "render/overviews.h"

enum {
    MAX_OVERVIEWS = 8
};

typedef struct {
    KlChain *chain;
    KlOverview overview;
} Entry;

struct KlOverviews {
    GQueue entries; /* the most recently used first */
};

static void free_entry(void *data)
{
    Entry *entry = data;

    for (guint i = 0; i < entry->chain->stages->len; i++)
        kl_filter_unref(kl_chain_stage(entry->chain, i)->step.filter);
    kl_chain_free(entry->chain);
    kl_buffer_free(entry->overview.buffer);
    g_free(entry);
}

KlOverviews *kl_overviews_new(void)
{
    return g_new0(KlOverviews, 1);
}

void kl_overviews_clear(KlOverviews *self)
{
    g_queue_clear_full(&self->entries, free_entry);
}

void kl_overviews_free(KlOverviews *self)
{
    kl_overviews_clear(self);
    g_free(self);
}

static gboolean chains_equal(const KlChain *a, const KlChain *b)
{
    for (guint i = 0; i < MIN(a->stages->len, b->stages->len); i++) {
        if (!kl_stage_equal(kl_chain_stage(a, i), kl_chain_stage(b, i)))
            return FALSE;
    }
    return a->stages->len == b->stages->len;
}

const KlOverview *kl_overviews_find(KlOverviews *self, const KlChain *chain)
{
    for (GList *link = self->entries.head; link; link = link->next) {
        const Entry *entry = link->data;

        if (chains_equal(entry->chain, chain)) {
            g_queue_unlink(&self->entries, link);
            g_queue_push_head_link(&self->entries, link);
            return &entry->overview;
        }
    }
    return NULL;
}

const KlOverview *kl_overviews_add(KlOverviews *self, KlChain *chain, KlBuffer *result)
{
    Entry *entry = g_new(Entry, 1);

    *entry = (Entry){ chain, kl_overview_of(result) };
    /* Or a new filter could get the address of one of these. */
    for (guint i = 0; i < chain->stages->len; i++)
        kl_filter_ref(kl_chain_stage(chain, i)->step.filter);
    g_queue_push_head(&self->entries, entry);
    if (self->entries.length > MAX_OVERVIEWS)
        free_entry(g_queue_pop_tail(&self->entries));
    return &entry->overview;
}
