/* A resource is four letters, a number, a name after a byte with its length, the length of the
 * data, and the data. The name and the data are padded to even lengths. */
#include "codecs/metadata/photoshop.h"

#include "codecs/metadata/embedded.h"

enum {
    RESOURCE_IPTC = 0x404,
    RESOURCE_OLD_THUMBNAIL = 0x409,
    RESOURCE_THUMBNAIL = 0x40c,
    RESOURCE_IPTC_DIGEST = 0x425,

    AT_NAME = 6,
    LEAST_BYTES = 12,
};

typedef struct {
    const guint8 *block;
    gsize block_bytes;

    int number;
    const guint8 *data;
    gsize size_bytes;
    gsize start, end; /* of the whole resource, without its padding */
} Resource;

static Resource first_of(GBytes *bytes)
{
    Resource self = { 0 };

    self.block = kl_bytes_data(bytes, &self.block_bytes);
    return self;
}

static gboolean next_resource(Resource *self)
{
    gsize start = self->end + self->end % 2;
    guint32 size_bytes = 0;

    if (start + LEAST_BYTES > self->block_bytes || !g_ascii_isalnum(self->block[start]))
        return FALSE;

    const guint8 *at = self->block + start;
    gsize data_start = start + LEAST_BYTES + (at[AT_NAME] & ~1U);

    if (data_start > self->block_bytes)
        return FALSE;
    memcpy(&size_bytes, self->block + data_start - sizeof size_bytes, sizeof size_bytes);
    size_bytes = GUINT32_FROM_BE(size_bytes);
    if (size_bytes > self->block_bytes - data_start)
        return FALSE;
    *self = (Resource){ self->block,
                        self->block_bytes,
                        at[4] << 8 | at[5],
                        self->block + data_start,
                        size_bytes,
                        start,
                        data_start + size_bytes };
    return TRUE;
}

void kl_photoshop_keep(KlMetadata *metadata, const guint8 *data, gsize size_bytes)
{
    g_autoptr(GBytes) block = g_bytes_new(data, size_bytes);
    gboolean has_more = FALSE;

    for (Resource resource = first_of(block); next_resource(&resource);) {
        if (resource.number == RESOURCE_IPTC)
            kl_metadata_keep_block(metadata, &metadata->iptc, resource.data, resource.size_bytes);
        else
            has_more = TRUE;
    }
    /* ImageMagick writes a PNG's IPTC data both alone in such a block and among the others. */
    if (has_more || !metadata->iptc)
        kl_metadata_keep_block(metadata, &metadata->photoshop, data, size_bytes);
}

static void append_padded(GByteArray *block, const void *data, gsize size_bytes)
{
    g_byte_array_append(block, data, size_bytes);
    g_byte_array_append(block, (const guint8 *)"", size_bytes % 2);
}

static void append_iptc(GByteArray *block, GBytes *iptc)
{
    static const guint8 header[] = { '8', 'B', 'I', 'M', RESOURCE_IPTC >> 8, RESOURCE_IPTC & 0xff,
                                     0,   0 };
    guint32 length = GUINT32_TO_BE(g_bytes_get_size(iptc));

    g_byte_array_append(block, header, sizeof header);
    g_byte_array_append(block, (const guint8 *)&length, sizeof length);
    append_padded(block, g_bytes_get_data(iptc, NULL), g_bytes_get_size(iptc));
}

/* Some resources repeat the EXIF data, with its thumbnail. */
static void append_without_previews(GByteArray *block, const Resource *resource, KlParts *left_out)
{
    guint start = block->len;

    append_padded(block, resource->block + resource->start, resource->end - resource->start);
    kl_embedded_wipe(block->data + start, block->len - start);
    if (kl_embedded_picture_in(block->data + start, block->len - start)) {
        g_byte_array_set_size(block, start);
        left_out->kinds |= KL_PART_PICTURES;
    }
}

GBytes *kl_photoshop_for_export(const KlMetadata *metadata, GBytes *iptc, KlKeep keep,
                                KlParts *left_out)
{
    g_autoptr(GByteArray) block = g_byte_array_new();
    Resource resource = first_of(metadata->photoshop);

    if (iptc)
        append_iptc(block, iptc);
    while (next_resource(&resource)) {
        if (resource.number == RESOURCE_THUMBNAIL || resource.number == RESOURCE_OLD_THUMBNAIL)
            left_out->kinds |= KL_PART_PREVIEW;
        else if (resource.number != RESOURCE_IPTC && keep == KL_KEEP_ALL)
            append_without_previews(block, &resource, left_out);
        else if (resource.number != RESOURCE_IPTC && resource.number != RESOURCE_IPTC_DIGEST)
            left_out->kinds |= KL_PART_OTHER_METADATA;
    }
    if (resource.block &&
        kl_is_more_than_padding(resource.block + resource.end, resource.block_bytes - resource.end))
        left_out->kinds |= KL_PART_OTHER_METADATA;
    return block->len > 0 ? g_byte_array_free_to_bytes(g_steal_pointer(&block)) : NULL;
}
