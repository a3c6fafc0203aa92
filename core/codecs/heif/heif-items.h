/* The table of contents of a HEIF file. libheif decodes the pixels, but does not tell all that a
 * file holds. A file may have 20,000 items, with 255 properties each. */
#pragma once

#include "codecs/boxes.h"

typedef struct KlHeifItem KlHeifItem;

struct KlHeifItem {
    guint32 id;
    char type[5];
    gboolean is_xmp;

    /* What it is, and of which other item: "thmb" for a thumbnail, "auxl" for alpha and the like,
     * "cdsc" for metadata. Of several owners this has the primary item, or else the first. */
    char role[5];
    const KlHeifItem *owner;

    const KlHeifItem *first_part; /* if it is made of others, as a grid is of tiles */
    gboolean is_part;

    KlCursor links; /* to its properties */
    int link_bytes;
};

typedef struct {
    KlCursor file;
    KlBox meta;
    GHashTable *by_id; /* of KlHeifItem */
    GPtrArray *all;    /* the same, in the file's order */
    const KlHeifItem *primary;
    GArray *properties;     /* of KlBox */
    gsize whole_bytes;      /* up to the end of the last box */
    gboolean is_open_ended; /* that box says that it runs to the end of the file */
    KlParts beside;         /* what the file has outside all this and the items' data */
} KlHeifItems;

/* Borrows @data. An error calls the file @format_name. */
KlHeifItems *kl_heif_items_read(const guint8 *data, gsize size_bytes, const char *format_name,
                                GError **error);
void kl_heif_items_free(KlHeifItems *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlHeifItems, kl_heif_items_free)

static inline int kl_heif_item_count_properties(const KlHeifItem *item)
{
    return item->link_bytes ? (int)item->links.size_bytes / item->link_bytes : 0;
}

/* One that is not there has no type. */
KlBox kl_heif_property(const KlHeifItems *self, const KlHeifItem *item, int index);
KlBox kl_heif_find_property(const KlHeifItems *self, const KlHeifItem *item, const char *type);

static inline gboolean kl_heif_item_is(const KlHeifItem *item, const char *type)
{
    return strcmp(item->type, type) == 0;
}

static inline gboolean kl_heif_item_serves_as(const KlHeifItem *item, const char *role)
{
    return strcmp(item->role, role) == 0;
}

/* One box within "iref": an item, and those that it refers to. */
typedef struct {
    KlBox box;
    guint32 from;
    KlCursor to;
} KlHeifReference;

typedef struct {
    KlCursor boxes;
    int id_bytes;
} KlHeifReferences;

KlHeifReferences kl_heif_references(KlBox iref);
gboolean kl_heif_references_next(KlHeifReferences *self, KlHeifReference *reference);

#define KL_HEIF_ROLES "thmb auxl cdsc"
