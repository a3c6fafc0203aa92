/* What only an export needs to know of the file that a picture came from. */
#pragma once

#include "image/cicp.h"
#include "image/parts.h"

/* Pixels per inch, or zero if unknown. */
typedef struct {
    double x, y;
    gboolean is_ratio; /* they have no unit, and only give the shape of a pixel */
} KlResolution;

/* How much of the metadata an export has. Each keeps all that the one before does, and none keeps
 * a preview. The colour profile always stays, as the colours depend on it. */
typedef enum {
    KL_KEEP_NOTHING = -1,
    KL_KEEP_PUBLIC,  /* what is known to be harmless: credits, captions, the camera's settings */
    KL_KEEP_PRIVATE, /* also the location, serial numbers, the owner, and unknown text */
    KL_KEEP_ALL,     /* also what we cannot see into; only for replacing the file itself */
} KlKeep;

/* A piece of metadata that only its own format has a place for, such as a JPEG's comment. */
typedef struct {
    GBytes *bytes; /* as they were in the file, with their marker or type and their length */
    KlKeep needs;
    GBytes *xmp; /* what it says, for an export that does not take it as it is; or NULL */
} KlExtra;

typedef struct KlCodec KlCodec;

/* Every pointer may be NULL. */
typedef struct {
    const KlCodec *codec;
    KlParts unread; /* what the file had besides all this and the pixels */

    GBytes *exif;      /* a TIFF structure, as in PNG's eXIf chunk */
    GBytes *xmp;       /* a packet of XML */
    GBytes *iptc;      /* data sets of the Information Interchange Model */
    GBytes *photoshop; /* image resources, among which the IPTC data may have been */
    GArray *extras;    /* of KlExtra */
    GBytes *trailer;   /* a maker's notes after the end of a JPEG */

    GBytes *profile;            /* as it was in the file, so perhaps grey */
    GBytes *png_colour;         /* whole gAMA, cHRM, sRGB and cICP chunks */
    gboolean profile_overruled; /* by cICP */
    KlCicp cicp; /* that the image's profile was made from, or zeros. It may say more: HDR */
    gboolean has_background; /* a PNG's colour to show it on, in 16 bits */
    guint16 background[3];

    /* How the pixels were stored. The resolution and the chroma are along the file's own axes. */
    KlResolution resolution;
    int orientation;    /* as in EXIF, or 0 */
    int chroma_step[2]; /* of a JPEG: the pixels across and down for a sample of colour */
    int quality;        /* of a JPEG, by libjpeg's scale */
    GBytes *palette;    /* RGBA bytes */
    int index_bits;     /* for that; or of a grey pixel, if fewer than 8 */
    int sample_bits;    /* of a channel, if the format has depths between 8 and 16; or 0 */
    gboolean was_grey, was_lossy, had_alpha;
    gboolean can_copy; /* compressing them again would lose detail, and their codec need not */
    gboolean was_fax, white_was_zero; /* of a TIFF */

    /* What has happened to them since. */
    gboolean transposed;
    gboolean reframed;      /* by a filter that cut or bent the picture */
    gboolean recoloured;    /* by a filter that did more than move them */
    gboolean may_be_opaque; /* they have alpha only in case a filter has added some */
} KlMetadata;

/* Makes @self, which must be clear, share all of @original. */
void kl_metadata_copy(KlMetadata *self, const KlMetadata *original);
void kl_metadata_clear(KlMetadata *self);

/* For readers. Beyond a few thousand, extras count as unread. */
void kl_metadata_add_extra(KlMetadata *self, const void *data, gsize size_bytes, KlKeep needs,
                           GBytes *xmp);

/* Puts a copy of @data in @slot, which is a block of @self. Programs write the same twice; another
 * block for the same slot counts as unread. */
void kl_metadata_keep_block(KlMetadata *self, GBytes **slot, const guint8 *data, gsize size_bytes);

/* In UTF-8, or NULL. Few files say what their encoding is; those in another come from Windows. */
char *kl_metadata_text(const void *data, gsize size_bytes);

/* NULL for NULL. */
static inline GBytes *kl_bytes_ref(GBytes *bytes)
{
    return bytes ? g_bytes_ref(bytes) : NULL;
}

/* For NULL, no bytes. */
static inline const guint8 *kl_bytes_data(GBytes *bytes, gsize *size_bytes)
{
    *size_bytes = 0;
    return bytes ? g_bytes_get_data(bytes, size_bytes) : NULL;
}
