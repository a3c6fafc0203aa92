#include "codecs/palette.h"

#include <string.h>

/* The slot that has @colour, or the empty one where it belongs. */
static guint find_slot(const KlPalette *self, const guint8 *colour)
{
    guint32 key = 0;

    memcpy(&key, colour, sizeof key);

    guint slot = (key * 2654435761U >> 16) % KL_PALETTE_SLOTS;

    while (self->slots[slot] && memcmp(self->colours[self->slots[slot] - 1], colour, 4) != 0)
        slot = (slot + 1) % KL_PALETTE_SLOTS;
    return slot;
}

static gboolean has(const KlPalette *self, const guint8 *colour)
{
    return self->slots[find_slot(self, colour)] != 0;
}

static void append(KlPalette *self, const guint8 *colour)
{
    guint slot = find_slot(self, colour);

    memcpy(self->colours[self->count++], colour, 4);
    if (!self->slots[slot])
        self->slots[slot] = self->count;
}

/* Adds the colours of @pixels. Returns FALSE if that makes more than @most. */
static gboolean gather(KlPalette *self, const KlPixels *pixels, int most)
{
    const guint8 *end = pixels->data + kl_pixels_size_bytes(pixels);

    for (const guint8 *pixel = pixels->data; pixel < end; pixel += 4) {
        if (has(self, pixel))
            continue;
        if (self->count == most)
            return FALSE;
        append(self, pixel);
    }
    return TRUE;
}

static gboolean gather_any(const KlPixels *part, void *self)
{
    return gather(self, part, KL_PALETTE_MAX_COLOURS);
}

static gboolean has_all(const KlPixels *part, void *self)
{
    return gather(self, part, ((KlPalette *)self)->count);
}

KlPalette *kl_palette_new_grey(KlRows *rows, int bits)
{
    KlPalette self = { .bits = bits };
    int count = 1 << bits;

    for (int i = 0; i < count; i++) {
        guint8 grey = i * 255 / (count - 1);

        append(&self, (guint8[]){ grey, grey, grey, 255 });
    }
    return bits == 8 || kl_rows_all(rows, has_all, &self) ? g_memdup2(&self, sizeof self) : NULL;
}

KlPalette *kl_palette_new(KlRows *rows)
{
    const KlMetadata *metadata = &kl_rows_header(rows)->metadata;
    gsize old_bytes = 0;
    const guint8 *old = kl_bytes_data(metadata->palette, &old_bytes);
    KlPalette used = { 0 };
    KlPalette self = { .bits = 1 };

    if (!kl_rows_all(rows, gather_any, &used))
        return NULL;
    /* An unused entry would tell of what a filter has hidden. */
    for (gsize at = 0; at < old_bytes; at += 4) {
        if (!metadata->recoloured || (has(&used, old + at) && !has(&self, old + at)))
            append(&self, old + at);
    }
    if (!gather(&self, &(KlPixels){ used.colours[0], { 0, 0, used.count, 1 }, KL_FORMAT_ALPHA8 },
                KL_PALETTE_MAX_COLOURS))
        self = used;
    for (self.bits = 1; self.bits < metadata->index_bits || 1 << self.bits < self.count;)
        self.bits *= 2;
    return g_memdup2(&self, sizeof self);
}

void kl_palette_pack_row(const KlPalette *self, const KlPixels *pixels, int y, int bits,
                         guint8 *out)
{
    const guint8 *pixel = kl_pixels_at(pixels, 0, y);

    memset(out, 0, kl_ceil_div(pixels->rect.width * bits, 8));
    for (int bit = 0; bit < pixels->rect.width * bits; bit += bits, pixel += 4)
        out[bit / 8] |= (self->slots[find_slot(self, pixel)] - 1) << (8 - bits - bit % 8);
}
