/* A file starts with its byte order, a version and an offset. A directory is a count, the entries,
 * and the offset of the next. An entry is a tag, a type, a count, and either the values or their
 * offset. Offsets and an entry's count are words, of 4 bytes or 8. */
#include "codecs/metadata/ifd.h"

#include <string.h>

/* Real directories have a few dozen. */
enum {
    MAX_ENTRIES = 1024
};

/* EXIF 3's. Few programs know it, but they all take UTF-8 in place of ASCII. */
enum {
    TYPE_UTF8 = 129
};

/* A fraction is two numbers. */
static const struct {
    int number_bytes, numbers;
} types[] = {
    [TIFF_BYTE] = { 1, 1 },      [TIFF_ASCII] = { 1, 1 },    [TIFF_SHORT] = { 2, 1 },
    [TIFF_LONG] = { 4, 1 },      [TIFF_RATIONAL] = { 4, 2 }, [TIFF_SBYTE] = { 1, 1 },
    [TIFF_UNDEFINED] = { 1, 1 }, [TIFF_SSHORT] = { 2, 1 },   [TIFF_SLONG] = { 4, 1 },
    [TIFF_SRATIONAL] = { 4, 2 }, [TIFF_FLOAT] = { 4, 1 },    [TIFF_DOUBLE] = { 8, 1 },
    [TIFF_IFD] = { 4, 1 },       [TIFF_LONG8] = { 8, 1 },    [TIFF_SLONG8] = { 8, 1 },
    [TIFF_IFD8] = { 8, 1 },
};

static int word_bytes(gboolean wide)
{
    return wide ? 8 : 4;
}

static int entry_count_bytes(gboolean wide)
{
    return wide ? 8 : 2;
}

static guint64 number_at(const guint8 *data, int bytes, gboolean big_endian)
{
    guint64 value = 0;

    for (int i = 0; i < bytes; i++)
        value = value << 8 | data[big_endian ? i : bytes - 1 - i];
    return value;
}

static gboolean holds(const KlIfdFile *file, guint64 offset, guint64 size_bytes)
{
    return offset <= file->size_bytes && size_bytes <= file->size_bytes - offset;
}

gboolean kl_ifd_file_init(KlIfdFile *self, const guint8 *data, gsize size_bytes)
{
    if (size_bytes < 4 || (memcmp(data, "II", 2) != 0 && memcmp(data, "MM", 2) != 0))
        return FALSE;
    *self = (KlIfdFile){ data, size_bytes, data[0] == 'M' };
    self->wide = number_at(data + 2, 2, self->big_endian) == TIFF_VERSION_BIG;

    int word = word_bytes(self->wide);

    if (!holds(self, word, word))
        return FALSE;
    self->first = number_at(data + word, word, self->big_endian);
    return TRUE;
}

gsize kl_ifd_entry_bytes(const KlIfdEntry *entry)
{
    return (gsize)entry->count * types[entry->type].number_bytes * types[entry->type].numbers;
}

/* Returns FALSE if the values lie beyond the file. An entry of an unknown type is passed over. */
static gboolean read_entry(const KlIfdFile *file, const guint8 *at, KlIfd *ifd)
{
    int word = word_bytes(file->wide);
    guint64 count = number_at(at + 4, word, file->big_endian);
    KlIfdEntry entry = { number_at(at, 2, file->big_endian), number_at(at + 2, 2, file->big_endian),
                         MIN(count, G_MAXUINT32), at + 4 + word, file->big_endian };

    if (entry.type == TYPE_UTF8)
        entry.type = TIFF_ASCII;
    if (entry.type >= G_N_ELEMENTS(types) || kl_ifd_entry_bytes(&entry) == 0)
        return TRUE;
    if (kl_ifd_entry_bytes(&entry) > (gsize)word) {
        guint64 offset = number_at(entry.values, word, file->big_endian);

        if (!holds(file, offset, kl_ifd_entry_bytes(&entry)))
            return FALSE;
        entry.values = file->data + offset;
    }
    kl_ifd_put(ifd, entry);
    return TRUE;
}

static int entry_bytes(gboolean wide)
{
    return 4 + 2 * word_bytes(wide);
}

/* Of the directory at @offset; or -1 if there is no room for that. */
static int count_entries(const KlIfdFile *file, guint64 offset)
{
    int bytes = entry_count_bytes(file->wide);

    if (!holds(file, offset, bytes))
        return -1;

    guint64 count = number_at(file->data + offset, bytes, file->big_endian);

    return count <= MAX_ENTRIES ? (int)count : -1;
}

static guint64 entry_offset(const KlIfdFile *file, guint64 offset, int index)
{
    return offset + entry_count_bytes(file->wide) + (guint64)index * entry_bytes(file->wide);
}

/* Returns FALSE if anything lies beyond the file. */
static gboolean read_entries(const KlIfdFile *file, guint64 offset, KlIfd *ifd)
{
    int count = count_entries(file, offset);
    gboolean whole = count >= 0;

    for (int i = 0; i < count; i++) {
        guint64 at = entry_offset(file, offset, i);

        whole &= holds(file, at, entry_bytes(file->wide)) && read_entry(file, file->data + at, ifd);
    }
    return whole;
}

guint64 kl_ifd_link(const KlIfdFile *file, guint64 offset)
{
    int count = count_entries(file, offset);
    guint64 at = entry_offset(file, offset, MAX(count, 0));

    return offset > 0 && count >= 0 && holds(file, at, word_bytes(file->wide)) ? at : 0;
}

guint64 kl_ifd_next(const KlIfdFile *file, guint64 offset)
{
    guint64 link = kl_ifd_link(file, offset);

    return link ? number_at(file->data + link, word_bytes(file->wide), file->big_endian) : 0;
}

KlIfd *kl_ifd_read(const KlIfdFile *file, guint64 offset, gboolean *cut)
{
    KlIfd *self = kl_ifd_new();

    if (offset > 0 && !read_entries(file, offset, self) && cut)
        *cut = TRUE;
    return self;
}

const KlIfdEntry *kl_ifd_find(const KlIfd *self, int tag)
{
    for (guint i = 0; i < self->len; i++) {
        if (g_array_index(self, KlIfdEntry, i).tag == tag)
            return &g_array_index(self, KlIfdEntry, i);
    }
    return NULL;
}

static guint64 entry_part(const KlIfdEntry *entry, gsize index)
{
    int bytes = types[entry->type].number_bytes;

    return number_at((const guint8 *)entry->values + index * bytes, bytes, entry->big_endian);
}

double kl_ifd_entry_number(const KlIfdEntry *entry, guint32 index)
{
    if (!entry || index >= entry->count)
        return 0;
    if (entry->type == TIFF_RATIONAL) {
        double divisor = (double)entry_part(entry, 2 * (gsize)index + 1);

        return divisor > 0 ? (double)entry_part(entry, 2 * (gsize)index) / divisor : 0;
    }

    gboolean is_unsigned = entry->type == TIFF_BYTE || entry->type == TIFF_SHORT ||
                           entry->type == TIFF_LONG || entry->type == TIFF_IFD ||
                           entry->type == TIFF_LONG8 || entry->type == TIFF_IFD8;

    /* Within the range of an offset, so that callers may convert it to one. */
    return is_unsigned ? (double)MIN(entry_part(entry, index), G_MAXINT64) : 0;
}

void kl_ifd_entry_overwrite(const KlIfdEntry *entry, guint32 value)
{
    for (int part = 0; entry && part < types[entry->type].numbers; part++) {
        int bytes = types[entry->type].number_bytes;
        guint8 *out = (guint8 *)entry->values + (gsize)part * bytes;
        guint64 number = part == 0 ? value : 1;

        for (int i = 0; i < bytes; i++)
            out[i] = number >> 8 * (entry->big_endian ? bytes - 1 - i : i);
    }
}

KlIfd *kl_ifd_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(KlIfdEntry));
}

void kl_ifd_put(KlIfd *self, KlIfdEntry entry)
{
    guint index = self->len;

    while (index > 0 && g_array_index(self, KlIfdEntry, index - 1).tag > entry.tag)
        index--;
    if (index > 0 && g_array_index(self, KlIfdEntry, index - 1).tag == entry.tag)
        g_array_index(self, KlIfdEntry, index - 1) = entry;
    else
        g_array_insert_val(self, index, entry);
}

void kl_ifd_remove(KlIfd *self, int tag)
{
    const KlIfdEntry *entry = kl_ifd_find(self, tag);

    if (entry)
        g_array_remove_index(self, entry - &g_array_index(self, KlIfdEntry, 0));
}

void kl_ifd_set(KlIfd *self, int tag, TIFFDataType type, gsize count, const void *values)
{
    kl_ifd_put(self, (KlIfdEntry){ tag, type, count, values, G_BYTE_ORDER == G_BIG_ENDIAN });
}

static void append_number(const KlIfdWriter *self, guint64 value, int bytes)
{
    for (int i = 0; i < bytes; i++) {
        guint8 byte = value >> 8 * (self->big_endian ? bytes - 1 - i : i);

        g_byte_array_append(self->bytes, &byte, 1);
    }
}

/* Followed by zeros, up to a whole number of words. */
static void append_values(const KlIfdWriter *self, const KlIfdEntry *entry)
{
    for (gsize i = 0; i < (gsize)entry->count * types[entry->type].numbers; i++)
        append_number(self, entry_part(entry, i), types[entry->type].number_bytes);
    append_number(self, 0, (int)(-kl_ifd_entry_bytes(entry) % word_bytes(self->wide)));
}

void kl_ifd_writer_start(const KlIfdWriter *self)
{
    int word = word_bytes(self->wide);

    g_byte_array_set_size(self->bytes, 0);
    append_number(self, self->big_endian ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN, 2);
    append_number(self, self->wide ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (self->wide) {
        append_number(self, word, 2);
        append_number(self, 0, 2);
    }
    append_number(self, 2 * word, word);
}

guint32 kl_ifd_writer_add(const KlIfdWriter *self, const KlIfd *ifd)
{
    int word = word_bytes(self->wide);
    guint32 start = self->bytes->len;
    guint32 values_at =
        start + entry_count_bytes(self->wide) + ifd->len * entry_bytes(self->wide) + word;
    g_autoptr(GByteArray) long_values = g_byte_array_new();
    KlIfdWriter later = { long_values, self->big_endian, self->wide };

    append_number(self, ifd->len, entry_count_bytes(self->wide));
    for (guint i = 0; i < ifd->len; i++) {
        const KlIfdEntry *entry = &g_array_index(ifd, KlIfdEntry, i);
        gboolean fits = kl_ifd_entry_bytes(entry) <= (gsize)word;

        append_number(self, entry->tag, 2);
        append_number(self, entry->type, 2);
        append_number(self, entry->count, word);
        if (!fits)
            append_number(self, values_at + long_values->len, word);
        append_values(fits ? self : &later, entry);
    }
    append_number(self, 0, word); /* no next directory */
    g_byte_array_append(self->bytes, long_values->data, long_values->len);
    return start;
}
