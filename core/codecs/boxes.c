#include "codecs/boxes.h"

#include "codecs/metadata/embedded.h"

enum {
    TYPE_BYTES = 4,
    /* Lengths that mean something else. */
    TO_THE_END = 0,
    LONG_LENGTH_FOLLOWS = 1,
};

void kl_cursor_skip(KlCursor *self, guint64 count)
{
    self->is_overrun |= count > self->size_bytes;
    count = MIN(count, self->size_bytes);
    if (count > 0)
        self->data += count;
    self->size_bytes -= count;
}

guint64 kl_cursor_number(KlCursor *self, int bytes)
{
    guint64 value = 0;

    for (int i = 0; (gsize)bytes <= self->size_bytes && i < bytes; i++)
        value = value << 8 | self->data[i];
    kl_cursor_skip(self, bytes);
    return value;
}

gboolean kl_cursor_box(KlCursor *self, KlBox *box)
{
    KlCursor rest = { self->data, self->size_bytes };
    guint64 length = kl_cursor_number(&rest, 4);

    *box = (KlBox){ .start = self->data };
    if (rest.size_bytes < TYPE_BYTES)
        return FALSE;
    memcpy(box->type, rest.data, TYPE_BYTES);
    kl_cursor_skip(&rest, TYPE_BYTES);
    if (length == TO_THE_END && box->type[0])
        length = self->size_bytes;
    else if (length == LONG_LENGTH_FOLLOWS)
        length = kl_cursor_number(&rest, 8);

    gsize header_bytes = rest.data - self->data;

    if (rest.is_overrun || length < header_bytes || length > self->size_bytes)
        return FALSE;
    box->contents = (KlCursor){ rest.data, length - header_bytes };
    kl_cursor_skip(self, length);
    return TRUE;
}

KlBox kl_box_find(KlCursor boxes, const char *type)
{
    for (KlBox box; kl_cursor_box(&boxes, &box);) {
        if (kl_box_is(&box, type))
            return box;
    }
    return (KlBox){ 0 };
}

gboolean kl_box_type_is_among(const char *type, const char *types)
{
    for (gsize at = 0; at < strlen(types); at += TYPE_BYTES + 1) {
        if (strncmp(types + at, type, TYPE_BYTES) == 0)
            return TRUE;
    }
    return FALSE;
}

void kl_parts_add_box(KlParts *self, const KlBox *box)
{
    const KlCursor *contents = &box->contents;

    if (kl_box_is(box, "moov"))
        self->kinds |= KL_PART_FRAMES;
    else if (kl_box_is(box, "mpvd"))
        self->kinds |= KL_PART_VIDEO;
    else if (kl_box_is(box, "jhgm"))
        self->kinds |= KL_PART_GAIN_MAP;
    else if (kl_box_type_is_among(box->type, "uuid jumb") &&
             kl_bytes_contain(contents->data, contents->size_bytes, "c2pa"))
        self->kinds |= KL_PART_CREDENTIALS;
    else if (!kl_box_type_is_among(box->type, "free skip"))
        kl_parts_add_unknown(self, "%s", box->type);
}

void kl_bytes_append_number(GByteArray *bytes, guint64 value, int count)
{
    value = GUINT64_TO_BE(value);
    g_byte_array_append(bytes, (const guint8 *)&value + sizeof value - count, count);
}

guint kl_box_begin(GByteArray *bytes, const char *type)
{
    guint start = bytes->len;

    kl_bytes_append_number(bytes, 0, 4);
    g_byte_array_append(bytes, (const guint8 *)type, TYPE_BYTES);
    return start;
}

void kl_box_end(GByteArray *bytes, guint start)
{
    guint32 length = GUINT32_TO_BE(bytes->len - start);

    memcpy(bytes->data + start, &length, sizeof length);
}
