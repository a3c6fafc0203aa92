/* Which of the camera's data an export has. */
#pragma once

#include "codecs/metadata/exif.h"

typedef struct {
    GBytes *exif; /* of the opened file, or NULL */
    KlKeep keep;
    KlSize size; /* this and the next three are of the export's stored pixels */
    int orientation;
    gboolean transposed; /* against the opened file's */
    gboolean is_srgb;
    KlResolution resolution;
    gboolean needs_resolution; /* as the format has no other place for it */
} KlExifExport;

/* A TIFF structure, or NULL. It fits a JPEG's segment, or with KL_KEEP_ALL is no larger than it
 * was. Adds what it leaves out to @left_out. */
GBytes *kl_exif_for_export(const KlExifExport *export, KlParts *left_out);

/* Whether @tag is a standard one that describes the photograph, not how it is stored. */
gboolean kl_exif_tag_is_descriptive(int tag);

/* Whether @entry is a scientific program's account of how it arranged the pixels, which would make
 * it misread an export. */
gboolean kl_exif_describes_arrangement(const KlIfdEntry *entry);
