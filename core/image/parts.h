/* The parts of a file that an export may lack. A reader notes what it passes over, and a writer
 * what it cannot or may not write, so that nothing is lost in silence. */
#pragma once

#include <glib.h>

typedef enum {
    /* More than the one picture. */
    KL_PART_PAGES = 1 << 0,
    KL_PART_FRAMES = 1 << 1,
    KL_PART_VIDEO = 1 << 2,
    KL_PART_GAIN_MAP = 1 << 3,
    KL_PART_PICTURES = 1 << 4,
    KL_PART_LAYERS = 1 << 5,
    KL_PART_CHANNELS = 1 << 6,
    KL_PART_GEOREFERENCE = 1 << 7,

    /* More of that. */
    KL_PART_INKS = 1 << 8,
    KL_PART_LAB = 1 << 9,
    KL_PART_FLOATS = 1 << 10,
    KL_PART_DEPTH = 1 << 11,
    KL_PART_ALPHA = 1 << 12,
    KL_PART_PROFILE = 1 << 13,
    KL_PART_BAD_PROFILE = 1 << 14,
    KL_PART_TRAILER = 1 << 15,
    KL_PART_UNKNOWN = 1 << 16,

    /* About the picture. */
    KL_PART_LOCATION = 1 << 17,
    KL_PART_SERIALS = 1 << 18,
    KL_PART_OWNER = 1 << 19,
    KL_PART_MAKER_NOTES = 1 << 20,
    KL_PART_PREVIEW = 1 << 21,
    KL_PART_CREDENTIALS = 1 << 22,
    KL_PART_UNREAD_METADATA = 1 << 23, /* a whole block of EXIF, XMP or IPTC */
    KL_PART_OTHER_METADATA = 1 << 24,
    KL_PART_ALL_METADATA = 1 << 25,
} KlPart;

#define KL_PARTS_OF_CONTENT (KL_PART_INKS - 1U)
#define KL_PARTS_OF_PICTURE (KL_PART_LOCATION - 1U)

typedef struct {
    guint kinds;      /* of KlPart */
    char unknown[16]; /* what the format calls the first KL_PART_UNKNOWN, in ASCII */
} KlParts;

void kl_parts_add_unknown(KlParts *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

void kl_parts_merge(KlParts *self, const KlParts *other);

/* Fails, and names them, unless there are no parts that replacing a file would lose. */
gboolean kl_parts_check_replace(const KlParts *lost, GError **error);

/* The sentence for what an export lacks, with no full stop; or NULL. Free with g_free(). */
char *kl_parts_say_left_out(const KlParts *self);

/* Whether these bytes are more than the filling that programs leave after a file's end. */
gboolean kl_is_more_than_padding(const guint8 *data, gsize size_bytes);
