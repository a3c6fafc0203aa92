/* The boxes of the ISO base media file format, of which HEIF and JPEG XL files are made: a length,
 * four letters, and contents. All of it borrows the file's bytes. */
#pragma once

#include "image/parts.h"

#include <string.h>

/* The bytes that are still to be read. */
typedef struct {
    const guint8 *data;
    gsize size_bytes;
    gboolean is_overrun; /* more were asked for */
} KlCursor;

void kl_cursor_skip(KlCursor *self, guint64 count);

/* Big-endian, of up to 8 @bytes. Beyond the end, 0. */
guint64 kl_cursor_number(KlCursor *self, int bytes);

typedef struct {
    char type[5];
    const guint8 *start; /* of its header */
    KlCursor contents;
} KlBox;

/* Takes the next box. If there is no whole one, @self stays, and @box has as much as is known. */
gboolean kl_cursor_box(KlCursor *self, KlBox *box);

/* The first box of this @type among @boxes. If there is none, it is all zeros. */
KlBox kl_box_find(KlCursor boxes, const char *type);

static inline gboolean kl_box_is(const KlBox *self, const char *type)
{
    return strcmp(self->type, type) == 0;
}

/* With its header. */
static inline gsize kl_box_bytes(const KlBox *self)
{
    return self->contents.data + self->contents.size_bytes - self->start;
}

/* Whether @type is among the four-letter words of @types, which spaces separate. */
gboolean kl_box_type_is_among(const char *type, const char *types);

/* Notes a box at the top of a file that its reader has no use for. */
void kl_parts_add_box(KlParts *self, const KlBox *box);

/* ---- Writing ---- */

void kl_bytes_append_number(GByteArray *bytes, guint64 value, int count);

/* A box is begun, filled, and ended with the offset that the first call gave. */
guint kl_box_begin(GByteArray *bytes, const char *type);
void kl_box_end(GByteArray *bytes, guint start);
