#include "codecs/heif/heif-items.h"

#include "codecs/codec-private.h"
#include "codecs/metadata/embedded.h"

enum {
    MAX_ITEMS = 20000,
    MAX_PROPERTIES = 1 << 15, /* no link can name another */
    FLAG_LONG_LINKS = 1,
};

/* Most boxes start with a version and three bytes of flags. */
static int take_version(KlCursor *contents)
{
    return (int)(kl_cursor_number(contents, 4) >> 24);
}

static KlHeifItem *take_item(const KlHeifItems *self, KlCursor *ids, int id_bytes)
{
    return g_hash_table_lookup(self->by_id, GUINT_TO_POINTER(kl_cursor_number(ids, id_bytes)));
}

static gboolean read_item(KlHeifItems *self, KlCursor entry)
{
    int version = take_version(&entry);
    guint32 id = (guint32)kl_cursor_number(&entry, version < 3 ? 2 : 4);

    kl_cursor_skip(&entry, 2); /* its protection */
    if (entry.size_bytes < 4 || self->all->len == MAX_ITEMS ||
        g_hash_table_contains(self->by_id, GUINT_TO_POINTER(id)))
        return FALSE;

    KlHeifItem *item = g_new0(KlHeifItem, 1);

    item->id = id;
    memcpy(item->type, entry.data, 4);
    item->is_xmp = kl_heif_item_is(item, "mime") &&
                   kl_bytes_contain(entry.data, entry.size_bytes, "application/rdf+xml");
    g_ptr_array_add(self->all, item);
    return g_hash_table_insert(self->by_id, GUINT_TO_POINTER(id), item);
}

static gboolean read_items(KlHeifItems *self, KlCursor list)
{
    kl_cursor_skip(&list, take_version(&list) == 0 ? 2 : 4); /* their number */
    for (KlBox box; kl_cursor_box(&list, &box);) {
        if (kl_box_is(&box, "infe") && !read_item(self, box.contents))
            return FALSE;
    }
    return TRUE;
}

KlHeifReferences kl_heif_references(KlBox iref)
{
    int version = take_version(&iref.contents);

    return (KlHeifReferences){ iref.contents, version == 0 ? 2 : 4 };
}

gboolean kl_heif_references_next(KlHeifReferences *self, KlHeifReference *reference)
{
    KlCursor *to = &reference->to;

    if (!kl_cursor_box(&self->boxes, &reference->box))
        return FALSE;
    *to = reference->box.contents;
    reference->from = (guint32)kl_cursor_number(to, self->id_bytes);

    gsize listed_bytes = kl_cursor_number(to, 2) * self->id_bytes;

    to->size_bytes = MIN(to->size_bytes, listed_bytes);
    return TRUE;
}

static void read_references(KlHeifItems *self, KlHeifReferences all)
{
    for (KlHeifReference each; kl_heif_references_next(&all, &each);) {
        KlHeifItem *from = g_hash_table_lookup(self->by_id, GUINT_TO_POINTER(each.from));

        while (from && each.to.size_bytes > 0) {
            KlHeifItem *to = take_item(self, &each.to, all.id_bytes);

            if (to && kl_box_is(&each.box, "dimg")) {
                to->is_part = TRUE;
                from->first_part = from->first_part ? from->first_part : to;
            } else if (to && kl_box_type_is_among(each.box.type, KL_HEIF_ROLES) &&
                       (!from->owner || to == self->primary)) {
                from->owner = to;
                memcpy(from->role, each.box.type, sizeof from->role);
            }
        }
    }
}

static void read_links(KlHeifItems *self, KlCursor table)
{
    guint64 version_and_flags = kl_cursor_number(&table, 4);
    int link_bytes = version_and_flags & FLAG_LONG_LINKS ? 2 : 1;

    for (guint64 left = kl_cursor_number(&table, 4); left > 0 && !table.is_overrun; left--) {
        KlHeifItem *item = take_item(self, &table, version_and_flags >> 24 == 0 ? 2 : 4);
        gsize size_bytes = kl_cursor_number(&table, 1) * link_bytes;
        KlCursor links = { table.data, size_bytes };

        kl_cursor_skip(&table, size_bytes);
        if (item && !table.is_overrun) {
            item->links = links;
            item->link_bytes = link_bytes;
        }
    }
}

static void read_properties(KlHeifItems *self, KlCursor boxes)
{
    KlCursor properties = kl_box_find(boxes, "ipco").contents;

    for (KlBox box; self->properties->len < MAX_PROPERTIES && kl_cursor_box(&properties, &box);)
        g_array_append_val(self->properties, box);
    for (KlBox box; kl_cursor_box(&boxes, &box);) {
        if (kl_box_is(&box, "ipma"))
            read_links(self, box.contents);
    }
}

static gboolean read_meta(KlHeifItems *self)
{
    KlCursor boxes = self->meta.contents;

    take_version(&boxes);
    if (!read_items(self, kl_box_find(boxes, "iinf").contents))
        return FALSE;

    KlCursor primary = kl_box_find(boxes, "pitm").contents;
    int id_bytes = take_version(&primary) == 0 ? 2 : 4;

    self->primary = take_item(self, &primary, id_bytes);
    read_references(self, kl_heif_references(kl_box_find(boxes, "iref")));
    read_properties(self, kl_box_find(boxes, "iprp").contents);
    return self->primary != NULL;
}

/* Returns FALSE if the file is cut short. */
static gboolean read_top(KlHeifItems *self)
{
    KlCursor rest = self->file;
    KlBox box;

    while (kl_cursor_box(&rest, &box)) {
        if (kl_box_is(&box, "meta") && !self->meta.start)
            self->meta = box;
        else if (!kl_box_type_is_among(box.type, "ftyp mdat"))
            kl_parts_add_box(&self->beside, &box);
        self->is_open_ended = memcmp(box.start, "\0\0\0\0", 4) == 0;
    }
    self->whole_bytes = self->file.size_bytes - rest.size_bytes;
    kl_parts_add_trailer(&self->beside, rest.data, rest.size_bytes);
    return !kl_box_is(&box, "mdat") && (self->meta.start || self->beside.kinds & KL_PART_FRAMES);
}

KlHeifItems *kl_heif_items_read(const guint8 *data, gsize size_bytes, const char *format_name,
                                GError **error)
{
    g_autoptr(KlHeifItems) self = g_new0(KlHeifItems, 1);

    self->file = (KlCursor){ data, size_bytes };
    self->by_id = g_hash_table_new(NULL, NULL);
    self->all = g_ptr_array_new_with_free_func(g_free);
    self->properties = g_array_new(FALSE, FALSE, sizeof(KlBox));
    if (!read_top(self))
        kl_codec_fail_truncated(error);
    else if (!read_meta(self))
        kl_codec_fail_invalid(format_name, NULL, error);
    else
        return g_steal_pointer(&self);
    return NULL;
}

void kl_heif_items_free(KlHeifItems *self)
{
    g_hash_table_unref(self->by_id);
    g_ptr_array_unref(self->all);
    g_array_unref(self->properties);
    g_free(self);
}

KlBox kl_heif_property(const KlHeifItems *self, const KlHeifItem *item, int index)
{
    KlCursor links = item->links;

    kl_cursor_skip(&links, (guint64)index * item->link_bytes);

    /* They count from 1, and the highest bit marks those that a reader must understand. */
    guint64 number =
        kl_cursor_number(&links, item->link_bytes) & (item->link_bytes == 1 ? 0x7f : 0x7fff);

    return number >= 1 && number <= self->properties->len
               ? g_array_index(self->properties, KlBox, number - 1)
               : (KlBox){ 0 };
}

KlBox kl_heif_find_property(const KlHeifItems *self, const KlHeifItem *item, const char *type)
{
    for (int i = 0; i < kl_heif_item_count_properties(item); i++) {
        KlBox property = kl_heif_property(self, item, i);

        if (kl_box_is(&property, type))
            return property;
    }
    return (KlBox){ 0 };
}
