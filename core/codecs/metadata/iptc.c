#include "codecs/metadata/iptc.h"

#include "codecs/metadata/embedded.h"

#include <libiptcdata/iptc-data.h>

enum {
    MAX_BYTES = 1 << 20
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(IptcData, iptc_data_unref)

/* As many data sets as come before any damage. */
static IptcData *parse(GBytes *iptc, gboolean *whole)
{
    IptcData *data = iptc_data_new();
    gsize size_bytes = 0;
    const guint8 *bytes = kl_bytes_data(iptc, &size_bytes);

    *whole = size_bytes == 0 ||
             (size_bytes <= MAX_BYTES && iptc_data_load(data, bytes, size_bytes) == 0);
    return data;
}

static gboolean is_location(int tag)
{
    return tag == IPTC_TAG_CONTENT_LOC_CODE || tag == IPTC_TAG_CONTENT_LOC_NAME ||
           (tag >= IPTC_TAG_CITY && tag <= IPTC_TAG_COUNTRY_NAME);
}

/* The part that @set belongs to, if @keep leaves that out; or else 0. */
static guint judge(const IptcDataSet *set, KlKeep keep)
{
    gboolean is_application = set->record == IPTC_RECORD_APP_2;
    int tag = set->tag;

    if ((is_application && tag >= IPTC_TAG_PREVIEW_FORMAT && tag <= IPTC_TAG_PREVIEW_DATA) ||
        kl_embedded_picture_in(set->data, set->size))
        return KL_PART_PREVIEW;
    if (is_application && is_location(tag))
        return keep < KL_KEEP_PRIVATE ? KL_PART_LOCATION : 0;
    if (set->record > IPTC_RECORD_APP_2)
        return keep < KL_KEEP_ALL ? KL_PART_OTHER_METADATA : 0;
    return !set->info && keep < KL_KEEP_PRIVATE ? KL_PART_OTHER_METADATA : 0;
}

GBytes *kl_iptc_for_export(GBytes *iptc, KlKeep keep, KlParts *left_out)
{
    gboolean whole = FALSE;
    g_autoptr(IptcData) all = parse(iptc, &whole);
    g_autoptr(IptcData) kept = iptc_data_new();
    guint8 *bytes = NULL;
    unsigned size_bytes = 0;

    for (unsigned i = 0; i < all->count; i++) {
        const IptcDataSet *set = all->datasets[i];
        guint part = judge(set, keep);

        left_out->kinds |= part;
        if (!part)
            iptc_data_add_dataset_with_contents(kept, set->record, set->tag, set->data, set->size,
                                                IPTC_DONT_VALIDATE);
    }
    if (keep == KL_KEEP_ALL && iptc && kept->count == all->count &&
        !kl_embedded_picture_in(g_bytes_get_data(iptc, NULL), g_bytes_get_size(iptc)))
        return g_bytes_ref(iptc);
    if (!whole)
        left_out->kinds |= KL_PART_UNREAD_METADATA;
    if (kept->count == 0 || iptc_data_save(kept, &bytes, &size_bytes) != 0)
        return NULL;

    GBytes *result = g_bytes_new(bytes, size_bytes);

    iptc_data_free_buf(kept, bytes);
    return result;
}

char **kl_iptc_texts(GBytes *iptc, int tag)
{
    gboolean whole = FALSE;
    g_autoptr(IptcData) data = parse(iptc, &whole);
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

    for (unsigned i = 0; i < data->count; i++) {
        const IptcDataSet *set = data->datasets[i];
        gboolean wanted = set->record == IPTC_RECORD_APP_2 && (int)set->tag == tag && set->size > 0;
        g_autofree char *text = wanted ? kl_metadata_text(set->data, set->size) : NULL;

        if (text)
            g_strv_builder_add(texts, text);
    }
    return g_strv_builder_end(texts);
}

gboolean kl_iptc_has_more_than(GBytes *iptc, const gboolean tags[KL_IPTC_TAGS])
{
    gboolean whole = FALSE;
    g_autoptr(IptcData) data = parse(iptc, &whole);

    for (unsigned i = 0; i < data->count; i++) {
        const IptcDataSet *set = data->datasets[i];

        if (set->record == IPTC_RECORD_APP_2 && set->tag != IPTC_TAG_RECORD_VERSION &&
            set->size > 0 && !tags[set->tag % KL_IPTC_TAGS])
            return TRUE;
    }
    return FALSE;
}
