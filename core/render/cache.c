#include "render/cache.h"

typedef struct {
    KlStage stage;
    KlBuffer *result;
} Entry;

typedef struct {
    const KlFilter *filter; /* only compared */
    GData *data;
} Memo;

struct KlCache {
    GArray *entries; /* for the first stages of one chain */
    GArray *memos;   /* for all of them */
};

static void clear_memo(void *memo)
{
    g_datalist_clear(&((Memo *)memo)->data);
}

static void clear_entry(void *entry)
{
    kl_filter_unref(((Entry *)entry)->stage.step.filter);
    kl_buffer_free(((Entry *)entry)->result);
}

KlCache *kl_cache_new(void)
{
    KlCache *self = g_new(KlCache, 1);

    self->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(self->entries, clear_entry);
    self->memos = g_array_new(FALSE, TRUE, sizeof(Memo));
    g_array_set_clear_func(self->memos, clear_memo);
    return self;
}

void kl_cache_free(KlCache *self)
{
    g_array_unref(self->entries);
    g_array_unref(self->memos);
    g_free(self);
}

guint kl_cache_count_done(const KlCache *self, const KlChain *chain)
{
    guint done = 0;

    for (guint i = 0; i < self->entries->len && i + 1 < chain->stages->len; i++) {
        const Entry *entry = &g_array_index(self->entries, Entry, i);
        const KlStage *stage = kl_chain_stage(chain, i);

        if (!kl_stage_equal(&entry->stage, stage))
            break;
        if (kl_rect_contains(entry->result->pixels.rect, stage->area))
            done = i + 1;
    }
    return done;
}

void kl_cache_trim(KlCache *self, const KlChain *chain)
{
    g_array_set_size(self->entries, kl_cache_count_done(self, chain));
    g_array_set_size(self->memos, chain->stages->len);
    for (guint i = 0; i < chain->stages->len; i++) {
        Memo *memo = &g_array_index(self->memos, Memo, i);

        if (memo->filter != kl_chain_stage(chain, i)->step.filter)
            clear_memo(memo);
        memo->filter = kl_chain_stage(chain, i)->step.filter;
    }
}

GData **kl_cache_memo(KlCache *self, guint index)
{
    return &g_array_index(self->memos, Memo, index).data;
}

const KlBuffer *kl_cache_get(const KlCache *self, guint index)
{
    return g_array_index(self->entries, Entry, index).result;
}

void kl_cache_add(KlCache *self, const KlStage *stage, KlBuffer *result)
{
    Entry entry = { *stage, result };

    kl_filter_ref(stage->step.filter); /* or a new filter could get its address */
    g_array_append_val(self->entries, entry);
}

void kl_cache_clear(KlCache *self)
{
    g_array_set_size(self->entries, 0);
    g_array_set_size(self->memos, 0);
}
