#include "image/metadata.h"

#include <string.h>

enum {
    MAX_EXTRAS = 4096
};

static void for_each_block(KlMetadata *self, void (*visit)(GBytes *))
{
    GBytes *blocks[] = { self->exif,    self->xmp,        self->iptc,    self->photoshop,
                         self->profile, self->png_colour, self->palette, self->trailer };

    for (gsize i = 0; i < G_N_ELEMENTS(blocks); i++) {
        if (blocks[i])
            visit(blocks[i]);
    }
}

static void share(GBytes *bytes)
{
    g_bytes_ref(bytes);
}

void kl_metadata_copy(KlMetadata *self, const KlMetadata *original)
{
    *self = *original;
    for_each_block(self, share);
    if (self->extras)
        g_array_ref(self->extras);
}

void kl_metadata_clear(KlMetadata *self)
{
    for_each_block(self, g_bytes_unref);
    g_clear_pointer(&self->extras, g_array_unref);
    *self = (KlMetadata){ 0 };
}

static void clear_extra(void *extra)
{
    g_bytes_unref(((KlExtra *)extra)->bytes);
    g_bytes_unref(((KlExtra *)extra)->xmp);
}

void kl_metadata_add_extra(KlMetadata *self, const void *data, gsize size_bytes, KlKeep needs,
                           GBytes *xmp)
{
    if (!self->extras) {
        self->extras = g_array_new(FALSE, FALSE, sizeof(KlExtra));
        g_array_set_clear_func(self->extras, clear_extra);
    }
    if (self->extras->len < MAX_EXTRAS)
        g_array_append_vals(
            self->extras, &(KlExtra){ g_bytes_new(data, size_bytes), needs, kl_bytes_ref(xmp) }, 1);
    else
        self->unread.kinds |= KL_PART_OTHER_METADATA;
}

void kl_metadata_keep_block(KlMetadata *self, GBytes **slot, const guint8 *data, gsize size_bytes)
{
    gsize kept_bytes = 0;
    const guint8 *kept = kl_bytes_data(*slot, &kept_bytes);
    gsize shared = MIN(kept_bytes, size_bytes);

    if (size_bytes == 0)
        return;
    if (!kept)
        *slot = g_bytes_new(data, size_bytes);
    else if (memcmp(kept, data, shared) != 0 ||
             kl_is_more_than_padding(data + shared, size_bytes - shared))
        self->unread.kinds |= KL_PART_UNREAD_METADATA;
}

char *kl_metadata_text(const void *data, gsize size_bytes)
{
    g_autofree char *text = g_strndup(data, size_bytes);

    if (g_utf8_validate(text, -1, NULL))
        return g_steal_pointer(&text);
    return g_convert(text, -1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
}
