#include "image/metadata.h"

enum {
    MAX_EXTRAS = 4096
};

static void for_each_block(KlMetadata *self, void (*visit)(GBytes *))
{
    GBytes *blocks[] = { self->exif,    self->xmp,        self->iptc,   self->photoshop,
                         self->profile, self->png_colour, self->palette };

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
}

void kl_metadata_add_extra(KlMetadata *self, const void *data, gsize size_bytes, KlKeep needs)
{
    if (!self->extras) {
        self->extras = g_array_new(FALSE, FALSE, sizeof(KlExtra));
        g_array_set_clear_func(self->extras, clear_extra);
    }
    if (self->extras->len < MAX_EXTRAS)
        g_array_append_vals(self->extras, &(KlExtra){ g_bytes_new(data, size_bytes), needs }, 1);
    else
        self->unread.kinds |= KL_PART_OTHER_METADATA;
}
