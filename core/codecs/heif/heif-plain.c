#include "codecs/heif/heif-plain.h"

enum {
    VERSION_BYTES = 4, /* with the flags */
};

/* Link 0 leads to no property. */
static void unlink_turns(const KlHeifItems *items, const KlHeifItem *item, guint8 *copy)
{
    for (int i = 0; i < kl_heif_item_count_properties(item); i++) {
        if (kl_box_type_is_among(kl_heif_property(items, item, i).type, "irot imir clap"))
            memset(copy + (item->links.data - items->file.data) + (gsize)i * item->link_bytes, 0,
                   item->link_bytes);
    }
}

/* Returns whether they differ from those of @iref. */
static gboolean append_references(GByteArray *out, const KlHeifItems *items, KlBox iref)
{
    KlHeifReferences all = kl_heif_references(iref);
    guint start = kl_box_begin(out, "iref");

    kl_bytes_append_number(
        out,
        kl_cursor_number(&(KlCursor){ iref.contents.data, iref.contents.size_bytes },
                         VERSION_BYTES),
        VERSION_BYTES);
    for (KlHeifReference each; kl_heif_references_next(&all, &each);) {
        const KlHeifItem *from = g_hash_table_lookup(items->by_id, GUINT_TO_POINTER(each.from));

        if (!kl_box_type_is_among(each.box.type, KL_HEIF_ROLES)) {
            g_byte_array_append(out, each.box.start, kl_box_bytes(&each.box));
        } else if (from && from->owner && kl_heif_item_serves_as(from, each.box.type) &&
                   !kl_heif_item_is(from->owner, "tmap") && each.to.size_bytes > 0) {
            guint reference = kl_box_begin(out, each.box.type);

            kl_bytes_append_number(out, from->id, all.id_bytes);
            kl_bytes_append_number(out, 1, 2);
            kl_bytes_append_number(out, from->owner->id, all.id_bytes);
            kl_box_end(out, reference);
        }
    }
    kl_box_end(out, start);
    return out->len - start != kl_box_bytes(&iref);
}

/* The table of contents with plain references, from @meta in the copy; or NULL if it has those. */
static GByteArray *plain_meta(const KlHeifItems *items, KlCursor meta)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    guint start = kl_box_begin(out, "meta");
    gboolean differs = FALSE;

    kl_bytes_append_number(out, kl_cursor_number(&meta, VERSION_BYTES), VERSION_BYTES);
    for (KlBox box; kl_cursor_box(&meta, &box);) {
        if (kl_box_is(&box, "iref"))
            differs |= append_references(out, items, box);
        else
            g_byte_array_append(out, box.start, kl_box_bytes(&box));
    }
    kl_box_end(out, start);
    return differs ? g_steal_pointer(&out) : NULL;
}

GBytes *kl_heif_plain_copy(const KlHeifItems *items)
{
    const guint8 *file = items->file.data;
    const KlBox *meta = &items->meta;

    if (items->file.size_bytes > G_MAXINT)
        return NULL;

    GByteArray *copy = g_byte_array_append(g_byte_array_new(), file, items->whole_bytes);

    for (guint i = 0; i < items->all->len; i++)
        unlink_turns(items, items->all->pdata[i], copy->data);

    g_autoptr(GByteArray) plain = plain_meta(
        items, (KlCursor){ copy->data + (meta->contents.data - file), meta->contents.size_bytes });

    /* The new table goes at the end, so that all data stay where it says they are. */
    if (plain && !items->is_open_ended) {
        memcpy(copy->data + (meta->start - file) + 4, (char[]){ 'f', 'r', 'e', 'e' }, 4);
        g_byte_array_append(copy, plain->data, plain->len);
    }
    return g_byte_array_free_to_bytes(copy);
}
