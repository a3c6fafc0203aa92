#include "render/cache.h"

enum {
    MAX_WHOLE_ENTRIES = 8,
};

/* It has a result or a memo. */
typedef struct {
    KlKey key;
    KlShelf shelves;
    KlBuffer *result;
    GData *memo;
} Entry;

struct KlCache {
    GQueue entries; /* the last used first */
};

static void free_entry(void *data)
{
    Entry *entry = data;

    g_clear_pointer(&entry->result, kl_buffer_free);
    g_datalist_clear(&entry->memo);
    g_free(entry);
}

KlCache *kl_cache_new(void)
{
    return g_new0(KlCache, 1);
}

void kl_cache_free(KlCache *self)
{
    g_queue_clear_full(&self->entries, free_entry);
    g_free(self);
}

KlCache *kl_cache_of_device(KlDevice *device)
{
    GData **belongings = kl_device_belongings(device);

    if (!g_datalist_get_data(belongings, "constants"))
        g_datalist_set_data_full(belongings, "constants", kl_cache_new(),
                                 (GDestroyNotify)kl_cache_free);
    return g_datalist_get_data(belongings, "constants");
}

static Entry *find(KlCache *self, KlKey key)
{
    for (GList *link = self->entries.head; link; link = link->next) {
        if (((Entry *)link->data)->key == key) {
            g_queue_unlink(&self->entries, link);
            g_queue_push_head_link(&self->entries, link);
            return link->data;
        }
    }
    return NULL;
}

static Entry *put_on_shelf(KlCache *self, KlKey key, KlShelf shelf)
{
    Entry *entry = find(self, key);

    if (!entry) {
        entry = g_new0(Entry, 1);
        entry->key = key;
        g_queue_push_head(&self->entries, entry);
    }
    entry->shelves |= shelf;
    return entry;
}

const KlBuffer *kl_cache_find(KlCache *self, const KlNode *node, KlRect area)
{
    const Entry *entry = find(self, node->key);

    return entry && kl_rect_contains(entry->result->pixels.rect, area) ? entry->result : NULL;
}

void kl_cache_add(KlCache *self, const KlNode *node, KlBuffer *result, KlShelf shelf)
{
    Entry *entry = put_on_shelf(self, node->key, shelf);

    g_clear_pointer(&entry->result, kl_buffer_free);
    entry->result = result;
}

void kl_cache_drop(KlCache *self, const KlNode *node)
{
    if (find(self, node->key))
        free_entry(g_queue_pop_head(&self->entries));
}

static KlKey memo_key(const KlNode *node)
{
    return kl_key_mix(node->n_near > 0 ? kl_node_input(node, 0)->key : 0,
                      kl_filter_key(node->step.filter));
}

GData **kl_cache_memo(KlCache *self, const KlNode *node, KlShelf shelf)
{
    return &put_on_shelf(self, memo_key(node), shelf)->memo;
}

static gboolean belongs_to(const Entry *entry, const KlGraph *graph)
{
    for (guint i = 1; graph && i < graph->nodes->len; i++) {
        const KlNode *node = graph->nodes->pdata[i];

        if (entry->key == node->key || (node->n_near > 0 && entry->key == memo_key(node)))
            return TRUE;
    }
    return FALSE;
}

void kl_cache_trim(KlCache *self, const KlGraph *graph, KlShelf shelf)
{
    int whole = 0;

    for (GList *link = self->entries.head, *next = NULL; link; link = next) {
        Entry *entry = link->data;
        gboolean is_old = entry->shelves & KL_SHELF_WHOLE && ++whole > MAX_WHOLE_ENTRIES;

        next = link->next;
        if (!belongs_to(entry, graph))
            entry->shelves &= ~(shelf | (is_old ? KL_SHELF_WHOLE : 0));
        if (!entry->shelves) {
            free_entry(entry);
            g_queue_delete_link(&self->entries, link);
        }
    }
}
