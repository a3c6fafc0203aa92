#include "base/data.h"

KlData *kl_data_new(GBytes *bytes, const char *name)
{
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    KlData *self = g_atomic_rc_box_new(KlData);

    digest[2 * sizeof(KlKey)] = '\0';
    *self = (KlData){ g_bytes_ref(bytes), g_strdup(name), g_ascii_strtoull(digest, NULL, 16) };
    return self;
}

KlData *kl_data_ref(KlData *self)
{
    return self ? g_atomic_rc_box_acquire(self) : NULL;
}

static void clear(void *data)
{
    KlData *self = data;

    g_bytes_unref(self->bytes);
    g_free(self->name);
}

void kl_data_unref(KlData *self)
{
    if (self)
        g_atomic_rc_box_release_full(self, clear);
}
