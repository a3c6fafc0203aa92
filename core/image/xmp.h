/* XMP on its way from the opened file to the exported one, through Exempi. A packet counts as
 * damaged beyond 4 MiB, 20,000 elements and attributes, or 64 levels. */
#pragma once

#include "base/rect.h"
#include "image/metadata.h"

typedef struct {
    GBytes *packet; /* or NULL */
    GBytes *iptc;   /* or NULL; fills in what the packet lacks, for a format that has only XMP */
    KlKeep keep;
    KlSize size; /* this and the next are of the export's stored pixels */
    int orientation;
    gsize max_bytes;
} KlXmpExport;

/* The packet to write, or NULL. Adds what it leaves out to @left_out. */
GBytes *kl_xmp_for_export(const KlXmpExport *export, KlParts *left_out);
