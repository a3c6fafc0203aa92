/* The image file directories of TIFF, of which EXIF data is made too: tables of numbered tags. */
#pragma once

#include <glib.h>

#include <tiff.h> /* the numbers of tags and types */

/* Borrows its bytes. */
typedef struct {
    const guint8 *data;
    gsize size_bytes;
    gboolean big_endian;
    gboolean wide; /* BigTIFF, whose offsets have 64 bits */
    guint64 first; /* the offset of the first directory */
} KlIfdFile;

/* Borrows its values. */
typedef struct {
    guint16 tag, type;
    guint32 count;
    const void *values;
    gboolean big_endian;
} KlIfdEntry;

/* A directory: an array of KlIfdEntry, in the order of their tags. */
typedef GArray KlIfd;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlIfd, g_array_unref)

/* ---- Reading ---- */

gboolean kl_ifd_file_init(KlIfdFile *self, const guint8 *data, gsize size_bytes);

/* Leaves out what lies beyond the file, and then sets the optional @cut. Empty for offset 0. */
KlIfd *kl_ifd_read(const KlIfdFile *file, guint64 offset, gboolean *cut);

/* The offset of the directory after the one at @offset, or 0. */
guint64 kl_ifd_next(const KlIfdFile *file, guint64 offset);

/* Where the file has that offset, or 0. */
guint64 kl_ifd_link(const KlIfdFile *file, guint64 offset);

const KlIfdEntry *kl_ifd_find(const KlIfd *self, int tag);

gsize kl_ifd_entry_bytes(const KlIfdEntry *entry);

/* Value @index of an unsigned integer or a fraction; or else 0, also for no @entry. */
double kl_ifd_entry_number(const KlIfdEntry *entry, guint32 index);

static inline double kl_ifd_number(const KlIfd *self, int tag)
{
    return kl_ifd_entry_number(kl_ifd_find(self, tag), 0);
}

/* ---- Writing ---- */

/* Changes the first value of @entry, if there is one, in the file's own bytes. */
void kl_ifd_entry_overwrite(const KlIfdEntry *entry, guint32 value);

KlIfd *kl_ifd_new(void);

/* Adds or replaces the entry of that tag. */
void kl_ifd_put(KlIfd *self, KlIfdEntry entry);

void kl_ifd_remove(KlIfd *self, int tag);

/* Like kl_ifd_put(), for @values in the host's byte order. They are not read until the writing. */
void kl_ifd_set(KlIfd *self, int tag, TIFFDataType type, gsize count, const void *values);

typedef struct {
    GByteArray *bytes;
    gboolean big_endian, wide;
} KlIfdWriter;

/* Starts the bytes afresh, with a header that expects a directory next. */
void kl_ifd_writer_start(const KlIfdWriter *self);

/* Appends a directory and its values, and returns its offset. */
guint32 kl_ifd_writer_add(const KlIfdWriter *self, const KlIfd *ifd);
